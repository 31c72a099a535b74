"""The figures of one policy on one task. Nothing here needs an extra."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import Any

import numpy as np

from crossing_training.reports.estimates import CONFIDENCE
from crossing_training.scoring.episodes import OUTCOMES, Episodes

_Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)

RATES = ("win_rate", "crash_rate", "timeout_rate", "par_rate")
MEANS = (
    *("mean_extra_steps", "mean_return", "mean_regret", "optimal_move_rate"),
    *("blunders_per_episode", "rejected_move_rate", "seconds_per_decision"),
)
_FROM_THE_ANSWER_KEY = (
    *("par_rate", "par_rate_interval", "win_rate_by_par", "mean_extra_steps"),
    *("optimal_move_rate", "blunders_per_episode"),
)


def wilson_interval(rate: float, count: int) -> tuple[float, float]:
    """The 95% Wilson score interval of a rate seen in `count` trials."""
    spread = _Z**2 / count
    middle = (rate + spread / 2) / (1 + spread)
    reach = math.sqrt(spread * rate * (1 - rate) + spread**2 / 4) / (1 + spread)
    return (0.0 if rate == 0 else middle - reach), (1.0 if rate == 1 else middle + reach)


def metrics_of(runs: Sequence[Episodes], has_answer_key: bool) -> dict[str, Any]:
    """Means over the runs, which played the same levels. All None if there are no runs.

    A Wilson interval counts each level once, however many seeds played it.
    """
    if not runs:
        return dict.fromkeys((*RATES, *MEANS))
    each, count = [_figures(run) for run in runs], len(runs[0])
    figures: dict[str, Any] = {}
    for name in (*RATES, *MEANS):
        values = [seed[name] for seed in each if seed[name] is not None]
        figures[name] = math.fsum(values) / len(values) if values else None
        if name in RATES:
            figures[f"{name}_interval"] = list(wilson_interval(figures[name], count))
    for name in ("win_rate", "mean_regret", "mean_return"):
        figures[f"{name}_by_seed"] = [seed[name] for seed in each]
    figures["win_rate_by_par"] = _by_par(runs)
    return figures if has_answer_key else figures | dict.fromkeys(_FROM_THE_ANSWER_KEY)


def _figures(run: Episodes) -> dict[str, Any]:
    extra, moves = (run.steps - run.par)[run.won], run.steps.sum()
    rates = {f"{name}_rate": np.mean(run.outcome == code) for code, name in enumerate(OUTCOMES)}
    figures: dict[str, Any] = {
        **rates,
        "par_rate": np.sum(extra == 0) / len(run),
        "mean_extra_steps": extra.mean() if len(extra) else None,
        "mean_return": run.returns.mean(),
        "mean_regret": None if np.isnan(run.regret[0]) else run.regret.mean(),
        "optimal_move_rate": run.optimal_moves.sum() / moves,
        "blunders_per_episode": run.blunders.mean(),
        "rejected_move_rate": run.rejected_moves.sum() / moves,
        "seconds_per_decision": run.seconds_per_decision,
    }
    return {name: None if value is None else float(value) for name, value in figures.items()}


def _by_par(runs: Sequence[Episodes]) -> list[dict[str, Any]]:
    places = runs[0].par + 1  # -1 stands for no crossing.
    counts = np.bincount(places)
    wins = sum(np.bincount(places[run.won], minlength=len(counts)) for run in runs) / len(runs)
    return [
        {"par": int(at) - 1, "episodes": int(counts[at]), "win_rate": float(wins[at] / counts[at])}  # type: ignore[index]
        for at in np.flatnonzero(counts)
    ]
