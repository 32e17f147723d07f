"""Recipes, and the registries in which their names are looked up. No torch."""

from specml.recipes.loader import load_recipe, recipe_names
from specml.recipes.registry import (
    DATAMODULES,
    DISTANCES,
    ENCODERS,
    HEADS,
    REGRESSORS,
    REPRESENTATIONS,
)
from specml.recipes.schema import Recipe

register_encoder, register_head = ENCODERS.register, HEADS.register
register_loss = register_metric = DISTANCES.register

__all__ = [
    "DATAMODULES", "DISTANCES", "ENCODERS", "HEADS", "REGRESSORS", "REPRESENTATIONS", "Recipe",
    "load_recipe", "recipe_names", "register_encoder", "register_head", "register_loss",
    "register_metric",
]  # fmt: skip
