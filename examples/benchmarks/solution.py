"""Score measured solution spectra by five random folds and by scaffold, beside three baselines.

    python examples/benchmarks/solution.py spectra.csv PATH/TO/chemprop

Chemprop 2 lives in an environment of its own. It gets the same training, validation and test
molecules, its default network and schedule, and a regression target per wavelength: in 2.3.1, its
command's spectral task builds a model with a single output. The score is the mean over molecules of
the RMSE, on spectra whose maximum is 1.
"""

import subprocess
import sys
import tempfile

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


def chemprop(parts):
    def table(name):
        part = getattr(parts, name)
        labels = pd.DataFrame({"smiles": [sample.smiles for sample in part], "split": name})
        return labels.join(pd.DataFrame(spectra(part)).add_prefix("y"))

    with tempfile.TemporaryDirectory() as folder:
        pd.concat([table("train"), table("val")]).to_csv(f"{folder}/data.csv", index=False)
        table("test")[["smiles"]].to_csv(f"{folder}/test.csv", index=False)
        for command in (
            "train -i data.csv -o run -t regression --splits-column split --pytorch-seed 0",
            "predict -i test.csv -o found.csv --model-paths run/model_0/best.pt",
        ):
            arguments = [sys.argv[2], *command.split()]
            subprocess.run(arguments, cwd=folder, check=True, capture_output=True)
        return pd.read_csv(f"{folder}/found.csv").iloc[:, 1:].to_numpy()


def scores(data, how):
    parts = split(data, **how)
    model = specml.train(data, "fingerprint-mlp", settings={"split": how})
    predictions = {
        "specml": model.predict(parts.test).spectrum.values,
        "mean spectrum": spectra(parts.train).mean(0),
        "nearest neighbour": nearest_neighbour(parts),
        "Chemprop": chemprop(parts),
    }
    errors = {name: values - spectra(parts.test) for name, values in predictions.items()}
    found = {name: np.sqrt((error**2).mean(1)).mean() for name, error in errors.items()}
    print(how, found, file=sys.stderr)
    return found


data = specml.read(sys.argv[1], quantity="absorbance")
folds = pd.DataFrame([scores(data, {"method": "kfold", "fold": fold}) for fold in range(5)])
by_scaffold = scores(data, {"method": "scaffold", "test": 0.2})
table = {"five folds": folds.mean(), "deviation": folds.std(), "by scaffold": by_scaffold}
print(pd.DataFrame(table).round(4).to_markdown())
