"""`crossing train` and `crossing sweep`."""

import sys
from typing import Annotated

import typer

from crossing_training.cli import arguments
from crossing_training.cli.arguments import EnvOptions, Overwrite, parse_pairs, parse_seeds

ALGO_HELP = f"{arguments.LEARNER_HELP} [default: ppo]"
Steps = Annotated[int | None, typer.Option(help="Steps to train for. [default: the recipe's]")]
Recipe = Annotated[
    str | None, typer.Option(metavar="FILE", help="A TOML recipe, laid over the shipped one.")
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="A setting, such as gamma=0.9."),
]


def train(
    env: Annotated[str | None, typer.Argument(metavar="ENV", help=arguments.ENV_HELP)] = None,
    algo: Annotated[str | None, typer.Option(help=ALGO_HELP)] = None,
    seed: Annotated[int | None, typer.Option(help="The random seed. [default: 0]")] = None,
    steps: Steps = None,
    engine: Annotated[
        str | None, typer.Option(help="compiled (the default), or model for the rule model itself.")
    ] = None,
    out: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="The run folder. [default: a new one in runs/]"),
    ] = None,
    recipe: Recipe = None,
    settings: Settings = None,
    env_option: EnvOptions = None,
    resume: Annotated[str | None, typer.Option(metavar="DIR", help="Carry this run on.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Train an agent, and test it on levels that it never saw."""
    from crossing_training.runs import training
    from crossing_training.runs.interruption import TrainingStopped

    given = (env, algo, seed, engine, out, recipe, settings or None, env_option or None)
    try:
        if resume is not None:
            if overwrite or any(value is not None for value in given):
                raise ValueError(
                    "--resume takes its settings from the run: only --steps may be added"
                )
            folder = training.resume(resume, steps=steps, progress=True)
        elif env is None:
            raise ValueError("name an environment, as in `crossing train medium`, or use --resume")
        else:
            folder = training.train(
                env,
                algo=algo,
                seed=seed or 0,
                steps=steps,
                engine=engine or "compiled",
                out=out,
                recipe=recipe,
                settings=parse_pairs(settings),
                env_options=parse_pairs(env_option),
                overwrite=overwrite,
                progress=True,
            )
    except TrainingStopped as stopped:
        print(stopped, file=sys.stderr)
        raise typer.Exit(128 + stopped.signal_number) from None
    print(training.summary(folder))


def sweep(
    envs: Annotated[list[str], typer.Argument(metavar="ENV...", help=arguments.ENV_HELP)],
    algo: Annotated[list[str] | None, typer.Option(help=f"{ALGO_HELP} Repeat for more.")] = None,
    seeds: Annotated[str, typer.Option(help="Such as 0-9 or 1,5,7.")] = "0-2",
    out: Annotated[str, typer.Option(metavar="DIR", help="The sweep folder.")] = "runs/sweep",
    steps: Steps = None,
    recipe: Recipe = None,
    settings: Settings = None,
    env_option: EnvOptions = None,
    grid: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=A,B", help="Try each value, and choose on validation. Repeat for more."
        ),
    ] = None,
    workers: arguments.Workers = None,
    scheduler: arguments.Scheduler = None,
    overwrite: Overwrite = False,
    resume: arguments.Reuse = False,
) -> None:
    """Train environments x learners x seeds, skipping finished runs."""
    from crossing_training.runs import sweeps

    outcomes = sweeps.sweep(
        envs,
        out,
        algos=list(map(arguments.parse_learner, algo or ())),
        seeds=parse_seeds(seeds),
        steps=steps,
        recipe=recipe,
        settings=parse_pairs(settings),
        env_options=parse_pairs(env_option),
        grid=arguments.parse_grid(grid),
        workers=workers,
        scheduler=scheduler,
        overwrite=overwrite,
        resume=resume,
        progress=True,
    )
    sweeps.print_outcomes(outcomes, out)
    raise typer.Exit(1 if any(outcomes.values()) else 0)
