"""Several recipes on the same split or folds: accuracy, size and speed."""

import os
import time
from collections.abc import Mapping, Sequence
from itertools import accumulate, product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from specml.data.dataset import Dataset
from specml.data.splits import split
from specml.errors import InputError
from specml.files import PathLike
from specml.io.reading import read
from specml.models.model import Model
from specml.models.scoring import evaluate
from specml.recipes import Recipe, load_recipe
from specml.training.fitting import train

TIMED = 30  # molecules whose latency and memory are measured one at a time


def benchmark(
    data: Any,
    models: Sequence[Recipe | PathLike],
    losses: Sequence[str] = (),
    settings: Mapping[str, Any] | None = None,
    out: PathLike | None = None,
    **options: Any,
) -> pd.DataFrame:
    """A row for each recipe with each loss, and one for the baseline, scored on the test split.

    All take the first recipe's split; with `split.method` kfold, rows are means over the folds.
    With `out`, runs are kept there and an interrupted benchmark resumes. `options` go to `train`.
    """
    data = read(data)
    recipes = [
        load_recipe(model, {**(settings or {}), **({"loss": loss} if loss else {})})
        for model, loss in product(models, losses or [""])
    ]
    shared, rows = recipes[0].split, []
    given_folds = sorted({sample.fold for sample in data.headers() if sample.fold is not None})
    for fold in (given_folds or range(shared.folds)) if shared.method == "kfold" else [shared.fold]:
        how: dict[str, Any] = shared.model_dump() | {"fold": fold}
        if not (test := split(data, **how).test):
            raise InputError("a benchmark needs test samples, and this split has none")
        for number, recipe in enumerate(recipes, 1):
            name = f"{number}-{recipe.name}-{recipe.training.loss}-{fold}"
            run: dict[str, Any] = {"out": Path(out) / name, "resume": True} if out else {}
            model = train(data, recipe, settings={"split": how}, **run, **options)
            scores = evaluate(model, test)
            baseline = scores.pop("baseline")
            label = {"row": number, "model": recipe.name, "loss": recipe.training.loss}
            rows.append(label | {name: scores[name] for name in baseline} | _costs(model, test))
        rows.append({"row": len(recipes) + 1, "model": "training mean", "loss": ""} | baseline)
    table = pd.DataFrame(rows).set_index(["row", "model", "loss"]).astype(float)
    return table.groupby(level=[0, 1, 2]).mean().reset_index().drop(columns="row")


def _costs(model: Model, test: Dataset) -> dict[str, float]:
    """Times include featurising. Memory is the weights plus the peak of one molecule's tensors."""
    model.to("cuda" if torch.cuda.is_available() else "cpu")
    few = [sample for sample in test[:TIMED] if not model.admit(sample).error]
    provenance = model.card.provenance
    return {
        "parameters": model.parameters,
        "epochs": provenance["epochs"],
        "train_minutes": provenance["seconds"] / 60,
        "cpu_minutes": provenance["cpu_seconds"] / 60,
        "latency_ms": 1000 * float(np.median([_seconds(model, sample) for sample in few])),
        "molecules_per_s": len(test) / _seconds(model, test),
        "memory_mb": (4 * model.parameters + _peak_bytes(model, few)) / 1e6,
    }


def _seconds(model: Model, inputs: Any) -> float:
    start = time.perf_counter()
    model.predict(inputs)
    return time.perf_counter() - start


def _peak_bytes(model: Model, samples: Sequence[Any]) -> int:
    largest = max((model.featurizer(sample) for sample in samples), key=lambda f: len(f["numbers"]))
    os.environ.setdefault("KINETO_LOG_LEVEL", "6")  # or the profiler announces itself
    with torch.autograd.profiler.profile(profile_memory=True, use_kineto=True) as profile:
        model.run([largest])
    assert profile.kineto_results
    events = sorted(profile.kineto_results.events(), key=lambda event: event.start_ns())
    return max(
        accumulate(event.nbytes() for event in events if event.name() == "[memory]"), default=0
    )
