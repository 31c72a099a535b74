"""A sweep folder: a list of the runs that were asked for, and a run folder for each."""

import os
import warnings
from collections.abc import Iterable
from pathlib import Path

from crossing_env._files import read_versioned_json, write_json
from crossing_env.registration import short_name
from crossing_training.runs.folder import RunFolder
from crossing_training.runs.settings import OWN_LEVELS, RunSettings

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

    def finished_runs(self, env_id: str, own_levels: bool) -> dict[str, list[Path]]:
        """Each algorithm's finished runs on an environment. Warns of any that are missing."""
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
        return found

    def _run(self, env_id: str, algorithm: str, seed: int) -> RunFolder:
        subject = env_id if env_id == OWN_LEVELS else short_name(env_id)
        return RunFolder(self.path / subject / algorithm / f"seed-{seed}")

    def _entries(self) -> list[tuple[str, str, int]]:
        if not self.manifest.exists():
            return []
        runs = read_versioned_json(self.manifest, FORMAT, ("runs",))["runs"]
        try:
            return [(run["env"], run["algorithm"], run["seed"]) for run in runs]
        except (KeyError, TypeError):
            raise ValueError(
                f"{self.manifest} is damaged: a run lacks its env, algorithm or seed"
            ) from None


def _entry(settings: RunSettings) -> tuple[str, str, int]:
    env = OWN_LEVELS if settings.subject == OWN_LEVELS else settings.env_id
    return env, settings.recipe.algorithm, settings.seed
