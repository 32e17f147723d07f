"""From what the user asked for, and the data, to a recipe with nothing left open."""

from collections.abc import Mapping
from typing import Any

from torch import nn

from specml.data.dataset import Dataset
from specml.errors import InputError
from specml.files import PathLike
from specml.models.features import adapted
from specml.models.model import OWN_ENCODER, Model
from specml.recipes import (
    DEFAULT_RECIPE,
    ENCODERS,
    HEADS,
    REGRESSORS,
    REPRESENTATIONS,
    Recipe,
    load_recipe,
)
from specml.recipes.loader import is_whole
from specml.recipes.schema import Part, SplitSettings, TargetSettings

FEW = 3000  # molecules, up to which a kernel is the default for scalars


def plan(
    data: Dataset,
    model: Recipe | PathLike | nn.Module | None,
    source: Model | None = None,
    file: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Recipe:
    if isinstance(model, nn.Module):
        model = Recipe(encoder=Part(name=OWN_ENCODER))
    elif model is None and source:  # the old model's parts, for whatever the new data holds
        target = TargetSettings(tensor=source.recipe.target.tensor, levels=source.targets.levels)
        model = source.recipe.model_copy(update={"split": SplitSettings(), "target": target})
    elif model is None:  # a file without an encoder changes the default recipe
        model, file = (file, None) if file and is_whole(file) else (default_recipe(data), file)
    recipe = load_recipe(model, settings, file)
    return spelled_out(recipe if source else adapted(recipe, data))


def default_recipe(data: Dataset) -> str:
    first = data[0]
    if first.cell is not None:
        return "water-pairs"
    if first.positions is not None or first.sticks:
        return DEFAULT_RECIPE
    if first.spectrum:
        return "fingerprint-mlp"
    return "krr" if len(data) <= FEW else "pi-network"


def spelled_out(recipe: Recipe) -> Recipe:
    """With every default written in, so that a saved model does not change when a default does."""
    if recipe.encoder and recipe.encoder.name != OWN_ENCODER:
        needed = getattr(ENCODERS[recipe.encoder.name], "representation", None)
        if needed and needed not in recipe.representation.name:
            raise InputError(f"the encoder {recipe.encoder.name} needs the representation {needed}")
    registries = {"representation": REPRESENTATIONS, "encoder": ENCODERS}
    registries |= {"head": HEADS, "regressor": REGRESSORS}
    parts = {section: getattr(recipe, section) for section in registries}
    options = {
        section: registries[section].options(part)
        for section, part in parts.items()
        if part and part.name != OWN_ENCODER
    }
    return load_recipe(recipe, options)
