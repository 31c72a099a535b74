"""A benchmark as tables of plain text, which the terminal, Markdown and HTML each lay out."""

from collections.abc import Mapping, Sequence
from typing import Any

from crossing_agents.policy import marked

from crossing_training.reports.estimates import NOTHING, SPREADS, Estimate, number, ranged, shown
from crossing_training.reports.tables import Table
from crossing_training.scoring.results import Result

# Each column's heading, with its metric and its format.
_OUTCOMES = {
    "crash": ("crash_rate", "{:.1%}"),
    "time-out": ("timeout_rate", "{:.1%}"),
    "at par": ("par_rate", "{:.1%}"),
    "regret": ("mean_regret", "{:.3f}"),
    "return": ("mean_return", "{:.3f}"),
}
_PLAY = {
    "extra steps": ("mean_extra_steps", "{:.2f}"),
    "optimal moves": ("optimal_move_rate", "{:.1%}"),
    "blunders": ("blunders_per_episode", "{:.3f}"),
    "rejected": ("rejected_move_rate", "{:.1%}"),
}
_DIAGNOSTICS = {
    "training wins": ("training_win_rate", "{:.1%}"),
    "gap": ("gap", "{:+.1%}"),
    "critic bias": ("mean_error", "{:+.3f}"),
    "critic error": ("mean_absolute_error", "{:.3f}"),
    "correlation": ("correlation", "{:.2f}"),
    "Q too high by": ("q_overestimation", "{:+.3f}"),
    "on best moves": ("best_move_error", "{:+.3f}"),
    "on losing moves": ("losing_move_error", "{:+.3f}"),
    "gamma": ("gamma", "{:g}"),
}


def environment_tables(
    results: Sequence[Result], comparisons: Sequence[Mapping[str, Any]], *, brief: bool = False
) -> list[Table]:
    """The tables of one environment, its outcomes first."""
    played = [result for result in results if result.runs]
    pairs = [pair for pair in comparisons if pair["env"] == results[0].env]
    pairs = [pair for pair in pairs if not brief or pair["first"] == pairs[0]["first"]]
    tables = [
        _outcomes(results),
        _play(played),
        _exact(played),
        _diagnostics(played),
        _pairs(pairs, _labels(results)),
    ]
    return [table.without_empty_columns() for table in tables if table.rows]


def seed_tables(results: Sequence[Result], across_seeds: Mapping[str, Any] | None) -> list[Table]:
    """The tables over training seeds, where some method has several."""
    if across_seeds is None:
        return []
    labels = _labels(results)
    scores = [
        [
            labels[entry["policy"]],
            str(entry["seeds"]),
            *(shown(entry.get(name), "{:.3f}") for name in ("interquartile_mean", "mean")),
            str(entry.get("learned_nothing", NOTHING)),
        ]
        for entry in across_seeds["methods"]
    ]
    chances = [
        [f"{labels[entry['first']]} over {labels[entry['second']]}", shown(entry, "{:.2f}")]
        for entry in across_seeds["probability_of_improvement"]
    ]
    note = "Regret saved is the share of the random policy's regret that a run avoids."
    headings = ("policy", "seeds", "interquartile mean", "mean", "runs that learned nothing")
    tables = [
        Table("Regret saved, across seeds", headings, scores, [note, SPREADS]),
        Table("Probability of improvement", ("policies", "probability"), chances),
    ]
    return [table for table in tables if table.rows]


def marked_name(result: Result) -> str:
    """The policy's name, with what a reader must know beside it."""
    marks = result.marks
    if len(result.runs) > 1:
        marks += [f"{len(result.runs)} seeds", *(["provisional"] if result.provisional else [])]
    return marked(result.policy, result.privileged, *marks)


def estimate_of(result: Result, metric: str) -> Estimate:
    """A policy's metric with any interval, or a method's with the range of its seeds."""
    value, seeds = result.figures[metric], result.figures[f"{metric}_by_seed"]
    if len(seeds) > 1:  # The interval is over levels, and says nothing of another seed.
        return ranged(value, min(seeds), max(seeds), len(seeds))
    return {"value": value, "interval": result.figures.get(f"{metric}_interval")}


def _labels(results: Sequence[Result]) -> dict[str, str]:
    return {result.policy: result.label for result in results}


def _outcomes(results: Sequence[Result]) -> Table:
    task, rows, notes = results[0].task, [], []
    for result in results:
        wins = shown(estimate_of(result, "win_rate"), "{:.1%}") if result.runs else "failed"
        rows.append([marked_name(result), wins, *_cells(result.figures, _OUTCOMES)])
        if result.error is not None:
            notes.append(f"{result.policy} on {result.env} failed {result.error}")
    lone = [result.policy for result in results if result.provisional and len(result.runs) == 1]
    if names := ", ".join(lone):
        notes.append(f"One training seed, so provisional as a claim about a method: {names}")
    if not task.has_answer_key:
        notes.append("A GameEnv has no answer key, so there is no exact regret.")
    if task.episodes > task.level_count:
        notes.append("Levels repeat, so the intervals hold for these levels alone.")
    if extra := task.episodes % task.level_count:
        notes.append(f"The first {extra:,} levels are played once more than the others.")
    return Table(task.title, ("policy", "win", *_OUTCOMES), rows, [*notes, SPREADS])


def _cells(figures: Mapping[str, Any], columns: Mapping[str, tuple[str, str]]) -> list[str]:
    return [number(figures.get(name), form) for name, form in columns.values()]


def _play(results: Sequence[Result]) -> Table:
    rows = []
    for result in results:
        microseconds = f"{result.figures['seconds_per_decision'] * 1e6:.1f}"
        rows.append([result.label, _sees(result), *_cells(result.figures, _PLAY), microseconds])
    return Table("Play", ("policy", "sees", *_PLAY, "µs a move"), rows)


def _sees(result: Result) -> str:
    if result.privileged:
        return "all"
    options = result.observation
    sizes = "/".join(str(options[name]) for name in ("view_radius", "lookahead") if name in options)
    return f"{options.get('obs_type', 'own')} {sizes}".strip()


def _exact(results: Sequence[Result]) -> Table:
    rows = []
    for result in results:
        if exact := result.exact:
            chances = [
                f"{exact[name]:.3%} ({result.figures[f'{name}_rate']:.1%})"
                for name in ("win", "crash", "timeout")
            ]
            rows.append([result.label, *chances, f"{exact['expected_return']:.4f}"])
    headings = ("policy", "win", "crash", "time-out", "return")
    return Table("Exact chances (sampled in brackets)", headings, rows)


def _diagnostics(results: Sequence[Result]) -> Table:
    rows = []
    for result in results:
        if result.diagnostics:
            gap, critic = (result.diagnostics[name] or {} for name in ("generalisation", "critic"))
            rows.append([result.policy, *_cells(gap | critic, _DIAGNOSTICS)])
    return Table("Diagnostics", ("policy", *_DIAGNOSTICS), rows)


def _pairs(pairs: Sequence[Mapping[str, Any]], labels: Mapping[str, str]) -> Table:
    rows = [
        [
            f"{labels[pair['first']]} minus {labels[pair['second']]}",
            shown(pair["win_rate"], "{:+.1f}", scale=100),
            shown(pair["regret"], "{:+.3f}"),
            shown(None if pair["regret"] else pair.get("return"), "{:+.3f}"),
        ]
        for pair in pairs
    ]
    return Table("Paired differences", ("policies", "win points", "regret", "return"), rows)
