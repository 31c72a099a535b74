"""The HTML report. Everything is inside the one file, and it holds no script."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from crossing_env.views.drawings import png_bytes
from crossing_training.benchmark.reporters import plots
from crossing_training.benchmark.results import Benchmark
from crossing_training.benchmark.tables import environment_tables, marked_name, seed_tables
from crossing_training.reports.pages import data_url, render_page
from crossing_training.reports.plots import learning_curves
from crossing_training.scoring.animations import Animation, gif_of
from crossing_training.scoring.episodes import Failure, failures_to_show
from crossing_training.scoring.replays import replay_actions
from crossing_training.scoring.results import Result

_MOVES_SHOWN = 12
_BOARD_PIXELS = 230


def page(benchmark: Benchmark) -> str:
    """The whole page."""
    charts = {}
    if benchmark.across_seeds:
        methods = benchmark.across_seeds["methods"]
        charts["Performance profiles"] = partial(plots.profiles, methods=methods)
    return render_page(
        Path(__file__).with_name("report.html.jinja"),
        benchmark=benchmark,
        sections=[_section(benchmark, results) for results in benchmark.by_environment],
        seed_tables=seed_tables(benchmark.results, benchmark.across_seeds),
        charts=charts,
    )


def _section(benchmark: Benchmark, results: Sequence[Result]) -> dict[str, Any]:
    played, charts = [result for result in results if result.runs], {}
    if any(result.curves for result in played):
        curves = {result.label: result.curves for result in played}
        charts["Learning curves"] = partial(learning_curves, curves=curves)
    if played and results[0].task.has_answer_key:
        charts["Win rate by par"] = partial(plots.wins_by_par, results=played)
    for result in played:
        if critic := (result.diagnostics or {}).get("critic"):
            draw = partial(plots.critic_values, points=critic["points"])
            charts[f"The critic of {result.policy}"] = draw
    return {
        "tables": environment_tables(results, benchmark.comparisons),
        "wins": plots.outcome_rows(played, "win_rate"),
        "charts": charts,
        "failures": {
            marked_name(result): [_replay(result, lost) for lost in failures_to_show(result.runs)]
            for result in played
            if result.exact_regret
        },
    }


def _replay(result: Result, failure: Failure) -> dict[str, Any]:
    replay = replay_actions(result.task, failure.level, failure.seed, failure.actions)
    cell = max(8, _BOARD_PIXELS // max(replay.scenes[0].level.state_shape[1:]))
    moment = len(replay.actions) if replay.deciding_move is None else replay.deciding_move
    shown = slice(max(0, moment - _MOVES_SHOWN), moment + _MOVES_SHOWN)
    theme = result.task.theme
    animation = Animation([replay], theme, cell, frames_per_turn=2, captions=False, shown=shown)
    return {
        "level": failure.level,
        "story": replay.story,
        "steps": len(replay.actions),
        "shown": range(len(replay.actions))[shown],
        "still": data_url("png", png_bytes(animation.still(moment))),
        "animation": data_url("gif", gif_of([animation])),
    }
