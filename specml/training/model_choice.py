"""Choose between models by their errors on the same held-out rows."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np

from specml.data.dataset import Dataset
from specml.errors import InputError
from specml.models.scores import Comparison
from specml.recipes import Recipe, defaults
from specml.training.cross_validation import cross_validate
from specml.training.labels import usable
from specml.training.plan import plan

log = logging.getLogger(__name__)
FEWEST = 10  # rows on which models can be compared


def best_recipe(
    data: Dataset, recipe: Recipe, settings: Mapping[str, Any]
) -> tuple[Dataset, Recipe, Comparison]:
    """The usable data, and the candidate with the least cross-validated error, with its folds.

    One that needs a missing extra, or that cannot take this data or these settings, sits out.
    """
    tried = {recipe.name: (data, recipe, cross_validate(data, recipe))}
    scalars = tried[recipe.name][2].model.targets.scalar_names
    for name in (name for name in defaults.CANDIDATES if name != recipe.name):
        try:
            candidate = plan(data, name, settings={**settings, "target.scalars": scalars})
            data = usable(data, candidate)  # it keeps the features, which the next may share
            tried[name] = data, candidate, cross_validate(data, candidate)
        except InputError as error:
            log.info(f"{name} was not tried: {str(error).splitlines()[0]}")
    errors = {name: _errors(folds) for name, (_, _, folds) in tried.items()}
    # A frozen network's own training molecules would flatter it.
    errors = {
        name: each
        for name, each in errors.items()
        if len(each) >= min(FEWEST, len(errors[recipe.name]))
    }
    shared = set.intersection(*map(set, errors.values()))
    means = {name: np.mean([each[row] for row in shared]) for name, each in errors.items()}
    listed = ", ".join(f"{name} {mean:.3f}" for name, mean in means.items())
    log.info(
        f"Mean error in standard deviations, on {len(shared)} rows that none had seen: {listed}"
    )
    return tried[min(means, key=means.__getitem__)]


def is_clearly_better(first: Comparison, second: Comparison) -> bool:
    """Whether the first has the lower error, by more than two standard errors of the difference."""
    a, b = _errors(first.unseen(), True), _errors(second.unseen(), True)
    gains = np.array([b[row] - a[row] for row in a.keys() & b.keys()])
    return len(gains) >= FEWEST and gains.mean() > 2 * gains.std(ddof=1) / len(gains) ** 0.5


def _errors(comparison: Comparison, with_seen: bool = False) -> dict[str, float]:
    """Of each row's scalars, in units of their spread."""
    true = comparison.reference["scalars"]
    errors = np.abs(comparison.predicted["scalars"] - true) / (np.nanstd(true, 0) + 1e-12)
    rows = zip(comparison.samples, errors, comparison.seen, strict=True)
    return {
        s.where: np.nanmean(e)
        for s, e, seen in rows
        if (with_seen or not seen) and not np.isnan(e).all()
    }
