import numpy as np
import pytest
from ase import Atoms
from ase.build import molecule
from rdkit import Chem

from specml.data import conformers
from specml.io.reader import stream


def one(source):
    return next(stream(source))


def embedded(smiles):
    numbers, positions = conformers.embed(smiles)
    return Atoms(numbers, positions)


@pytest.mark.parametrize(
    "spellings",
    [
        ["Oc1ccccc1C=O", "O=CC1=CC=CC=C1O", "[H]Oc1c([CH:3]=O)cccc1"],
        ["CC=CC", "C/C=C/C", "C(\\C)=C/C"],
        ["CC(O)C(N)CC", "CCC(N)C(C)O"],
    ],
)
def test_a_conformer_does_not_depend_on_the_spelling(spellings):
    first, *others = map(conformers.embed, spellings)
    for other in others:
        np.testing.assert_array_equal(other[1], first[1])


@pytest.mark.parametrize(
    ("smiles", "expected"),
    [
        ("CC=CC=CC", "C/C=C/C=C/C"),
        ("CC(Cl)=CC", "C/C(Cl)=C\\C"),  # E by the CIP rules, although the methyls are cis
        ("C/C=C\\C=CC", "C/C=C\\C=C\\C"),
        ("c1ccccc1N=Nc1ccccc1", "c1ccccc1/N=N/c1ccccc1"),
    ],
)
def test_unmarked_double_bonds_are_e(smiles, expected):
    assert one(embedded(smiles)).smiles == Chem.CanonSmiles(expected)


def test_fragments_lie_apart():
    assert one(embedded("CCO.O.O")).facts.fragments == 3


def test_an_impossible_cage_is_given_up(monkeypatch):
    monkeypatch.setattr(conformers, "TIMEOUT", 1)
    with pytest.raises(ValueError, match="no 3D structure"):
        conformers.embed("CC1(C)[C@H]2CC[C@@]1(C)C(=O)C2")  # camphor with one bridgehead inverted


def test_coordinates_and_smiles_give_one_skeleton():
    assert one(molecule("CH3CH2OH")).facts == one("OCC").facts
    assert one(molecule("CH3OCH3")).facts.skeleton != one("OCC").facts.skeleton


def test_bonds_across_a_small_cage_are_not_counted():
    assert one(embedded("C1C2CC1C2")).smiles == "C1C2CC1C2"


def test_radicals_and_ions():
    assert one(molecule("CH3")).facts.radical and one("[CH3]").facts.radical
    assert (one("[NH4+]").charge, one("[NH4+]").facts.radical) == (1, False)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("C1CC", "ring is not closed"),
        ("C(C", "bracket"),
        ("C[Xx]", "unknown element Xx"),
        ("C(C)(C)(C)(C)C", "valence"),
        ("C CO", "invalid SMILES"),
        ("C(=)C", "invalid SMILES"),
        ("*C", "dummy atom"),
        ("", "missing"),
        ("C" * 400, "1,202 atoms"),
        ([None], "not a molecule"),
        (Atoms("CO", [[0, 0, 0], [0, 0, 0.1]]), "atoms 1 and 2 overlap"),
        (Atoms("CO", [[0, 0, 0], [0, 0, np.inf]]), "infinite"),
        (Atoms("C6H6", molecule("C6H6").positions / 0.529177), "bohr"),
        (Atoms("N2", molecule("N2").positions / 0.529177), "bohr"),
    ],
)
def test_faults_are_named(source, cause):
    assert cause in one(source).error
