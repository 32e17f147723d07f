"""Chemprop 2 on the splits of `uv-vis`: whole spectra in ε, or the emission maximum.

    python examples/benchmarks/chemprop_baselines.py epsilon TABLES CHEMPROP RUN INDEX JCAMP_FOLDER
    python examples/benchmarks/chemprop_baselines.py emission TABLES CHEMPROP RUN EPOCHS

TABLES is the folder that examples/data/prepare_uv_vis.py writes, and RUN receives the models. INDEX
lists the files and SMILES of the outside spectra. CHEMPROP is the program, in an environment of its
own. It gets its default network and schedule, and the solvent as a second molecule, which is
ethanol where none is known. Its spectral task learns only shapes, so ε is a regression target at
every fifth nm. The scale of ε and the number of epochs are chosen on the validation rows, by r
minus the log error.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import specml
from specml.data.solvents import find_solvent

NM = np.arange(220, 701)
COLUMNS = [f"{nm} nm" for nm in NM]
STEP = 5
SCALES = {  # from ε to the target, and back
    "linear": (lambda epsilon: epsilon, lambda target: target),
    "sqrt": (np.sqrt, lambda target: target.clip(0) ** 2),
    "log": (lambda epsilon: np.log10(epsilon + 100), lambda target: 10**target - 100),
}


def chemprop(folder, command):
    arguments = [Path(program).absolute(), *command.split(), "-s", "smiles", "solvent"]
    subprocess.run(arguments, cwd=folder, check=True, capture_output=True)


def molecules(rows):
    solvents = rows.reindex(columns=["solvent"])["solvent"].astype(object).fillna("ethanol")
    return rows[["smiles"]].assign(solvent=[find_solvent(name).smiles for name in solvents])


def train(folder, rows, targets, epochs):
    """Leave a model in `folder`, unless an earlier run has."""
    if not (folder / "model_0/best.pt").exists():
        folder.mkdir(parents=True, exist_ok=True)
        molecules(rows).join([rows[["split"]], targets]).to_csv(folder / "data.csv", index=False)
        options = f"--splits-column split --epochs {epochs} --pytorch-seed 0"
        chemprop(folder, f"train -i data.csv -o . -t regression {options}")


def predict(folder, rows):
    molecules(rows).to_csv(folder / "asked.csv", index=False)
    chemprop(folder, "predict -i asked.csv -o found.csv --model-paths model_0/best.pt")
    return pd.read_csv(folder / "found.csv").iloc[:, 2:].to_numpy()


def spectrum_scores(scale, epochs, rows):
    """Pearson's r and the log error of each row, over its measured range."""
    predicted = SCALES[scale][1](predict(run / f"{scale}-{epochs}", rows)).clip(0)
    scores = []
    for measured, coarse in zip(rows[COLUMNS].to_numpy(), predicted, strict=True):
        known = np.isfinite(measured)
        y, p = measured[known], np.interp(NM[known], NM[::STEP], coarse)
        r = np.corrcoef(y, p)[0, 1] if p.std() else 0
        scores.append((r, np.abs(np.log10((p + 100) / (y.clip(0) + 100))).mean()))
    return pd.DataFrame(scores, rows.index, ["r", "log error"])


def outside_set(index, folder):
    rows, grid = pd.read_csv(index), specml.Grid(NM, "nm")
    spectra = [specml.read(Path(folder, name))[0].spectrum.on(grid).values for name in rows["file"]]
    return rows.join(pd.DataFrame(spectra, columns=COLUMNS))


def epsilon(index, folder):
    rows = pd.read_csv(tables / "epsilon.csv")

    def validate(scale, epochs):
        targets = SCALES[scale][0](rows[COLUMNS[::STEP]].clip(lower=0))
        train(run / f"{scale}-{epochs}", rows, targets, epochs)
        r, error = spectrum_scores(scale, epochs, rows[rows["split"] == "val"]).mean()
        print(f"{scale}, {epochs} epochs, on val: r {r:.3f}, log error {error:.3f}", flush=True)
        return r - error

    scale = max(SCALES, key=lambda scale: validate(scale, 50))
    epochs = max((50, 300), key=lambda epochs: validate(scale, epochs))
    tests = {
        "test": pd.read_csv(tables / "test/epsilon.csv"),
        "outside": outside_set(index, folder),
    }
    for name, test in tests.items():
        scores = spectrum_scores(scale, epochs, test)
        print(f"{name}, {len(test)} rows:", scores.mean().round(3).to_dict())
        if "collection" in test:
            print(scores.groupby(test["collection"]).mean().round(3))


def emission(epochs):
    def read(*names):
        rows = pd.concat([pd.read_csv(tables / name) for name in names], ignore_index=True)
        return rows.dropna(subset="lambda_emission")

    rows, test = read("dyes.csv", "solvent-series.csv"), read("test/dyes.csv")
    train(run, rows, rows[["lambda_emission"]], epochs)
    for name, part in {
        "val": rows.query("split == 'val'"),
        "test": test.query("new_scaffold"),
    }.items():
        errors = predict(run, part)[:, 0] - part["lambda_emission"]
        mae, rmse = errors.abs().mean(), np.sqrt((errors**2).mean())
        print(f"{name}, {len(part):,} rows: MAE {mae:.1f} nm, RMSE {rmse:.1f} nm")


task, tables, program, run = sys.argv[1], Path(sys.argv[2]), sys.argv[3], Path(sys.argv[4])
{"epsilon": epsilon, "emission": emission}[task](*sys.argv[5:])
