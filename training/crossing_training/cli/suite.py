"""`crossing suite`."""

from typing import Annotated

import typer

from crossing_training.cli import arguments

LEARNER_HELP = f"{arguments.LEARNER_HELP} NAME=LEARNER names one. With none, it only reports."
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
    workers: arguments.Workers = None,
    scheduler: arguments.Scheduler = None,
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
    resume: arguments.Reuse = False,
) -> None:
    """Score learning algorithms on fixed tasks and budgets, beside published results."""
    from crossing_training.suite.command import run_and_report

    all_finished = run_and_report(
        list(map(arguments.parse_learner, learners or ())),
        out,
        {"json": json, "html": html, "figure": plot, "table": table},
        overwrite,
        tasks=task or None,
        seeds=arguments.parse_seeds(seeds),
        split=split,
        settings=arguments.parse_pairs(settings),
        baseline=baseline,
        workers=workers,
        scheduler=scheduler,
        time_limit=time_limit,
        resume=resume,
    )
    raise typer.Exit(0 if all_finished else 1)
