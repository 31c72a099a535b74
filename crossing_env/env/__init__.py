"""The single environment, and the two engines that can play its episodes."""

from crossing_env.env.environment import CrossingEnv

__all__ = ["CrossingEnv"]
