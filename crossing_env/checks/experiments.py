"""Running the experiments of faults.toml, and comparing the two plays that each makes."""

import pickle
from contextlib import ExitStack, closing, suppress
from functools import partial
from typing import Any

import cloudpickle
import gymnasium
import numpy as np
from gymnasium.utils import EzPickle

from crossing_env.checks.exploration import Trial, raised
from crossing_env.checks.faults import KINDS, Fault, lines_of
from crossing_env.checks.trajectories import (
    contrast,
    differences,
    moment,
    part_name,
    snapshot,
    subscripts,
)


def variables(trial: Trial, other: Trial) -> dict[str, Any]:
    """What an experiment's lines may use."""
    unfinished, begun = other.unfinished(), trial.unfinished()
    return {
        "seed": trial.seed,
        "actions": trial.actions,
        "steps": len(trial.actions),
        "other_seed": other.seed,
        "other_actions": other.actions,
        "unfinished_actions": unfinished if begun else [],
        "first_action": begun[:1] if unfinished else [],
    }


def attempt(names: dict[str, Any], kind: str, values: dict[str, Any]) -> Fault | str | None:
    """Run an experiment once. Gives its fault, or why it does not apply, or None."""
    observed = KINDS[kind]["observed"].format_map(values)
    with suppress(Exception), ExitStack() as cleanup:  # A second `close` may raise.

        def made(factory: str, *size: int, **options: Any) -> Any:
            return cleanup.enter_context(closing(names[factory](*size, **options)))

        scope: Any = (
            names | values | {key: partial(made, key) for key in ("make_env", "make_batch")}
        )
        failure = None
        try:
            exec(lines_of(kind, values), scope)
        except (Exception, SystemExit) as error:
            failure = raised(error)
    if KINDS[kind].get("needs", "first") not in scope:
        return failure or "it gave nothing"
    if failure:
        return Fault(kind, f"{observed}: {failure}", values)
    return compare(kind, scope["first"], scope["second"], values)


def compare(kind: str, first: list[Any], second: list[Any], values: dict[str, Any]) -> Fault | None:
    """The fault at the first difference between two plays."""
    with suppress(Exception):  # Equal pickles are much quicker to find.
        if pickle.dumps(first) == pickle.dumps(second):
            return None
    steps = 0
    for index, (output, other) in enumerate(zip(first, second, strict=False)):
        steps += len(output) == 5
        for keys, *pair in differences(output, other):
            if not _excused(kind, keys[0] == len(output) - 1, keys, pair, values):
                where = f"at {moment(steps, len(output) == 2)}, {part_name(output, keys)}"
                observed = f"{KINDS[kind]['observed'].format_map(values)}: {where}{contrast(*pair)}"
                path = subscripts((index, keys[0]))
                assertion = f"np.testing.assert_equal(first{path}, second{path})"
                return Fault(kind, observed, values | {"at": steps}, assertion)
    return None


def _excused(kind: str, in_info: bool, keys: Any, pair: list[Any], values: dict[str, Any]) -> bool:
    if kind.endswith("overwritten"):
        return False
    if kind == "batch_differs":  # Another implementation may round otherwise, and give other info.
        if values["exact"]:
            return bool(keys[-1] == "t")
        with suppress(TypeError, ValueError):
            return in_info or np.allclose(pair[0], pair[1], rtol=1e-3, atol=1e-3)
    # Any other info may be a clock reading, a process id or a count of episodes.
    return in_info and "action_mask" not in keys


def replay(names: dict[str, Any], trials: list[Trial]) -> list[list[Any]]:
    """What new environments give in these trials, without info and up to any error."""
    plays: list[list[Any]] = []
    for trial in trials:
        plays.append([])
        with suppress(Exception), closing(names["make_env"]()) as env:
            for output in names["play"](env, trial.seed, trial.actions):
                plays[-1].append((*snapshot(output[:-1]), {}))
    return plays


def accumulates(names: dict[str, Any], trial: Trial, others: list[Trial]) -> bool:
    """Whether what survives a seeded reset builds up over episodes, as in a curriculum."""
    episode = trial.cut(len(trial.unfinished()) + 1)
    states = []
    try:
        for history in ([episode], [*others, episode, episode]):
            with closing(names["make_env"]()) as env:
                for earlier in history:
                    list(names["play"](env, earlier.seed, earlier.actions))
                env.reset(seed=0)
                states.append(cloudpickle.dumps(env))
    except Exception:  # In doubt, raise no alarm.
        return True
    return states[0] != states[1] or isinstance(env.unwrapped, EzPickle)


def batch_is_comparable(names: dict[str, Any], steps: int) -> bool:
    """Whether the batch is seeded as single environments are, or seeds make no difference."""
    with suppress(Exception), closing(names["make_batch"](3)) as batch:
        with closing(gymnasium.vector.SyncVectorEnv([names["make_env"]] * 3)) as singles:
            starts = [singles.reset(seed=seed)[0] for seed in range(0, 15, 3)]
            for seed, start in zip(range(0, 15, 3), starts, strict=True):
                if any(differences(start, batch.reset(seed=seed)[0])):
                    return False
        if any(differences(starts[1:], starts[:-1])):
            return True
        actions = [batch.single_action_space.sample() for _ in range(steps)]
        plays = replay(names, [Trial(seed, actions) for seed in range(3)])
        return not any(differences(plays[1:], plays[:-1]))
    return False
