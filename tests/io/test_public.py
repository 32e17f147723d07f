"""Downloads come from a local server, which holds made-up files in the makers' layouts."""

import hashlib
import io
import pickle
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import h5py
import numpy as np
import pandas as pd
import pytest
from rdkit import Chem

import specml
from specml.io import public
from specml.io.public import converters

TABLE = b"smiles,E1-CC2\n[H]C([H])([H])[H],0.43\n[H]O[H],0.28\n"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The served file of `qm8`, whose sum is pinned, and the options that fetch it."""
    downloads = public.find_set("qm8").downloads
    source = replace(downloads["table"], sha256=hashlib.sha256(TABLE).hexdigest())
    monkeypatch.setitem(downloads, "table", source)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    path = tmp_path / "site" / source.repository / source.commit / "exampledata/finetune/qm8.csv"
    path.parent.mkdir(parents=True)
    path.write_bytes(TABLE)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield path, ("data", "fetch", "qm8", "--server", f"http://127.0.0.1:{server.server_port}")
        server.shutdown()


def test_a_set_is_downloaded_converted_and_credited(cli, served, tmp_path):
    output = cli(*served[1]).output
    assert "Ramakrishnan" in output and "Licence: MIT" in output
    folder = tmp_path / "data/qm8"
    assert sorted(path.name for path in folder.iterdir()) == ["CREDIT", "qm8.csv.xz"]
    data = specml.read(folder / "qm8.csv.xz")
    assert [(s.smiles, s.scalar("E1-CC2")) for s in data] == [("C", 0.43), ("O", 0.28)]
    assert "--overwrite" in cli(*served[1], status=1).output
    cli(*served[1], "--overwrite")


def test_a_changed_or_missing_file_writes_nothing_and_can_be_tried_again(cli, served, tmp_path):
    path, command = served
    path.write_bytes(TABLE.replace(b"0.43", b"0.44"))
    assert "SHA-256" in cli(*command, status=1).output
    path.unlink()
    assert "cannot download" in cli(*command, status=1).output
    assert not [path for path in (tmp_path / "data").rglob("*") if path.is_file()]
    path.write_bytes(TABLE)
    cli(*command)


def test_the_list_and_the_sets_that_cannot_be_had(cli):
    assert "pah-ir" in cli("data", "fetch").output
    assert "computed by this project" in cli("data", "fetch", "qm7-lda", status=1).output
    assert "Did you mean 'dyes'" in cli("data", "fetch", "dye", status=1).output
    for name, entry in public.catalogue()[0].items():
        assert hasattr(converters, name.replace("-", "_"))
        assert {(len(d.commit), len(d.sha256)) for d in entry.downloads.values()} == {(40, 64)}


@pytest.mark.parametrize(
    "smiles", ["c1ccc2ccccc2c1", "c1cc2cccccc2c1", "C1=Cc2ccccc2C1", "c1ccncc1", "[CH]1C=CC=C1"]
)
def test_double_bonds_are_restored(smiles):
    molecule = Chem.AddHs(Chem.MolFromSmiles(smiles))
    for atom in molecule.GetAtoms():
        atom.SetNoImplicit(True)
        atom.SetIsAromatic(False)
    for bond in molecule.GetBonds():
        bond.SetBondType(Chem.BondType.SINGLE)
        bond.SetIsAromatic(False)
    bare = Chem.MolToSmiles(molecule, allHsExplicit=True)
    assert converters.with_double_bonds(bare) == Chem.CanonSmiles(smiles)


def test_pah_regions_are_joined_and_a_pickle_holds_only_arrays():
    def part(bins, value):
        return pickle.dumps(
            {"smiles": ["[CH2][CH2]"] * 10, "sequences": np.full((10, bins), value)}
        )

    files = dict(converters.pah_ir(lambda *paths: [part(128, 1.0), part(180, 2.0)]))
    table = pd.read_csv(io.BytesIO(files["pahdb-3.2.csv.xz"]))
    assert table.loc[0, ["smiles", "2312.301 cm-1", "2330.435 cm-1"]].tolist() == ["C=C", 1, 2]
    assert table["fold"].value_counts().tolist() == [2] * 5
    with pytest.raises(pickle.UnpicklingError, match="not part of an array"):
        dict(converters.pah_ir(lambda *paths: [pickle.dumps(print)] * 2))


def test_cross_sections_are_not_interpolated_over_a_wide_gap():
    with h5py.File(content := io.BytesIO(), "w") as file:
        file["wavelength"], file["cross_section_parameters"] = [200, 210, 240], [[1, 2, 3]]
    files = converters.gas_uv(lambda part, *paths: [content.getvalue()] * len(paths))
    row = pd.read_csv(io.BytesIO(next(files)[1])).iloc[0].dropna()
    assert list(row.index[1:]) == [f"{nm} nm" for nm in (*range(200, 211), 240)]
    assert row["205 nm"] == 1.5
