"""The tasks of `crossing suite`. Any change to one needs a new -vN, since scores must compare."""

from typing import Any, NamedTuple

from crossing_env.registration.ids import register


class SuiteTask(NamedTuple):
    """An id, with the step budget and the discount that a learner is given on it."""

    name: str
    env_id: str
    steps: int
    gamma: float


def _task(name: str, steps: int, preset: str, /, **options: Any) -> SuiteTask:
    env_id = register(f"Crossing/Suite-{name}-v0", base_preset=preset, dtype="float32", **options)
    return SuiteTask(name, env_id, steps, gamma=0.97)


SUITE_TASKS = (
    _task("Basic", 100_000, "medium"),
    _task("Planning", 200_000, "hard"),
    _task("Generalisation", 200_000, "medium", num_levels=30),
    _task("Memory", 200_000, "easy", lookahead=0),
    _task("Exploration", 200_000, "easy", preset={"goal_row": 7}, rewards="sparse"),
    _task("Board", 200_000, "easy", obs_type="board"),
)

SUITE_IDS = tuple(task.env_id for task in SUITE_TASKS)
"""The ids of the suite's tasks."""
