"""What every shipped model owes a chemist. A new one enters these tests by itself."""

from functools import cache

import ase.io
import numpy as np
import pytest
from ase import Atoms
from ase.build import molecule
from conftest import ROOT
from rdkit import Chem

import specml
from specml.data.conformers import embed
from specml.spectra.kinds import ABSORPTION

CARDS = specml.list_models()
SITES = [
    n for n, card in CARDS.items() if any(s["scope"] == "site" for s in card["targets"]["scalars"])
]
MOLECULAR = [name for name in CARDS if name not in SITES]

CORES = """C* CCC* C=C* c1ccccc1* c1ccncc1* c1ccc2ccccc2c1* c1cc2ccc3cccc4ccc(c1*)c2c34
O=c1ccc2ccc(*)cc2o1 c1ccccc1N=Nc1ccc(*)cc1"""
GROUPS = """[H] C O N F Cl Br I C#N C=O C(=O)O C(N)=O OC N(C)C [N+](=O)[O-] N=[N+]=[N-] OO S S(C)=O
S(N)(=O)=O P(=O)(O)O B(O)O [Si](C)(C)C [Se]C C(F)(F)F C1CC1 [O-] [N+](C)(C)C [CH2]"""
VARIED = [core.replace("*", group) for core in CORES.split() for group in GROUPS.split()]
NEVER_OK = """[Na+].[Cl-] [K]Br [Cu+2].[O-]S(=O)(=O)[O-] [K+].[O-][Mn](=O)(=O)=O [NH4+].[Cl-]
[NH3][Pt]([NH3])(Cl)Cl [Fe+2].c1cc[cH-]c1.c1cc[cH-]c1 CC(=O)O[Zn]OC(C)=O CC[Pb](CC)(CC)CC
[Mg+2].c1cc2cc3ccc(cc4ccc(cc5ccc(cc1n2)[n-]5)n4)[n-]3
c1cc2cc3ccc4cc5ccc(cc6ccc(cc1n2)n6[Zn]n34)n5 [Ar] [Xe] FS(F)(F)(F)(F)F F[Xe]F O=[O+][O-]
c1ccccc1.c1ccc2ccccc2c1 CC(=O)Nc1ccc(O)cc1.Cn1cnc2c1c(=O)n(C)c(=O)n2C *C C1CC""".split()  # noqa: SIM905
NO_CHROMOPHORE = ["O", "CCCCCC", "CCO", "OCC1OC(O)C(O)C(O)C1O", "CC(C)C1CCC(C)=CC1O", "ClCCCl"]
SPELLINGS = [
    ["CC(=O)O", "[Na+].CC([O-])=O", "CC(=O)O[K]", "OC(C)=O.O.O"],
    ["NCC=O", "Cl.NCC=O", "O=CC[NH3+].Cc1ccc(cc1)S([O-])(=O)=O", "NCC=O.OC(=O)C=CC(=O)O"],
    ["CS(C)=O", "C[S+](C)[O-]"],
    ["C[C@H](N)C(=O)O", "OC(=O)[C@@H](N)C", "N[C@@H](C)C(=O)O"],
    ["Cc1cccc2ccccc12", "C1=CC=C2C(=C1)C=CC=C2C", "c1ccc2c(C)cccc2c1.CCO"],
]


@cache
def model(name):
    return specml.load(name)


def molecules_for(name, groups):
    """A model of the density runs a calculation for each, so it gets only the first."""
    if not model(name).featuriser.representation.needs_density:
        return groups
    pytest.importorskip("pyscf")
    return groups[:1]


def values(prediction):
    spectrum = [prediction.spectrum.values] if prediction.spectrum else []
    return np.column_stack([*spectrum, *prediction.scalars.values()])


def assert_alike(rows):
    np.testing.assert_allclose(rows, rows[[0] * len(rows)], 1e-3, 1e-3 * np.nanmax(rows))


@pytest.mark.parametrize("name", MOLECULAR)
def test_varied_molecules_get_a_verdict_and_ok_ones_are_physical(name):
    representation = model(name).featuriser.representation
    smiles = ["CCO", "CCC=O", "CC[O-]", "CCS"] if representation.needs_density else VARIED
    if representation.seconds(specml.read("CCCC")[0]) > 0.002:  # conformers are slow
        smiles = [each for each in smiles if len(each) < 24]
    prediction = model(name).predict(smiles)
    status = np.array(prediction.status)
    assert [sample.smiles for sample in prediction.samples] == smiles
    assert all(prediction.messages[n] for n in np.flatnonzero(status != "ok"))
    assert np.isnan(values(prediction)[status == "error"]).all()
    good = prediction.take(np.flatnonzero(status == "ok"))
    transparent = np.array(["no chromophore" in message for message in good.messages])
    assert len(good) and np.isfinite(good.arrays["scalars"][~transparent]).all()
    if transparent.any():
        assert good.spectrum.values[transparent][:, good.spectrum.grid.points > 230].max() < 100
        good = good.take(np.flatnonzero(~transparent))
    if good.spectrum:
        assert np.nanmin(good.spectrum.values) >= 0
    for target in good.targets.scalars:
        if target.unit == "eV" or (target.unit == "nm" and target.kind != "scalar"):
            energies = good.scalars[target.name]
            energies = energies if target.unit == "eV" else 1239.84 / energies
            assert np.nanmin(energies) > 0.8 and np.nanmax(energies) < 20


@pytest.mark.parametrize("name", MOLECULAR)
def test_salts_complexes_mixtures_and_oddities_are_never_ok(name):
    if not model(name).card.domain.environments:
        pytest.skip("its file lists no atom environments")
    smiles = NEVER_OK[:-5] if model(name).featuriser.representation.needs_density else NEVER_OK
    if model(name).card.domain.metals:  # those of porphyrins
        smiles = [each for each in smiles if "c1cc2cc3ccc" not in each]
    prediction = model(name).predict(smiles)
    assert not [s for s, status in zip(smiles, prediction.status, strict=True) if status == "ok"]


@pytest.mark.parametrize("name", MOLECULAR)
def test_one_molecule_has_one_answer(name):
    for forms in molecules_for(name, SPELLINGS):
        prediction = model(name).predict(forms)
        assert [sample.smiles for sample in prediction.samples] == forms
        assert len(set(prediction.status)) == 1
        assert ["stripped" in m for m in prediction.messages[1:2]] == ["." in forms[1]] or (
            prediction.status[0] == "error"
        )
        if prediction.status[0] != "error":
            assert_alike(values(prediction))


@pytest.mark.parametrize("name", MOLECULAR)
def test_a_geometry_gives_the_answer_of_its_smiles(name):
    for smiles in molecules_for(name, ["C=O", "C[n+]1ccc(cc1)-c1cc[n+](C)cc1", "c1ccc2ccccc2c1"]):
        charge = Chem.GetFormalCharge(Chem.MolFromSmiles(smiles))
        prediction = model(name).predict([smiles, Atoms(*embed(smiles), info={"charge": charge})])
        assert prediction.samples[1].smiles == Chem.CanonSmiles(smiles)
        if model(name).featuriser.representation.graph_only:
            assert prediction.status[0] == prediction.status[1]
            assert_alike(values(prediction))


@pytest.mark.parametrize("name", MOLECULAR)
def test_an_impossible_geometry_is_an_error(name):
    benzene = molecule("C6H6")
    prediction = model(name).predict([Atoms("C6H6", 1.09 * benzene.positions), benzene[:6]])
    assert prediction.status == ["error"] * 2
    assert "C1–C2" in prediction.messages[0] and "no hydrogens" in prediction.messages[1]


@pytest.mark.parametrize("name", MOLECULAR)
def test_isotopes_move_only_vibrations(name):
    if not any(each.kind in ("ir", "raman") for each in model(name).targets.spectra):
        assert_alike(values(model(name).predict(["C=O", "[2H][13C]([2H])=O"])))
        return
    heavy = "[2H]c1c([2H])c([2H])c2c([2H])c([2H])c([2H])c([2H])c2c1[2H]"
    spectrum = model(name).predict(["c1ccc2ccccc2c1", heavy]).spectrum
    points = spectrum.grid.points
    stretches = np.nan_to_num(spectrum.values) * (points > 2000)
    np.testing.assert_allclose(points[stretches.argmax(1)], [3060, 2275], atol=40)
    assert stretches[1, points > 2800].sum() < 0.1 * stretches[1].sum()


@pytest.mark.parametrize("name", MOLECULAR)
def test_no_chromophore_means_no_band(name):
    wavelengths, _ = model(name).targets.band(ABSORPTION)
    if not wavelengths:
        pytest.skip("it gives no λmax")
    prediction = model(name).predict([*NO_CHROMOPHORE, "CC(C)Cc1ccc(cc1)C(C)C(=O)O"])
    found = prediction.scalars[wavelengths[0]]
    assert not (found[:-1] > 220).any() and set(prediction.labels["colour"][:-1]) == {"colourless"}
    assert found[-1] < 320 or prediction.status[-1] != "ok"  # ibuprofen absorbs at 264 nm


@pytest.mark.parametrize(
    ("smiles", "reason"),
    [
        ("Oc1cccc2ccccc12", "OH"),
        ("c1cc2[CH]c3cccc4[CH]c5cccc6cc(c1)c2c(c34)c56", "Kekulé"),  # triangulene
    ],
)
def test_ir_pah_says_what_it_does_not_know(smiles, reason):
    prediction = model("ir-pah").predict(smiles)
    assert prediction.status == ["out_of_domain"] and reason in prediction.messages[0]


@pytest.mark.parametrize("name", SITES)
def test_ice_is_not_the_liquid(name):
    prediction = model(name).predict(ROOT / "examples/water.extxyz")
    assert set(prediction.status) == {"out_of_domain"}
    assert "tetrahedral order is over" in prediction.messages[0]


@pytest.mark.parametrize("name", SITES)
def test_another_simulation_of_the_liquid_is_ok_but_not_its_surface(name, shared):
    liquid = ase.io.read(shared / "data/water-eda/unlabelled64.extxyz.xz", 0)
    assert set(model(name).predict(liquid).status) == {"ok"}
    thick = model(name).featuriser.prepare(specml.read(liquid)[0])
    slab = Atoms(*thick.geometry, cell=thick.cell, pbc=True) * (1, 1, 8)
    slab.cell[2] *= 2
    status = model(name).predict(slab).status
    assert 0.02 < status.count("out_of_domain") / len(status) < 0.2
    pore = model(name).predict(shared / "data/water-eda/cpo27-cu-water.cif")
    assert set(pore.status) == {"out_of_domain"}


def test_degenerate_states_do_not_depend_on_the_order_of_the_atoms():
    for smiles in ("O=C(c1ccccc1)c1ccccc1", "c1ccc(cc1)N(c1ccccc1)c1ccccc1"):
        forms = list(Chem.MolToRandomSmilesVect(Chem.MolFromSmiles(smiles), 6, randomSeed=1))
        assert_alike(model("uv-vis").predict(forms).spectrum.values)
