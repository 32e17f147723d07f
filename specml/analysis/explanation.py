"""`specml.explain`: what a prediction rests on."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from specml.data.elements import SYMBOLS
from specml.data.sample import Features, Sample
from specml.errors import InputError, require, some, unknown
from specml.files import PathLike
from specml.io.formats.table.writer import write_table
from specml.models.model import Model, load
from specml.models.references import baselines
from specml.models.regression import Regression
from specml.models.stream import samples_for
from specml.plotting import save
from specml.progress import progress

MOST, DRAWN, DEPENDENCES = 1000, 12, 4  # molecules that are explained and drawn; descriptors
STEPS = 32  # along the path of integrated gradients


def explain(
    model: Model | PathLike,
    inputs: Any,
    out: PathLike | None = None,
    *,
    scalar: str | None = None,
    solvent: str | Sequence[str] | None = None,
    **reading: Any,
) -> pd.DataFrame:
    """A table of contributions to a scalar, by default the first. `out` is a folder for plots.

    A descriptor model gives SHAP values, against the mean of each descriptor. A graph network gives
    each atom's integrated gradient, against the same bonds between average atoms. With the `base`,
    they add up to the prediction.
    """
    model = load(model)
    names = model.targets.scalar_names
    if scalar and scalar not in names:
        raise unknown("scalar", scalar, names)
    is_graph = "atom_features" in model.featuriser.representation.widths and model.recipe.encoder
    if not names or not (is_graph or model.card.features):
        raise InputError("explain needs a model of scalars, on descriptors or on the bond graph")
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
    method = _atoms if is_graph else _descriptors
    table = method(model, rows, names.index(scalar) if scalar else 0, Path(out) if out else None)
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
    model: Model, rows: list[tuple[Sample, Features]], column: int, out: Path | None
) -> pd.DataFrame:
    frames, drawings = [], []
    for sample, features in progress(rows, "Explaining", len(rows)):
        weights, base = _integrated_gradients(model, features, column)
        smiles, name = (
            model.featuriser.prepare(sample, keys=False).smiles,
            model.targets.scalar_names[column],
        )
        atoms = {"atom": np.arange(1, len(weights) + 1), "contribution": weights}
        totals = {"base": base, "prediction": base + weights.sum()}
        elements = [SYMBOLS[z] for z in features["numbers"]]
        frames.append(
            pd.DataFrame({"id": sample.id, "smiles": smiles, "element": elements} | atoms | totals)
        )
        caption = f"{name} {totals['prediction']:.4g}; atoms up to ±{np.abs(weights).max():.3g}"
        drawings.append((smiles, f"{sample.title[:40]}\n{caption}", weights))
    if out:
        from specml.plotting.molecules import draw_structures

        structures, captions, shades = zip(*drawings[:DRAWN], strict=True)
        draw_structures(structures, captions, shades, out / "atoms.png")
    return pd.concat(frames, ignore_index=True)


def _integrated_gradients(
    model: Model, features: Features, column: int
) -> tuple[np.ndarray, float]:
    """The path scales every layer's input, which is zero for an average atom, bond or π system."""
    batch = model.featuriser.representation.collate([features] * (STEPS + 1))
    batch["source"] = np.zeros(STEPS + 1, int)
    tensors = {name: torch.from_numpy(array) for name, array in batch.items()}
    path = torch.linspace(0, 1, STEPS + 1)
    shares = path[:, None].repeat(1, len(features["numbers"])).flatten().requires_grad_()
    first, second = tensors["pairs"].T
    scales = {"atom_features": shares, "bond_features": (shares[first] + shares[second]) / 2}
    scales["conditions"] = shares.view(STEPS + 1, -1).mean(1)

    def scaled(scale: torch.Tensor) -> Callable[..., torch.Tensor]:
        return lambda module, inputs, output: output * scale[:, None]

    hooks = [
        module.register_forward_hook(scaled(scales.get(getattr(module, "name", ""), shares)))
        for module in model.network.modules()
        if isinstance(module, torch.nn.Embedding) or getattr(module, "name", "") in scales
    ]
    try:
        values = model.network.eval()(tensors)["scalars"]
    finally:
        for hook in hooks:
            hook.remove()
    (slopes,) = torch.autograd.grad(values[:, column].sum(), shares)
    array = values.detach().numpy()
    curve, stretch = model.targets.decoded(array, batch.get("offsets"))
    sign = model.targets.scalars[column].sign or 1
    slopes = sign * stretch[:, column, None] * slopes.view(STEPS + 1, -1).numpy()
    weights = np.trapezoid(slopes, path.numpy(), axis=0)
    return weights, float(curve[-1, column] - weights.sum())
