"""The tasks of `crossing suite`. A change to one needs a new version, since scores must compare."""

from typing import Any, NamedTuple

from crossing_env.registration.ids import register

CORE = "core"


class SuiteTask(NamedTuple):
    """All that there is to say of one task."""

    name: str
    """`Basic` for version 0, and `Basic-v1` for version 1."""
    env_id: str
    steps: int
    gamma: float
    description: str
    task_set: str
    """The tasks that it shares an overall score with. A released set never changes."""
    references: tuple[str, ...]
    """The scripts that see what the task shows."""


def _task(
    name: str,
    description: str,
    base_preset: str,
    *,
    task_set: str = CORE,
    version: int = 0,
    steps: int = 200_000,
    references: tuple[str, ...] = ("lookahead-3",),
    **options: Any,
) -> SuiteTask:
    env_id = f"Crossing/Suite-{name}-v{version}"
    register(env_id, base_preset=base_preset, dtype="float32", **options)
    name = f"{name}-v{version}" if version else name
    return SuiteTask(name, env_id, steps, 0.97, description, task_set, references)


SUITE_TASKS = (
    _task("Basic", "Medium levels, on a small budget", "medium", steps=100_000),
    _task("Planning", "Hard levels, whose dense traffic takes several moves of foresight", "hard"),
    _task("Generalisation", "Medium, with only 30 levels to train on", "medium", num_levels=30),
    _task(
        "Memory",
        "Easy levels, with no forecast of the traffic",
        "easy",
        lookahead=0,
        references=("speed inference", "memoryless script"),
    ),
    _task(
        "Exploration",
        "Easy roads, six to cross, and no reward until the goal",
        "easy",
        preset={"goal_row": 7},
        rewards="sparse",
    ),
    _task(
        "Board",
        "Easy levels, seen as a whole board that is not centred on the player",
        "easy",
        obs_type="board",
        references=("board search",),
    ),
)

SUITE_IDS = tuple(task.env_id for task in SUITE_TASKS if task.task_set == CORE)
"""The ids of the suite's core tasks."""
