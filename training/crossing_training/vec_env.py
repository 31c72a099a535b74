"""Where pickles of format 1 look for the SB3 batch."""

from crossing_training.sb3.vec_env import CrossingVecEnv

__all__ = ["CrossingVecEnv"]
