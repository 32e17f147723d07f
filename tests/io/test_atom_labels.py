"""Structure files whose atoms are not named by plain symbols."""

import numpy as np
import pytest
from ase.build import molecule
from rdkit import Chem

import specml
from specml.data.elements import SYMBOLS
from specml.io.options import ReadOptions
from specml.io.sources import file_samples

WATER = ["0 0 0.119", "0 0.763 -0.477", "0 -0.763 -0.477", "0 0 -0.03"]


def xyz(labels, comment=""):
    rows = [f"{label} {place}\n" for label, place in zip(labels.split(), WATER, strict=False)]
    return f"{len(rows)}\n{comment}\n{''.join(rows)}"


def pdb(*atoms):
    """From (name, residue, element), with the name as it stands in its four columns."""
    return "".join(
        f"ATOM  {n:5} {name:4} {residue:4}    1    {n:8.3f}{0:8.3f}{0:8.3f}{element:>24}\n"
        for n, (name, residue, element) in enumerate(atoms, 1)
    )


def lammps(column, labels):
    rows = [f"{4 - n} {label} {WATER[n]}\n" for n, label in enumerate(labels.split())]
    box = "ITEM: BOX BOUNDS pp pp pp\n" + "0 9\n" * 3
    head = f"ITEM: TIMESTEP\n0\nITEM: NUMBER OF ATOMS\n{len(rows)}\n{box}"
    return f"{head}ITEM: ATOMS id {column} x y z\n{''.join(rows)}"


def elements(path, **options):
    (sample,) = file_samples(path, ReadOptions(**options))
    return sample.error or " ".join(SYMBOLS[number] for number in sample.numbers)


def test_the_layout_of_qm9(file):
    frame = (
        "3\ngdb 3\t799.5\t437.9\nO\t0\t2.1*^-6\t0.119\t-0.6\nH\t0\t0.763\t-0.477\t0.3\n"
        "H\t1.2-100\t-0.763\t-0.477\t0.3\n1671.4\t3803.6\t3907.7\nO\tO\t\nInChI=1S/H2O/h1H2\n"
    )
    data = specml.read(file("a.xyz", frame * 2))
    assert [sample.smiles for sample in data] == ["O", "O"]
    assert data[1].positions[0, 1] == 2.1e-6 and data[1].positions[2, 0] == 1.2e-100
    assert "announces 2 atoms" in elements(file("b.xyz", "2" + frame[1:]))


@pytest.mark.parametrize("labels", ["OW HW1 HW2 MW", "O H H X", "OH2 H1 H2 OM", "8 1 1 0"])
@pytest.mark.parametrize("comment", ["", "Properties=species:S:1:pos:R:3"])
def test_dummy_sites_in_xyz(file, labels, comment):
    assert elements(file("a.xyz", xyz(labels, comment))) == "O H H"


@pytest.mark.parametrize(
    ("names", "residue", "expected"),
    [
        ([" CA", " HG1", " HE2", "HG11", "1HE2", " CD", " NE", " SG"], "ALA", "C H H H H C N S"),
        (["N", "CA", "HG1", "CD"], "ALA", "N C H C"),  # all from the first column
        (["FE", " NA", " CAA", "CL1", " BR", "CA", " Si1"], "HEM", "Fe N C Cl Br Ca Si"),
        ([" CA"], "CA", "Ca"),
        ([" SOD"], "SOD", "Na"),
        ([" OH2", " H1", " H2", " OM", " LP1", " EPW", " MW"], "TIP4", "O H H"),
        ([" OM"], "LIG", "O"),
    ],
)
def test_a_pdb_without_elements(file, names, residue, expected):
    assert elements(file("a.pdb", pdb(*[(name, residue, "") for name in names]))) == expected


def test_the_element_column_wins_except_for_dummies(file):
    assert elements(file("a.pdb", pdb((" CA", "LIG", "CA"), (" OM", "TIP4", "O")))) == "Ca"


@pytest.mark.parametrize(
    ("column", "labels", "species", "expected"),
    [
        ("type", "OW HW HW M", (), "H H O"),
        ("typelabel", "ow hw Na+ c3", (), "C Na H O"),
        ("element", "O H NA", (), "Na H O"),
        ("mass", "15.999 1.0 3.024 1e-100", (), "H H O"),
        ("type", "1 2 2 3", ("o", "H", "M"), "H H O"),
        ("type", "OW HW NA", ("NA=Na",), "Na H O"),
        ("type", "OW HW NA", (), "the atom type NA could be N or Na"),
    ],
)
def test_lammps_types(file, column, labels, species, expected):
    assert elements(file("a.dump", lammps(column, labels)), species=species).startswith(expected)


def test_a_cif_with_blocks_of_text(file):
    cell = "".join(f"_cell_length_{axis} 9\n" for axis in "abc")
    cell += "".join(f"_cell_angle_{angle} 90\n" for angle in ("alpha", "beta", "gamma"))
    sites = "".join(f"_atom_site_{name}\n" for name in ("label", "fract_x", "fract_y", "fract_z"))
    text = f"data_global\n_journal_year 2020\ndata_I\n_note\n;\ndata_inner\n;\n{cell}loop_\n{sites}"
    assert elements(file("a.cif", text + "O1 0 0 0\nH1 0.1 0 0\n")) == "O H"
    assert "cut short" in elements(file("a.cif", f"data_I\n{cell}"))


def test_fortran_exponents_in_a_cube(file):
    head = "a\nb\n1 0 0 0\n1 1 0 0\n2 0 1 0\n2 0 0 1.0D+00\n2 2 0 0 0\n"
    (sample,) = specml.read(file("a.cube", head + "1.2-100 2.0D-01 -3.0-101 4.0E-001"))
    np.testing.assert_allclose(sample.density.load().ravel(), [0, 0.2, 0, 0.4], 1e-6)


def test_isotopes_survive(file):
    heavy, natural = molecule("H2O"), molecule("H2O")
    heavy.set_masses([15.995, 2.014, 3.016])
    natural.set_masses([16, 1, 1.008])
    mol = file("a.mol", Chem.MolToMolBlock(Chem.MolFromSmiles("[2H]O[3H]")))
    data = specml.read(file("a.xyz", xyz("O D T")), mol, heavy, natural)
    assert [Chem.CanonSmiles(s.smiles) for s in data] == ["[2H]O[3H]"] * 3 + ["O"]
