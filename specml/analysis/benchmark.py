"""Several recipes on the same split or folds: accuracy, size and speed."""

import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.util import find_spec
from itertools import accumulate, product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from specml.analysis.runs import Run, Runs
from specml.data.dataset import Dataset
from specml.data.splits import fold_numbers, split
from specml.files import PathLike
from specml.io.reader import read
from specml.models import kernels
from specml.models.model import Model
from specml.models.references import baselines
from specml.models.scores import Comparison
from specml.recipes import Recipe, load_recipe
from specml.training.cross_validation import held_out_runs
from specml.training.labels import usable
from specml.training.plan import plan

TIMED = 10  # molecules whose latency and memory are measured one at a time
SWEEPS = {
    "training_size": "split.train_size",
    "bins": "target.bins",
    "features": "selection.features",
}


def benchmark(*arguments: Any, **options: Any) -> pd.DataFrame:
    """The table of `compare`: a row for each run, and one for the baseline."""
    return compare(*arguments, **options).table()


def compare(
    data: Any,
    models: Sequence[Recipe | PathLike],
    losses: Sequence[str] = (),
    settings: Mapping[str, Any] | None = None,
    out: PathLike | None = None,
    sweep: str | None = None,
    values: Sequence[int] = (),
    skip_bad: bool = False,
    **options: Any,
) -> Runs:
    """Train each recipe with each loss, and score it on the test split.

    All take the first recipe's split; with `split.method` kfold, scores pool the folds. `sweep`
    repeats this for several `values` of the `training_size`, the `bins` or the `features`.
    With `out`, runs are kept there and an interrupted benchmark resumes. `options` go to `fit`.
    """
    data, runs = read(data, skip_bad=skip_bad), []
    recipes = [
        plan(data, model, settings={**(settings or {}), **({"loss": loss} if loss else {})})
        for model, loss in product(models, losses or [""])
    ]
    shared = recipes[0].split.model_dump(exclude={"val"})
    for number, recipe in enumerate(recipes, 1):
        recipe = load_recipe(recipe, {"split": shared})
        own = usable(data, recipe, skip_bad)
        for value in (values or _usual_values(sweep, own, recipe)) if sweep else [None]:
            varied = load_recipe(recipe, {SWEEPS[sweep]: value} if sweep else {})
            name = f"{number}-{recipe.name}-{recipe.training.loss}"
            name += f"-{sweep}{value}" if sweep else ""
            parts, records = [], []
            for model, test in held_out_runs(own, varied, out and Path(out) / name, **options):
                parts.append(Comparison(model, test))
                records.append(model.card.provenance)
            costs = {
                "parameters": model.parameters,
                "epochs": np.mean([record.get("epochs", np.nan) for record in records]),
                "train_minutes": np.mean([record["seconds"] for record in records]) / 60,
                "cpu_minutes": np.mean([record["cpu_seconds"] for record in records]) / 60,
            }
            costs |= {} if sweep else _speed(model, test)
            label = {
                "model": recipe.name,
                "loss": recipe.training.loss if recipe.encoder and model.targets.grid else "",
            }
            runs.append(
                Run(label | ({sweep: value} if sweep else {}), Comparison.pooled(parts), costs)
            )
    return Runs(runs, sweep).on_unseen()


def _usual_values(sweep: str, data: Dataset, recipe: Recipe) -> list[int]:
    if sweep == "training_size":
        how: dict[str, Any] = recipe.split.model_dump() | {
            "fold": fold_numbers(data, recipe.split.folds)[0]
        }
        most = len(split(data, **how).train)
        return sorted({max(2, round(most / 2**n)) for n in range(5)})
    return [2**n for n in range(8)] if sweep == "bins" else [2, 5, 10, 20, 30, 50, 80]


def _speed(model: Model, test: Dataset) -> dict[str, float]:
    """Times include featurising. Memory is the weights plus the peak of one molecule's tensors."""
    model.to("cuda" if torch.cuda.is_available() else "cpu")
    chemistry = find_spec("rdkit") and not model.featuriser.representation.needs_density
    fresh = [replace(sample, features={}) if chemistry else sample for sample in test]
    few = [sample for sample in fresh if not model.admission(sample).error][:TIMED]
    latency = float(np.median([_seconds(model, sample) for sample in few]))
    fresh = fresh[: max(TIMED, int(10 / latency))]  # about ten seconds' worth
    return {
        "latency_ms": 1000 * latency,
        "molecules_per_s": len(fresh) / _seconds(model, fresh),
        "memory_mb": (4 * model.parameters + _peak_bytes(model, few)) / 1e6,
    }


def _seconds(model: Model, inputs: Any) -> float:
    kernels.forget()
    start = time.perf_counter()
    model.predict(inputs)
    return time.perf_counter() - start


def _peak_bytes(model: Model, samples: Sequence[Any]) -> int:
    largest = max(samples, key=lambda sample: sample.known.atoms)
    features = model.featuriser(largest) | baselines(model.targets, largest)
    os.environ.setdefault("KINETO_LOG_LEVEL", "6")  # or the profiler announces itself
    with torch.autograd.profiler.profile(profile_memory=True, use_kineto=True) as profile:
        model.run([features])
    assert profile.kineto_results
    events = sorted(profile.kineto_results.events(), key=lambda event: event.start_ns())
    return max(
        accumulate(event.nbytes() for event in events if event.name() == "[memory]"), default=0
    )
