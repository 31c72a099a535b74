"""A sweep folder: a list of the runs that were asked for, and a run folder for each."""

import os
import warnings
from collections.abc import Iterable
from pathlib import Path

from crossing_env._support import validation as check
from crossing_env._support.reading import read_versioned_json
from crossing_env._support.writing import write_json
from crossing_env.registration import resolve_id, short_name
from crossing_training.folders.run import RunFolder
from crossing_training.folders.settings import OWN_LEVELS, RunSettings
from crossing_training.recipes import ALGORITHMS

FORMAT = 1


class SweepFolder:
    """Holds `sweep.json`, and each run in ENVIRONMENT/ALGORITHM/seed-N.

    Runs on the user's own levels are listed and kept under `levels`, whatever their id.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()
        self.manifest = self.path / "sweep.json"

    def run(self, settings: RunSettings) -> RunFolder:
        """The folder of one run."""
        return self._run(*_entry(settings))

    def plan(self, runs: Iterable[RunSettings]) -> None:
        """Add these runs to the list."""
        entries = dict.fromkeys([*self._entries(), *map(_entry, runs)])
        listed = [
            {"env": env, "algorithm": algorithm, "seed": seed} for env, algorithm, seed in entries
        ]
        write_json(self.manifest, {"format": FORMAT, "runs": listed})

    def unlike(self, runs: Iterable[RunSettings]) -> list[Path]:
        """The listed runs that are other seeds of these, but were trained with other settings."""
        planned = {_entry(run): run for run in runs}
        by_method = {entry[:2]: run for entry, run in planned.items()}
        return [
            folder.path
            for entry in self._entries()
            if entry not in planned
            and entry[:2] in by_method
            and (folder := self._run(*entry)).settings_file.exists()
            and folder.settings().differences(by_method[entry[:2]])
        ]

    def finished_runs(self, env_id: str, own_levels: bool) -> dict[str, list[Path]]:
        """Each method's finished runs on an environment. Warns of any that are missing.

        A method is an algorithm with one set of settings, which its name gives where they differ.
        """
        entries = self._entries()
        if own_levels and any(entry[0] == OWN_LEVELS for entry in entries):
            env_id = OWN_LEVELS
        found: dict[str, list[Path]] = {}
        missing = []
        for entry in entries:
            if entry[0] == env_id:
                run = self._run(*entry)
                if run.result_file.exists():
                    found.setdefault(entry[1], []).append(run.path)
                else:
                    missing.append(f"{entry[1]} seed {entry[2]}")
        if not found:
            raise ValueError(f"the sweep in {self.path} has no finished run on {env_id}")
        if missing:
            warnings.warn(
                f"runs in {self.path} are unfinished, and left out: {', '.join(missing)}",
                stacklevel=2,
            )
        return {
            algorithm + label: runs
            for algorithm, all_runs in found.items()
            for label, runs in by_settings(all_runs).items()
        }

    def _run(self, env_id: str, algorithm: str, seed: int) -> RunFolder:
        subject = env_id if env_id == OWN_LEVELS else short_name(env_id)
        return RunFolder(self.path / subject / algorithm / f"seed-{seed}")

    def _entries(self) -> list[tuple[str, str, int]]:
        if not self.manifest.exists():
            return []
        runs = read_versioned_json(self.manifest, FORMAT, ("runs",))["runs"]
        try:
            return [
                (
                    OWN_LEVELS if run["env"] == OWN_LEVELS else resolve_id(run["env"]),
                    check.choice("algorithm", run["algorithm"], ALGORITHMS),
                    check.integer("seed", run["seed"], 0),
                )
                for run in runs
            ]
        except (KeyError, TypeError, ValueError):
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
        named[label + f" {members[0].name}" * (label in named)] = members
    return named


def _entry(settings: RunSettings) -> tuple[str, str, int]:
    env = OWN_LEVELS if settings.subject == OWN_LEVELS else settings.env_id
    return env, settings.recipe.algorithm, settings.seed
