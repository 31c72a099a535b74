"""From what a user lists to the policies that play, with the seeds of one method grouped."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import Any

from crossing_agents import Policy, load_policy
from crossing_agents.names import name_of

from crossing_training.runs.folder import RunFolder
from crossing_training.runs.sweep_folder import SweepFolder, by_settings
from crossing_training.scoring.environments import played_preset
from crossing_training.scoring.task import Task
from crossing_training.scoring.working_folder import WorkingFolder


@dataclass(frozen=True)
class Method:
    """One method: a policy, or one for each training seed."""

    name: str
    policies: list[Policy]
    baseline: bool
    curves: list[list[tuple[int, float]]]
    settings: list[str]
    """A label for each set of training settings among its run folders."""
    working_folder: WorkingFolder


def load_methods(policies: Any, baselines: Any, task: Task, allow_pickle: bool) -> list[Method]:
    """Load everything that is listed, so that a wrong name stops the benchmark before it begins.

    Results are told apart by name, so a name that comes again is numbered.
    """
    found: dict[str, Method] = {}
    preset = played_preset(task.env_id, task.given)
    for listed, baseline in ((policies, False), (baselines, True)):
        for given, sources in _groups(listed, task):
            names = chain([given], (f"{given} ({number})" for number in count(2)))
            name = next(name for name in names if name not in found)
            loaded = []
            for source in sources:
                with (folder := WorkingFolder()).entered():
                    loaded.append(load_policy(source, preset, allow_pickle=allow_pickle))
            curves = [curve for source in sources if (curve := _curve(source))]
            runs = [_run_of(Path(one)) for one in sources if _is_text(one) and len(sources) > 1]
            settings = by_settings([run for run in runs if RunFolder(run).settings_file.exists()])
            found[name] = Method(name, loaded, baseline, curves, list(settings), folder)
    return list(found.values())


def _groups(listed: Any, task: Task) -> Iterator[tuple[str, list[Any]]]:
    if isinstance(listed, list | tuple):
        for item in listed:
            yield from _groups(item, task)
        return
    named = listed if isinstance(listed, Mapping) else {None: listed}
    for name, value in named.items():
        if _is_text(value) and SweepFolder(value).manifest.exists():
            own_levels = task.given.get("levels") is not None
            finished = SweepFolder(value).finished_runs(task.env_id, own_levels)
            for algorithm, runs in finished.items():
                yield f"{name or Path(value).resolve().name}/{algorithm}", list(runs)
        elif isinstance(value, list | tuple):
            if not value:
                raise ValueError(f"the group {name!r} holds no policies")
            runs = [_run_of(Path(one)) for one in value if _is_text(one) and Path(one).exists()]
            if len(set(runs)) < len(runs):
                raise ValueError(f"the group {name!r} lists a run twice, as if it were two seeds")
            yield str(name), list(value)
        else:
            yield name_of(value) if name is None else str(name), [value]


def _run_of(path: Path) -> Path:
    """The run that a policy belongs to, be it the run itself, its `best` or its zip."""
    path = path.resolve()
    run = RunFolder(path.parent)
    return run.path if path in (run.best, run.checkpoint) and run.settings_file.exists() else path


def _is_text(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def _curve(source: Any) -> list[tuple[int, float]]:
    return RunFolder(source).curve_points() if _is_text(source) else []
