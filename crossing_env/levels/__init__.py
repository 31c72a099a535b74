"""Levels as values, and the text format that people write them in."""

from crossing_env.levels.files import load_levels
from crossing_env.levels.level import LaneSpec, Level
from crossing_env.levels.text import LevelError

__all__ = ["LaneSpec", "Level", "LevelError", "load_levels"]
