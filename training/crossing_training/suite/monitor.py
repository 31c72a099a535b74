"""Noticing what a learner does with environments, in its own process and in those that it starts.

This is for honest mistakes. It wraps methods in those processes, which end with the run, so that
the environments carry no cost for it anywhere else.
"""

import json
import os
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from crossing_env import CrossingEnv, LevelTable, labels
from crossing_env.batch.engine import Engine
from crossing_env.batch.methods import BatchMethods
from crossing_env.exact import plans
from crossing_env.generation.sources import GeneratedLevels
from crossing_env.registration import id_options
from crossing_env.settings import Settings

TEST_LEVELS, ANSWER_KEY = "test-levels", "answer-key"
OVER_BUDGET, CHANGED_TASK = "over-budget", "changed-task"
MARKS = {
    TEST_LEVELS: "played the levels that it is scored on",
    ANSWER_KEY: "read the answer key",
    OVER_BUDGET: "overran the budget",
    CHANGED_TASK: "trained on other levels, rewards or observations than the task's",
}

_ANSWERS: list[tuple[Any, str]] = [
    (owner, name)
    for owner in (CrossingEnv, BatchMethods)
    for name in ("optimal_actions", "steps_to_goal", "q_values")
]
# Users import `solve` and `q_values` by name, so what these call is wrapped in their place.
_ANSWERS += [(LevelTable, "q_values"), (plans, "write_plan"), (labels, "solved_q")]
_TASK_OPTIONS = ("preset", "levels", "rewards", "slip", "obs_type", "view_radius", "lookahead")
_ORDERS = "CROSSING_MONITOR"


class Monitor:
    """Counts steps and marks broken rules, in files of a folder that all the processes share."""

    def __init__(self, folder: str, env_id: str, scored_split: str) -> None:
        self.paused = False
        self._folder, self._held_out = Path(folder), {"test", scored_split}
        self._task = Settings.parse(id_options(env_id))
        self._checked: WeakValueDictionary[int, Settings] = WeakValueDictionary()
        self._counter = cache(self._new_counter)
        self._wrap(Engine, "step", self._batch_step)
        self._wrap(CrossingEnv, "step", lambda env: self._count(env._settings, 1))
        self._wrap(GeneratedLevels, "_generate", self._levels)
        for owner, name in _ANSWERS:
            self._wrap(owner, name, lambda _: self._mark(ANSWER_KEY))

    @classmethod
    def start(cls, folder: str, env_id: str, scored_split: str) -> "Monitor":
        """Watch this process, its forks, and each new process as it imports crossing_env."""
        os.environ[_ORDERS] = json.dumps([folder, env_id, scored_split])
        os.environ["CROSSING_ON_IMPORT"] = f"{__name__}:join"
        return join()

    @property
    def steps(self) -> int:
        """The steps of all the processes."""
        return sum(int(np.fromfile(file, np.int64).sum()) for file in self._folder.glob("steps-*"))

    @property
    def marks(self) -> tuple[str, ...]:
        """The rules that any of them broke."""
        return tuple(sorted(mark for mark in MARKS if (self._folder / mark).exists()))

    def _wrap(self, owner: Any, name: str, notice: Callable[[Any], None]) -> None:
        function = getattr(owner, name)

        @wraps(function, updated=())
        def noticed(first: Any, /, *args: Any, **kwargs: Any) -> Any:
            if not self.paused:
                notice(first)
            return function(first, *args, **kwargs)

        setattr(owner, name, noticed)

    def _batch_step(self, engine: Engine) -> None:
        # Where an episode is over, the step only resets.
        self._count(engine.settings, engine.num_envs - int(np.count_nonzero(engine.envs["status"])))

    def _count(self, settings: Settings, steps: int) -> None:
        self._counter(os.getpid())[0] += steps
        if id(settings) not in self._checked:
            self._checked[id(settings)] = settings
            if not _is_within(settings, self._task):
                self._mark(CHANGED_TASK)

    def _new_counter(self, pid: int) -> Any:
        # Mapped to memory, it costs no write, and survives a worker that is killed.
        return memoryview(np.memmap(self._folder / f"steps-{pid}", np.int64, "w+", shape=1))  # type: ignore[arg-type]

    def _levels(self, source: GeneratedLevels) -> None:
        if source.split in self._held_out:
            self._mark(TEST_LEVELS)

    def _mark(self, mark: str) -> None:
        (self._folder / mark).touch()


def join() -> Monitor:
    """Watch this process, as `Monitor.start` has asked."""
    return Monitor(*json.loads(os.environ[_ORDERS]))


def _is_within(settings: Settings, task: Settings) -> bool:
    """Whether these are the task's own game and view, on no more of its training levels."""
    given, wanted, levels = settings.as_keywords(), task.as_keywords(), settings.playlist
    too_many = levels.split == "train" and levels.start_level + levels.count > task.playlist.count
    same_limit = settings.longest_episode == task.longest_episode
    return same_limit and not too_many and all(given.get(n) == wanted.get(n) for n in _TASK_OPTIONS)
