import pandas as pd
import pytest
from rdkit import Chem
from rdkit.Chem.rdMolDescriptors import CalcMolFormula

import specml
from specml.errors import InputError


def ids(samples):
    return [sample.id for sample in samples]


def test_structure_filters_agree_with_rdkit(small):
    formulas = [CalcMolFormula(Chem.MolFromSmiles(sample.smiles)) for sample in small]
    wanted = max(formulas, key=formulas.count)
    assert ids(specml.query(small, formula=wanted.lower())) == [
        s.id for s, f in zip(small, formulas, strict=True) if f == wanted
    ]
    assert all(set(s.known.elements) <= {1, 6, 8} for s in specml.query(small, elements="C, H, O"))
    assert ids(specml.query(small, smarts="C#N")) == [
        s.id for s in small if "#N" in s.smiles or "N#" in s.smiles
    ]


def test_ranges_take_any_unit_and_either_order(small):
    expected = [s.id for s in small if 1239.842 / 250 < s.scalar("optical_gap") < 1239.842 / 200]
    assert expected
    for where in (
        "200 < optical_gap < 250 nm",
        "Optical_Gap>200nm AND 250 nm > optical_gap",
        "40000 cm-1 < optical_gap < 50000 cm-1",
    ):
        assert ids(specml.query(small, where)) == expected
    top = specml.query(small, sort="homo", descending=True, limit=3)
    assert [s.scalar("homo") for s in top] == sorted(s.scalar("homo") for s in small)[:-4:-1]


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("__import__('os').getcwd()", "cannot read"),
        ("optical_gab > 3", "Did you mean"),
        ("atoms > 3 eV", "unit"),
        ("atoms > x", "not a number"),
    ],
)
def test_a_bad_query_is_named(small, where, cause):
    with pytest.raises(InputError, match=cause):
        specml.query(small, where)


@pytest.mark.parametrize("name", ["a.h5", "a.xyz", "a.sdf", "a.smi", "a.csv"])
def test_exports_read_back(cli, tiny, tiny_file, tmp_path, name):
    cli("data", "query", tiny_file, "--where", "carbons >= 3", "-o", name)
    found, expected = specml.read(tmp_path / name), specml.query(tiny, "carbons >= 3")
    assert [(s.id, s.known.skeleton) for s in found] == [(s.id, s.known.skeleton) for s in expected]
    cli("data", "query", tiny_file, "-o", name, status=1)


def test_text_columns():
    table = pd.DataFrame({"smiles": ["C", "N"], "colour": ["Red", "blue"], "peak (nm)": [500, 600]})
    assert (
        ids(specml.query(table, "colour = red"))
        == ids(specml.query(table, "peak (nm) > 2.3 eV"))
        == ["1"]
    )
