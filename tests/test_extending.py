"""Each kind of part takes one new file, and shared code names none of them."""

import ast
import json
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
import torch
import torchmetrics
from processes import SPECML

import specml
from specml.recipes import DISTANCES, ENCODERS, HEADS, REGRESSORS, recipe_names

NEW_FILES = {
    "nn/encoders/counts.py": """
from torch import nn
from specml.nn.encoders import AtomEncoder
from specml.recipes import ENCODERS

@ENCODERS.register("counts")
class Counts(AtomEncoder):
    def __init__(self, inputs, hidden: int = 8):
        super().__init__(hidden)
        self.embedding = nn.Embedding(119, hidden)

    def atoms(self, batch):
        return self.embedding(batch["numbers"])
""",
    "nn/distances/chebyshev.py": """
from specml.recipes import DISTANCES

@DISTANCES.register("chebyshev")
def chebyshev(q, p, mask):
    return (p - q).abs().amax(-1)
""",
    "io/formats/own.py": """
from specml.data.sample import Sample
from specml.files import lines

SUFFIXES, ONE_RECORD = (".own",), True

def read(path, options):
    from rdkit import Chem
    yield Sample(path.stem, smiles=Chem.MolToSmiles(Chem.MolFromInchi(next(lines(path)))))
""",
}


def test_new_files_are_found(tiny_file, file, tmp_path):
    package = Path(specml.__file__).parent
    shutil.copytree(package, tmp_path / "specml", ignore=shutil.ignore_patterns("*.specml"))
    for name, text in NEW_FILES.items():
        file(f"specml/{name}", text)
    file("inputs/ethanol.own", "InChI=1S/C2H6O/c1-2-3/h3H,2H2,1H3")

    def run(*words):
        done = subprocess.run([*SPECML, *words], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    run("train", tiny_file, "-m", "counts", "--loss", "chebyshev", "--epochs", "1", "-o", "run")
    assert "ethanol  CCO" in run("predict", "inputs", "-m", "run")


EXTENT = """
import numpy as np
from specml import register_head
from specml.nn.heads import Head, Output
from specml.nn.layers import mlp, sum_by
from specml.targets import ArrayTarget

@register_head("extent")
class Extent(Head):
    inputs = ("atoms",)

    def __init__(self, encoder, targets):
        super().__init__(encoder, targets)
        self.layers = mlp(encoder.atom_width, 16, 3)

    @classmethod
    def covers(cls, spectra):
        return []

    @classmethod
    def outputs(cls, settings):
        return [ArrayTarget(name="extent", kind="shape", unit="Å", shape=[3], columns=list("abc"))]

    @classmethod
    def references(cls, sample, features, targets):
        centred = sample.positions - sample.positions.mean(0)
        return {"extent": np.linalg.svd(centred, compute_uv=False).astype("f4")}

    def forward(self, encoding, batch):
        parts = self.layers(encoding.atoms)
        return Output({"extent": sum_by(parts, batch["molecule"], len(batch["size"]))})

    def losses(self, predicted, batch, objective):
        return {"extent": (predicted["extent"] - batch["extent"]).square().mean(1)}

    def metrics(self, predicted, reference):
        return {"extent_error": (predicted["extent"] - reference["extent"]).abs().mean(1)}
"""


def test_a_head_with_a_new_kind_of_target_and_its_own_loss(small, file, cli, monkeypatch):
    monkeypatch.setitem(HEADS.entries, "extent", None)  # so that it is removed again
    plugin, data = file("extent.py", EXTENT), file("a.h5", b"")
    small[:100].save(data)
    settings = ["head.name=extent", "target.spectrum=false", "target.scalars=[]", "batch_size=8"]
    settings = [word for each in (*settings, "encoder.interactions=1") for word in ("--set", each)]
    cli("train", data, "-m", "schnet", *settings, "--epochs", 8, "-o", "run", "--plugin", plugin)
    logged = pd.read_csv("run/logs/version_0/metrics.csv").val_extent_error
    scores = json.loads(cli("evaluate", "run", data, "--json", "--plugin", plugin).stdout)
    assert logged.min() < 0.8 and scores["extent_error"] < 0.8  # from about 3 Å
    cli("predict", "CCCCCC", "-m", "run", "-o", "a.csv", "--plugin", plugin)
    row = pd.read_csv("a.csv").iloc[0]
    assert row.a > row.b > row.c > 0
    del HEADS.entries["extent"]
    assert "unknown head" in cli("predict", "C", "-m", "run", status=1).output  # never run unasked
    HEADS.entries["extent"] = None


def test_a_stock_pyg_model_with_own_loss_and_metric(tiny, tmp_path, monkeypatch):
    from torch_geometric.data import Batch
    from torch_geometric.nn import GAT, GIN, global_add_pool

    def cubed(predicted, reference, mask):
        return (predicted - reference).abs().pow(3).sum(-1)

    monkeypatch.setattr(DISTANCES, "_entries", dict(DISTANCES.entries))
    monkeypatch.setattr(DISTANCES, "entries", DISTANCES._entries)
    metrics = [torchmetrics.CosineSimilarity("mean"), "cosine"]
    model = specml.train(tiny, GIN(-1, 16, 2), loss=cubed, metrics=metrics, epochs=2, out=tmp_path)
    logged = pd.read_csv(tmp_path / "logs/version_0/metrics.csv")
    assert logged.val_CosineSimilarity.tolist() == pytest.approx(logged.val_cosine.tolist(), 1e-4)
    assert model.recipe.training.loss == "cubed"
    again = specml.load(tmp_path, encoder=GIN(-1, 16, 2))
    pd.testing.assert_frame_equal(again.predict("CCO").to_frame(), model.predict("CCO").to_frame())

    class Whole(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = GAT(-1, 8, 1)

        def forward(self, data):
            assert isinstance(data, Batch) and data.num_graphs == len(data.ptr) - 1
            return global_add_pool(self.layers(data.x, data.edge_index), data.batch)

    for module in (Whole(), GAT(-1, 8, 1)):
        assert specml.train(tiny, module, epochs=1).predict("CO").status != ["error"]


def test_no_shared_module_names_a_method():
    package = Path(specml.__file__).parent
    names = {*recipe_names(), *ENCODERS, *HEADS, *REGRESSORS, *specml.list_models()} - {"softmax"}
    shared = [
        path
        for pattern in ("*.py", "analysis/*.py", "models/*.py", "nn/*.py", "training/*.py")
        for path in package.glob(pattern)
    ]
    assert len(shared) > 40
    for path in shared:
        nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        texts = {n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)}
        assert not texts & names, path
