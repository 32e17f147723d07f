import numpy as np
import pytest
from ase.build import molecule
from ase.collections import g2
from hypothesis import given, settings
from hypothesis import strategies as st
from rdkit import Chem
from rdkit.Chem import rdDepictor

from specml.data.chemistry import identify, molecule_of, standardise
from specml.data.conformers import embed
from specml.data.sample import Sample
from specml.data.smiles import in_canonical_order, isotope_masses, standard_molecule
from specml.data.solvents import find_solvent
from specml.errors import InputError

DICLOFENAC = "OC(=O)Cc1ccccc1Nc1c(Cl)cccc1Cl"
PROPRANOLOL = "CC(C)NCC(O)COc1cccc2ccccc12"
METFORMIN = "CN(C)C(=N)NC(N)=N"
METHYLENE_BLUE = "CN(C)c1ccc2nc3ccc(=[N+](C)C)cc3sc2c1"
FUCHSIN = "[NH2+]=C1C=CC(C=C1)=C(c1ccc(N)cc1)c1ccc(N)cc1"
RESORUFIN = "[O-]c1ccc2nc3ccc(=O)cc3oc2c1"
PORPHINE = "c1cc2cc3ccc(cc4ccc(cc5ccc(cc1n2)[n-]5)n4)[n-]3"
TOSYLATE = "Cc1ccc(cc1)S([O-])(=O)=O"


def graph(sample):
    assert not sample.error
    return Chem.MolToSmiles(molecule_of(sample))


def placed(smiles, **fields):
    numbers, positions = embed(smiles, 1)
    charge = Chem.GetFormalCharge(Chem.MolFromSmiles(smiles))
    return Sample(numbers=numbers, positions=positions, charge=charge, **fields)


@pytest.mark.parametrize(
    ("salt", "parent"),
    [
        (f"[Na+].[O-]{DICLOFENAC[1:]}", DICLOFENAC),
        (f"[K]{DICLOFENAC}", DICLOFENAC),
        (f"[Ca+2].[O-]{DICLOFENAC[1:]}.[O-]{DICLOFENAC[1:]}.O.O", DICLOFENAC),
        (f"{DICLOFENAC}.CCNCC", DICLOFENAC),
        (f"{DICLOFENAC}.CS(C)=O", DICLOFENAC),
        (f"{PROPRANOLOL}.Cl", PROPRANOLOL),
        (f"{PROPRANOLOL.replace('N', '[NH2+]')}.[Cl-]", PROPRANOLOL),
        (f"{METFORMIN}.OC(=O)/C=C\\C(=O)O", METFORMIN),
        (f"{METFORMIN}.OC(=O)c1cc2ccccc2c(Cc2c(O)c(C(=O)O)cc3ccccc23)c1O", METFORMIN),
        ("CCN(CC)CC.Oc1c(N(=O)=O)cc(N(=O)=O)cc1N(=O)=O", "CCN(CC)CC"),
        (f"c1cc[nH+]cc1.{TOSYLATE}", "c1ccncc1"),
        (f"C[N+](C)(C)CCOC(C)=O.{TOSYLATE}", "C[N+](C)(C)CCOC(C)=O"),
        ("C[N+](C)(C)CCO.[O-]C(=O)c1ccccc1O", "OC(=O)c1ccccc1O"),
        ("CCCCCC[N+](C)(C)CCCCCC.[O-]c1ccc(cc1)N(=O)=O", "Oc1ccc(cc1)N(=O)=O"),
        (f"{METHYLENE_BLUE}.[Cl-].O.O.O", METHYLENE_BLUE),
        (f"{METHYLENE_BLUE}.c1ccccc1[B-](c1ccccc1)(c1ccccc1)c1ccccc1", METHYLENE_BLUE),
        (f"{FUCHSIN}.[Cl-]", FUCHSIN),
        (f"{FUCHSIN.replace('[NH2+]', 'N')}.Cl", FUCHSIN),
        (f"{RESORUFIN}.[Na+]", RESORUFIN),
        ("CC(=O)[O-].O", "CC(=O)[O-]"),  # no counter-ion, so the form that is drawn
        ("C[Hg+].[O-][Cl+3]([O-])([O-])[O-]", "C[Hg+]"),
    ],
)
def test_a_salt_or_solvate_becomes_its_parent(salt, parent):
    sample = standardise(Sample(smiles=salt))
    assert graph(sample) == Chem.CanonSmiles(parent) and "stripped" in sample.notes[0]
    assert sample.facts == identify(Sample(smiles=parent)).facts


@pytest.mark.parametrize(
    "smiles",
    [
        "CC(=O)[O-]",
        "[NH3+]CC(=O)[O-]",
        "CC(=O)Nc1ccc(O)cc1.Cn1cnc2c1c(=O)n(C)c(=O)n2C",
        "CC(=O)Oc1ccccc1C(=O)O.OC(=O)c1ccccc1O",
        "c1ccccc1.c1ccc2ccccc2c1",
        "c1ccccc1.II",
        f"[Mg+2].{PORPHINE}",
        f"[Zn+2].{PORPHINE}",
        "[Fe+2].c1cc[cH-]c1.c1cc[cH-]c1",
        "[Pt+2].[Cl-].[Cl-].NC1CCCCC1N",
        "c1ccccc1[Mg]Br",
    ],
)
def test_ions_mixtures_and_complexes_stay_as_drawn(smiles):
    sample = standardise(Sample(smiles=smiles))
    assert (sample.smiles, sample.notes, sample.error) == (smiles, (), "")


@pytest.mark.parametrize("smiles", ["[Na+].[Cl-]", "[Na]Cl", "[K+].[S-]C#N", "N.N.Cl[Pt]Cl"])
def test_an_inorganic_salt_has_no_parent(smiles):
    assert "inorganic" in standardise(Sample(smiles=smiles)).error


def test_a_neutral_cluster_keeps_its_coordinates_but_a_salt_does_not():
    assert standardise(placed("CO.O")).facts.fragments == 2
    assert standardise(placed("CO.O"), clusters=False).smiles == "CO"
    salt = standardise(placed("CC(=O)[O-].[Na+]"))
    assert salt.smiles == "CC(=O)O" and salt.positions is None


@pytest.mark.parametrize(
    ("spelling", "usual"),
    [
        ("C[S+](C)[O-]", "CS(C)=O"),
        ("[O-][S+2]([O-])([O-])c1ccccc1", "[O-]S(=O)(=O)c1ccccc1"),
        ("CO[P+](C)(C)[O-]", "COP(C)(C)=O"),
        ("C[N-][N+]#N", "CN=[N+]=[N-]"),
        ("CN(=O)=O", "C[N+](=O)[O-]"),
        ("C[N+](C)=C[O-]", "CN(C)C=O"),
        ("[2H]C([2H])([2H])[13CH2]O[3H]", "CCO"),
        ("C[C@H]([2H])O", "CCO"),
        ("[H]/N=C(/C)CC", "CCC(C)=N"),
    ],
)
def test_spellings_and_isotopes_give_one_graph_and_conformer(spelling, usual):
    assert graph(Sample(smiles=spelling)) == Chem.CanonSmiles(usual)
    np.testing.assert_array_equal(embed(spelling, 1)[1], embed(usual, 1)[1])


def test_masses_follow_their_atoms():
    sample = identify(placed("CO", isotopes=np.array([13, 0, 0, 0, 0, 2])))
    methanol = in_canonical_order(molecule_of(sample))
    masses = dict(
        zip((a.GetSymbol() for a in methanol.GetAtoms()), isotope_masses(methanol), strict=True)
    )
    np.testing.assert_allclose(masses["C"], [13.0034, 0, 0, 0], atol=1e-3)
    np.testing.assert_allclose(masses["O"], [0, 2.0141, 0, 0], atol=1e-3)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.sampled_from([DICLOFENAC, METHYLENE_BLUE, "[2H]c1ccc2ccccc2c1"]), st.integers(1, 999))
def test_any_atom_order_gives_one_numbering(smiles, seed):
    (shuffled,) = Chem.MolToRandomSmilesVect(Chem.MolFromSmiles(smiles), 1, seed)
    a, b = (in_canonical_order(standard_molecule(each)) for each in (smiles, shuffled))
    np.testing.assert_array_equal(Chem.GetAdjacencyMatrix(a), Chem.GetAdjacencyMatrix(b))
    np.testing.assert_array_equal(isotope_masses(a), isotope_masses(b))


@pytest.mark.parametrize(
    "smiles",
    [
        "C[n+]1ccc(cc1)-c1cc[n+](C)cc1",
        METHYLENE_BLUE,
        "CS(C)=O",
        "[O-]S(=O)(=O)c1ccc(cc1)[N+](=O)[O-]",
        "CN=[N+]=[N-]",
        "c1cc[cH+]ccc1",
        "c1cc[o+]cc1",
        "F[B-]1(F)n2cccc2C=C2C=CC=[N+]12",
        "O=C=O",  # MMFF gives it bonds of 1.40 Å
    ],
)
def test_coordinates_and_their_charge_give_the_typed_graph(smiles):
    assert graph(identify(placed(smiles))) == Chem.CanonSmiles(smiles)


def test_a_diradical_is_not_passed_off_as_a_zwitterion():
    assert identify(placed("[CH2]C[CH2]")).facts.radical


def test_real_geometries_pass():
    built = {name: molecule(name) for name in [*g2.names, "C60"]}
    samples = {
        n: identify(Sample(numbers=a.numbers, positions=a.positions)) for n, a in built.items()
    }
    assert not {name: sample.error for name, sample in samples.items() if sample.error}


def stretched(name, atom, by):
    atoms = molecule(name)
    atoms.positions[atom] *= by
    return Sample(numbers=atoms.numbers, positions=atoms.positions)


@pytest.mark.parametrize(
    ("sample", "cause"),
    [
        (stretched("CO2", slice(None), 0.6), "C1–O2 of 0.71 Å is impossibly short"),
        (stretched("C2H6", slice(None), 0.8), "C1–C2 of 1.22 Å is impossibly short"),
        (stretched("CH4", 2, 1.4), "C1–H3 of 1.53 Å is impossibly long"),
        (stretched("H2O", 1, 3), "H2–O1 of 2.77 Å is impossibly long"),
        (stretched("C6H6", slice(None), 1.09), "C1–C2 of 1.52 Å is too long for a double"),
    ],
)
def test_an_impossible_bond_is_named(sample, cause):
    assert cause in identify(sample).error


@pytest.mark.parametrize("smiles", ["c1ccncc1", "CCCC", "CC(C)=O", "OC1CCCC1"])
def test_drawings_and_bare_skeletons_are_refused(smiles):
    drawing = Chem.MolFromSmiles(smiles)
    rdDepictor.Compute2DCoords(drawing)
    drawing.GetConformer().Set3D(True)
    drawing = Chem.AddHs(drawing, addCoords=True)
    numbers = np.array([atom.GetAtomicNum() for atom in drawing.GetAtoms()])
    flat = Sample(smiles=smiles, numbers=numbers, positions=drawing.GetConformer().GetPositions())
    assert "drawing" in identify(flat).error
    numbers, positions = embed(smiles, 1)
    bare = Sample(numbers=numbers[numbers > 1], positions=positions[numbers > 1])
    assert "no hydrogens" in identify(bare).error


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("water", ["PBS", "1x pbs", "10 mM HEPES, pH 7.4", "Tris-HCl", "0.1 N NaOH aq", "D₂O"]),
        ("water", ["phosphate buffer (pH 7, 0.1 M)", "acetate buffer", "water (pH 4)"]),
        ("propylene carbonate", ["PC"]),
        ("chloroform", ["CF"]),
        ("chlorobenzene", ["CB"]),
        ("dimethyl sulfoxide", ["DMSO-d6", "C[S+](C)[O-]"]),
        ("methanol", ["CO", "OC"]),
        ("CCCCN", ["NCCCC"]),
    ],
)
def test_solvents_by_what_chemists_call_them(name, texts):
    assert {find_solvent(text).name for text in texts} == {name}


@pytest.mark.parametrize(
    ("cause", "texts"),
    [
        ("abbreviation", ["NB", "BN", "FBS", "CN"]),
        ("mixture", ["MeOH/H2O 1:1", "10% DMSO in PBS", "ethanol-water", "CO.O"]),
    ],
)
def test_a_solvent_is_never_guessed(cause, texts):
    for text in texts:
        with pytest.raises(InputError, match=cause):
            find_solvent(text)
