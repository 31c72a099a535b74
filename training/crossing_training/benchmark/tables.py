"""A benchmark as tables of plain text, which the terminal, Markdown and HTML each lay out."""

from collections.abc import Mapping, Sequence
from typing import Any

from crossing_agents.policy import marked

from crossing_training.reports.estimates import NOTHING, SPREADS, Estimate, number, shown
from crossing_training.reports.tables import Table
from crossing_training.scoring.results import Result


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
    return [table for table in tables if table.rows]


def seed_tables(results: Sequence[Result], across_seeds: Mapping[str, Any] | None) -> list[Table]:
    """The tables over training seeds, where some method has several."""
    if across_seeds is None:
        return []
    labels = _labels(results)
    scores = [
        [
            labels[one["policy"]],
            str(one["seeds"]),
            *(shown(one.get(name), "{:.3f}") for name in ("interquartile_mean", "mean")),
            str(one.get("learned_nothing", NOTHING)),
        ]
        for one in across_seeds["methods"]
    ]
    chances = [
        [f"{labels[one['first']]} over {labels[one['second']]}", shown(one, "{:.2f}")]
        for one in across_seeds["probability_of_improvement"]
    ]
    note = "Regret saved is the share of the random policy's regret that a run avoids."
    headings = ("policy", "seeds", "interquartile mean", "mean", "runs that learned nothing")
    tables = [
        Table("Regret saved, across seeds", headings, scores, [note, SPREADS]),
        Table("Probability of improvement", ("policies", "probability"), chances),
    ]
    return [table for table in tables if table.rows]


def task_title(result: Result) -> str:
    """The environment, and which of its levels were played."""
    task = result.task
    noun = "level" if task.level_count == 1 else "levels"
    parts = [f"{task.level_count:,} {task.split or 'fixed'} {noun}"]
    if task.split is None and task.level_count < task.settings.playlist.count:
        parts[0] += f" of {task.settings.playlist.count:,}"
    if first := task.settings.playlist.start_level:
        parts[0] += f" from {first}"
    if task.episodes != task.level_count:
        parts.append(f"{task.episodes:,} episodes")
    parts += [
        f"{name} {task.given[name]}"
        for name in task.settings.dynamics.as_keywords()
        if task.given.get(name)
    ]
    preset = f" with preset {task.given['preset']}" if task.given.get("preset") else ""
    return f"{result.env}{preset}: {', '.join(parts)}"


def marked_name(result: Result) -> str:
    """The policy's name, with what a reader must know beside it."""
    marks = result.marks
    if len(result.runs) > 1:
        marks += [f"{len(result.runs)} seeds", *(["provisional"] if result.provisional else [])]
    return marked(result.policy, result.privileged, *marks)


def win_estimate(result: Result) -> Estimate:
    """A policy's win rate with its interval, or a method's with the range of its seeds."""
    value, seeds = result.figures["win_rate"], result.figures["win_rate_by_seed"]
    if len(seeds) > 1:  # The interval is over levels, and says nothing of another seed.
        return {"value": value, "interval": None, "range": [min(seeds), max(seeds)]}
    return {"value": value, "interval": result.figures["win_rate_interval"]}


def _labels(results: Sequence[Result]) -> dict[str, str]:
    return {result.policy: result.label for result in results}


def _outcomes(results: Sequence[Result]) -> Table:
    rows, notes = [], []
    for result in results:
        figures = result.figures
        if result.error is not None:
            rows.append([marked_name(result), "failed", *[NOTHING] * 4])
            notes.append(f"{result.policy} on {result.env} failed {result.error}")
            continue
        win = shown(win_estimate(result), "{:.1%}")
        rates = [f"{figures[name]:.1%}" for name in ("crash_rate", "timeout_rate", "par_rate")]
        rows.append([marked_name(result), win, *rates, number(figures["mean_regret"], "{:.3f}")])
    if lone := [one.policy for one in results if one.provisional and len(one.runs) == 1]:
        notes.append(
            f"One training seed, so provisional as a claim about a method: {', '.join(lone)}"
        )
    if len({one.wrapped for one in results}) > 1:
        notes.append("Only the policies marked as wrapped played inside a wrapper.")
    if results[0].task.episodes > results[0].task.level_count:
        notes.append("Levels repeat, so the intervals hold for these levels alone.")
    if extra := results[0].task.episodes % results[0].task.level_count:
        notes.append(f"The first {extra:,} levels are played once more than the others.")
    notes.append(SPREADS)
    headings = ("policy", "win", "crash", "time-out", "at par", "regret")
    return Table(task_title(results[0]), headings, rows, notes)


def _play(results: Sequence[Result]) -> Table:
    columns = {
        "return": ("mean_return", "{:.3f}"),
        "extra steps": ("mean_extra_steps", "{:.2f}"),
        "optimal moves": ("optimal_move_rate", "{:.1%}"),
        "blunders": ("blunders_per_episode", "{:.3f}"),
        "rejected": ("rejected_move_rate", "{:.1%}"),
    }
    rows = [
        [
            result.label,
            _sees(result),
            *(number(result.figures[name], form) for name, form in columns.values()),
            f"{result.figures['seconds_per_decision'] * 1e6:.1f}",
        ]
        for result in results
    ]
    return Table("Play", ("policy", "sees", *columns, "µs a move"), rows)


def _sees(result: Result) -> str:
    if result.privileged:
        return "all"
    options = result.observation
    sizes = "/".join(str(options[name]) for name in ("view_radius", "lookahead") if name in options)
    return f"{options['obs_type']} {sizes}".strip()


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
            cells = [
                number(gap.get("training_win_rate"), "{:.1%}"),
                number(gap.get("gap"), "{:+.1%}"),
                number(critic.get("mean_error"), "{:+.3f}"),
                number(critic.get("mean_absolute_error"), "{:.3f}"),
                number(critic.get("correlation"), "{:.2f}"),
                number(critic.get("q_overestimation"), "{:+.3f}"),
                number(critic.get("best_move_error"), "{:+.3f}"),
                number(critic.get("losing_move_error"), "{:+.3f}"),
                number(critic.get("gamma"), "{:g}"),
            ]
            rows.append([result.policy, *cells])
    headings = ("policy", "training wins", "gap", "critic bias", "critic error", "correlation")
    errors = ("Q too high by", "on best moves", "on losing moves")
    return Table("Diagnostics", (*headings, *errors, "gamma"), rows)


def _pairs(pairs: Sequence[Mapping[str, Any]], labels: Mapping[str, str]) -> Table:
    rows = [
        [
            f"{labels[pair['first']]} less {labels[pair['second']]}",
            shown(pair["win_rate"], "{:+.1f}", scale=100),
            shown(pair["regret"], "{:+.3f}"),
        ]
        for pair in pairs
    ]
    return Table("Paired differences", ("policies", "win points", "regret"), rows)
