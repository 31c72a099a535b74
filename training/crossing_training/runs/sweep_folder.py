"""A sweep folder: a list of the runs that were asked for, and a run folder for each."""

import os
import re
import statistics
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from crossing_env._support import validation as check
from crossing_env._support.reading import read_versioned_json
from crossing_env._support.writing import write_json
from crossing_env.registration import resolve_id
from crossing_training.learners.environment import folder_name, is_own_game
from crossing_training.runs.folder import RunFolder
from crossing_training.runs.settings import OWN_LEVELS, RunSettings

FORMAT = 1


class RunKey(NamedTuple):
    """What tells one run of a sweep from the others. On a user's own levels, `env` is `levels`."""

    env: str
    algorithm: str
    point: str
    """Its point of a grid, as a folder's name; empty if it is on none."""
    seed: int

    @classmethod
    def of(cls, run: RunSettings, point: Mapping[str, Any]) -> "RunKey":
        """The key of a run that has these values of a grid."""
        env = OWN_LEVELS if run.subject == OWN_LEVELS else run.env_id
        words = ",".join(f"{name}={value}" for name, value in point.items())
        return cls(env, as_folder_name(run.learner.name), as_folder_name(words), run.seed)


class SweepFolder:
    """Holds `sweep.json`, and each run in ENVIRONMENT/ALGORITHM/[POINT/]seed-N."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()
        self.manifest = self.path / "sweep.json"

    def run(self, key: RunKey) -> RunFolder:
        """The folder of one run."""
        subject = key.env if key.env == OWN_LEVELS else folder_name(key.env)
        return RunFolder(self.path / subject / key.algorithm / key.point / f"seed-{key.seed}")

    def plan(self, keys: Iterable[RunKey]) -> None:
        """Add these runs to the list."""
        listed = [
            {name: value for name, value in key._asdict().items() if value != ""}
            for key in dict.fromkeys([*self.listed(), *keys])
        ]
        write_json(self.manifest, {"format": FORMAT, "runs": listed})

    def mixed_grids(self, planned: Mapping[RunKey, RunSettings]) -> list[tuple[str, str]]:
        """Each environment and algorithm whose grid holds different games, with these runs too."""
        stored = {
            key: folder.settings()
            for key in self.listed()
            if key.point and key not in planned and (folder := self.run(key)).settings_file.exists()
        }
        games: dict[tuple[str, str], list[dict[str, Any]]] = {}
        for key, run in {**stored, **planned}.items():
            if key.point:
                games.setdefault(key[:2], []).append(run.validation_game())
        return [grid for grid, found in games.items() if found.count(found[0]) < len(found)]

    def validation_regrets(self) -> dict[tuple[str, str], dict[str, float]]:
        """For each environment and algorithm on a grid, each point's mean, with the least first.

        A point with an unfinished run is left out, or losing its worst seed could make it win.
        So is a grid of different games, which only an earlier release could have written.
        """
        mixed = self.mixed_grids({})
        points: dict[tuple[str, str, str], list[RunFolder]] = {}
        for key in self.listed():
            if key.point and key[:2] not in mixed:
                points.setdefault(key[:3], []).append(self.run(key))
        means = []
        for (env, algorithm, point), runs in points.items():
            sign, column = (-1, "return") if is_own_game(env) else (1, "regret")
            logs = [run.curve_points(f"validation_{column}") for run in runs]
            if all(logs) and all(run.result_file.exists() for run in runs):
                means.append(
                    (sign * statistics.fmean(log[-1][1] for log in logs), env, algorithm, point)
                )
        found: dict[tuple[str, str], dict[str, float]] = {}
        for mean, env, algorithm, point in sorted(means):
            found.setdefault((env, algorithm), {})[point] = mean
        return found

    def finished_runs(self, env_id: str, own_levels: bool) -> dict[str, list[Path]]:
        """Each method's finished runs on an environment. Warns of any that are missing.

        A method is an algorithm with one set of settings, which its name gives where they differ.
        Of a grid, only the point that is best on validation counts, unless its games differ.
        """
        keys, regrets = self.listed(), self.validation_regrets()
        if own_levels and any(key.env == OWN_LEVELS for key in keys):
            env_id = OWN_LEVELS
        found: dict[str, list[Path]] = {}
        missing, mixed = [], self.mixed_grids({})
        for key in (key for key in keys if key.env == env_id):
            run, chosen = self.run(key), next(iter(regrets.get(key[:2], ())), None)
            if not run.result_file.exists():
                missing.append(" ".join(filter(None, [*key[1:3], f"seed {key.seed}"])))
            elif not key.point or key[:2] in mixed:
                found.setdefault(key.algorithm, []).append(run.path)
            elif key.point == chosen:
                found.setdefault(f"{key.algorithm} tuned", []).append(run.path)
        if not found:
            raise ValueError(f"the sweep in {self.path} has no finished run on {env_id}")
        if missing:
            warnings.warn(
                f"runs in {self.path} are unfinished, and left out: {', '.join(missing)}",
                stacklevel=2,
            )
        return {
            name + label: runs
            for name, all_runs in found.items()
            for label, runs in by_settings(all_runs).items()
        }

    def listed(self) -> list[RunKey]:
        """Every run that was ever asked for."""
        if not self.manifest.exists():
            return []
        runs = read_versioned_json(self.manifest, FORMAT, ("runs",))["runs"]
        try:
            return [
                RunKey(
                    run["env"]
                    if run["env"] == OWN_LEVELS or is_own_game(run["env"])
                    else resolve_id(run["env"]),
                    as_folder_name(run["algorithm"]),
                    as_folder_name(run.get("point", "")),
                    check.integer("seed", run["seed"], 0),
                )
                for run in runs
            ]
        except (AttributeError, KeyError, TypeError, ValueError):
            raise ValueError(
                f"{self.manifest} is damaged: a run lacks its env, algorithm or seed"
            ) from None


def by_settings(runs: list[Path]) -> dict[str, list[Path]]:
    """Runs grouped by their settings, under ` (name=value)` for what tells each group apart."""
    groups: list[tuple[RunSettings, list[Path]]] = []
    for run in runs:
        settings = RunFolder(run).settings()
        alike = [members for first, members in groups if not settings.differences(first)]
        if alike:
            alike[0].append(run)
        else:
            groups.append((settings, [run]))
    named: dict[str, list[Path]] = {}
    for settings, members in groups:
        own = dict.fromkeys(word for other, _ in groups for word in settings.differences(other))
        label = f" ({', '.join(own)})" if own else ""
        named[f"{label} {members[0].name}" if label in named else label] = members
    return named


def as_folder_name(words: str) -> str:
    """The words without any mark that a file system could take amiss."""
    return re.sub(r"[^\w.=,+-]", "_", words.replace(" ", "")).strip(".")
