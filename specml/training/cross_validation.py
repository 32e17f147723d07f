"""Every molecule predicted by a model that never saw it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from specml.data.dataset import Dataset
from specml.data.splits import fold_numbers, split
from specml.errors import InputError
from specml.files import PathLike
from specml.models.model import Model
from specml.models.scores import Comparison
from specml.progress import progress
from specml.recipes import Recipe, load_recipe
from specml.training.fit import fit
from specml.training.run_folder import RunFolder

MOST_KEPT = 20  # folds whose runs are worth a folder each


def held_out_runs(
    data: Dataset, recipe: Recipe, out: PathLike | None = None, **options: Any
) -> Iterator[tuple[Model, Dataset]]:
    """A model and its test set: for each fold of a `kfold` split, or else just once.

    Selection, scaling and early stopping all stay inside each fold's training part. Runs are kept
    in folders that start with `out`, and resume. `options` go to `fit`.
    """
    how = recipe.split
    folds = fold_numbers(data, how.folds) if how.method == "kfold" else [how.fold]
    for fold in progress(folds, f"Cross-validating {recipe.name}", len(folds), "folds"):
        own = load_recipe(recipe, {"split.fold": fold})
        if not (test := split(data, **own.split.model_dump()).test):
            raise InputError("this split leaves no samples to test on")
        kept = out and len(folds) <= MOST_KEPT
        with quiet(len(folds) > 1 and not (kept and recipe.encoder)):
            folder = RunFolder(Path(f"{out}-{fold}"), True, False) if kept else None
            model = fit(data, own, folder, **options)
        yield model, test


def cross_validate(data: Dataset, recipe: Recipe, **options: Any) -> Comparison:
    """Of the rows that are not marked for testing. Its error bars are not yet calibrated."""
    data = data.take(n for n, header in enumerate(data.headers()) if header.split != "test")
    recipe = load_recipe(recipe, {"split.method": "kfold"})
    runs = held_out_runs(data, recipe, calibrated=False, **options)
    return Comparison.pooled([Comparison(*run) for run in runs])


@contextmanager
def quiet(wanted: bool) -> Iterator[None]:
    logger = logging.getLogger("specml.training.fit")
    level = logger.level
    logger.setLevel(logging.WARNING if wanted else level)
    try:
        yield
    finally:
        logger.setLevel(level)
