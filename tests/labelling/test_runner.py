import gc
import json
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import numpy as np
import psutil
import pytest
from distributed import Client
from processes import SPECML, running, wait_for

import specml
from specml import InputError
from specml.labelling import calculation

SMILES = ["CO", "CN", "C=O", "CC", "C=C", "C#N", "CCO", "CCN", "CC=O", "COC"]


@pytest.fixture
def computed(monkeypatch):
    """The SMILES that this process is asked to compute."""
    calls, real = [], calculation.calculate
    monkeypatch.setattr(
        calculation, "calculate", lambda s, method: calls.append(s.smiles) or real(s, method)
    )
    return calls


@pytest.fixture
def mocked(monkeypatch):
    """Like `computed`, with the SMILES's length as each label. An S interrupts the run once."""
    calls = []

    def calculate(sample, method):
        calls.append(sample.smiles)
        if sample.smiles == "S" and calls.count("S") == 1:
            raise KeyboardInterrupt
        return replace(sample, level=str(method), orbital_energies=np.arange(len(sample.smiles)))

    monkeypatch.setattr(calculation, "calculate", calculate)
    return calls


def test_failures_are_recorded_and_the_rest_go_on(cli, file):
    source = file("a.csv", "name,smiles,lot\na,O,7\nb,[CH3],8\nc,C1,9\nd,N,10\n")
    result = cli("label", source, "-o", "a.h5", "--workers", 2, "--ground-state", status=3)
    data = specml.read("a.h5")
    assert "2 labelled, 2 failed" in result.output and "radical" in data.rejected[0].error
    assert [(s.id, s.columns["lot"], s.sticks) for s in data] == [
        ("a", "7", None),
        ("d", "10", None),
    ]
    assert data[0].density and data[0].scalar("homo_lumo_gap") > 5


def test_a_salt_is_labelled_as_its_parent(tmp_path, mocked, caplog):
    data = specml.label(["CCN.Cl", "CCO.O", "[Na+].[Cl-]"], tmp_path / "a.h5", workers=1)
    assert mocked == ["CCN", "CCO"] == [sample.smiles for sample in data]
    assert len(data.rejected) == 1 and "stripped" in caplog.text


def test_an_impossible_geometry_is_not_computed(cli, file, mocked):
    source = file("a.xyz", "3\n\nC 0 0 0\nO 0 0 0.62\nO 0 0 -0.62\n")
    result = cli("label", source, "-o", "a.h5", status=1)
    assert "0.62 Å" in result.output and not mocked


def test_rows_of_one_molecule_share_a_calculation(cli, file, mocked):
    source = file("a.csv", "smiles,product,medium\nCC=O,CCO,water\nCC=O,CCO,hexane\n")
    cli("label", source, "-o", "a.h5", "--smiles-column", "product", "--solvent-column", "medium")
    assert mocked == ["CCO"]
    assert [sample.solvent for sample in specml.read("a.h5")] == ["water", "hexane"]


def test_an_output_is_extended_but_never_lost(tmp_path, computed):
    out = tmp_path / "a.h5"
    specml.label(["O"], out)
    assert len(specml.label(["O", "N"], out, workers=1)) == 2 and computed == ["O", "N"]
    for inputs, options in [(["N"], {}), (["O", "N"], {"basis": "sto-3g"})]:
        with pytest.raises(InputError, match="already holds other data"):
            specml.label(inputs, out, **options)
    assert len(specml.label(["N"], out, overwrite=True)) == 1


def test_a_killed_command_loses_no_finished_molecule(tmp_path, computed):
    out, journal = tmp_path / "a.h5", tmp_path / "a.h5.partial"
    with running(*SPECML, "label", *SMILES, "-o", out, "--workers", 1):
        wait_for(lambda: len(list(journal.glob("*.h5"))) >= 3)
    finished = len(list(journal.glob("*.h5")))
    assert not out.exists()
    assert [sample.smiles for sample in specml.label(SMILES, out, workers=1)] == SMILES
    assert len(computed) == len(SMILES) - finished and not journal.exists()


def test_more_molecules_than_open_files(tmp_path, mocked):
    resource = pytest.importorskip("resource")
    chains = ["C" * length for length in range(1, 61)]
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (psutil.Process().num_fds() + 20, limits[1]))
    gc.disable()  # or it might close files in time, by chance
    try:
        data = specml.label(chains, tmp_path / "a.h5", workers=1)
    finally:
        gc.enable()
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert [len(sample.orbital_energies) for sample in data] == list(range(1, 61))


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:1024] + bytes(4096) + data[5120:],
        lambda data: data[:-4096] + bytes(4096),
    ],
)
def test_a_damaged_result_is_computed_again(tmp_path, mocked, damage):
    smiles, out = ["CCO", "S"], tmp_path / "a.h5"
    with pytest.raises(KeyboardInterrupt):
        specml.label(smiles, out, workers=1)
    [saved] = tmp_path.glob("a.h5.partial/*.h5")
    saved.write_bytes(damage(saved.read_bytes()))
    data = specml.label(smiles, out, workers=1)
    assert mocked == smiles * 2 and data[0].orbital_energies.tolist() == [0, 1, 2]


def test_a_terminated_command_leaves_no_workers(tmp_path):
    def alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    smiles = ["O", "c1ccc2cc3ccccc3cc2c1", "c1ccc2c(c1)ccc1ccccc12"]
    with running(*SPECML, "label", *smiles, "-o", tmp_path / "a.h5", "--workers", 2) as command:
        wait_for(lambda: list(tmp_path.glob("a.h5.partial/*.h5")))
        workers = psutil.Process(command.pid).children(recursive=True)
        command.terminate()
        assert len(workers) >= 2 and command.wait(60) != 0
        wait_for(lambda: not any(map(alive, workers)), 20)


def test_a_real_cluster_that_loses_a_worker(tmp_path):
    dask, contact = [sys.executable, "-m", "dask"], tmp_path / "scheduler.json"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with running(*dask, "scheduler", *local, "--port", 0, "--scheduler-file", contact):
        wait_for(lambda: contact.exists() and contact.read_text().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        worker = [*dask, "worker", address, *local, "--nthreads", 1, "--no-nanny"]
        with (
            running(*worker) as victim,
            running(*worker),
            Client(address, set_as_default=False) as client,
        ):
            client.wait_for_workers(2, 120)
            with ThreadPoolExecutor() as pool:
                job = pool.submit(specml.label, SMILES, tmp_path / "a.h5", scheduler=address)
                wait_for(lambda: job.done() or list(tmp_path.glob("a.h5.partial/*.h5")))
                os.kill(victim.pid, signal.SIGKILL)
                data = job.result(120)
    assert [sample.smiles for sample in data] == SMILES
    alone = specml.label(SMILES[:1], tmp_path / "b.h5")
    np.testing.assert_allclose(data[0].sticks.positions, alone[0].sticks.positions, atol=1e-4)
