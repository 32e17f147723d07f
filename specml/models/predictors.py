"""From a card to its network, ensemble or regressor, with fresh weights."""

from copy import deepcopy

import torch
from torch import nn

from specml.data.sample import Sample
from specml.errors import InputError, some
from specml.models.card import Card
from specml.models.features import Featuriser
from specml.models.regression import Regression
from specml.nn.encoders import Inputs
from specml.nn.encoders.pyg import PyGEncoder
from specml.nn.heads import Head
from specml.nn.network import Ensemble, Network
from specml.nn.predictor import Predictor
from specml.recipes import ENCODERS, HEADS, REPRESENTATIONS, Recipe
from specml.recipes.schema import OWN_ENCODER
from specml.representations.base import Representation
from specml.targets import Targets


def build_predictor(card: Card, encoder: nn.Module | None = None) -> Predictor:
    """`encoder` is a module of the user's own."""
    recipe, featuriser = card.recipe, Featuriser(card.recipe)
    if recipe.regressor:
        frozen = build_predictor(card.pretrained) if card.pretrained else None
        return Regression(recipe, card.targets, featuriser.representation.vector, frozen)
    if recipe.ensemble == 1:
        return _network(card, featuriser, encoder)
    return Ensemble([_network(card, featuriser, deepcopy(encoder)) for _ in range(recipe.ensemble)])


def _network(card: Card, featuriser: Featuriser, encoder: nn.Module | None) -> Network:
    recipe, representation = card.recipe, featuriser.representation
    assert recipe.encoder
    if encoder is None:
        if recipe.encoder.name == OWN_ENCODER:
            raise InputError("this model has an encoder of your own: pass it as `encoder=`")
        options = REPRESENTATIONS.options(recipe.representation) | representation.widths
        inputs = Inputs(options | representation.starts, card.domain.elements)
        encoder = ENCODERS.build(recipe.encoder, inputs)
    elif not hasattr(encoder, "width"):
        example = representation.collate([featuriser(featuriser.prepare(Sample(smiles="CC=O")))])
        encoder = PyGEncoder(encoder, {k: torch.from_numpy(v) for k, v in example.items()})
    assert encoder
    heads = _heads(recipe, card.targets, encoder, representation)
    return Network(encoder, heads, card.targets, recipe.readout, recipe.landmarks)


def _heads(
    recipe: Recipe, targets: Targets, encoder: nn.Module, representation: Representation
) -> list[Head]:
    """The recipe's head, if it has anything to predict, and softmax for each other spectrum."""
    chosen, heads = HEADS[recipe.head.name], []
    covered = chosen.covers(targets.spectra)
    if covered or targets.arrays or chosen.scalars:
        offered = {
            f"{part}s" for part in ("atom", "vector") if getattr(encoder, f"{part}_width", 0)
        }
        if missing := set(chosen.inputs) - offered - set(representation.arrays):
            raise InputError(
                f"the {recipe.head.name} head needs {some(sorted(missing))}, which this encoder "
                "and representation do not give"
            )
        heads.append(
            HEADS.build(recipe.head, encoder, targets.model_copy(update={"spectra": covered}))
        )
    others = [each for each in targets.spectra if each.name not in {c.name for c in covered}]
    return heads + [HEADS["softmax"](encoder, Targets(spectra=[each])) for each in others]
