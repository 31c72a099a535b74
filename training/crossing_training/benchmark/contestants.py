"""From what a user lists to the policies that play, with the seeds of one method grouped."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crossing_agents import Policy, load_policy

from crossing_training.benchmark.task import Task
from crossing_training.runs.folder import RunFolder
from crossing_training.runs.sweep_folder import SweepFolder


@dataclass(frozen=True)
class Contestant:
    """One method: a policy, or one for each training seed."""

    name: str
    policies: list[Policy]
    baseline: bool
    curves: list[list[tuple[int, float]]]


def contestants(listed: Any, task: Task, baseline: bool, allow_pickle: bool) -> list[Contestant]:
    """Load everything that is listed, so that a wrong name stops the benchmark before it begins."""
    return [
        Contestant(
            name,
            [load_policy(source, task.env_id, allow_pickle=allow_pickle) for source in sources],
            baseline,
            [curve for source in sources if (curve := _curve(source))],
        )
        for name, sources in _groups(listed, task)
    ]


def name_of(source: Any) -> str:
    """What to call a policy that was given no name."""
    if _is_text(source):
        return str(os.fspath(source))
    return str(getattr(source, "__name__", type(source).__name__))


def _groups(listed: Any, task: Task) -> Iterator[tuple[str, list[Any]]]:
    if isinstance(listed, list | tuple):
        for item in listed:
            yield from _groups(item, task)
        return
    named = listed if isinstance(listed, Mapping) else {None: listed}
    for name, value in named.items():
        if _is_text(value) and SweepFolder(value).manifest.exists():
            for algorithm, runs in SweepFolder(value).finished_runs(task.env_id).items():
                yield f"{name or Path(value).resolve().name}/{algorithm}", list(runs)
        elif isinstance(value, list | tuple):
            if not value:
                raise ValueError(f"the group {name!r} holds no policies")
            runs = [Path(one).resolve() for one in value if _is_text(one) and Path(one).is_dir()]
            if len(set(runs)) < len(runs):
                raise ValueError(f"the group {name!r} lists a run twice, as if it were two seeds")
            yield str(name), list(value)
        else:
            yield name_of(value) if name is None else str(name), [value]


def _is_text(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def _curve(source: Any) -> list[tuple[int, float]]:
    return RunFolder(source).curve_points() if _is_text(source) else []
