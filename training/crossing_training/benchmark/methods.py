"""From what a user lists to the policies that play, with the seeds of one method grouped."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import Any

from crossing_agents import Policy, load_policy
from crossing_agents.names import check_unambiguous, name_of

from crossing_training.runs.folder import RunFolder
from crossing_training.runs.sweep_folder import SweepFolder, by_settings
from crossing_training.scoring.task import AnyTask
from crossing_training.scoring.working_folder import WorkingFolder


@dataclass(frozen=True)
class Method:
    """One method: a policy, or one for each training seed."""

    name: str
    policies: list[Policy]
    baseline: bool
    curves: list[list[tuple[int, float]]]
    working_folder: WorkingFolder


def load_methods(policies: Any, baselines: Any, task: AnyTask, allow_pickle: bool) -> list[Method]:
    """Load everything that is listed, so that a wrong name stops the benchmark before it begins.

    Results are told apart by name, so a name that comes again is numbered.
    """
    found: dict[str, Method] = {}
    for listed, baseline in ((policies, False), (baselines, True)):
        for given, sources in _groups(listed, task):
            names = chain([given], (f"{given} ({number})" for number in count(2)))
            name = next(name for name in names if name not in found)
            loaded = []
            for source in sources:
                with (folder := WorkingFolder()).entered():
                    loaded.append(load_policy(source, task.preset, allow_pickle=allow_pickle))
            logs = [RunFolder(source).curve_points() for source in sources if _is_text(source)]
            if len(sources) > 1:
                _check_seeds(name, sources, loaded)
            found[name] = Method(name, loaded, baseline, list(filter(None, logs)), folder)
    return list(found.values())


def _groups(listed: Any, task: AnyTask) -> Iterator[tuple[str, list[Any]]]:
    if isinstance(listed, list | tuple):
        for item in listed:
            yield from _groups(item, task)
        return
    named = listed if isinstance(listed, Mapping) else {None: listed}
    for name, value in named.items():
        check_unambiguous(value)
        if _is_text(value) and SweepFolder(value).manifest.exists():
            own_levels = task.given.get("levels") is not None
            finished = SweepFolder(value).finished_runs(task.env_id, own_levels)
            for algorithm, runs in finished.items():
                yield f"{name or Path(value).resolve().name}/{algorithm}", list(runs)
        elif isinstance(value, list | tuple):
            if not value:
                raise ValueError(f"the group {name!r} holds no policies")
            yield str(name), list(value)
        else:
            yield name_of(value) if name is None else str(name), [value]


def _check_seeds(name: str, sources: list[Any], policies: list[Policy]) -> None:
    """Refuse a group that is not one method's seeds, since its statistics would be wrong."""
    runs = [_run_of(source) for source in sources]
    folders = [run for run in runs if run is not None]
    settings = by_settings([run.path for run in folders])
    steps = {log[-1][0] for run in folders if (log := run.curve_points())}
    differences = {
        f"settings:{';'.join(settings)}": len(settings) > 1,
        "training steps": len(steps) > 1 and not all(run.result_file.exists() for run in folders),
        "observations": len({_view(policy) for policy in policies}) > 1,
        "kind": len({type(getattr(policy, "network", policy)) for policy in policies}) > 1,
        "gamma": len({policy.gamma for policy in policies} - {None}) > 1,
    }
    for what, differs in differences.items():
        if differs:
            raise ValueError(
                f"the policies of {name!r} are not seeds of one method, since they differ in "
                f"their {what}. Give each a name of its own"
            )
    seeds = [run.settings().seed for run in folders]
    contents = list(map(_content, sources, policies))
    if len(set(seeds)) < len(seeds) or len(set(contents)) < len(contents):
        raise ValueError(f"the group {name!r} holds one run twice, or a copy of it, as two seeds")


def _run_of(source: Any) -> RunFolder | None:
    """The run that a policy belongs to, be it the run itself, its `best` or one of its files."""
    if not (_is_text(source) and os.path.exists(source)):  # noqa: PTH110 - this one never raises
        return None
    path = Path(source).resolve()
    folder = path if path.is_dir() else path.parent
    run = RunFolder(folder.parent if folder.name == "best" else folder)
    return run if run.settings_file.exists() else None


def _view(policy: Policy) -> frozenset[Any]:
    return frozenset(item for item in policy.observation_options.items() if item[0] != "dtype")


def _content(source: Any, policy: Any) -> object:
    """What is equal for a policy and its copy: a network's weights, or else where it came from."""
    if hasattr(policy, "network"):
        arrays = [weights.cpu().numpy() for weights in policy.network.state_dict().values()]
        return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).digest()
    return os.path.realpath(source) if _is_text(source) else id(source)


def _is_text(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)
