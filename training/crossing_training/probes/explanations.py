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
from crossing_training.probes.outcomes import OPTIMAL, Path, classify, mean_value, model_paths
from crossing_training.probes.runs import Run

_WIDTH = 96


def explain(name: str, verdict: str, reason: str, runs: Sequence[Run], suspected: bool) -> str:
    """A verdict and its reason, then the first of these runs that went wrong, then any fix."""
    probe = CATALOG[name]
    parts = [_paragraph(f"{probe.fault} {reason}" if verdict == "fault" else reason)]
    wrong = [run for run in runs if classify(run.case, RIGHT, run.paths) != OPTIMAL]
    if wrong:
        parts += _wrong_run(wrong[0])
    if suspected:
        parts.append(_paragraph(f"Where to look: {probe.fix}"))
    return f"{name}: {verdict}\n" + textwrap.indent("\n\n".join(parts), "  ")


def describe_run(run: Run, model: str) -> dict[str, Any]:
    """A run as plain values. `model` is the fault that it was run to look for."""
    case = run.case
    return {
        "env_id": case.env_id,
        "gamma": case.gamma,
        "seed": run.seed,
        "steps": run.steps,
        "policy": classify(case, model, run.paths),
        "value": mean_value(run.paths),
        "optimal_value": mean_value(model_paths(case, RIGHT)),
        "fault_value": mean_value(model_paths(case, model)),
        "levels": [
            {"moves": _moves(path), "values": _values(run, number, model)}
            for number, path in enumerate(run.paths)
        ],
    }


def _wrong_run(run: Run) -> list[str]:
    case, options = run.case, id_options(run.case.env_id)
    best = model_paths(case, RIGHT)
    number = max(range(len(best)), key=lambda index: best[index].value - run.paths[index].value)
    parts = [
        f"{case.env_id}, level {number}, with gamma {case.gamma:g} and "
        f"max_steps {options['max_steps']}:",
        textwrap.indent(options["levels"][number], "    "),
        "\n".join(
            f"{who:12} {_moves(path)} (worth {path.value:z.2f})"
            for who, path in (("The learner:", run.paths[number]), ("Optimal:", best[number]))
        ),
        _paragraph(case.why),
    ]
    if run.paths[number].estimates:
        lines = [f"{'Value of':20}{'learned':>9}{'right':>9}{'with the fault':>16}"]
        for row in _values(run, number, case.model):
            learned = math.nan if row["learned"] is None else row["learned"]
            place = f"row {row['row']}, column {row['column']}"
            lines.append(f"{place:20}{learned:z9.2f}{row['right']:z9.2f}{row['fault']:z16.2f}")
        parts.append("\n".join(lines))
    return parts


def _values(run: Run, number: int, model: str) -> list[dict[str, Any]]:
    """The policy's own values along its path, beside the right ones and the fault's."""
    path, table = run.paths[number], tables_of(run.case)[number]
    right, faulty = (q_values(run.case, name)[number].max(axis=1) for name in (RIGHT, model))
    return [
        {
            "row": table.decode(state)[1],
            "column": table.decode(state)[2],
            "learned": learned if math.isfinite(learned) else None,
            "right": float(right[state]),
            "fault": float(faulty[state]),
        }
        for state, learned in zip(path.states, path.estimates, strict=False)
    ]


def _moves(path: Path) -> str:
    names = [Action(action).name for action in path.actions]
    if path.loop is None:
        return ", ".join(names)
    repeated = f"{', '.join(names[path.loop :])} for ever"
    return f"{', '.join(names[: path.loop])}, then {repeated}" if path.loop else repeated


def _paragraph(text: str) -> str:
    return textwrap.fill(printable(text), _WIDTH, break_long_words=False, break_on_hyphens=False)
