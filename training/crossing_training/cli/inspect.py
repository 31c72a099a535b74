"""`crossing solve`, `crossing check` and `crossing speed`."""

from typing import Annotated

import typer

from crossing_training.cli import arguments
from crossing_training.cli.arguments import EnvOptions, JsonFile, Overwrite, parse_pairs


def solve(
    env: arguments.Env,
    level: Annotated[
        int | None, typer.Option(help="The level's number in a preset or a folder. [default: 0]")
    ] = None,
    split: Annotated[
        str | None, typer.Option(help="train, validation or test. [default: train]")
    ] = None,
    env_option: EnvOptions = None,
    boards: Annotated[bool, typer.Option(help="Show the board after each move.")] = True,
    json: JsonFile = None,
    overwrite: Overwrite = False,
) -> None:
    """Show a level's par, a shortest plan, and the boards along it."""
    from crossing_training.play.solutions import show_solution

    options = arguments.env_options(env_option, split=split, start_level=level)
    show_solution(env, options, boards=boards, json_file=json, overwrite=overwrite)


def check(
    envs: Annotated[
        list[str] | None,
        typer.Argument(metavar="ENV...", help=f"{arguments.ENV_HELP} [default: every id]"),
    ] = None,
    env_option: EnvOptions = None,
    wrapper: Annotated[
        str | None, typer.Option(help="Check your own wrapper: module:name or file.py:name.")
    ] = None,
) -> None:
    """Run Gymnasium's, SB3's and this project's conformance checks."""
    from crossing_training.diagnosis.conformance import check_environments

    raise typer.Exit(0 if check_environments(envs or (), parse_pairs(env_option), wrapper) else 1)


def speed(
    only: Annotated[
        list[str] | None,
        typer.Option(
            help="learning, single, batch, scaling, answer-key, in-the-loop, sb3, startup, peers "
            "or jax. Repeat for more."
        ),
    ] = None,
    seconds: Annotated[float, typer.Option(help="Time for each side of each comparison.")] = 1.0,
    json: JsonFile = None,
    overwrite: Overwrite = False,
) -> None:
    """Measure speed beside CartPole, and any other peers that are installed."""
    from crossing_training.speed.report import measure_speed

    measure_speed(only or (), seconds, json, overwrite)
