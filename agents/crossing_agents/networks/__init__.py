"""Feature extractors for SB3: a planner for `local`, and a small CNN for `board`."""

from crossing_agents.networks.board_cnn import BoardCNN
from crossing_agents.networks.planner import Planner

__all__ = ["BoardCNN", "Planner"]
