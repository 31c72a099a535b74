"""Whether a policy's values are those of some right learner, and if not, how they are wrong.

A right learner may value a policy that explores, add an entropy bonus, rescale its rewards, or be
slow or noisy. So values are blamed only if they stay wrong, in one way, from run to run.
"""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from crossing_env import LevelTable
from crossing_env.registration import id_options
from crossing_training.diagnosis.probes.catalog import CASES, CATALOG, Case
from crossing_training.diagnosis.probes.faults import RIGHT, Floats, q_values, tables_of
from crossing_training.diagnosis.probes.outcomes import OPTIMAL, classify, routes_of
from crossing_training.diagnosis.probes.trials import (
    LONGEST_SCALE,
    RETRY_SCALE,
    SEED_STRIDE,
    Train,
    Trial,
)
from crossing_training.diagnosis.verdicts import FAULT, INCONCLUSIVE, PASS

CHAIN, STREAM, SLIP = CATALOG["values"]
_UNIT = CASES["Values-Control"]
_RETRIES = ((1, RETRY_SCALE), (2, 1), (3, 1), (4, RETRY_SCALE), (1, LONGEST_SCALE))
"""Each further run's seed and budget. The longest comes last, and repeats the first one's seed."""

_EPSILONS = (0, 0.1, 0.2, 0.3, 0.4, 0.55)
_FAR = 1.0
"""An error of this size is more than noise."""

_HUGE = 1e6
"""What stands for a value that is larger still, or is no number."""


def learned(trial: Trial) -> Floats:
    """Its value of each row of the chain, or its one value of a case whose states are all alike."""
    rows = [np.nan_to_num(one.estimates, nan=_HUGE).clip(-_HUGE, _HUGE) for one in trial.routes]
    if not rows[0].size:  # It rested on memory in this run, which is nothing against it.
        return exact(trial.case)
    if trial.case != CHAIN:
        return np.array([np.median(np.concatenate(rows))])
    if not _is_optimal(trial):  # Only the start is sure to be on its route.
        return np.array([rows[0][0], np.nan, np.nan, np.nan])
    return np.asarray(np.mean(rows, axis=0))


def exact(case: Case) -> Floats:
    """The exact values of what `learned` gives."""
    states = list(routes_of(case, RIGHT)[0].states[: 4 if case == CHAIN else 1])
    return np.asarray(q_values(case, RIGHT)[0][states].max(axis=1))


def fits(trial: Trial) -> bool:
    """Whether its values are within the case's tolerance of a right learner's."""
    return bool(np.abs(_errors([trial])).max() <= trial.case.tolerance)


def overflows(trial: Trial) -> bool:
    """Whether a value is huge or is no number, which no other fault makes right."""
    return bool((np.abs(learned(trial)) > _HUGE / 2).any())


def follows_observation(trial: Trial) -> bool:
    """Whether it values every good start well above every bad one, as a blind learner cannot."""
    if not all(route.estimates for route in trial.routes):
        return False
    best = np.array([route.value for route in routes_of(trial.case, RIGHT)])
    values, good = np.array([route.estimates[0] for route in trial.routes]), best > best.mean()
    return bool(values[good].min() - values[~good].max() > np.ptp(best) / 7)


def judge_values(train: Train, cases: Sequence[Case], seed: int) -> tuple[str, str]:
    """A verdict and the name of its reason, given the cases whose first runs failed."""
    if not _has_unit(train, seed):
        return _judge_shape(train, seed)
    findings = []
    for case in cases:
        trials = [train(case, seed, 1)]
        for further, scale in _RETRIES:
            if not fits(trials[-1]):
                trials.append(train(case, seed + further * SEED_STRIDE, scale))
        findings.append((PASS, "near-later") if fits(trials[-1]) else _judge_errors(trials))
        if findings[-1][0] == FAULT:
            return findings[-1]
    return min(findings, key=lambda finding: finding[0] == PASS)


def is_rescaled(train: Train, seed: int) -> bool:
    """Whether its values have the right shape on another scale, and are not merely slow."""
    if _has_unit(train, seed):
        return False
    short, long = (
        learned(train(_UNIT, seed, one))[0] / exact(_UNIT)[0] for one in (1, RETRY_SCALE)
    )
    if 0.6 < long < 1.6 or 0 < 1.4 * short < long < 1:  # Only noisy, or still on its way.
        return False
    return _rises(train(CHAIN, seed, 1)) and _rises(train(CHAIN, seed + SEED_STRIDE, RETRY_SCALE))


def _has_unit(train: Train, seed: int) -> bool:
    return any(fits(train(_UNIT, seed, scale)) for scale in (1, RETRY_SCALE))


def _judge_shape(train: Train, seed: int) -> tuple[str, str]:
    """For a critic whose scale is unknown, only what holds on every scale."""
    # No policy makes the start worth more than 0. An optimistic critic comes down as it trains.
    short = train(CHAIN, seed + SEED_STRIDE, RETRY_SCALE)
    if learned(short)[0] < _FAR and is_rescaled(train, seed):
        return PASS, "rescaled"
    long = train(CHAIN, seed + SEED_STRIDE, LONGEST_SCALE)
    if _rises(long) and learned(long)[0] < max(_FAR, 2 * learned(short)[0]):
        return PASS, "shape-later"
    if _is_optimal(short) and np.array_equal(learned(short), learned(long)):
        return FAULT, "frozen"
    if learned(long)[0] >= max(_FAR, learned(short)[0]):
        return FAULT, "diverging"
    return INCONCLUSIVE, "shapeless"


def _judge_errors(trials: list[Trial]) -> tuple[str, str]:
    case, judged = trials[0].case, list(filter(_is_optimal, trials))
    *shorter, longest = (np.nanmax(np.abs(_errors([trial]))) for trial in trials)
    if overflows(trials[-1]) or (case != SLIP and longest > 1.5 * max(np.median(shorter), _FAR)):
        return FAULT, "diverging"
    if len(judged) < 4 or not _is_optimal(trials[-1]):
        return INCONCLUSIVE, "no-crossing"
    # One state of a slow critic can dip, and so look stuck, until the goal's value reaches it.
    *earlier, last = (np.abs(learned(trial) - exact(case)).max() for trial in judged)
    if case == CHAIN and last < 0.8 * min(earlier):
        return PASS, "unsettled"
    errors = _errors(judged)
    sizes, mean = np.abs(errors), np.abs(errors.mean(axis=0))
    steady = (mean > 1.5 * case.tolerance) & (mean > 2.5 * errors.std(axis=0, ddof=1))
    if not (steady & (sizes[-1] > 0.9 * sizes[:-1].min(axis=0))).any():
        harmless = case == SLIP or longest < max(0.9 * min(shorter), _FAR)
        return (PASS, "unsettled") if harmless else (INCONCLUSIVE, "scattered")
    values = learned(trials[-1])
    if case == SLIP:
        return FAULT, "chance" if errors.mean() < 0 else "high"
    if case == STREAM:
        return FAULT, "low" if errors.mean() < 0 else "high"
    if np.ptp(values) < np.ptp(exact(case)) / 5:
        return FAULT, "constant"
    return FAULT, "random" if (values < exact(case) - _FAR).all() else "misplaced"


def _errors(trials: Sequence[Trial]) -> Floats:
    """How far each run's values lie outside the band that suits their mean best."""
    values, bands = np.array([learned(trial) for trial in trials]), _bands(trials[0].case)
    outside: list[Floats] = [values - values.clip(low, high) for low, high in bands]
    return min(outside, key=lambda errors: np.abs(np.nan_to_num(errors.mean(axis=0))).max())


@cache
def _bands(case: Case) -> list[tuple[Floats, Floats]]:
    """The lowest and highest values of each kind of right learner."""
    if case != CHAIN:
        return [(exact(case), exact(case) + case.above)]
    level, rewards = tables_of(case)[0].level, id_options(case.env_id)["rewards"]
    states = list(routes_of(case, RIGHT)[0].states)

    def exploring(epsilon: float) -> tuple[Floats, Floats]:
        """The values of an epsilon-greedy policy, and of its best action."""
        table = LevelTable(level, rewards, slip=epsilon)
        values = table.values(case.gamma)
        moves = table.move_rewards + case.gamma * values[table.next_states]
        return values[states], moves[states].max(axis=1)

    bands = [(exploring(more)[0], exploring(less)[1]) for less, more in pairwise(_EPSILONS)]
    return [*bands, (exploring(1)[0], exploring(0.9)[0])]  # The last has an actor that is slow.


def _rises(trial: Trial) -> bool:
    values = learned(trial)
    return bool(np.ptp(values) > 0 and np.corrcoef(values, exact(CHAIN))[0, 1] > 0.8)


def _is_optimal(trial: Trial) -> bool:
    return classify(trial.case, RIGHT, trial.routes) == OPTIMAL
