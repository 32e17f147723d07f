"""From what the user asked for, and the data, to a recipe with nothing left open."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from torch import nn

from specml.data.dataset import Dataset
from specml.data.sample import plain
from specml.errors import InputError
from specml.files import PathLike
from specml.models.features import adapted
from specml.models.model import Model
from specml.recipes import (
    DISTANCES,
    ENCODERS,
    HEADS,
    REGRESSORS,
    REPRESENTATIONS,
    Recipe,
    defaults,
    load_recipe,
)
from specml.recipes.loader import is_whole
from specml.recipes.schema import OWN_ENCODER, Part, SplitSettings, TargetSettings
from specml.spectra.kinds import ABSORPTION

FEW = 3000  # molecules, up to which a kernel is the default for scalars


def plan(
    data: Dataset,
    model: Recipe | PathLike | nn.Module | None,
    parent: Model | None = None,
    file: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Recipe:
    if isinstance(model, nn.Module):
        usual = "geometry" if hasattr(model, "width") else "bond-graph"  # for PyG's modules
        representation = Part(name=getattr(model, "representation", usual))
        model = Recipe(encoder=Part(name=OWN_ENCODER), representation=representation)
    elif model is None and parent:  # the old model's parts, for whatever the new data holds
        columns = {plain(name) for header in data.headers() for name in header.columns}
        shared = [name for name in parent.targets.scalar_names if plain(name) in columns]
        target = TargetSettings(
            scalars=shared if shared and not data[0].spectra else None,
            tensor=parent.recipe.target.tensor,
            levels=parent.recipe.target.levels,
        )
        model = parent.recipe.model_copy(update={"split": SplitSettings(), "target": target})
        model = load_recipe(model, model.fine_tuning)
    elif model is None:  # a file without an encoder changes the default recipe
        model, file = (file, None) if file and is_whole(file) else (default_recipe(data), file)
    recipe = load_recipe(model, {k: _named(v) for k, v in (settings or {}).items()}, file)
    return spelled_out(recipe if parent else adapted(recipe, data))


def _named(value: Any) -> Any:
    """A function given as a loss or metric enters the registry, since recipes hold names."""
    if isinstance(value, list | tuple):
        return [_named(each) for each in value]
    if not callable(value):
        return value
    name = getattr(value, "__name__", type(value).__name__).lower()
    if DISTANCES.entries.get(name, value) is not value:
        name = f"own-{name}"
    DISTANCES.register(name)(value)
    return name


def default_parent(data: Dataset) -> str | None:
    """The shipped model that is fine-tuned on UV-vis spectra that an instrument measured."""
    first = data[0] if data else None
    if not (first and first.smiles and first.positions is None and (found := first.spectrum)):
        return None
    in_solution = found.quantity in ("absorbance", "epsilon") and found.kind == ABSORPTION
    measured = (found.source or first.level).lower().startswith("measure") or not first.level
    low, high = np.sort(found.grid.points_in("nm"))[[0, -1]]
    return (
        defaults.DEFAULT_MODEL if in_solution and measured and low > 170 and high < 1200 else None
    )


def default_recipe(data: Dataset) -> str:
    first = data[0]
    if first.cell is not None:
        return defaults.FOR_SITES
    if first.positions is not None or first.sticks:
        return defaults.DEFAULT_RECIPE
    if first.spectrum:
        return defaults.FOR_SPECTRA
    return defaults.FOR_FEW_SCALARS if len(data) <= FEW else defaults.FOR_SCALARS


def spelled_out(recipe: Recipe) -> Recipe:
    """With every default written in, so that a saved model does not change when a default does."""
    if recipe.encoder and recipe.encoder.name != OWN_ENCODER:
        needed = getattr(ENCODERS[recipe.encoder.name], "representation", None)
        if needed and needed not in recipe.representation.name:
            raise InputError(f"the encoder {recipe.encoder.name} needs the representation {needed}")
        if head := getattr(ENCODERS[recipe.encoder.name], "head", None):
            recipe = load_recipe(recipe, {"head.name": head})
    registries = {"representation": REPRESENTATIONS, "encoder": ENCODERS}
    registries |= {"head": HEADS, "regressor": REGRESSORS}
    parts = {section: getattr(recipe, section) for section in registries}
    options = {
        section: registries[section].options(part)
        for section, part in parts.items()
        if part and part.name != OWN_ENCODER
    }
    return load_recipe(recipe, options)
