import numpy as np
import pytest
import torch
from rdkit import Chem

import specml
from specml.data.sample import Sample
from specml.data.solvents import SOLVENTS, find_solvent
from specml.errors import InputError
from specml.models.domain import Domain
from specml.models.model import Card, Model
from specml.representations import huckel
from specml.representations.ecfp import Ecfp
from specml.representations.graph import BondGraph
from specml.targets import SpectrumTarget, Targets

PHENALENYL = ["[CH]1C=Cc2cccc3cccc1c23", "C1=CC2=CC=CC3=CC=CC(=C1)[C]23"]
OTHERS = [
    "c1ccc2c(c1)ccc1ccc3ccccc3c12",
    "c1ccc2c(c1)-c1cccc3cccc-2c13",
    "c1cc2ccc3ccc4ccc5ccc1c1c2c3c4c51",
    "Cc1cc2ccccc2cc1-c1cccc2ccccc12",
    "c1ccc2c(c1)CC2(C)O",
    "C",
]


def system(smiles):
    return huckel.solve(huckel.Frame.of(Chem.MolFromSmiles(smiles)))


def test_huckel_closed_forms():
    benzene = system("c1ccccc1")
    np.testing.assert_allclose(benzene.energies, [-2, -1, -1, 1, 1, 2], atol=1e-12)
    np.testing.assert_allclose(benzene.bonds[:, 0], 2 / 3)
    np.testing.assert_allclose(system("C=CC=C").bonds[:, 0], np.array([2, 1, 2]) / 5**0.5)
    np.testing.assert_allclose(system("C=C[CH2+]").atoms[:, 0], [0.5, 0, 0.5], atol=1e-12)
    np.testing.assert_allclose(system("C=C[CH2]").atoms[:, 1], [0.5, 0, 0.5], atol=1e-12)


def test_benzenes_bond_polarisabilities(monkeypatch):
    monkeypatch.setattr(huckel, "SMALLEST_GAP", 0)
    ring = np.array([[n, (n + 1) % 6] for n in range(6)])
    coulson = np.array([13, -11, 7, -5, 7, -11]) / 54
    np.testing.assert_allclose(system("c1ccccc1").polarisabilities(ring)[0], coulson, 1e-5)


def force_field(disturbed):
    recipe = specml.load_recipe("force-field")
    torch.manual_seed(0)
    targets = Targets(
        spectra=[
            SpectrumTarget(
                kind="ir", points=np.arange(5, 4000, 10).tolist(), unit="cm-1", quantity="per_bin"
            )
        ]
    )
    model = Model(
        Card(recipe=recipe, targets=targets, domain=Domain.of(specml.read("CO").headers()))
    )
    for parameter in model.network.parameters():
        if disturbed and not parameter.any():
            torch.nn.init.normal_(parameter, std=0.05)
    return model


def test_an_untrained_force_field_has_naphthalenes_bands_out_of_the_plane():
    model, seen = force_field(False), []
    model.heads[0].lines.register_forward_hook(lambda _, inputs, output: seen.extend(inputs))
    model.predict("c1ccc2ccccc2c1")
    wavenumbers, strengths = seen[0][-15:].numpy(), seen[1][-15:].sum(1).numpy()
    # The B3u fundamentals above the butterfly mode. Harmonic ones lie about 2% higher.
    observed = np.array([473, 782, 959])
    np.testing.assert_allclose(wavenumbers[strengths > 0.01][1:], 1.02 * observed, 0.03)


def test_an_untrained_force_field_has_benzenes_symmetry():
    model, seen = force_field(False), []
    model.heads[0].lines.register_forward_hook(lambda _, inputs, output: seen.extend(inputs))
    model.predict("c1ccccc1")
    wavenumbers, strengths = seen[0].numpy(), seen[1].sum(1).numpy()
    assert (wavenumbers < 10).sum() == 6  # translations and rotations
    active = np.sort(wavenumbers[(strengths > 0.01) & (wavenumbers > 10)])
    np.testing.assert_allclose(
        active, [700, 1070, 1070, 1540, 1540, 3210, 3210], 0.12
    )  # A2u + 3 E1u


def spellings(smiles):
    molecule = Chem.MolFromSmiles(smiles)
    yield from Chem.MolToRandomSmilesVect(molecule, 4, 1)
    yield Chem.MolToSmiles(molecule, kekuleSmiles=True)
    yield specml.read(smiles)[0].known.connectivity


@pytest.mark.parametrize(
    "forms", [PHENALENYL, *([smiles] for smiles in OTHERS)], ids=lambda f: f[0]
)
def test_every_spelling_gives_one_spectrum_alone_or_in_a_batch(forms):
    model = force_field(True)
    spectra = model.predict([s for form in forms for s in spellings(form)]).spectrum.values
    alone = model.predict(forms[0]).spectrum.values
    assert np.abs(spectra - alone).sum(1).max() < 2e-3 * alone.sum()


def test_resonance_forms_of_a_cyanine_look_alike():
    graph = BondGraph(huckel=True)
    a, b = (graph(Sample(smiles=s)) for s in ("CN(C)C=CC=[N+](C)CC", "C[N+](C)=CC=CN(C)CC"))
    for name in a:
        np.testing.assert_allclose(a[name], b[name], atol=1e-6)


def test_solvents():
    assert {find_solvent(t).name for t in ("MeCN", "acn", "Acetonitrile ", "N#CC")} == {
        "acetonitrile"
    }
    assert find_solvent("n-Hexane").name == "hexane"
    assert all(find_solvent(s.smiles) == s == find_solvent(s.name) for s in SOLVENTS)
    with pytest.raises(InputError, match="Did you mean 'chloroform'"):
        find_solvent("cloroform")


def test_the_atoms_counts_add_up_to_the_fingerprint():
    sample = Sample(smiles="CC(=O)Nc1ccc(O)cc1")
    np.testing.assert_allclose(Ecfp().by_atom(sample).sum(0), Ecfp()(sample)["vector"] ** 2, 1e-5)
