"""The scores of docs/uv-vis.md.

    python examples/benchmarks/uv_vis.py MODEL TEST [INDEX JCAMP_FOLDER SCREEN]

TEST is the folder `test` of prepare_uv_vis.py. INDEX lists the files and SMILES of the outside
spectra, and SCREEN says which compounds absorb at 340 nm. A row with no prediction counts as no
absorption.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

import specml
from specml.io.reader import stream
from specml.spectra.spectrum import Z90

NM = np.arange(220, 701)


def predict(model, rows):
    """ε and its standard deviation from 220 to 700 nm, and the whole prediction."""
    result = model.predict(rows.filter(["smiles", "solvent"]).fillna(""))
    window = np.isin(result.spectrum.grid.points, NM)
    arrays = (result.spectrum.values, result.spectrum_std)
    return *(np.nan_to_num(each[:, window]) for each in arrays), result


def curves(rows, wavelengths=NM):
    return rows.reindex(columns=[f"{nm:g} nm" for nm in wavelengths]).to_numpy(float)


def scores(true, own, std):
    """Of one molecule, over its measured range."""
    true, own, std = (each[np.isfinite(true)] for each in (true, own, std))
    return {
        "r": np.corrcoef(true, own)[0, 1] if own.std() else 0,
        "log error": np.abs(np.log10((own + 100) / (true.clip(min=0) + 100))).mean(),
        "90% band covers": np.mean(np.abs(own - true.clip(min=0)) <= Z90 * std),
        "shape RMSE": np.sqrt(np.mean((own / max(own.max(), 1e-9) - true / true.max()) ** 2)),
    }


def report(title, true, model, rows, columns):
    own, std, result = predict(model, rows)
    table = pd.DataFrame(map(scores, true, own, std))[columns]
    table["ok"] = np.array(result.status) == "ok"
    parts = {"all": table} | dict(list(table.groupby(rows.get("collection", table.index * 0))))
    means = {f"{name} ({len(part)})": part.mean() for name, part in parts.items() if name}
    print(f"{title}, {result.status.count('error')} without a prediction")
    print(pd.DataFrame(means).T.round(3).to_markdown(), f"median r {table['r'].median():.3f}\n")
    return own


def outside_spectrum(path):
    spectrum = next(stream([path])).spectrum
    return spectrum.on(specml.Grid(NM, "nm")).values


def main(model, test, index=None, folder=None, screen=None):
    model, absolute = specml.load(model), ["r", "log error", "90% band covers"]
    for name in ("epsilon", "shapes", "drugs"):
        rows = pd.read_csv(Path(test, f"{name}.csv"))
        report(
            name, curves(rows), model, rows, absolute if name == "epsilon" else ["r", "shape RMSE"]
        )

    rows = pd.read_csv(Path(test, "emission.csv"))
    emission = model.predict(rows[["smiles", "solvent"]].fillna("")).of_kind("emission").spectrum
    pairs = zip(curves(rows, emission.grid.points), np.nan_to_num(emission.values), strict=True)
    r = [scores(true, own, own)["r"] for true, own in pairs]
    print(f"emission ({len(r)}): mean r {np.mean(r):.3f}, median {np.median(r):.3f}\n")
    if not index:
        return

    rows = pd.read_csv(index)
    true = np.array([outside_spectrum(Path(folder, file)) for file in rows["file"]])
    own = report("outside", true, model, rows, absolute)
    absorbs = np.nan_to_num(true[:, NM >= 290]).max(1) > 1000
    # A spectrum that stops while still above the limit, and before 290 nm, settles nothing.
    settled = absorbs | np.array([each[np.isfinite(each)][-1] < 1000 for each in true])
    right = (own[:, NM >= 290].max(1) > 1000) == absorbs
    print(f"Past 290 nm: {right[settled].mean():.1%} of {settled.sum()} right,", end=" ")
    print(f"and {absorbs[settled].mean():.1%} absorb")

    rows = pd.read_csv(screen)[::10].rename(columns={"SMILES": "smiles"})
    epsilon, absorbs = predict(model, rows)[0][:, NM == 340][:, 0], rows.iloc[:, -1] == 1
    pairs_in_order = mannwhitneyu(epsilon[absorbs], epsilon[~absorbs]).statistic
    print(f"AUC at 340 nm ({len(rows)}): {pairs_in_order / absorbs.sum() / (~absorbs).sum():.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
