"""`crossing audit`."""

from typing import Annotated

import typer

from crossing_training.cli.arguments import JsonFile, Overwrite


def audit(
    command: Annotated[
        list[str],
        typer.Argument(metavar="-- COMMAND...", help="What starts the script, as: python ppo.py"),
    ],
    steps: Annotated[int, typer.Option(help="Stop after this many steps.")] = 300_000,
    time_limit: Annotated[float, typer.Option(metavar="SECONDS", help="Stop after this.")] = 900,
    keep_shape: Annotated[
        bool, typer.Option("--keep-shape", help="Keep the observation's shape, for fixed sizes.")
    ] = False,
    here: Annotated[
        bool,
        typer.Option("--here", help="Run unconfined: it can replace your files and reach servers."),
    ] = False,
    json: JsonFile = None,
    overwrite: Overwrite = False,
) -> None:
    """Find silent bugs in a training script, without changing it.

    The script reads your real files, but what it writes is discarded, and it has no network.
    """
    from crossing_training.diagnosis.audit.command import run_audit

    passed = run_audit(
        command,
        json,
        overwrite,
        steps=steps,
        time_limit=time_limit,
        keep_shape=keep_shape,
        here=here,
    )
    raise typer.Exit(0 if passed else 1)
