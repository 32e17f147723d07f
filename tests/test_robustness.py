"""Killed commands, full disks, oversized input and missing extras."""

import gzip
import os
import resource
import signal
import subprocess
import sys
import zipfile

import pandas as pd
import psutil
import pytest
from processes import SPECML, running, wait_for

import specml
from specml import files, parallel
from specml.errors import InputError
from specml.spectra.grid import MAX_POINTS


def test_a_killed_prediction_leaves_the_old_table(file):
    old = file("out.csv", "old")
    words = ["predict", file("a.smi", "CCO\n" * 500_000), "-m", "lambda-max", "-o", old]
    with running(
        *SPECML,
        *words,
    ) as process:
        wait_for(lambda: psutil.Process(process.pid).io_counters().write_chars > 5 * 10**6)
    assert old.read_text() == "old"
    assert {path.name for path in old.parent.iterdir()} == {"a.smi", "out.csv"}


def test_a_terminated_training_does_not_report_success(tiny_file, tmp_path):
    words = ["train", tiny_file, "-m", "schnet", "--epochs", 10**4, "--set", "patience=10000"]
    with running(*SPECML, *words, "-o", tmp_path / "run") as process:
        wait_for((tmp_path / "run/last.ckpt").exists)
        process.terminate()
        assert process.wait(60) == 128 + signal.SIGTERM
    assert not (tmp_path / "run/model.specml").exists()


def test_another_jobs_checkpoint_is_not_resumed_under_slurm(tiny, quick, file, monkeypatch):
    monkeypatch.chdir(file("hpc_ckpt_1.ckpt", "not this run's").parent)
    monkeypatch.setattr(os, "environ", os.environ | {"SLURM_NTASKS": "1", "SLURM_JOB_NAME": "job"})
    assert specml.train(tiny, quick, epochs=1).card.provenance["epochs"] == 1


def test_a_killed_search_keeps_its_trials(cli, file, tiny_file, tmp_path):
    space = file("a.yaml", "regressor.regularisation: {low: 0.001, high: 1.0}")
    words = ["tune", tiny_file, "-m", "krr", "--space", space, "-o", "search", "--trials"]
    with running(*SPECML, *words, 100_000):
        wait_for((tmp_path / "search/best.yaml").exists)
    first = specml.load_recipe(tmp_path / "search/best.yaml").regressor.options["regularisation"]
    cli(*words, 30)
    assert pytest.approx(first) in pd.read_csv("search/trials.csv").iloc[:, -1].tolist()


def capped(limit, most, *words):
    """The message of a command that must fail cleanly under this limit."""
    done = subprocess.run(
        [*SPECML, *map(str, words)],
        preexec_fn=lambda: resource.setrlimit(limit, (most, most)),
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (done.returncode, "Traceback" in done.stderr) == (1, False), done.stderr
    return done.stderr


@pytest.mark.parametrize("command", ["predict", "convert", "train", "label", "tune"])
def test_a_full_disk_is_a_message_and_leaves_nothing_partial(command, file, tiny_file, tmp_path):
    old = file("old.csv" if command == "predict" else "old.h5", "old")
    space = file("a.yaml", "regressor.regularisation: {low: 0.001, high: 1.0}")
    words = {
        "predict": ["predict", tiny_file, "-m", "uv", "-o", old],
        "convert": ["data", "convert", tiny_file, "-o", old, "--overwrite"],
        "train": ["train", tiny_file, "-m", "schnet", "--epochs", "1", "-o", tmp_path / "run"],
        "label": ["label", "O", "-o", old, "--overwrite"],
        "tune": ["tune", tiny_file, "-m", "krr", "--space", space, "-o", tmp_path / "search"],
    }
    capped(resource.RLIMIT_FSIZE, 5000, *words[command])
    assert old.read_text() == "old"
    left = [path.suffix for path in tmp_path.rglob("*") if path.is_file()]
    assert not {".partial", ".ckpt", ".specml"} & set(left)
    if command == "tune":  # its log now ends in half a line
        assert specml.tune(tiny_file, "krr", tmp_path / "search", space, trials=6).regressor


@pytest.mark.parametrize(
    ("name", "head", "line", "cause"),
    [
        ("a.sdf.gz", "", "    0.0000    0.0000    0.0000 C   0  0", "unpacks to more"),
        ("a.xml.gz", "<pahdatabase><specie>", f"<a>{'b' * 90}</a>", "unpacks to more"),
        ("a.jdx.gz", "##TITLE=a", "1 1 1 1 1 1 1", "unpacks to more"),
        ("a.txt.gz", "", "200.5 0.125", "unpacks to more"),
        ("a.xyz.gz", "3", "O 0 0 0", "far more atoms"),
    ],
)
def test_gigabytes_in_one_record_are_refused_in_little_memory(name, head, line, cause, file):
    block = gzip.compress(f"{line}\n".encode() * (10**7 // len(line)))
    path = file(name, gzip.compress(f"{head}\n".encode()) + 300 * block)
    assert cause in capped(resource.RLIMIT_DATA, 10**9, "data", "info", path)


def test_a_network_that_does_not_fit_is_a_message(tiny_file, tmp_path):
    words = ["train", tiny_file, "-m", "schnet", "--set", "encoder.hidden=1000000"]
    assert "out of memory" in capped(resource.RLIMIT_DATA, 4 * 10**9, *words, "-o", tmp_path / "a")


def test_the_widest_table_is_read_and_rebinned(file):
    header = ",".join(f"{400 + n / 50} cm-1" for n in range(MAX_POINTS))
    data = specml.read(file("a.csv", f"smiles,{header}\nC{',1' * MAX_POINTS}"), quantity="per_bin")
    spectrum = data[0].spectrum
    assert spectrum.on(spectrum.grid.to("µm")).values.sum() == pytest.approx(MAX_POINTS)


def test_what_unpacks_past_a_limit_is_refused(file, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 10**5)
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
def test_a_missing_extra_is_named(module, recipe, extra, tiny, tmp_path):
    tiny[:10].save(few := tmp_path / "a.h5")  # too few for workers, which would find the module
    code = f"import sys; sys.modules['{module}'] = None; from specml_cli import main; main()"
    words = ["train", few, "-m", recipe, "--scalar", "homo", "-o", tmp_path / "run"]
    done = subprocess.run([sys.executable, "-c", code, *words], capture_output=True, text=True)
    assert done.stderr.count(f'pip install "specml[{extra}]"') == 1


def test_worker_processes_keep_the_order_and_the_errors():
    smiles = ["C" * (n % 9 + 1) + "O" if n % 50 else "bad(" for n in range(400)]
    model = specml.load("lambda-max")
    alone, shared = (model.predict(smiles, workers=count).to_frame() for count in (1, 2))
    pd.testing.assert_frame_equal(shared, alone)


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


def test_workers_end_with_a_terminated_predict(file):
    library = file("a.smi", "".join(f"{'C' * (n % 12 + 2)}O\n" for n in range(5000)))
    with running(
        *SPECML, "predict", library, "-m", "uv", "--workers", 2, "-o", library.with_suffix(".csv")
    ) as process:
        parent = psutil.Process(process.pid)
        wait_for(
            lambda: sum("LokyProcess" in " ".join(c.cmdline()) for c in parent.children()) == 2
        )
        children = parent.children(recursive=True)
        process.terminate()
        process.wait()
        wait_for(lambda: not any(c.is_running() and c.status() != "zombie" for c in children), 30)
