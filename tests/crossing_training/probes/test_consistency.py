from typing import NamedTuple

import numpy as np
import pytest
from crossing_training import probe

from tests.crossing_training.probes.small_parts import Greedy, Remembering

WEIGHTS = np.random.default_rng(0).normal(size=(36, 4))
rng = np.random.default_rng(0)


def scores(observations):
    return observations @ WEIGHTS[: observations.shape[1]]


def best(observations):
    return scores(observations).max(1)


def faint_memory(observations):
    seen, trace = np.hsplit(observations, 2)
    return scores(seen) + 0.05 * trace @ WEIGHTS[18:]


class State(NamedTuple):
    parts: dict
    calls: int


class Nested(Remembering):
    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        trace = state and state.parts["trace"]
        actions, trace = super().predict(observation, trace, episode_start)
        return actions, State({"trace": trace}, 1 + (state.calls if state else 0))


class Private:
    """It keeps its memory to itself."""

    def __init__(self, clears):
        self.clears, self.total = clears, 0

    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        kept = 0.9 * self.total * ~(self.clears & episode_start[:, None])
        self.total = observation[:, -4:] + kept  # These cells differ from level to level.
        return self.total.argmax(1), None


def finding(policy):
    [result] = probe(lambda env_id, steps, gamma, seed: policy, only="consistency").probes
    return result.verdict, result.reason


@pytest.mark.parametrize(
    ("policy", "words"),
    [
        (Greedy(scores, lambda seen: best(seen) + rng.random(len(seen))), "between two calls"),
        (Greedy(scores, lambda seen: best(seen) - best(seen).mean()), "in the batch"),
        (Greedy(lambda seen: scores(seen) - scores(seen).mean(0), None), "in the batch"),
        (Remembering(Greedy(faint_memory, best), clears=False), "episode before"),
        (Nested(Greedy(faint_memory, best), clears=False), "episode before"),
        (Private(clears=False), "answer"),
    ],
)
def test_an_answer_that_changes_is_a_fault(policy, words):
    verdict, reason = finding(policy)
    assert verdict == "fault"
    assert words in reason


@pytest.mark.parametrize(
    "policy",
    [
        Greedy(scores, best),
        Greedy(lambda seen: scores(seen) + rng.gumbel(size=(len(seen), 4)), best),
        Greedy(lambda seen: scores(seen) + 9 * rng.gumbel(size=4), None),
        Remembering(Greedy(faint_memory, best), clears=True),
        Nested(Greedy(faint_memory, best), clears=True),
        Private(clears=True),
    ],
)
def test_sampling_and_memory_that_is_cleared_pass(policy):
    assert finding(policy)[0] == "pass"
