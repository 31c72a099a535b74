"""`crossing probe`."""

from typing import Annotated

import typer

from crossing_training.cli.arguments import JsonFile, Overwrite, TableFile, parse_seeds

LEARNER_HELP = (
    "file.py, file.py:name or module:name of a function learn(env_id, steps, gamma, seed); "
    "or ppo, a2c, dqn, maskable-ppo, recurrent-ppo, pqn or q-learning."
)
ONLY_HELP = (
    "rewards, observations, credit, endings, discount, timeouts, final-observation, autoreset, "
    "values or consistency. Repeat for more."
)


def probe(
    learner: Annotated[list[str], typer.Argument(metavar="LEARNER...", help=LEARNER_HELP)],
    only: Annotated[list[str] | None, typer.Option(metavar="NAME", help=ONLY_HELP)] = None,
    seeds: Annotated[str, typer.Option(help="The seeds to run, as 0-2 or 1,5,7.")] = "0",
    steps_scale: Annotated[float, typer.Option(help="Multiply every budget by this.")] = 1.0,
    time_limit: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Stop any learner that takes longer.")
    ] = None,
    json: JsonFile = None,
    table: TableFile = None,
    overwrite: Overwrite = False,
) -> None:
    """Test a learning algorithm for common silent bugs."""
    from crossing_training.diagnosis.probes.command import run_probes
    from crossing_training.diagnosis.probes.probing import Request

    request = Request.checked(only or None, parse_seeds(seeds), steps_scale)
    passed = run_probes(learner, request, time_limit, json, table, overwrite)
    raise typer.Exit(0 if passed else 1)
