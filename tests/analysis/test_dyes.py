"""A dye chemist's workflow. The labels here are model-labelled, and say nothing of accuracy."""

import numpy as np
import pandas as pd
import pytest
from rdkit import Chem
from scipy.stats import norm

import specml
from specml.analysis.libraries import from_reaction, from_scaffold
from specml.errors import InputError

SCAFFOLD = "[*:1]c1ccc(cc1)N=Nc1ccc([*:2])cc1"
GROUPS = {1: "H,C,OC,N,N(C)C,O", 2: "F,C#N,[N+](=O)[O-],C=O,Br"}
FAST = ["--set", "representation.sets=[rdkit,huckel]", "--set", "selection.features=5"]


@pytest.fixture(scope="module")
def dye():
    return specml.load("lambda-max")


@pytest.fixture(scope="module")
def dyes(dye):
    table = dye.predict(from_scaffold(SCAFFOLD, GROUPS)).to_frame()
    noise = np.random.default_rng(0).normal(size=(2, len(table)))
    return table[["smiles", "lambda_max"]].assign(
        sigma=table["lambda_max"] / 100 + 0.01 * noise[0], dft=table["lambda_max"] + 60 + noise[1]
    )


def test_the_shipped_model_and_its_notes(dye):
    rhodamine = "CCN(CC)c1ccc2c(c1)[o+]c1cc(ccc1c2-c1ccccc1C(=O)O)N(CC)CC"
    table = dye.predict(
        [rhodamine, f"{rhodamine}.[Cl-]", "CC(=O)Nc1ccc(O)cc1"], solvent="EtOH"
    ).to_frame()
    assert (
        table["lambda_max"][0]
        == pytest.approx(table["lambda_max"][1])
        == pytest.approx(550, abs=25)
    )
    assert table["smiles"][1].endswith("[Cl-]") and "stripped: [Cl-]" in table["message"][1]
    assert table["colour"][2] == "colourless" and table["log_epsilon"][2] < table["log_epsilon"][0]
    assert "assumed dichloromethane" in dye.predict(rhodamine).messages[0]
    with pytest.raises(InputError, match="Did you mean 'methanol'"):
        dye.predict(rhodamine, solvent="methanl")


def test_libraries():
    made = [sample.smiles for sample in from_scaffold("[*:1]c1ccccc1[*:1]", {1: "H,OC,CC*"})]
    assert made == [Chem.CanonSmiles(s) for s in ("c1ccccc1", "COc1ccccc1OC", "CCc1ccccc1CC")]
    couplers = "CN(C)c1ccccc1,Oc1ccc2ccccc2c1,Cc1ccc(O)cc1,c1ccccc1"
    *products, last = from_reaction("azo-coupling", ["Nc1ccccc1", couplers])
    known = [
        "CN(C)c1ccc(cc1)N=Nc1ccccc1",
        "Oc1ccc2ccccc2c1N=Nc1ccccc1",
        "Cc1ccc(O)c(c1)N=Nc1ccccc1",
    ]
    assert [sample.smiles for sample in products] == [Chem.CanonSmiles(s) for s in known]
    assert "do not react" in last.error


def test_screening(cli, tmp_path):
    cli(
        "screen",
        "--scaffold",
        SCAFFOLD,
        "--groups",
        "H,N(C)C,[N+](=O)[O-]",
        "--window",
        "450-520",
        "-o",
        "a.csv",
    )
    table = pd.read_csv(tmp_path / "a.csv")
    assert len(table) == 6  # of nine, as the scaffold is symmetric
    top = table.iloc[0]
    assert {top["R1"], top["R2"]} == {"N(C)C", "[N+](=O)[O-]"}
    inside = np.diff(norm.cdf([450, 520], top["lambda_max"], top["lambda_max_std"]))[0]
    assert top["score"] == pytest.approx(
        inside * norm.sf(3, top["log_epsilon"], top["log_epsilon_std"]), 1e-4
    )
    assert (tmp_path / "a.png").exists()


def test_screening_by_spectrum_sets_doubtful_rows_apart(uv):
    result = specml.screen(["bad", "[CH2]C=CC=C", "CCC", "C=CC=CC=C", "C(C)C"], (230, 300), uv)
    assert result.table["smiles"].tolist() == ["C=CC=CC=C", "CCC", "[CH2]C=CC=C", "bad"]
    assert result.counts["duplicate"] == 1
    assert result.table["in_training"][2] == "no"


def test_train_then_explain_with_a_column_of_the_users(cli, dyes, tmp_path):
    dyes.to_csv(tmp_path / "a.csv", index=False)
    assert (
        "By cross-validation"
        in cli("train", "a.csv", "-m", "gpr", "--feature", "sigma", *FAST, "-o", "run").output
    )
    model = specml.load(tmp_path / "run")
    assert (model.targets.scalar_names, model.card.features[0]) == (["lambda_max"], "sigma")
    assert "needs a value of sigma" in model.predict(dyes["smiles"][0]).messages[0]
    dyes[:3].to_csv(tmp_path / "few.csv", index=False)
    cli("explain", "run", "few.csv", "-o", "why")
    table = pd.read_csv(tmp_path / "why/contributions.csv")
    np.testing.assert_allclose(
        table.iloc[:, 3:].sum(axis=1), model.predict(dyes[:3]).scalars["lambda_max"], 1e-5
    )
    assert {"summary.png", "dependence-1.png", "molecule-3.png"} < {
        p.name for p in (tmp_path / "why").iterdir()
    }


def test_atoms_add_up_and_an_alkyl_tail_counts_for_little(dye, tmp_path):
    smiles = "CCCCCCCCN(C)c1ccc(cc1)N=Nc1ccc(cc1)[N+](=O)[O-]"
    table = specml.explain(dye, smiles, tmp_path)
    assert table["prediction"][0] == pytest.approx(
        dye.predict(smiles).scalars["lambda_max"][0], 1e-4
    )
    sizes = table["contribution"].abs()
    assert sizes[:5].mean() < sizes[8:].mean()
    assert (tmp_path / "atoms.png").exists()


def test_selection_stays_inside_the_folds(dyes):
    """With labels that are noise, selecting among hundreds of columns on all rows would score."""
    rng = np.random.default_rng(0)
    columns = pd.DataFrame(rng.normal(size=(len(dyes), 400))).add_prefix("x")
    table = columns.assign(smiles=dyes["smiles"], y=rng.normal(size=len(dyes)))
    settings = {
        "representation.sets": [],
        "representation.columns": list(columns),
        "selection.features": 5,
    }
    scores = specml.benchmark(table, ["gpr"], settings=settings | {"split.method": "kfold"})
    assert scores["y_r2"][0] < 0.1


def test_leave_one_out_against_another_prediction(cli, dyes, tmp_path):
    dyes.to_csv(tmp_path / "a.csv", index=False)
    models = ["-m", "dye-gp", "-m", "krr", "--scalar", "lambda_max"]
    cli("benchmark", "a.csv", *models, "--leave-one-out", "--against", "dft", "-o", "out")
    paired = (
        pd.read_csv(tmp_path / "out/paired.csv").set_index(["first", "second"]).loc["dye-gp", "dft"]
    )
    assert paired["rows"] == 27  # `lambda-max` was trained on the other three
    assert paired["second_error"] == pytest.approx(60, abs=1)
    assert paired["high"] < 0 and paired["p"] < 1e-4
    intervals = pd.read_csv(tmp_path / "out/intervals.csv").query("score == 'lambda_max_rmse'")
    assert (
        (intervals["low"] < intervals["value"]) & (intervals["value"] < intervals["high"])
    ).all()


def test_mordred_and_quantum_descriptors(small):
    model = specml.train(
        small[:12], "gpr", settings={"target.scalars": ["optical_gap"], "selection.features": None}
    )
    assert any(name.startswith("mordred_") for name in model.card.features)
    assert (
        "S1" in model.card.features or "S2" in model.card.features or "HOMO" in model.card.features
    )
    assert "needs a value" in model.predict("CC").messages[0]


def test_bad_labels_are_reported_by_row(cli, dyes, tmp_path):
    table = dyes[["smiles", "lambda_max"]].astype(str)
    table.loc[:2, "lambda_max"] = ["0", "431; 460", "450 nm"]
    table.loc[30] = [table["smiles"][5], "700"]
    table.to_csv(tmp_path / "a.csv", index=False)
    output = cli("train", "a.csv", "-m", "krr", "-o", "run", status=1).output
    for cause in (
        "row 2 (1): lambda_max is 0 nm",
        "row 3 (2): lambda_max is '431; 460'",
        "row 4 (3)",
        "700 in row 32",
    ):
        assert cause in output
    cli("train", "a.csv", "-m", "krr", "-o", "run", "--skip-bad")
    assert len(pd.read_csv(tmp_path / "run/rejected.csv")) == 5
    assert specml.load(tmp_path / "run").card.provenance["training_molecules"] == 26
