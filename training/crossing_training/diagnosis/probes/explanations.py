"""A run in words: the level, what the learner does there, what is optimal, and why."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

from crossing_env import Action
from crossing_env.registration import id_options
from crossing_training.diagnosis.probes.faults import RIGHT, q_values, tables_of
from crossing_training.diagnosis.probes.outcomes import (
    OPTIMAL,
    Route,
    classify,
    mean_value,
    routes_of,
)
from crossing_training.diagnosis.probes.trials import Trial
from crossing_training.diagnosis.text import paragraph


def evidence(name: str, runs: Sequence[Trial]) -> list[str]:
    """Paragraphs on the run that shows best what went wrong."""
    if name == "values":
        last = [run for run in runs if run.case.why][-1]
        title = f"{last.case.env_id}, with gamma {last.case.gamma:g} and {last.steps:,} steps:"
        return [paragraph(f"{title} {last.case.why}"), _table(last, 0)]
    wrong = [run for run in runs if run.case.control and run.case == runs[0].case]
    wrong = [run for run in wrong if classify(run.case, RIGHT, run.routes) != OPTIMAL]
    return _wrong_run(max(wrong, key=lambda run: run.steps)) if wrong else []


def describe_run(run: Trial, equation: str) -> dict[str, Any]:
    """A run as plain values. `equation` is the fault that it was run to look for."""
    case = run.case
    return {
        "env_id": case.env_id,
        "gamma": case.gamma,
        "seed": run.seed,
        "steps": run.steps,
        "policy": classify(case, equation, run.routes),
        "value": mean_value(run.routes),
        "optimal_value": mean_value(routes_of(case, RIGHT)),
        "fault_value": mean_value(routes_of(case, equation)),
        "levels": [
            {"moves": _moves(route), "values": _values(run, number, equation)}
            for number, route in enumerate(run.routes)
        ],
    }


def _wrong_run(run: Trial) -> list[str]:
    case, options = run.case, id_options(run.case.env_id)
    best = routes_of(case, RIGHT)
    number = max(range(len(best)), key=lambda index: best[index].value - run.routes[index].value)
    parts = [
        f"{case.env_id}, level {number}, with gamma {case.gamma:g} and "
        f"max_steps {options['max_steps']}:",
        textwrap.indent(options["levels"][number], "    "),
        "\n".join(
            f"{who:12} {_moves(route)} (worth {route.value:z.2f})"
            for who, route in (("The learner:", run.routes[number]), ("Optimal:", best[number]))
        ),
        paragraph(case.why),
    ]
    return [*parts, _table(run, number)] if case.believes and run.routes[0].estimates else parts


def _table(run: Trial, number: int) -> str:
    columns = {"learned": "learned", "right": "right"}
    if run.case.equation != RIGHT:
        columns["fault"] = "with the fault"
    lines = [f"{'Value of':20}" + "".join(f"{title:>16}" for title in columns.values())]
    for row in _values(run, number, run.case.equation):
        cells = (math.nan if row[key] is None else row[key] for key in columns)
        place = f"row {row['row']}, column {row['column']}"
        lines.append(f"{place:20}" + "".join(f"{cell:z16.2f}" for cell in cells))
    return "\n".join(lines)


def _values(run: Trial, number: int, equation: str) -> list[dict[str, Any]]:
    """The policy's own values along its route, beside the right ones and the fault's."""
    route, table = run.routes[number], tables_of(run.case)[number]
    right, faulty = (q_values(run.case, name)[number].max(axis=1) for name in (RIGHT, equation))
    return [
        {
            "row": table.decode(state)[1],
            "column": table.decode(state)[2],
            "learned": learned if math.isfinite(learned) else None,
            "right": float(right[state]),
            "fault": float(faulty[state]),
        }
        for state, learned in zip(route.states, route.estimates, strict=False)
    ]


def _moves(route: Route) -> str:
    names = [Action(action).name for action in route.actions]
    if route.loop is None:
        return ", ".join(names)
    repeated = f"{', '.join(names[route.loop :])} for ever"
    return f"{', '.join(names[: route.loop])}, then {repeated}" if route.loop else repeated
