"""The model with which training starts."""

import logging

import numpy as np
import torch
from torch import nn

from specml.data.sample import Features
from specml.errors import InputError
from specml.models.card import Card
from specml.models.model import Model, load, molecule_hashes
from specml.nn import distances
from specml.nn.layers import Batch, Standardise, single_precision
from specml.recipes import HEADS, Recipe, load_recipe
from specml.targets import Source, Targets
from specml.training.datamodules import SpectraDataModule
from specml.training.fine_tuning import build_on

log = logging.getLogger(__name__)
LOOKED_AT = 4000  # examples from which the inputs are standardised


@single_precision()
def new_model(data: SpectraDataModule, encoder: nn.Module | None = None) -> Model:
    """A fresh model for the recipe, scaled to the training data."""
    recipe, targets, head = data.recipe, data.targets, HEADS[data.recipe.head.name]
    if targets.spectra and not (head.covers(targets.spectra) or targets.arrays or head.scalars):
        log.warning(f"The {recipe.head.name} head does not cover this spectrum: using softmax.")
        recipe = load_recipe(recipe, {"head.name": "softmax"})
    for name in (recipe.training.loss, *recipe.training.metrics):
        distances.is_similarity(name)  # an unknown name fails before the slow part
    examples = data.examples("train")
    scalars = np.vstack([example["scalars"] for example in examples])
    known = np.column_stack(  # [examples, columns]
        [
            *([not np.isnan(e[s.name]).all() for e in examples] for s in targets.spectra),
            ~np.isnan(scalars),
        ]
    ).astype(bool)
    for target, column in zip(targets.columns, known.T, strict=True):
        if not column.any():
            raise InputError(f"no training sample has a value of {target.name}")
    spectra = [_rows(examples, known[:, n], each.name) for n, each in enumerate(targets.spectra)]
    representation, domain = data.featuriser.representation, data.domain
    if recipe.target.one_family or representation.margins or domain.traits:
        domain = domain.with_traits(map(representation.traits, examples), representation.margins)
    levels = {sample.level for sample in data.split.train.headers()}
    if targets.sources:  # predictions are for the first
        levels = {each.source for each in targets.columns}
    frozen = load(recipe.pretrained) if recipe.pretrained else None
    card = Card(
        recipe=recipe,
        targets=_completed(targets, recipe, spectra, known, [e.get("source", 0) for e in examples]),
        domain=domain,
        level="; ".join(sorted(levels - {""})),
        pretrained=frozen.card if frozen else None,
    )
    torch.manual_seed(recipe.training.seed)
    model = Model(card, encoder)
    model.molecules = {name: molecule_hashes(part) for name, part in data.split._asdict().items()}
    largest = max(data.split.train.headers(), key=lambda sample: sample.known.atoms)
    if error := model.admission(largest).error:
        raise InputError(f"{largest.where}: {error}")
    statistics = model.network.statistics
    statistics.fit(torch.from_numpy(scalars), spectra, recipe.training.loss)
    for network in model.network.networks:
        network.statistics.load_state_dict(statistics.state_dict())
        for each in network.heads:
            each.start_from({name: v / v.sum() for name, v in statistics.mean_spectra.items()})
    if inputs := [each for each in model.network.modules() if isinstance(each, Standardise)]:
        (batch,) = data.whole(LOOKED_AT)
        for each in inputs:
            each.fit(batch)
    if frozen:
        build_on(model, frozen)
    return model


def _rows(examples: list[Features], known: np.ndarray, name: str) -> Batch:
    """Those that have this spectrum."""
    rows = [examples[n] for n in np.flatnonzero(known)]
    arrays = {key: np.array([row[key] for row in rows]) for key in (name, f"{name}_has_scale")}
    arrays["size"] = np.array([len(row["numbers"]) for row in rows])
    return {key: torch.from_numpy(array) for key, array in arrays.items()}


def _completed(
    targets: Targets, recipe: Recipe, spectra: list[Batch], known: np.ndarray, origins: list
) -> Targets:
    """With the points that no spectrum has, and the offsets that can be learned: a target is
    predicted as the first source that has it gives it.
    """
    unseen = [
        each.model_copy(
            update={
                "unseen": rows[each.name].isnan().all(0).nonzero()[:, 0].tolist(),
                "intensity_unit": recipe.target.units.get(each.name, ""),
            }
        )
        for each, rows in zip(targets.spectra, spectra, strict=True)
    ]
    sources, earlier = [], np.zeros(len(targets.columns), bool)
    for n, (name, settings) in enumerate(recipe.target.sources.items()):
        has = known[np.array(origins) == n].any(0)
        shifted = [targets.columns[k].name for k in np.flatnonzero(has & earlier & settings.offset)]
        sources.append(Source(name=name, shifted=shifted))
        earlier |= has
    return targets.model_copy(update={"spectra": unseen, "sources": sources})
