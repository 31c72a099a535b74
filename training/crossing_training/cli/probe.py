"""`crossing probe`."""

from typing import Annotated

import typer

from crossing_training.cli.arguments import JsonFile, Overwrite, parse_seeds


def probe(
    learner: Annotated[
        str,
        typer.Argument(
            metavar="LEARNER",
            help="file.py:name or module:name of a function learn(env_id, steps, gamma, seed); "
            "or ppo, a2c, dqn, maskable-ppo, recurrent-ppo or q-learning.",
        ),
    ],
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="rewards, observations, credit, endings, discount, timeouts, final-observation "
            "or autoreset. Repeat for more.",
        ),
    ] = None,
    seeds: Annotated[str, typer.Option(help="The seeds to run, as 0-2 or 1,5,7.")] = "0",
    steps_scale: Annotated[float, typer.Option(help="Multiply every budget by this.")] = 1.0,
    json: JsonFile = None,
    overwrite: Overwrite = False,
) -> None:
    """Test a learning algorithm for common silent bugs."""
    from crossing_training.probes.command import run_probes

    passed = run_probes(learner, only or None, parse_seeds(seeds), steps_scale, json, overwrite)
    raise typer.Exit(0 if passed else 1)
