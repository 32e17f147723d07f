"""Start a model from the weights of another."""

import logging

import numpy as np

from specml.errors import InputError
from specml.models.model import Model
from specml.nn.network import Network
from specml.recipes import HEADS

log = logging.getLogger(__name__)


def inherit(model: Model, source: Model) -> None:
    """Take the encoder's weights, and those of each head that still predicts the same thing."""
    old, new = source.network, model.network
    if not (isinstance(old, Network) and isinstance(new, Network) and source.recipe.encoder):
        raise InputError("only a network can be fine-tuned")
    try:
        new.encoder.load_state_dict(old.encoder.state_dict())
    except RuntimeError:
        raise InputError(
            f"fine-tuning must keep the encoder, {source.recipe.encoder.name}, with its sizes "
            "and, for MACE, its elements"
        ) from None
    old_head, new_head = (
        (h.name, HEADS.options(h)) for h in (source.recipe.head, model.recipe.head)
    )
    same_head = old_head == new_head
    same_axis = (old.outputs.grid, old.outputs.tensor) == (new.outputs.grid, new.outputs.tensor)
    if old.head and new.head and same_head and (same_axis or getattr(new.head, "any_grid", False)):
        new.head.load_state_dict(old.head.state_dict())
    elif old.head and new.head:
        log.info("The head starts anew, as its settings or grid differ from the source's.")
    if same_head and old.outputs == new.outputs:
        new.regressor.load_state_dict(old.regressor.state_dict())
        new.doubt.load_state_dict(old.doubt.state_dict())
        for name in ("mean", "deviation", "size_power"):
            getattr(new, name).copy_(getattr(old, name))
    if old.outputs == new.outputs:
        _remember(model, source)
    model.card.provenance["fine_tuned_from"] = source.recipe.name


def build_on(model: Model, source: Model) -> None:
    """Give a regressor the weights of the frozen network whose encoding it takes."""
    own, needed = (each.featuriser.representation.widths for each in (model, source))
    frozen = getattr(model.network, "pretrained", None)
    if not (frozen and source.targets.scalars and needed and needed.items() <= own.items()):
        raise InputError(
            "`pretrained` needs a regressor, and a network of scalars whose representation is part "
            "of the recipe's"
        )
    frozen.network.load_state_dict(source.network.state_dict())
    _remember(model, source)


def _remember(model: Model, source: Model) -> None:
    """What the source learned from is no fair test of this model."""
    known = [hashes for part, hashes in source.molecules.items() if part != "test"]
    model.molecules["inherited"] = np.unique(np.concatenate([np.zeros(0, np.int64), *known]))
