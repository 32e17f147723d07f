"""`specml.train`: one way in for every recipe."""

import logging
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from typing import Any

import lightning
import numpy as np
from lightning.pytorch.utilities import rank_zero_only
from torch import nn
from torchmetrics import Metric

from specml.data.dataset import Dataset
from specml.data.splits import fold_numbers, split
from specml.errors import InputError
from specml.files import PathLike
from specml.io.reader import read
from specml.io.writer import write_rejected
from specml.models.calibration import calibrate
from specml.models.model import Model, load
from specml.models.scores import Comparison
from specml.recipes import Recipe, load_recipe
from specml.training.cross_validation import cross_validate
from specml.training.fine_tuning import line_through
from specml.training.fit import fit
from specml.training.labels import usable
from specml.training.model_choice import FEWEST, best_recipe, is_clearly_better
from specml.training.plan import default_parent, plan
from specml.training.run_folder import RunFolder
from specml.training.trainer import is_distributed

log = logging.getLogger(__name__)
SMALL = 500  # samples: a tenth of fewer is too few to score on
VERY_SMALL = 200  # and too few to calibrate on


def train(
    data: Any,
    model: Recipe | PathLike | nn.Module | None = None,
    *,
    out: PathLike | None = None,
    recipe: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    start_from: Model | PathLike | None = None,
    ensemble: int | None = None,
    resume: bool = False,
    overwrite: bool = False,
    skip_bad: bool = False,
    callbacks: Sequence[lightning.Callback] = (),
    metrics: Sequence[str | Callable[..., Any] | Metric] = (),
    num_workers: int = 0,
    pin_memory: bool = False,
    accelerator: str = "auto",
    devices: int | str = 1,
    num_nodes: int = 1,
    precision: str = "32-true",
    **training: Any,
) -> Model:
    """Train on a `Dataset`, or anything that `read` takes, and return the best epoch's model.

    `model` is a recipe, by name or file, or an encoder of your own, such as one of PyG's. The file
    `recipe`, dotted `settings`, and keywords of the training section (`epochs`, `loss`) change it,
    in that order. `loss` and `metrics` take names or functions, and `metrics` also those of
    torchmetrics. `start_from` fine-tunes a model, and `ensemble` trains so many networks. With
    `out`, the run is logged there and can `resume`. `skip_bad` lists the rows that cannot be
    learned from, and goes on without them.
    """
    folder = RunFolder(out, resume, overwrite) if out else None
    if resume and not folder:
        raise InputError("resuming needs the run's folder")
    data, chooses = read(data, skip_bad=skip_bad), not (model or recipe or start_from)
    usual = default_parent(data) if chooses else None
    if model is None and folder and resume and (folder.recipe.exists() or chooses):
        model = folder.saved_recipe()
        usual = usual if load_recipe(model).name == usual else None
    if usual:
        log.info(f"Starting from the shipped model {usual}")
        start_from = usual
    parent = load(start_from) if start_from else None
    named = [metric for metric in metrics if not isinstance(metric, Metric)]
    changes = {"ensemble": ensemble, "metrics": named}
    settings = {**(settings or {}), **training, **{k: v for k, v in changes.items() if v}}
    chosen = plan(data, model, parent, recipe, settings)
    distributed = is_distributed(devices, num_nodes)
    data = usable(data, chosen, skip_bad, folder.features if folder else None, distributed)
    encoder = model if isinstance(model, nn.Module) else None
    options: dict[str, Any] = {"accelerator": accelerator, "precision": precision, "parent": parent}
    options |= {"num_workers": num_workers, "pin_memory": pin_memory}

    folds = None
    if not distributed and _is_small(data, chosen, bool(parent)):
        log.info(f"{len(data)} samples are too few to score on one split: using cross-validation")
        if chosen.regressor and not (model or recipe):
            data, chosen, folds = best_recipe(data, chosen, settings)
        elif not (folder and resume and folder.has_finished(chosen)):
            folds = cross_validate(data, chosen, encoder=deepcopy(encoder), **options)
        if parent or chosen.regressor:  # the folds have scored it, and every row is precious
            chosen = load_recipe(chosen, {"split.test": 0})

    def finish(trained: Model) -> Model:
        if folds:
            _calibrate(trained, folds)
        return _unless_a_line_is_as_good(trained, parent, data, folds) if parent else trained

    options |= {"devices": devices, "num_nodes": num_nodes, "callbacks": callbacks}
    options["metrics"] = [metric for metric in metrics if isinstance(metric, Metric)]
    trained = fit(
        data, chosen, folder, encoder=encoder, finish=finish, calibrated=not folds, **options
    )
    if folder and data.rejected:
        rank_zero_only(write_rejected)(data, folder.rejected)
    if folder and not distributed:  # or another process may still be reading them
        folder.drop_features()
    return trained


def _is_small(data: Dataset, recipe: Recipe, fine_tuning: bool) -> bool:
    """Whether these are few measurements with no split, or very few rows to fine-tune on."""
    if len(data) >= SMALL or recipe.split.method != "auto" or len(fold_numbers(data, 4)) < 4:
        return False
    measured = not any(s.split or s.sticks or s.positions is not None for s in data)
    return measured or (fine_tuning and len(data) < VERY_SMALL)


def _calibrate(model: Model, folds: Comparison) -> None:
    """On molecules that are new to it and to any model that it builds on, if there are enough."""
    new = ~folds.seen if (~folds.seen).sum() >= FEWEST else np.ones(len(folds.seen), bool)
    calibrate(model, folds.take(new))
    for target, factor in zip(model.targets.columns, model.network.calibration, strict=True):
        folds.of(target)[1][:] *= float(factor)
    model.card.scores["cross_validation"] = folds.scores_apart()


def _unless_a_line_is_as_good(
    tuned: Model, parent: Model, data: Dataset, folds: Comparison | None
) -> Model:
    """A straight line through the parent's output is hard to beat with few values."""
    if not (recipe := line_through(parent, tuned.recipe, data)):
        return tuned
    if folds:
        recipe = load_recipe(recipe, {"split.val": 0})
        rival = cross_validate(data, recipe, parent=parent)
        if is_clearly_better(folds, rival):
            return tuned
        line = fit(data, load_recipe(recipe, {"split.test": 0}), parent=parent, calibrated=False)
        _calibrate(line, rival)
    else:
        line, validation = (
            fit(data, recipe, parent=parent),
            split(data, **recipe.split.model_dump()).val,
        )
        if is_clearly_better(Comparison(tuned, validation), Comparison(line, validation)):
            return tuned
    log.info(
        f"The fine-tuned network is not clearly better than {recipe.name}, so the line is kept."
    )
    return line
