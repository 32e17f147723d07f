from itertools import count
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rdkit import Chem

import specml
from specml.errors import InputError
from specml.io import names
from specml.io.reader import stream

KNOWN = """
caffeine|Cn1cnc2c1c(=O)n(C)c(=O)n2C
58-08-2|Cn1cnc2c1c(=O)n(C)c(=O)n2C
Paracetamol|CC(=O)Nc1ccc(O)cc1
ASPIRIN|CC(=O)Oc1ccccc1C(=O)O
ibuprofen|CC(C)Cc1ccc(cc1)C(C)C(=O)O
naproxen|COc1ccc2cc(ccc2c1)C(C)C(=O)O
diclofenac|OC(=O)Cc1ccccc1Nc1c(Cl)cccc1Cl
ketoprofen|CC(C(=O)O)c1cccc(c1)C(=O)c1ccccc1
carbamazepine|NC(=O)N1c2ccccc2C=Cc2ccccc12
diazepam|CN1C(=O)CN=C(c2ccccc2)c2cc(Cl)ccc12
chlorpromazine|CN(C)CCCN1c2ccccc2Sc2ccc(Cl)cc12
propranolol|CC(C)NCC(O)COc1cccc2ccccc12
lidocaine|CCN(CC)CC(=O)Nc1c(C)cccc1C
furosemide|NS(=O)(=O)c1cc(C(=O)O)c(NCc2ccco2)cc1Cl
sulfamethoxazole|Cc1cc(NS(=O)(=O)c2ccc(N)cc2)no1
metformin|CN(C)C(=N)NC(=N)N
quinine|COc1ccc2nccc(c2c1)C(O)C1CC2CCN1CC2C=C
tryptophan|NC(Cc1c[nH]c2ccccc12)C(=O)O
vitamin C|OCC(O)C1OC(=O)C(O)=C1O
indigo|O=C1c2ccccc2NC1=C1Nc2ccccc2C1=O
alizarin|O=C1c2ccccc2C(=O)c2c1ccc(O)c2O
azobenzene|c1ccccc1N=Nc1ccccc1
Nile  Red|CCN(CC)c1ccc2N=C3C(=CC(=O)c4ccccc34)Oc2c1
coumarin 1|CCN(CC)c1ccc2c(C)cc(=O)oc2c1
methylene blue|CN(C)c1ccc2nc3ccc(cc3[s+]c2c1)N(C)C.[Cl-]
crystal violet|CN(C)c1ccc(cc1)C(c1ccc(cc1)N(C)C)=C1C=CC(C=C1)=[N+](C)C.[Cl-]
fluorescein|Oc1ccc2c(c1)Oc1cc(O)ccc1C21OC(=O)c2ccccc12
curcumin|COc1cc(C=CC(=O)CC(=O)C=Cc2ccc(O)c(OC)c2)ccc1O
β-carotene|CC1=C(C=CC(C)=CC=CC(C)=CC=CC=C(C)C=CC=C(C)C=CC2=C(C)CCCC2(C)C)C(C)(C)CCC1
anthraquinone|O=C1c2ccccc2C(=O)c2ccccc12
benzo[a]pyrene|c1ccc2c(c1)cc1ccc3cccc4ccc2c1c34
p-nitrophenol|Oc1ccc(cc1)[N+](=O)[O-]
N,N-dimethylaniline|CN(C)c1ccccc1
hexane|CCCCCC
2-propanol|CC(C)O
toluene|Cc1ccccc1
acetone|CC(C)=O
THF|C1CCOC1
DMSO|CS(C)=O
MeCN|CC#N
water|O
"""


def one(text):
    return next(stream(text))


def skeleton(smiles):
    return Chem.MolToInchiKey(Chem.MolFromSmiles(smiles))[:14]


@pytest.mark.parametrize(("name", "smiles"), [row.split("|") for row in KNOWN.strip().split("\n")])
def test_a_name_gives_its_structure_and_says_so(name, smiles):
    sample = one(name)
    assert not sample.error
    assert skeleton(sample.smiles) == skeleton(smiles)
    assert sample.id == name and "looked up by name" in sample.notes[0]


def test_geometric_isomers_differ():
    assert Chem.CanonSmiles(one("cis-stilbene").smiles) == Chem.CanonSmiles(
        r"c1ccccc1/C=C\c1ccccc1"
    )
    assert Chem.CanonSmiles(one("fumaric acid").smiles) == Chem.CanonSmiles("OC(=O)/C=C/C(=O)O")


@pytest.mark.parametrize("scans", [0, 10])
@pytest.mark.parametrize("name", ["xylene", "propanol", "pentene", "dichlorobiphenyl"])
def test_a_name_without_its_locants_is_refused(name, scans, monkeypatch):
    monkeypatch.setattr(names, "_lookups", count(scans))
    assert "fits several compounds" in one(name).error


@pytest.mark.parametrize(
    "text",
    ["C2H6O", "CH3OH", "CCCP0", "CCTP", "CCL4", "DNA", "TEA", "polystyrene", "control", "58-08-3"],
)
def test_formulas_initials_typos_and_stray_synonyms_are_errors(text):
    assert one(text).error


def test_a_mistyped_smiles_keeps_its_own_message():
    assert "ring is not closed" in one("c1ccccc").error
    assert "invalid SMILES" in one("CCXXO").error
    assert "nor a name" in one("cafeine").error


def test_no_valid_smiles_is_looked_up():
    listed = (Path(__file__).parents[2] / "examples/data/small.smi").read_text().split("\n")
    texts = [line.split()[0] for line in listed if line]
    texts += ["CO", "NO", "Br", "SON", "[Na+].[Cl-]", "c1cc[se]c1", "[Fe]", "CC |$alpha;beta$|"]
    assert all(map(Chem.MolFromSmiles, texts))
    assert not any(map(names.may_be_name, texts))


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.text("BCNOPSFIcnos()=1", max_size=6), st.characters(codec="ascii"), st.integers(0, 6))
def test_one_wrong_key_never_makes_a_name(text, key, place):
    assert not names.may_be_name(text[:place] + key + text[place:])


def test_a_column_of_names_is_read_and_reported(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr("specml.io.reader.log.handlers", [caplog.handler])
    (path := tmp_path / "dyes.csv").write_text("name,lambda_max\nbenzene,254\n91-20-3,275\n")
    data = specml.read(path, smiles_column="name")
    assert [skeleton(s.smiles) for s in data] == [skeleton("c1ccccc1"), skeleton("c1ccc2ccccc2c1")]
    assert "naphthalene, CAS 91-20-3" in caplog.text


def test_a_smiles_file_holds_no_names(tmp_path):
    (path := tmp_path / "dyes.smi").write_text("phenol red\n")
    with pytest.raises(InputError, match="invalid SMILES"):
        specml.read(path)
