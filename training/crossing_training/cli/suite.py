"""`crossing suite`."""

import os
from typing import Annotated, Any

import typer

from crossing_training.cli import arguments

LEARNER_HELP = (
    "pqn, ppo, a2c, dqn, maskable-ppo, recurrent-ppo, q-learning, file.py:name or module:name. "
    "NAME=LEARNER names one. With none, the results so far are shown."
)
TASK_HELP = "A set, core or advanced, or one task of it, such as basic. Repeat for more."


def suite(
    learners: Annotated[
        list[str] | None, typer.Argument(metavar="LEARNER...", help=LEARNER_HELP)
    ] = None,
    task: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help=f"{TASK_HELP} [default: core]")
    ] = None,
    seeds: Annotated[str, typer.Option(help="Such as 0-9 or 1,5,7.")] = "0-9",
    split: Annotated[str, typer.Option(help="Score on test levels, or on validation.")] = "test",
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="KEY=VALUE", help="A keyword for each learner. Repeat for more."
        ),
    ] = None,
    baseline: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="The learner to compare with. [default: the published pqn]"
        ),
    ] = None,
    out: Annotated[
        str, typer.Option(metavar="DIR", help="Where runs are kept. The report covers them all.")
    ] = "runs/suite",
    workers: Annotated[
        int | None, typer.Option(help="Runs at once on this machine. [default: one a core]")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    time_limit: arguments.TimeLimit = None,
    json: arguments.JsonFile = None,
    html: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write one self-contained page.")
    ] = None,
    plot: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write a .png, .pdf or .svg figure.")
    ] = None,
    table: arguments.TableFile = None,
    overwrite: Annotated[
        bool,
        typer.Option("--overwrite", help="Replace reports. Set a changed learner's runs aside."),
    ] = False,
) -> None:
    """Score learning algorithms on fixed tasks and budgets, beside published results."""
    from crossing_training.reports.files import figure_format, table_format
    from crossing_training.reports.outputs import (
        check_outputs,
        standard_output_reserved,
        write_reports,
    )
    from crossing_training.reports.tables import print_tables
    from crossing_training.suite.report import SuiteReport, terminal_tables
    from crossing_training.suite.running import Plan

    named = list(map(_learner, learners or ()))
    if plot is not None:
        figure_format(plot)
    if table is not None:
        table_format(table)
    numbers, keywords = arguments.parse_seeds(seeds), arguments.parse_pairs(settings)
    outputs = [path for path in (json, html, plot, table) if path is not None]
    with standard_output_reserved(*outputs):
        plan = Plan(named, out, task or None, numbers, split, keywords, baseline)
        for path in outputs:
            plan.folder.check_report(path)
        try:
            check_outputs(*outputs, overwrite=overwrite, inputs=[named, out])
        except ValueError as error:
            # Whoever is told to overwrite a report must hear what else that would do.
            if overwrite or not (objection := plan.objection()):
                raise
            raise ValueError(f"{error}. Also, {objection}") from None
        report = plan.run(workers, scheduler, time_limit, overwrite, progress=True)
    writers = {
        SuiteReport.write_json: json,
        SuiteReport.write_html: html,
        SuiteReport.write_figure: plot,
        SuiteReport.write_table: table,
    }
    write_reports(writers, report, lambda found: print_tables(terminal_tables(found)), overwrite)
    raise typer.Exit(1 if report.failures else 0)


def _learner(text: str) -> Any:
    """NAME=LEARNER as a named learner. A file that exists is a file, whatever marks it holds."""
    name, equals, learner = text.partition("=")
    is_file = os.path.exists(text.rpartition(":")[0])  # noqa: PTH110 - this one never raises
    return {name: learner} if equals and not is_file else text
