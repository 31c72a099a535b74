"""Finding tasks by name."""

from collections.abc import Iterable

from crossing_env._support import validation as check
from crossing_env.registration.suite import CORE, SUITE_TASKS, SuiteTask

TASKS = {task.name: task for task in SUITE_TASKS}


def find_tasks(names: str | Iterable[str] | None) -> list[SuiteTask]:
    """The tasks with these names, ids or sets, in any case and the suite's order. None is core."""
    names = [CORE] if names is None else [names] if isinstance(names, str) else list(names)
    if not names:
        raise ValueError("name at least one task, or None for the core tasks")
    wanted: set[SuiteTask] = set()
    for name in names:
        word = str(name).strip().lower().removeprefix("crossing_env:").replace("iz", "is")
        if not (found := [task for task in SUITE_TASKS if word in _spellings(task)]):
            known = (word for task in SUITE_TASKS for word in (task.task_set, task.name.lower()))
            raise ValueError(check.unknown("task", name, dict.fromkeys(known)))
        wanted.update(found)
    return [task for task in SUITE_TASKS if task in wanted]


def _spellings(task: SuiteTask) -> list[str]:
    return [word.lower() for word in (task.name, task.env_id, task.task_set)]
