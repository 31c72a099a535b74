"""The HTML report. Everything is inside the one file, and it holds no script."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from crossing_env.views.drawings import png_bytes
from crossing_training.benchmark.reporters import plots
from crossing_training.benchmark.results import Benchmark
from crossing_training.benchmark.tables import (
    environment_tables,
    marked_name,
    seed_tables,
    win_estimate,
)
from crossing_training.reports.outputs import printable
from crossing_training.reports.pages import data_url, embedded_plot, render_page
from crossing_training.reports.plots import COLORS, learning_curves
from crossing_training.scoring.animations import Animation, gif_of
from crossing_training.scoring.episodes import Failure, failures_to_show
from crossing_training.scoring.replays import replay_actions
from crossing_training.scoring.results import Result

_MOVES_SHOWN = 12
_BOARD_PIXELS = 230


def page(benchmark: Benchmark) -> str:
    """The whole page."""
    profile = None
    if benchmark.across_seeds:
        profile = embedded_plot(partial(plots.profiles, methods=benchmark.across_seeds["methods"]))
    return render_page(
        Path(__file__).with_name("report.html.jinja"),
        benchmark=benchmark,
        sections=[_section(benchmark, results) for results in benchmark.by_environment],
        seed_tables=seed_tables(benchmark.results, benchmark.across_seeds),
        profile=profile,
    )


def _section(benchmark: Benchmark, results: Sequence[Result]) -> dict[str, Any]:
    played, charts = [result for result in results if result.runs], []
    if curves := {result.policy: result.curves for result in played if result.curves}:
        charts.append(("Learning curves", partial(learning_curves, curves=curves)))
    if played and results[0].task.has_answer_key:
        charts.append(("Win rate by par", partial(plots.wins_by_par, results=played)))
    for result in played:
        if critic := (result.diagnostics or {}).get("critic"):
            draw = partial(plots.critic_values, points=critic["points"])
            charts.append((f"The critic of {printable(result.policy)}", draw))
    return {
        "tables": environment_tables(results, benchmark.comparisons),
        "tracks": [
            (printable(marked_name(one)), COLORS[6 if one.baseline else 0], win_estimate(one))
            for one in played
        ],
        "charts": [(title, embedded_plot(draw)) for title, draw in charts],
        "failures": [
            (
                printable(marked_name(result)),
                [_failure(result, one) for one in failures_to_show(result.runs)],
            )
            for result in played
            if result.exact_regret
        ],
    }


def _failure(result: Result, failure: Failure) -> dict[str, Any]:
    replay = replay_actions(result.task, failure.level, failure.seed, failure.actions)
    cell = max(8, _BOARD_PIXELS // max(replay.scenes[0].level.state_shape[1:]))
    moment = len(replay.actions) if replay.deciding_move is None else replay.deciding_move
    shown = slice(max(0, moment - _MOVES_SHOWN), moment + _MOVES_SHOWN)
    theme = result.task.theme
    animation = Animation([replay], theme, cell, frames_per_turn=2, captions=False, shown=shown)
    return {
        "level": failure.level,
        "story": replay.story,
        "still": data_url("png", png_bytes(animation.still(moment))),
        "animation": data_url("gif", gif_of([animation])),
    }
