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
        typer.Argument(
            metavar="ENV...",
            help="Any Gymnasium id, module:Name-v0, or a class or function as file.py:name or "
            "module:name; or a preset, a level file or a folder. [default: every preset]",
        ),
    ] = None,
    env_option: EnvOptions = None,
    wrapper: Annotated[
        str | None, typer.Option(help="Check your own wrapper: module:name or file.py:name.")
    ] = None,
    time_limit: Annotated[
        float, typer.Option(metavar="SECONDS", help="The time to spend playing each environment.")
    ] = 30,
    json: JsonFile = None,
    overwrite: Overwrite = False,
) -> None:
    """Find silent bugs in a Gymnasium environment, yours or ours."""
    from crossing_training.diagnosis.conformance import check_environments

    options = parse_pairs(env_option)
    passed = check_environments(envs or (), options, wrapper, time_limit, json, overwrite)
    raise typer.Exit(0 if passed else 1)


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
