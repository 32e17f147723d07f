import re

import specml
from specml.models import alternatives

DYE = "CCN(CC)c1ccc2c(c1)oc1cc(=O)c3ccccc3c-1n2"  # Nile red, which is too large for `uv`


def named(result):
    return [re.findall(r"the model (\S+) covers it", message) for message in result.messages]


def test_a_refused_or_doubted_molecule_gets_a_model_that_takes_it(uv):
    molecules = [DYE, "Brc1ccc(cc1)N=Nc1ccc(O)cc1"]
    result = uv.predict(molecules)
    assert result.status == ["out_of_domain", "error"]
    for smiles, (name,) in zip(molecules, named(result), strict=True):
        assert specml.load(name).predict(smiles).status == ["ok"]


def test_no_model_of_another_kind_or_window_is_named(uv):
    assert named(uv.predict(["[U]", "C1CC"])) == [[], []]
    assert named(specml.load("xuv").predict("CC(=O)c1ccccc1")) == [[]]
    assert named(specml.load("ir-pah").predict(DYE)) in ([[]], [["ir"]])


def test_rows_that_are_ok_read_no_cards(uv, monkeypatch):
    monkeypatch.setattr(alternatives, "_shipped", None)
    assert uv.predict(["CC=O", "CCO"]).status == ["ok", "ok"]
