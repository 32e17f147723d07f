"""`specml.explain`: what a prediction rests on."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from specml.analysis import atom_shares
from specml.data.absorption import is_epsilon
from specml.data.elements import SYMBOLS
from specml.data.sample import Features, Sample
from specml.errors import InputError, require, some, unknown
from specml.files import PathLike
from specml.io.formats.table.writer import write_table
from specml.models.model import Model, load
from specml.models.references import baselines
from specml.models.regression import Regression
from specml.models.stream import samples_for
from specml.nn.heads import Head
from specml.plotting import save
from specml.progress import progress

MOST, DRAWN, DEPENDENCES = 1000, 12, 4  # molecules that are explained and drawn; descriptors


def explain(
    model: Model | PathLike,
    inputs: Any,
    out: PathLike | None = None,
    *,
    scalar: str | None = None,
    solvent: str | Sequence[str] | None = None,
    **reading: Any,
) -> pd.DataFrame:
    """A table of contributions, with plots in the folder `out`.

    A model of excited states gives each atom's share of each band. Otherwise a `scalar` is
    explained, by default the first: by SHAP values for descriptors, and else by atoms. With the
    `base`, those add up to the prediction.
    """
    model = load(model)
    names = model.targets.scalar_names
    if scalar and scalar not in names:
        raise unknown("scalar", scalar, names)
    layout = model.featuriser.representation.layout
    has_states = model.heads and type(model.heads[0]).states is not Head.states
    by_band = (
        has_states
        and not scalar
        and is_epsilon(next((s.spectrum(np.zeros(0)) for s in model.targets.spectra), None))
    )
    by_atom = "atom_features" in layout or (
        model.recipe.regressor and "counts" in layout.get("vector", ())
    )
    if not (by_band or (names and (by_atom or model.card.features))):
        raise InputError(
            "explain needs a model of scalars on descriptors, a fingerprint or the bond graph, "
            "or one of excited states"
        )
    rows = list(
        islice(
            model.featuriser.each(
                samples_for(model.featuriser, inputs, solvent, **reading), model.admission
            ),
            MOST + 1,
        )
    )
    if len(rows) > MOST:
        raise InputError(f"explain takes up to {MOST:,} molecules at a time")
    if failed := [f"{sample.where}: {sample.error}" for sample, _ in rows if sample.error]:
        raise InputError(f"no prediction for {some(failed, 5, '; ')}")
    rows = [(sample, features | baselines(model.targets, sample)) for sample, features in rows]
    column, folder = names.index(scalar) if scalar else 0, Path(out) if out else None
    if model.card.features:
        table = _descriptors(model, rows, column, folder)
    else:
        table = _atoms(model, rows, None if by_band else column, folder)
    if out:
        write_table([table], Path(out) / "contributions.csv")
    return table


def _descriptors(
    model: Model, rows: list[tuple[Sample, Features]], column: int, out: Path | None
) -> pd.DataFrame:
    shap, regression = require("shap", "dyes"), model.network
    assert isinstance(regression, Regression)
    centre, names = regression.fitted["centre"], model.card.features
    x = np.array([features["vector"] for _, features in rows], float)
    x = np.where(np.isnan(x), centre, x)

    def predict(vectors: np.ndarray) -> np.ndarray:
        mean, deviation = (each.numpy() for each in regression.statistics.of_scalars)
        values = regression.estimate(vectors)[0][:, : len(mean)] * deviation + mean
        return model.targets.decoded(values)[0][:, column]

    explainer = shap.KernelExplainer(predict, centre[None])
    with warnings.catch_warnings(action="ignore"):
        values = explainer.shap_values(
            x, nsamples=20 * len(names) + 100, l1_reg=False, silent=len(x) < 50
        )
    base = np.full(len(x), explainer.expected_value)
    explanation = shap.Explanation(
        values, base, x, feature_names=[n.replace("$", "") for n in names]
    )
    if out:
        with _figure(out / "summary.png"):
            shap.plots.beeswarm(explanation, 15, show=False)
        for rank, best in enumerate(np.argsort(-np.abs(values).mean(0))[:DEPENDENCES], 1):
            with _figure(out / f"dependence-{rank}.png"):
                shap.plots.scatter(explanation[:, int(best)], hist=False, show=False)
        for row, (sample, _) in enumerate(rows[:DRAWN]):
            with _figure(out / f"molecule-{row + 1}.png"):
                shap.plots.waterfall(explanation[row], show=False).figure.suptitle(
                    sample.title[:70], parse_math=False
                )
    text = {"id": [s.id for s, _ in rows], "smiles": [s.smiles for s, _ in rows]}
    totals = {"prediction": predict(x), "base": base}
    return pd.concat([pd.DataFrame(text | totals), pd.DataFrame(values, columns=names)], axis=1)


@contextmanager
def _figure(path: Path) -> Iterator[None]:
    """SHAP draws through pyplot."""
    from matplotlib import pyplot

    with pyplot.ioff(), warnings.catch_warnings(action="ignore"):
        before = set(pyplot.get_fignums())
        pyplot.figure()
        yield
        pyplot.gcf().tight_layout()
        save(pyplot.gcf(), path)
        for number in set(pyplot.get_fignums()) - before:
            pyplot.close(number)


def _atoms(
    model: Model, rows: list[tuple[Sample, Features]], column: int | None, out: Path | None
) -> pd.DataFrame:
    """Their parts in a scalar, or with None in each band."""
    frames, drawings = [], []
    for typed, features in progress(rows, "Explaining", len(rows)):
        sample, parts = model.featuriser.prepare(typed, keys=False), []
        if column is None:
            for nm, epsilon, weights in atom_shares.band_shares(model, features):
                parts.append(
                    (weights, {"band": nm, "epsilon": epsilon}, f"{nm:.0f} nm, ε {epsilon:,.0f}")
                )
        else:
            weights = (
                atom_shares.integrated_gradients(model, features, column)
                if model.recipe.encoder
                else atom_shares.leave_one_out(model, sample, features, column)
            )
            value, name = (
                model.run([features])["scalars"][0, column],
                model.targets.scalars[column].name,
            )
            caption = f"{name} {value:.4g}; atoms up to ±{np.abs(weights).max():.3g}"
            parts.append((weights, {"base": value - weights.sum(), "prediction": value}, caption))
        for weights, totals, caption in parts:
            elements = [SYMBOLS[z] for z in features["numbers"][: len(weights)]]
            atoms = {
                "element": elements,
                "atom": np.arange(1, len(weights) + 1),
                "contribution": weights,
            }
            frames.append(pd.DataFrame({"id": typed.id, "smiles": sample.smiles} | atoms | totals))
            drawings.append((sample.smiles, f"{typed.title[:40]}\n{caption}", weights))
    if not frames:
        raise InputError("there is no band to explain: these molecules are transparent")
    if out:
        from specml.plotting.molecules import draw_structures

        structures, captions, shades = zip(*drawings[:DRAWN], strict=True)
        draw_structures(structures, captions, shades, out / "atoms.png")
    return pd.concat(frames, ignore_index=True)
