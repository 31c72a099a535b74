"""Finding a time limit that terminates: episodes end at one length, and nothing shows the time."""

from collections import Counter
from contextlib import closing
from typing import Any

import numpy as np
from gymnasium.spaces import flatten

from crossing_env.checks.exploration import Trial
from crossing_env.checks.faults import Fault
from crossing_env.checks.session import Session

_SHORTEST_LIMIT, _FEWEST_EPISODES, _MOST_EPISODES = 5, 5, 60
_MOST_MOMENTS, _MOST_FEATURES = 50, 4096


def check_time_limit(session: Session) -> Fault | None:
    """The fault, if many episodes under varied actions all terminate at the longest length."""
    episodes = [(trial, *ending) for trial in session.trials for ending in trial.endings]
    if not episodes:
        session.notes["time_limit"] = "no episode ended"
        return None
    lengths = Counter(length for _, _, length, _ in episodes)
    limit = max(lengths)
    full = [
        (trial, step, terminated) for trial, step, length, terminated in episodes if length == limit
    ]
    nearly_full = sum(lengths[limit - less] for less in range(1, 5))
    unfinished = [len(x.actions) - (x.endings[-1][0] if x.endings else 0) for x in session.trials]
    suspect = (
        limit >= _SHORTEST_LIMIT
        and limit > max(unfinished)
        and len(full) >= nearly_full + _FEWEST_EPISODES
        and sum(not trial.holds_one_action for trial, _, _ in full) >= 2
        and all(terminated for _, _, terminated in full)
    )
    trials = {trial.seed: trial.cut(step) for trial, step, _ in full[:_MOST_EPISODES]}
    is_sound = not suspect or session.call(_shows_a_clock, trials=[*trials.values()], length=limit)
    session.steps["time_limit"] = session.steps["runs"]
    if is_sound:
        return None
    trial, step, _ = min(full, key=lambda episode: (episode[1], not episode[0].holds_one_action))
    observed = (
        f"{len(full)} of {len(episodes)} episodes terminated at exactly step {limit}, none lasted "
        "longer, and nothing in the observation tells the time"
    )
    values = {"seed": trial.seed, "actions": trial.actions[:step], "length": limit}
    return Fault("time_limit", observed, values)


def _shows_a_clock(names: dict[str, Any], trials: list[Trial], length: int) -> bool:
    """Whether the step's number explains most of some feature, in episodes of this length."""
    episodes, stride = [], 1 + length // _MOST_MOMENTS
    for trial in trials:
        with closing(names["make_env"]()) as env:
            rows: list[Any] = []
            step = 0
            for output in names["play"](env, trial.seed, trial.actions):
                rows, step = (rows, step + 1) if len(output) == 5 else ([], 0)
                if step and (step % stride == 0 or step > length - 2):
                    flat = np.asarray(flatten(env.observation_space, output[0]), float)
                    sample = flat[:: 1 + flat.size // _MOST_FEATURES]
                    rows.append(np.append(sample, [flat.sum(), np.count_nonzero(flat)]))
                episodes += [rows] if step == length else []
    features = np.array(episodes)
    # One-hot states tell the time if most of them are reached at one step only.
    is_set = features != 0
    recurring = is_set.sum(axis=(0, 1)) > 1
    if (recurring & (is_set.any(axis=0).sum(axis=0) == 1)).sum() > recurring.sum() / 2:
        return True
    # A board that fills up tells the time too, by the sum of the features that move only one way.
    changes = np.diff(features, axis=1)
    trend = (changes >= 0).all(axis=(0, 1)) * 1.0 - (changes <= 0).all(axis=(0, 1))
    features = np.dstack([features, features @ trend])
    by_step, in_all = features.mean(axis=0).var(axis=0), features.var(axis=(0, 1))
    return bool(((in_all > 1e-12) & (by_step > 0.8 * in_all)).any())
