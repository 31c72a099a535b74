"""`crossing bench`: check the outputs, play, write the reports, and apply the gate."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

from crossing_env._support import validation as check
from crossing_env._support.extras import require_extra
from crossing_training.benchmark import reporters
from crossing_training.benchmark.evaluation import evaluate
from crossing_training.reports.files import figure_format
from crossing_training.reports.outputs import (
    check_outputs,
    printable,
    standard_output_reserved,
    write_reports,
)
from crossing_training.scoring.working_folder import imported_wrapper


def run_bench(
    policies: Sequence[Any],
    envs: Sequence[str],
    paths: Mapping[str, str | None],
    min_win_rate: float | None,
    overwrite: bool,
    **options: Any,
) -> bool:
    """Whether every policy played and passed the gate.

    `paths` has a file for each kind of report. `options` are `evaluate`'s, with wrappers by name.
    """
    inputs = [options[name] for name in ("baselines", "env_options", "wrapper", "env_wrapper")]
    check_outputs(*paths.values(), overwrite=overwrite, inputs=(envs, policies, inputs))
    if not policies and (not options["baselines"] or min_win_rate is not None):
        raise ValueError("name at least one --policy, as in --policy oracle")
    if min_win_rate is not None:
        check.number("--min-win-rate", min_win_rate, 0, 1)
    if paths["html"] is not None:
        require_extra("report", "the HTML report")
    for figure in filter(None, (paths["figure"], paths["curves"])):
        figure_format(figure)

    with standard_output_reserved(*paths.values()):
        for kind in ("wrapper", "env_wrapper"):
            wrappers = {name: imported_wrapper(source) for name, source in options[kind].items()}
            options[kind] = wrappers.get("", wrappers or None)
        benchmark = evaluate(policies, envs, progress=True, **options)
    writers = {getattr(reporters, f"write_{kind}"): path for kind, path in paths.items()}
    write_reports(writers, benchmark, reporters.print_table, overwrite)
    failures = benchmark.failures(min_win_rate)
    for failure in failures:
        print(printable(failure), file=sys.stderr)
    return not failures
