"""`crossing check`: every check, over ids and options. SB3's is here, since it loads torch."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import partial
from typing import Any

import gymnasium

from crossing_env import ENV_IDS
from crossing_env._support.extras import is_installed, require_extra
from crossing_env.checks import CheckResult, run_checks
from crossing_env.checks.runner import strictly
from crossing_env.checks.trajectories import MakeEnv
from crossing_env.observations import OBSERVATION_OPTIONS
from crossing_env.settings import Settings
from crossing_training.reports.console import print_grid
from crossing_training.reports.outputs import printable
from crossing_training.reports.progress import progress
from crossing_training.scoring.environments import full_options, named_environment
from crossing_training.scoring.working_folder import imported_wrapper

_VARIATIONS: tuple[dict[str, Any], ...] = (
    {},
    {"obs_type": "local", "flatten": False, "slip": 0.2},
    {"obs_type": "board", "max_steps": 6},
    {"obs_type": "state", "num_levels": 1},
    {"obs_type": "rgb"},
    {"engine": "compiled", "slip": 0.2},
)


def check_sb3(make_env: MakeEnv) -> None:
    """SB3's `check_env` on what `make_env` makes, with any warning counted as a fault."""
    require_extra("train", "SB3's checker", only="stable_baselines3")
    from stable_baselines3.common.env_checker import check_env

    with closing(make_env()) as env, strictly():
        check_env(env)


def check_environments(
    names: Sequence[str], options: Mapping[str, Any], wrapper: str | None
) -> bool:
    """Print a table of checks. Returns whether all passed."""
    wrap = None if wrapper is None else imported_wrapper(wrapper)
    cases = [case for name in names or ENV_IDS for case in _cases(name, options, wrap is None)]
    extra = [check_sb3] if is_installed("stable_baselines3") else []
    rows, faults, results = [], [], list[CheckResult]()
    with progress("Checking", len(cases)) as advance:
        for name, label, env_id, keywords in cases:
            # A batch has no single environments to wrap, and deals a sequential range its own way.
            comparable = wrap is None and keywords.get("level_order") != "sequential"
            make_batch = partial(gymnasium.make_vec, env_id, **keywords) if comparable else None
            results = run_checks(partial(_make, env_id, keywords, wrap), make_batch, extra=extra)
            rows.append([name, label, *("ok" if one.passed else "FAIL" for one in results)])
            faults += [f"{name} ({label}), {one.name}: {one.fault}" for one in results if one.fault]
            advance(len(rows), "")
    headings = ["environment", "options", *(one.name.replace("_", " ") for one in results)]
    notes = [] if extra else ["SB3's checker did not run: it needs the train extra."]
    print_grid("Conformance", headings, rows, notes, text_columns=2)
    for fault in faults:
        print(printable(fault))
    print(f"{len(rows) * len(results) - len(faults)} checks passed, {len(faults)} failed.")
    return not faults


def _cases(name: str, options: Mapping[str, Any], vary: bool) -> list[tuple[str, str, str, Any]]:
    env_id, given = named_environment(name, options)
    Settings.parse(full_options(env_id, given)).warn_of_unwinnable_levels()
    cases = []
    # A wrapper, or a user's own observation options, suit only what they were written for.
    for variation in _VARIATIONS if vary and not options.keys() & OBSERVATION_OPTIONS else [{}]:
        try:
            Settings.parse(full_options(env_id, variation, given))
        except ValueError:  # Levels of mixed sizes have no `board`, and a long period no `state`.
            continue
        label = " ".join(f"{key}={value}" for key, value in {**variation, **options}.items())
        label = printable(label.replace("obs_type=", "")) or "defaults"
        cases.append((printable(name), label, env_id, {**variation, **given}))
    return cases


def _make(env_id: str, options: Mapping[str, Any], wrap: Any) -> gymnasium.Env[Any, Any]:
    env = gymnasium.make(env_id, **options)
    return env if wrap is None else wrap(env)
