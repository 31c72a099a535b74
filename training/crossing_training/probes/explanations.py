"""A run in words: the level, what the learner does there, what is optimal, and why."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

from crossing_env import Action
from crossing_env.registration import id_options
from crossing_training._support.outputs import printable
from crossing_training.probes.catalog import CATALOG
from crossing_training.probes.faults import RIGHT, q_values, tables_of
from crossing_training.probes.outcomes import OPTIMAL, Route, classify, mean_value, routes_of
from crossing_training.probes.trials import Trial

_WIDTH = 96


def explain(name: str, verdict: str, reason: str, runs: Sequence[Trial], suspected: bool) -> str:
    """A verdict and its reason, then the first of these runs that went wrong, then any fix."""
    probe = CATALOG[name]
    parts = [_paragraph(f"{probe.fault} {reason}" if verdict == "fault" else reason)]
    wrong = [run for run in runs if classify(run.case, RIGHT, run.routes) != OPTIMAL]
    if wrong:
        parts += _wrong_run(wrong[0])
    if suspected:
        parts.append(_paragraph(f"Where to look: {probe.fix}"))
    return f"{name}: {verdict}\n" + textwrap.indent("\n\n".join(parts), "  ")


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
        _paragraph(case.why),
    ]
    if run.routes[number].estimates:
        lines = [f"{'Value of':20}{'learned':>9}{'right':>9}{'with the fault':>16}"]
        for row in _values(run, number, case.equation):
            learned = math.nan if row["learned"] is None else row["learned"]
            place = f"row {row['row']}, column {row['column']}"
            lines.append(f"{place:20}{learned:z9.2f}{row['right']:z9.2f}{row['fault']:z16.2f}")
        parts.append("\n".join(lines))
    return parts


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


def _paragraph(text: str) -> str:
    return textwrap.fill(printable(text), _WIDTH, break_long_words=False, break_on_hyphens=False)
