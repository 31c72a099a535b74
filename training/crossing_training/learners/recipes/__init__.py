"""Training recipes: TOML data, with the user's own file and settings laid over the shipped one."""

from crossing_training.learners.recipes.reading import load_recipe, plain_recipe
from crossing_training.learners.recipes.recipe import Recipe

__all__ = ["Recipe", "load_recipe", "plain_recipe"]
