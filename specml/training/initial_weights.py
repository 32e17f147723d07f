"""The model with which training starts."""

import logging

import numpy as np
import torch
from torch import Tensor, nn

from specml.errors import InputError
from specml.models.file import load
from specml.models.model import Card, Model, fingerprints
from specml.nn import distances
from specml.nn.layers import Standardise
from specml.recipes import HEADS, load_recipe
from specml.training.datamodules import SpectraDataModule
from specml.training.fine_tuning import build_on

log = logging.getLogger(__name__)
LOOKED_AT = 4000  # examples from which the inputs are standardised


def new_model(data: SpectraDataModule, encoder: nn.Module | None = None) -> Model:
    """A fresh model for the recipe, scaled to the training data."""
    recipe, outputs = data.recipe, data.targets.outputs
    if outputs.grid and not getattr(HEADS[recipe.head.name], "suits", bool)(outputs):
        log.warning(f"The {recipe.head.name} head does not cover this grid: using softmax.")
        recipe = load_recipe(recipe, {"head.name": "softmax"})
    for name in (recipe.training.loss, *recipe.training.metrics):
        distances.is_similarity(name)  # an unknown name fails before the slow part
    examples = data.examples("train")

    def stacked(name: str) -> Tensor:
        return torch.from_numpy(np.vstack([example[name] for example in examples]))

    spectra, scalars = stacked("spectrum") if outputs.grid else None, stacked("scalars")
    for name, column in zip(outputs.scalars, scalars.T, strict=True):
        if column.isnan().all():
            raise InputError(f"no training sample has a value of {name}")
    unseen = [] if spectra is None else spectra.isnan().all(0).nonzero()[:, 0].tolist()
    traits: dict[str, float] = {}
    for example in examples if recipe.target.one_family else ():
        for name, share in data.featuriser.representation.traits(example).items():
            traits[name] = min(share, traits.get(name, 1))
    card = Card(
        recipe=recipe,
        targets=data.targets.model_copy(update={"unseen": unseen}),
        domain=data.domain.model_copy(update={"traits": traits}),
        level="; ".join(sorted({sample.level for sample in data.split.train.headers()} - {""})),
    )
    source = load(recipe.pretrained) if recipe.pretrained else None
    card.pretrained = source.card if source else None
    torch.manual_seed(recipe.training.seed)
    model = Model(card, encoder)
    model.molecules = {name: fingerprints(part) for name, part in data.split._asdict().items()}
    sizes = torch.tensor([len(example["numbers"]) for example in examples])
    largest = max(data.split.train.headers(), key=lambda sample: sample.known.atoms)
    if error := model.admission(largest).error:
        raise InputError(f"{largest.where}: {error}")
    model.network.standardise(sizes, spectra, scalars, recipe.training.loss)
    if inputs := [each for each in model.network.modules() if isinstance(each, Standardise)]:
        batch = data.whole(LOOKED_AT)
        for each in inputs:
            each.fit(batch)
    if source:
        build_on(model, source)
    return model
