"""Recipes, and the registries in which their names are looked up. No torch."""

from specml.recipes.loader import DEFAULT_RECIPE, load_recipe, recipe_names
from specml.recipes.registry import DISTANCES, ENCODERS, HEADS, REGRESSORS, REPRESENTATIONS
from specml.recipes.schema import Recipe

register_encoder = ENCODERS.register
register_loss = register_metric = DISTANCES.register

__all__ = [
    "DEFAULT_RECIPE",
    "DISTANCES",
    "ENCODERS",
    "HEADS",
    "REGRESSORS",
    "REPRESENTATIONS",
    "Recipe",
    "load_recipe",
    "recipe_names",
    "register_encoder",
    "register_loss",
    "register_metric",
]
