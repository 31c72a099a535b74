"""Comparing policies on the same levels, against the exact optimum."""

from crossing_env._support.moved import keep_old_module

keep_old_module(f"{__name__}.episodes", "crossing_training.rollouts.episodes")
keep_old_module(f"{__name__}.task", "crossing_training.rollouts.task")
