"""Score measured solution spectra by five random folds and by scaffold, beside three baselines.

    python examples/benchmarks/solution.py spectra.csv PATH/TO/chemprop

Chemprop 2 lives in an environment of its own. It gets the same training, validation and test
molecules, its default network and schedule, and both of its tasks that fit a spectrum. The score
is the mean over molecules of the RMSE, on spectra whose maximum is 1.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from rdkit import Chem, DataStructs
from rdkit.Chem import rdFingerprintGenerator

import specml
from specml.data.splits import split


def spectra(data):
    return np.array([sample.spectrum.values for sample in data])


def nearest_neighbour(parts):
    morgan = rdFingerprintGenerator.GetMorganGenerator(2)
    known, asked = (
        [morgan.GetSparseCountFingerprint(Chem.MolFromSmiles(sample.smiles)) for sample in data]
        for data in ([*parts.train, *parts.val], parts.test)
    )
    nearest = [np.argmax(DataStructs.BulkTanimotoSimilarity(one, known)) for one in asked]
    return spectra([*parts.train, *parts.val])[nearest]


def chemprop(parts, task):
    frames = []
    for name, part in parts._asdict().items():
        values = spectra(part)
        if task == "spectral":  # it takes positive spectra of unit sum
            values = (values + 1e-6) / (values + 1e-6).sum(1, keepdims=True)
        frame = pd.DataFrame(values).add_prefix("y")
        frames.append(
            pd.concat(
                [pd.DataFrame({"smiles": [s.smiles for s in part], "split": name}), frame], axis=1
            )
        )
    with tempfile.TemporaryDirectory() as folder:
        pd.concat(frames).to_csv(f"{folder}/data.csv", index=False)
        options = f"-i data.csv -o run -t {task} --splits-column split --pytorch-seed 0".split()
        subprocess.run(
            [sys.argv[2], "train", *options], cwd=folder, check=True, capture_output=True
        )
        found = pd.read_csv(next(Path(folder).rglob("test_predictions.csv"))).iloc[:, 1:].to_numpy()
    if task == "spectral":  # back to a maximum of 1
        found = found / found.max(1, keepdims=True)
    return found


def scores(data, how):
    parts = split(data, **how)
    model = specml.train(data, "fingerprint-mlp", settings={"split": how})
    predictions = {
        "specml": model.predict(parts.test).spectrum.values,
        "mean spectrum": spectra(parts.train).mean(0),
        "nearest neighbour": nearest_neighbour(parts),
        "Chemprop, regression": chemprop(parts, "regression"),
        "Chemprop, spectral": chemprop(parts, "spectral"),
    }
    errors = {name: values - spectra(parts.test) for name, values in predictions.items()}
    return {name: np.sqrt((error**2).mean(1)).mean() for name, error in errors.items()}


data = specml.read(sys.argv[1], quantity="absorbance")
folds = pd.DataFrame([scores(data, {"method": "kfold", "fold": fold}) for fold in range(5)])
by_scaffold = scores(data, {"method": "scaffold", "test": 0.2})
table = {"five folds": folds.mean(), "deviation": folds.std(), "by scaffold": by_scaffold}
print(pd.DataFrame(table).round(4).to_markdown())
