"""Structure files and spectra as other programs and people write them."""

import re

import numpy as np
import pytest
from rdkit import Chem
from rdkit.Chem import rdDistGeom

import specml


def molfile(name, smiles):
    molecule = Chem.AddHs(Chem.MolFromSmiles(smiles))
    rdDistGeom.EmbedMolecule(molecule, randomSeed=1)
    molecule.SetProp("_Name", name)
    return f"{Chem.MolToMolBlock(molecule)}$$$$\n"


def commas(text):
    return re.sub(r"(?<=\d)\.(?=\d)", ",", text)


WATER = "O 0.0 0.0 0.119\nH 0.0 0.763 -0.477\nH 0.0 -0.763 -0.477\n"
JCAMP = "##TITLE=a\n##XUNITS=NANOMETERS\n##YUNITS=ABSORBANCE\n##FIRSTX=200.0\n##LASTX=202.0\n"
CLEAN = {
    "sdf": molfile("ethanol", "CCO") + molfile("", "C=O"),
    "xyz": f"3\n\n{WATER}",
    "extxyz": f'3\nLattice="9 0 0 0 9 0 0 0 8" Properties=species:S:1:pos:R:3\n{WATER}',
    "smi": "CCO ethanol\nCC(=O)O acetic acid\n",
    "cif": "data_a\n"
    + "".join(f"_cell_length_{axis} 9\n" for axis in "abc")
    + "".join(f"_cell_angle_{name} 90\n" for name in ("alpha", "beta", "gamma"))
    + "loop_\n_atom_site_label\n_atom_site_fract_x\n_atom_site_fract_y\n_atom_site_fract_z\n"
    + "O1 0.1 0.1 0.1\nH1 0.2 0.1 0.1\nH2 0.1 0.2 0.1\n",
    "jdx": f"{JCAMP}##XYDATA=(X++(Y..Y))\n200.0 0.15 0.25 0.05\n##END=\n",
    "dx": f"{JCAMP}##XYPOINTS=(XY..XY)\n200.0, 0.15\n201.0, 0.25\n202.0, 0.05\n##END=\n",
}


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        ("sdf", commas),
        ("sdf", lambda text: "\n" + text.replace("$$$$\n", "$$$$\n\n")),
        ("sdf", lambda text: text.replace("$$$$\n\n", "$$$$\n")),
        ("sdf", lambda text: text.replace("3D\n\n", "3D\n")),
        ("xyz", commas),
        ("xyz", lambda text: text.replace("O ", "O1 ").replace("H ", "h12 ")),
        ("xyz", lambda text: text.replace("0.119", "1.19D-01").replace("-0.477", "−4.77*^-1")),
        ("extxyz", lambda text: text.replace("Lattice=", "lattice = ").replace("Prop", "PROP")),
        ("smi", lambda text: "SMILES,name\n" + re.sub(r"(?m)^(\S+) ", r"\1,", text) + ",\n"),
        ("smi", lambda text: re.sub(r"(?m)^(\S+) (.*)", r'"\1";"\2"', text)),
        ("cif", lambda text: text.replace("data_", " DATA_")),
        ("jdx", commas),
        ("dx", commas),
    ],
)
def test_a_spelling_changes_nothing(kind, change, file):
    def contents(folder, text):
        return [
            (s.id, s.smiles, s.numbers, s.positions, s.cell, s.spectrum and s.spectrum.values)
            for s in specml.read(file(f"{folder}/a.{kind}", text))
        ]

    assert change(CLEAN[kind]) != CLEAN[kind]
    np.testing.assert_equal(
        contents("changed", change(CLEAN[kind])), contents("clean", CLEAN[kind])
    )


def test_a_proteins_label_is_not_taken_for_a_metal(file):
    with pytest.raises(specml.InputError, match="unknown element"):
        specml.read(file("a.xyz", "1\n\nCD1 0 0 0\n"))


def test_a_line_without_its_smiles_keeps_its_row(file):
    data = specml.read(file("a.smi", "CCO,ethanol\n,unknown\n"), skip_bad=True)
    assert "row 2" in data.rejected[0].where and "missing" in data.rejected[0].error
