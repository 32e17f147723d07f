"""Killed commands, full disks, oversized input and missing extras."""

import gzip
import os
import resource
import signal
import subprocess
import sys
import time
import zipfile

import pandas as pd
import pytest

import specml
from specml import files, parallel
from specml.errors import InputError
from specml.io import tables

COMMAND = [sys.executable, "-m", "specml_cli"]


def wait_for(condition, process):
    deadline = time.monotonic() + 120
    while not condition():
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.05)


def test_a_killed_prediction_leaves_the_old_table(file, tmp_path):
    old = file("out.csv", "old")
    words = ["predict", file("a.smi", "CCO\n" * 500_000), "-m", "uv-solution", "-o", old]
    process = subprocess.Popen(
        [*COMMAND, *words], start_new_session=True, env=os.environ | {"TMPDIR": str(tmp_path)}
    )
    wait_for(lambda: list(tmp_path.glob("tmp*/0")), process)  # its first piece is done
    os.killpg(process.pid, signal.SIGKILL)
    assert old.read_text() == "old"


def test_a_killed_search_keeps_its_trials(cli, file, tiny_file, tmp_path):
    space = file("a.yaml", "regressor.regularisation: {low: 0.001, high: 1.0}")
    words = ["tune", tiny_file, "-m", "krr", "--space", space, "-o", "search", "--trials"]
    process = subprocess.Popen([*COMMAND, *words, "100000"])
    wait_for((tmp_path / "search/best.yaml").exists, process)
    process.kill()
    process.wait()
    first = specml.load_recipe(tmp_path / "search/best.yaml").regressor.options["regularisation"]
    cli(*words, 30)
    assert pytest.approx(first) in pd.read_csv("search/trials.csv").iloc[:, -1].tolist()


@pytest.mark.parametrize("command", ["predict", "convert", "train"])
def test_a_full_disk_is_a_message_and_leaves_nothing_partial(command, file, tiny_file, tmp_path):
    old = file("old.h5" if command == "convert" else "old.csv", "old")
    words = {
        "predict": ["predict", tiny_file, "-o", old],
        "convert": ["data", "convert", tiny_file, "-o", old, "--overwrite"],
        "train": ["train", tiny_file, "-m", "schnet", "--epochs", "1", "-o", tmp_path / "run"],
    }

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    done = subprocess.run(
        [*COMMAND, *words[command]], preexec_fn=limit, capture_output=True, text=True
    )
    assert (done.returncode, "Traceback" in done.stderr) == (1, False), done.stderr
    assert old.read_text() == "old"
    assert not [p for p in tmp_path.rglob("*") if p.suffix in (".partial", ".ckpt", ".specml")]


def test_what_unpacks_past_a_limit_is_refused(file, tmp_path, monkeypatch):
    for module in (files, tables):
        monkeypatch.setattr(module, "MAX_BYTES", 10**5)
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 10**6)
    cases = {
        tmp_path / "a.xlsx": "unpacks to more",
        file("a.log.gz", gzip.compress(b"\n" * 10**6)): "unpacks to more",
        file("a.smi.gz", gzip.compress(b"C" * 2 * files.MAX_LINE)): "line longer",
        file("a.xyz", "99999999999\n\n"): "more atoms than the limit",
        file("a.jdx", "##TITLE=a\n##XYDATA=(X++(Y..Y))\n1A0Js99999999\n"): "more points than",
    }
    for path, cause in cases.items():
        with pytest.raises(InputError, match=cause):
            specml.read(path)


@pytest.mark.parametrize(
    ("module", "recipe", "extra"), [("qmllib", "krr-slatm", "kernels"), ("mordred", "gpr", "dyes")]
)
def test_a_missing_extra_is_named(module, recipe, extra, tiny_file, tmp_path):
    code = f"import sys; sys.modules['{module}'] = None; from specml_cli import main; main()"
    words = ["train", tiny_file, "-m", recipe, "--scalar", "homo", "-o", tmp_path / "run"]
    done = subprocess.run([sys.executable, "-c", code, *words], capture_output=True, text=True)
    assert done.stderr.count(f'pip install "specml[{extra}]"') == 1


def test_worker_processes_keep_the_order_and_the_errors(monkeypatch):
    smiles = ["C" * (n % 9 + 1) + "O" if n % 50 else "bad(" for n in range(400)]
    model = specml.load("uv-solution")
    monkeypatch.setattr(parallel, "PATIENCE", 1e9)
    alone = model.predict(smiles).to_frame()
    monkeypatch.setattr(parallel, "PATIENCE", 0)
    monkeypatch.setattr(parallel, "CHEAP", 0)
    pd.testing.assert_frame_equal(model.predict(smiles).to_frame(), alone)


def test_a_cluster_predicts_and_screens_the_same():
    smiles = ["C=C" * (n % 7 + 1) + "N" * (n % 2) for n in range(600)] + ["bad("]
    model = specml.load("lambda-max")
    with parallel.dask_client(None, 1) as client:
        address = client.scheduler.address
        remote = model.predict(smiles, solvent="water", scheduler=address).to_frame()
        screened = specml.screen(smiles, (300, 400), model, scheduler=address)
    pd.testing.assert_frame_equal(
        remote, model.predict(smiles, solvent="water").to_frame(), rtol=1e-3
    )
    assert len(screened.table) == 15
