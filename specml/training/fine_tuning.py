"""Start a model from the weights of another."""

import logging
from collections.abc import Sequence
from copy import deepcopy
from itertools import cycle
from typing import Any

import numpy as np
from torch import nn

from specml.data.dataset import Dataset
from specml.errors import InputError
from specml.models.model import Model
from specml.models.regression import Regression
from specml.models.target_choice import choose_targets
from specml.nn.heads import Head
from specml.recipes import Recipe, defaults, load_recipe
from specml.targets import SCALAR

log = logging.getLogger(__name__)
ENOUGH = 1000  # rows, to fit a line to


def inherit(model: Model, parent: Model) -> None:
    """Take the encoder's weights, and those of each head that still predicts the same thing."""
    if not parent.recipe.encoder or (model.recipe.regressor and not _is_line(model)):
        raise InputError("only a network can be fine-tuned")
    if isinstance(model.network, Regression):
        model.network.build_on(deepcopy(parent.network))
        model.card.pretrained = parent.card
    same = _essence(model) == _essence(parent)
    for new, old in zip(model.network.networks, cycle(parent.network.networks)):
        if not _take(new.encoder, old.encoder):
            raise InputError(
                f"fine-tuning must keep the encoder, {parent.recipe.encoder.name}, with its sizes "
                "and any elements that those depend on"
            )
        kept = [_take_head(head, old.heads) for head in new.heads]
        if old.heads and not all(kept):
            log.info("A head starts anew, as its settings or grid differ from the first model's.")
        if same and all(kept) and _take(new.readout.layers, old.readout.layers):
            _take(new.uncertainty.layers, old.uncertainty.layers)
            for name in ("mean", "deviation", "size_power"):
                getattr(new.statistics, name).copy_(getattr(old.statistics, name))
    if same or _measured(model) & _measured(parent):
        _remember(model, parent)
    model.card.provenance["fine_tuned_from"] = parent.recipe.name


def _is_line(model: Model) -> bool:
    return isinstance(model.network, Regression) and model.network.regressor.takes_outputs


def line_through(parent: Model, recipe: Recipe, data: Dataset) -> Recipe | None:
    """The recipe that a fine-tuned model of scalars has to beat, where there is one."""
    targets, given = choose_targets(recipe, data), parent.targets
    if targets.spectra or targets.sources or targets.scope != "molecule":
        return None
    if not given.scalars or given.has_baseline:
        return None
    changes: dict[str, Any] = {"encoder": None, "head.name": "softmax", "ensemble": 1}
    changes |= {"regressor": {"name": defaults.LINE}, "landmarks": 0, "conformers": 0}
    changes |= {"target.scalars": targets.scalar_names, "split.train_size": ENOUGH}
    return load_recipe(recipe, changes | {"name": f"a line through {parent.recipe.name}"})


def _measured(model: Model) -> set[str]:
    """The kinds of spectrum or band that it learned from anything but calculations."""
    own = [each for each in model.targets.columns if "/" not in each.source]  # as in B3LYP/6-31G*
    return {each.kind for each in own} - {SCALAR}


def _essence(model: Model) -> list[dict[str, Any]]:
    """What it predicts, whichever data that came from."""
    origin = {"source", "unseen", "frequency_scale", "shape_only", "intensity_unit"}
    return [target.model_dump(exclude=origin) for target in model.targets.columns]


def _take_head(head: Head, earlier: Sequence[Head]) -> bool:
    def axes(each: Head) -> list[Any]:
        return [(s.kind, s.grid, s.tensor) for s in each.targets.spectra]

    alike = (old for old in earlier if type(old) is type(head))
    return any(_take(head, old) for old in alike if head.any_grid or axes(old) == axes(head))


def _take(new: nn.Module, old: nn.Module) -> bool:
    """Copy the weights, if all of them fit."""
    shapes = [{name: value.shape for name, value in m.state_dict().items()} for m in (new, old)]
    if shapes[0] == shapes[1]:
        new.load_state_dict(old.state_dict())
    return shapes[0] == shapes[1]


def build_on(model: Model, parent: Model) -> None:
    """Give a regressor the weights of the frozen network whose encoding it takes."""
    own, needed = (each.featuriser.representation.widths for each in (model, parent))
    frozen = getattr(model.network, "pretrained", None)
    if not (frozen and parent.targets.scalars and needed and needed.items() <= own.items()):
        raise InputError(
            "`pretrained` needs a regressor, and a network of scalars whose representation is part "
            "of the recipe's"
        )
    frozen.network.load_state_dict(parent.network.state_dict())
    _remember(model, parent)


def _remember(model: Model, parent: Model) -> None:
    """What the parent learned from is no fair test of this model."""
    known = [hashes for part, hashes in parent.molecules.items() if part != "test"]
    model.molecules["inherited"] = np.unique(np.concatenate([np.zeros(0, np.int64), *known]))
