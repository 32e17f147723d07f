import bz2
import gzip
import lzma

import ase.io
import numpy as np
import pandas as pd
import pytest
from ase.build import molecule
from rdkit import Chem
from rdkit.Chem import AllChem

import specml
from specml import InputError
from specml.io.reader import stream

NAMES, SMILES = ["ethanol", "007"], ["CCO", "CC=O"]
WATER = "3\n{}\nO 0 0 0.119\nH 0 0.763 -0.477\nH 0 -0.763 -0.477\n"


def write_all(folder):
    frame = pd.DataFrame({"Name": NAMES, "SMILES": SMILES})
    frame.to_csv(folder / "a.csv", index=False)
    frame.to_csv(folder / "a.tsv", index=False, sep="\t")
    frame.to_excel(folder / "a.xlsx", index=False, startrow=2)
    frame.to_parquet(folder / "a.parquet")
    (folder / "a.smi").write_text("SMILES Name\nCCO ethanol\n\nCC=O\t007\n")
    with Chem.SDWriter(str(folder / "a.sdf")) as writer:
        for name, smiles in zip(NAMES, SMILES, strict=True):
            flat = Chem.MolFromSmiles(smiles)
            flat.SetProp("_Name", name)
            writer.write(flat)
    frames = [molecule("CH3CH2OH"), molecule("CH3CHO")]
    for atoms, name in zip(frames, NAMES, strict=True):
        atoms.info["id"] = name
    ase.io.write(folder / "a.extxyz", frames)
    for module, name in [
        (gzip, "a.sdf.gz"),
        (lzma, "a.extxyz.xz"),
        (bz2, "a.csv.bz2"),
        (gzip, "a.xlsx.gz"),
        (gzip, "a.parquet.gz"),
    ]:
        (folder / name).write_bytes(module.compress((folder / name.rsplit(".", 1)[0]).read_bytes()))


def test_every_format_gives_the_same_molecules(tmp_path):
    write_all(tmp_path)
    for path in tmp_path.iterdir():
        assert [(s.id, s.smiles) for s in specml.read(path)] == list(
            zip(NAMES, SMILES, strict=True)
        ), path
    assert len(specml.read(tmp_path)) == 24


def test_a_flat_drawing_is_no_geometry_and_a_3d_one_gains_hydrogens(file):
    ethanol = Chem.AddHs(Chem.MolFromSmiles("CCO"))
    assert specml.read(file("flat.mol", Chem.MolToMolBlock(ethanol)))[0].positions is None
    AllChem.EmbedMolecule(ethanol, randomSeed=1)
    for source in (file("a.mol", Chem.MolToMolBlock(Chem.RemoveHs(ethanol))), ethanol):
        positions = specml.read(source)[0].positions
        assert positions.shape == (9, 3)
        np.testing.assert_allclose(
            positions[:3], ethanol.GetConformer().GetPositions()[:3], atol=1e-3
        )


def test_a_bad_record_spoils_only_itself(file):
    good = Chem.MolToMolBlock(Chem.MolFromSmiles("CO")) + "$$$$\n"
    sdf = file("a.sdf", good + good[:90] + "\n$$$$\n" + good)
    assert [bool(s.error) for s in stream(sdf)] == [False, True, False]
    water = WATER.format("it's \"water")
    frames = [
        water,
        water.replace("O ", "Qq "),
        "4" + water[1:],
        water.replace("0.119", "x"),
        water,
    ]
    errors = [s.error for s in stream(file("a.xyz", "\n".join(frames)))]
    assert errors[0] == errors[4] == ""
    assert (
        "unknown element 'Qq'" in errors[1]
        and "announces 4" in errors[2]
        and "three numbers" in errors[3]
    )


def test_plain_xyz_as_programs_write_it(file):
    text = WATER.format("-76.4").replace("O ", "8 ").replace("H ", "h ").replace("\n", "\r\n")
    sample = specml.read(file("water.XYZ", text))[0]
    assert (sample.id, sample.smiles) == ("water", "O")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "smiles\n", "holds no molecules"),
        ("a.csv", "a,b\n1,2\n", "no column named smiles"),
        ("a.csv", "smiles,x,X\nC,1,2\n", "two columns"),
        ("a.xlsx", "not a workbook", "cannot be read"),
        ("a.smi.gz", gzip.compress(b"C\n" * 99, mtime=0)[:-9], "cannot be read"),
        ("a.docx", "C", "unknown format"),
    ],
)
def test_bad_files_are_named(file, name, content, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        specml.read(file(name, content))


def test_a_mistyped_name_is_not_a_smiles():
    with pytest.raises(InputError, match="does not exist"):
        specml.read("molecules.csv")


def test_real_files(shared):
    data = specml.read(shared / "formats/chemprop/exclusions.csv", unit="cm-1")
    assert (len(data), sum(np.isnan(s.spectrum.values).sum() for s in data)) == (200, 200)
    rows = list(stream(shared / "formats/spreadsheet/chemfluor.xlsx"))
    assert (len(rows), rows[0].solvent) == (4386, "DMSO")
