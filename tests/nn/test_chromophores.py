"""The π-electron model, untrained: closed forms, symmetries and textbook trends."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from rdkit import Chem

import specml
from specml.models.card import Card
from specml.models.domain import Domain
from specml.models.model import Model
from specml.models.target_choice import choose_targets
from specml.nn.chromophores import bands, losses, ppp
from specml.representations.pi_systems import PiSystems
from specml.spectra.units import EV_PER_HARTREE
from specml.training.muon import orthogonalised

NM = np.arange(200.0, 801)
PORPHINE = "C1=Cc2cc3ccc(cc4nc(cc5ccc(cc1n2)[n-]5)C=C4)[n-]3.[Zn+2]"
SCALARS = {"lambda_max": "300", "lambda_emission": "350", "stokes_shift": "50"}


def measured(smiles, centre, quantity="epsilon"):
    values = 1e4 * np.exp(-(((NM - centre) / 25) ** 2))
    spectrum = specml.Spectrum(specml.Grid(NM, "nm"), values, quantity)
    return replace(specml.read(smiles)[0], spectra=(spectrum,), level="measured")


def untrained(noise):
    data = specml.Dataset([replace(measured("c1ccccc1", 250), columns=SCALARS)])
    recipe = specml.load_recipe("uv-vis", {"landmarks": 0})
    torch.manual_seed(0)
    card = Card(recipe=recipe, targets=choose_targets(recipe, data), domain=Domain.of(list(data)))
    model = Model(card)
    for parameter in model.network.parameters():
        if not parameter.any():
            torch.nn.init.normal_(parameter, std=noise)
    return model


@pytest.fixture(scope="module")
def plain():
    return untrained(0)


@pytest.fixture(scope="module")
def noisy():
    return untrained(0.03)


def features(smiles):
    return PiSystems()(specml.Sample(smiles=smiles))


def batch_of(*smiles):
    batch = PiSystems().collate([features(each) for each in smiles])
    return {name: torch.from_numpy(array) for name, array in batch.items()}


def run(model, *smiles):
    return model.run([features(each) for each in smiles])


def states(model, smiles):
    batch = batch_of(smiles)
    return model.heads[0].states(model.network.encode(batch), batch)[0]


def assert_alike(a, b):
    np.testing.assert_allclose(a["spectrum"], b["spectrum"], atol=5e-3 * a["spectrum"].max())
    np.testing.assert_allclose(a["scalars"], b["scalars"], atol=0.5)


@pytest.mark.parametrize(
    ("smiles", "systems"),
    [
        ("CCO", []),
        ("NN", []),
        ("c1ccccc1CC=O", [[6, 3], [2, 1]]),
        ("[O-]c1ccccc1", [[7, 4]]),
        ("C[n+]1ccccc1", [[6, 3]]),
        ("C[N+](=O)[O-]", [[3, 2]]),
        ("CN=[N+]=[N-]", [[3, 2]]),
        ("c1cc[cH+]ccc1", [[7, 3]]),
        ("CC(C)=C=CC=CC", [[4, 2]]),
        (PORPHINE, [[24, 13]]),
    ],
)
def test_atoms_and_filled_orbitals_of_each_system(smiles, systems):
    assert features(smiles)["systems"].tolist() == systems


def test_distances_are_those_of_a_hexagon_and_a_zigzag():
    assert np.allclose(features("c1ccccc1")["site_pairs"][:4, 0], 1.4 * np.sqrt([0, 1, 3, 4]))
    assert np.allclose(features("C=CC=C")["site_pairs"][:4, 0], 1.4 * np.sqrt([0, 1, 3, 7]))


def test_ethylene_has_its_closed_form():
    batch, beta, repulsion, r = batch_of("C=C"), -2.4, 11.0, 1.4
    ones = torch.ones(2)
    parameters = ppp.Parameters(
        0 * ones, repulsion * ones, ones, batch["pairs"], beta * ones[:1], ones[:1], torch.ones(5)
    )
    found = ppp.excited_states(parameters, torch.zeros(2, 2, 1), batch, 7, 24)
    between = 14.4 / (r + 14.4 / repulsion)
    gap = -2 * beta * (1 + 0.35 / 3) + between
    energy = gap + 1.6 * (repulsion - between) / 2 - (repulsion + between) / 2
    assert found.energies.tolist() == pytest.approx([energy], rel=1e-5)
    assert found.dipoles.tolist() == pytest.approx([r**2 / 2], rel=1e-5)


def test_benzene_has_two_forbidden_states_below_an_allowed_pair(plain):
    nm, strengths, shares = states(plain, "c1ccccc1")
    delocalised = shares.amax(1) < 0.5
    nm, strengths = nm[delocalised], strengths[delocalised]
    assert (strengths[:2] < 0.01).all() and (strengths[2:4] > 0.3).all()
    assert abs(nm[2] - nm[3]) < 0.01
    assert np.allclose(shares[delocalised][0], 1 / 6, atol=1e-3)


def test_cyanines_shift_evenly_and_polyenes_converge(plain):
    cyanines = run(plain, *(f"CN(C){'C=C' * n}C=[N+](C)C" for n in range(1, 6)))["scalars"][:, 0]
    polyenes = run(plain, *("C=C" * n for n in (2, 3, 9, 10)))["scalars"][:, 0]
    assert np.diff(cyanines).min() > 60
    assert 0 < polyenes[3] - polyenes[2] < 0.9 * (polyenes[1] - polyenes[0])


def test_alkanes_and_alcohols_are_transparent(noisy):
    found = run(noisy, "CCCCCC", "COCCO")
    assert found["spectrum"].max() < 1e-3 and np.isfinite(found["scalars"]).all()


@pytest.mark.parametrize(
    "forms",
    [
        ("CN1C=CC(=CC=C2C=CC(=O)C=C2)C=C1", "C[n+]1ccc(C=Cc2ccc([O-])cc2)cc1"),
        ("CN(C)C=CC=[N+]1CCCC1", "C[N+](C)=CC=CN1CCCC1"),
        ("CS(=O)c1ccccc1", "C[S+]([O-])c1ccccc1"),
        (PORPHINE, "C1=CC2=NC1=Cc1ccc3C=C4C=CC(=N4)C=c4ccc(=C2)n4[Zn]n13"),
    ],
)
def test_resonance_forms_and_ways_to_draw_a_complex_agree(noisy, forms):
    assert_alike(*(run(noisy, each) for each in forms))


@pytest.mark.parametrize(
    "smiles", [PORPHINE, "c1cc2ccc3ccc4ccc5ccc6ccc1c1c2c3c4c5c61", "CC(=O)Nc1ccc(Cc2ccccc2)cc1"]
)
def test_atom_order_and_neighbours_in_the_batch_do_not_count(noisy, smiles):
    first = run(noisy, smiles)
    for other in Chem.MolToRandomSmilesVect(Chem.MolFromSmiles(smiles), 3, randomSeed=1):
        together = run(noisy, "CC=O", other, "C=CC=Cc1ccc2ccccc2c1C=Cc1ccccc1C=CC=C")
        assert_alike(first, {name: values[1:2] for name, values in together.items()})


def test_half_precision_changes_little(noisy):
    exact = run(noisy, PORPHINE)
    with torch.autocast("cpu", torch.float16):
        rough = run(noisy, PORPHINE)
    assert exact["spectrum"].max() > 65_504
    np.testing.assert_allclose(
        rough["spectrum"], exact["spectrum"], atol=0.03 * exact["spectrum"].max()
    )


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.floats(1.8, 5), st.floats(0.006, 0.07), st.floats(0.1, 100))
def test_a_line_keeps_its_area_and_position(energy, width, area):
    line = map(torch.tensor, ([energy], [area], [width], [0]))
    curve = bands.Bands()(*line, 1)[0].detach()
    assert curve.sum() * bands.STEP == pytest.approx(area, rel=2e-3)
    assert bands.axis(curve)[curve.argmax()] == pytest.approx(
        np.log(1239.842 / energy), abs=bands.STEP
    )


def test_the_loss_of_states_is_least_at_the_true_ones():
    energies, strengths = np.array([3.5, 4.2, 5.0]), np.array([0.0, 0.4, 0.1])
    profile = torch.tensor(
        losses.state_profile(specml.Sticks(energies / EV_PER_HARTREE, strengths))
    )

    def loss(shifts):
        own, rows = torch.tensor(energies + shifts).float(), torch.zeros(3, dtype=int)
        weights = (torch.tensor(strengths).float(), torch.ones(3))
        return losses.states(*(bands.binned(own, w, rows, 1) for w in weights), profile[None])

    assert 10 * loss(0) < loss([0.3, 0, 0]) < loss([0, 0.3, 0])


def test_muon_evens_out_singular_values():
    torch.manual_seed(0)
    matrix = torch.randn(1, 40, 24) * torch.logspace(0, -1, 24)
    u, _, v = torch.linalg.svd(matrix, full_matrices=False)
    found = (u.mT @ orthogonalised(matrix) @ v.mT)[0]
    assert found.diagonal().min() > 0.6 and found.diagonal().max() < 1.25
    assert (found - found.diagonal().diag()).abs().max() < 1e-3


@pytest.mark.parametrize("quantity", ["epsilon", "absorbance"])
def test_it_learns_spectra(quantity):
    centres = {"c1ccccc1O": 270, "c1ccccc1N": 285, "c1ccccc1C=O": 250, "c1ccccc1NC": 290}
    splits = ["train", "train", "train", "val"]
    samples = [measured(*each, quantity) for each in centres.items()]
    data = specml.Dataset([replace(s, split=part) for s, part in zip(samples, splits, strict=True)])
    model = specml.train(data, "uv-vis", settings={"landmarks": 0}, epochs=40)
    assert specml.evaluate(model, data[:2])["pearson"] > 0.9
