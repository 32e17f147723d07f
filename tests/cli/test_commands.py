import json
import signal
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest
from processes import SPECML, python, running, wait_for

import specml

QUICK = ["--set", "encoder.hidden=8", "--set", "encoder.interactions=1", "--epochs", 1]


def test_help_loads_nothing_heavy():
    code = "import sys, specml_cli; specml_cli.main(['--help'], standalone_mode=False);"
    code += "print(*sys.modules)"
    assert not {"torch", "numpy", "rdkit"} & set(python(code).split())


def test_predict_prints_for_a_person(cli):
    output = cli("predict", "C=CC=C", "-m", "uv", "--plot", "a.png").stdout
    assert all(
        word in output for word in ("[ok]", "peak", " nm", " eV", "lowest excitation", "LDA")
    )
    assert len(output.splitlines()) < 15 and Path("a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("inputs", "status"), [(["CCO", "C[CH2]"], 0), (["CCO", "C1"], 3), (["C1", "[U]"], 1)]
)
def test_exit_status(cli, inputs, status):
    cli("predict", *inputs, "-m", "uv", "-o", "a.csv", "--plot", "a.svg", status=status)
    assert pd.read_csv("a.csv").smiles.tolist() == inputs


@pytest.mark.parametrize(
    "options", [["--unit", "furlong"], ["-o", "a.txt"], ["--plot", "a.doc"], ["-o", "in.csv"]]
)
def test_wrong_usage(cli, file, options):
    cli("predict", file("in.csv", "smiles\nC\n"), *options, status=2)
    assert Path("in.csv").read_text() == "smiles\nC\n"


def test_units_and_components(cli):
    cli("predict", "C=CC=C", "-m", "uv", "-o", "nm.csv", "--unit", "nm")
    cli("predict", "C=CC=C", "-m", "uv", "-o", "std.csv", "--unit", "nm", "--component", "std")
    epsilon, std = pd.read_csv("nm.csv").iloc[0], pd.read_csv("std.csv").iloc[0]
    assert (
        epsilon.quantity == "epsilon" and epsilon["400 nm"] == 0 < std["220 nm"] < epsilon["220 nm"]
    )


def test_convert_train_evaluate_predict(cli, tiny_file):
    cli("data", "convert", tiny_file, "-o", "table.parquet")
    assert (
        "already exists"
        in cli("data", "convert", tiny_file, "-o", "table.parquet", status=1).output
    )
    cli("data", "convert", "table.parquet", "-o", "data.h5", "--featurize", "schnet")
    assert json.loads(cli("data", "info", "data.h5", "--json").stdout)["samples"] == 40
    assert "900 points" in cli("data", "info", "data.h5").stdout
    cli("train", "data.h5", "-m", "schnet-attention", "-o", "run", "--loss", "js", *QUICK)
    scores = json.loads(cli("evaluate", "run", "data.h5", "--json").stdout)
    assert (scores["molecules"], scores["seen_in_training"]) == (4, 0)
    assert "flatters" in cli("evaluate", "run", "data.h5", "--split", "all").output
    assert json.loads(cli("models", "run").stdout)["recipe"]["training"]["loss"] == "js"
    cli("predict", "table.parquet", "-m", "run/model.specml", "-o", "a.csv")
    assert {"optical_gap", "input_optical_gap"} <= set(pd.read_csv("a.csv"))


def test_the_report(trained, tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(trained.card, "level", "<script>")
    assert specml.write_report(trained, tiny, tmp_path / "a.html") == specml.evaluate(trained, tiny)
    page = (tmp_path / "a.html").read_text()
    assert page.count("data:image/png") == 3 and "carbonyl" in page and "&lt;script&gt;" in page


def test_benchmark(cli, tiny_file):
    command = [
        "benchmark",
        tiny_file,
        "-m",
        "schnet",
        "--loss",
        "kl",
        "--loss",
        "mae",
        "--folds",
        2,
        "-o",
        "b",
        *QUICK,
    ]
    assert "training mean" in cli(*command).stdout
    table = pd.read_csv("b/benchmark.csv")
    costs = ["parameters", "train_minutes", "latency_ms", "molecules_per_s", "memory_mb"]
    assert table.loss[:2].tolist() == ["kl", "mae"] and (table[costs][:2] > 0).all(axis=None)
    assert len(list(Path("b").glob("*/model.specml"))) == 4


def test_models(cli):
    output = cli("models").stdout
    assert all(name in output for name in ("uv-density", "dimenet++"))


def test_the_density_model_runs_its_own_ground_state(cli):
    output = cli("predict", "C=CC=C", "-m", "uv", "C" * 16, "-m", "uv-density", status=3).stdout
    assert "[ok]" in output and "does not fit" in output


def test_an_interrupt_stops_a_long_prediction_and_leaves_no_file(file, tmp_path):
    source = file("many.smi", "CC(C)Cc1ccc(cc1)C(C)C(=O)O\n" * 20_000)
    with running(*SPECML, "predict", source, "-m", "uv", "-o", tmp_path / "a.csv") as process:
        wait_for(
            lambda: len(psutil.Process(process.pid).children()) > 1
        )  # conformers are under way
        time.sleep(2)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 1
    assert list(tmp_path.iterdir()) == [source]
