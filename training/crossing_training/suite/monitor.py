"""Noticing what a learner does with the environments in its own process.

This is for honest mistakes. It works by wrapping methods for the length of a run, so that the
environments carry no cost for it anywhere else.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import wraps
from typing import Any

import numpy as np

from crossing_env import CrossingEnv, LevelTable, labels
from crossing_env.batch.engine import Engine
from crossing_env.batch.methods import BatchMethods
from crossing_env.exact import plans
from crossing_env.generation.sources import GeneratedLevels

TEST_LEVELS, ANSWER_KEY, OVER_BUDGET = "test-levels", "answer-key", "over-budget"
MARKS = {
    TEST_LEVELS: "played the levels that it is scored on",
    ANSWER_KEY: "read the answer key",
    OVER_BUDGET: "overran the budget",
}

_ANSWERS: list[tuple[Any, str]] = [
    (owner, name)
    for owner in (CrossingEnv, BatchMethods)
    for name in ("optimal_actions", "steps_to_goal", "q_values")
]
# Users import `solve` and `q_values` by name, so what these call is wrapped in their place.
_ANSWERS += [(LevelTable, "q_values"), (plans, "write_plan"), (labels, "solved_q")]


class Monitor:
    """Counts a learner's steps, and marks its use of held-out levels and of the answer key."""

    def __init__(self, scored_split: str = "test") -> None:
        self.steps = 0
        self.marks: set[str] = set()
        self._held_out = {"test", scored_split}
        self._paused = False

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Watch what happens inside."""
        watched: list[tuple[Any, str, Callable[[Any], None]]] = [
            (Engine, "step", self._batch_step),
            (CrossingEnv, "step", self._single_step),
            (GeneratedLevels, "_generate", self._levels),
            *((owner, name, self._answer) for owner, name in _ANSWERS),
        ]
        with ExitStack() as undo:
            for owner, name, notice in watched:
                original = getattr(owner, name)
                undo.callback(setattr, owner, name, original)
                setattr(owner, name, self._noticing(original, notice))
            yield

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Look away from the suite's own scoring."""
        self._paused = True
        try:
            yield
        finally:
            self._paused = False

    def _noticing(self, function: Any, notice: Callable[[Any], None]) -> Any:
        @wraps(function, updated=())
        def noticed(first: Any, /, *args: Any, **kwargs: Any) -> Any:
            if not self._paused:
                notice(first)
            return function(first, *args, **kwargs)

        return noticed

    def _batch_step(self, engine: Engine) -> None:
        # Where an episode is over, the step only resets.
        self.steps += engine.num_envs - int(np.count_nonzero(engine.envs["status"]))

    def _single_step(self, env: CrossingEnv) -> None:
        self.steps += 1

    def _levels(self, source: GeneratedLevels) -> None:
        if source.split in self._held_out:
            self.marks.add(TEST_LEVELS)

    def _answer(self, _: Any) -> None:
        self.marks.add(ANSWER_KEY)
