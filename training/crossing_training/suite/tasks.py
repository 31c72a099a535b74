"""Finding a task by name, what it measures, and the scripts that see what it shows."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from crossing_agents.inference import BoardSearchPolicy, MemorylessPolicy, SpeedInferencePolicy
from crossing_agents.lookahead import LookaheadPolicy
from crossing_agents.policy import Policy

from crossing_env import PRESETS
from crossing_env._support import validation as check
from crossing_env.registration.suite import SUITE_TASKS, SuiteTask

TASKS = {task.name: task for task in SUITE_TASKS}

DESCRIPTIONS = {
    "Basic": "Medium levels, on a small budget",
    "Planning": "Hard levels, whose dense traffic takes several moves of foresight",
    "Generalisation": "Medium, with only 30 levels to train on",
    "Memory": "Easy levels, with no forecast of the traffic",
    "Exploration": "Easy roads, six to cross, and no reward until the goal",
    "Board": "Easy levels, seen as a whole board that is not centred on the player",
}


class Reference(NamedTuple):
    """A script that reads a task's observation and nothing else, and never trains."""

    name: str
    make: Callable[[], Policy]
    ceiling: bool = False
    """Whether no policy with this observation can score more."""


_SEARCH = (Reference("lookahead-3", partial(LookaheadPolicy, 3)),)
REFERENCES = {
    "Basic": _SEARCH,
    "Planning": _SEARCH,
    "Generalisation": _SEARCH,
    "Memory": (
        Reference("speed inference", partial(SpeedInferencePolicy, PRESETS["easy"])),
        Reference("memoryless script", partial(MemorylessPolicy, PRESETS["easy"])),
    ),
    "Exploration": _SEARCH,
    "Board": (Reference("board search", partial(BoardSearchPolicy, PRESETS["easy"]), True),),
}


def find_tasks(names: str | Iterable[str] | None) -> list[SuiteTask]:
    """The tasks with these names or ids, in any case, or all for None, in the suite's order."""
    if names is None:
        return list(SUITE_TASKS)
    spellings = {word.lower(): task for task in SUITE_TASKS for word in (task.name, task.env_id)}
    wanted = set()
    for name in [names] if isinstance(names, str) else names:
        word = str(name).strip().lower().removeprefix("crossing_env:").replace("iz", "is")
        if word not in spellings:
            raise ValueError(check.unknown("task", name, [known.lower() for known in TASKS]))
        wanted.add(spellings[word])
    if not wanted:
        raise ValueError("name at least one task, or None for all")
    return [task for task in SUITE_TASKS if task in wanted]
