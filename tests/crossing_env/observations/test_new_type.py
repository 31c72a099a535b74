"""An encoder is all that a new type of observation needs."""

from dataclasses import dataclass

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

from crossing_env import CrossingEnv, CrossingVectorEnv, exact_outcome, generate_level
from crossing_env.checks import check_batch
from crossing_env.observations import ENCODERS, Encoder


@dataclass(frozen=True)
class PlaceEncoder(Encoder):
    obs_type, shape = "place", (3,)

    @classmethod
    def from_options(cls, options, playlist):
        return cls()

    @staticmethod
    def space_of(shape, options):
        return gymnasium.spaces.Box(0, 127, shape, np.float32)

    def encode(self, level, result):
        return np.float32([result.player.row, result.player.column, result.traffic[0].column])


@pytest.mark.parametrize("mode", AutoresetMode)
def test_it_works_in_the_batch_and_in_exact_outcomes(mode, monkeypatch):
    monkeypatch.setitem(ENCODERS, "place", PlaceEncoder)
    check_batch(
        lambda: CrossingEnv(obs_type="place"),
        lambda count: CrossingVectorEnv(count, autoreset_mode=mode, obs_type="place"),
    )
    down_from_row_0 = exact_outcome(
        generate_level("easy", 0),
        lambda rows: np.eye(4)[1 - rows[:, 0].astype(int)],
        obs_type="place",
    )
    assert down_from_row_0.timeout == 1
