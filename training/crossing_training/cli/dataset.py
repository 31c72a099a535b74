"""`crossing dataset`."""

from typing import Annotated

import typer

from crossing_training.cli import arguments
from crossing_training.cli.arguments import EnvOptions, Overwrite, Seed, parse_pairs


def dataset(
    env: arguments.Env,
    policy: Annotated[str, typer.Option(help=arguments.POLICY_HELP)] = "oracle",
    dataset_id: Annotated[
        str | None, typer.Option("--id", help="Minari's id. [default: crossing/ENV/POLICY-v0]")
    ] = None,
    episodes: Annotated[int, typer.Option(help="Episodes to record.")] = 1000,
    noise: Annotated[float, typer.Option(help="The chance of a uniformly random action.")] = 0.0,
    seed: Seed = 0,
    env_option: EnvOptions = None,
    out: Annotated[
        str | None, typer.Option(metavar="DIR", help="The datasets' folder. [default: Minari's]")
    ] = None,
    allow_pickle: arguments.AllowPickle = False,
    overwrite: Overwrite = False,
) -> None:
    """Record a policy's episodes as a Minari dataset."""
    from crossing_training.play.datasets.recording import default_id, record_dataset
    from crossing_training.reports.outputs import printable

    dataset_id = dataset_id or default_id(env, policy)
    folder = record_dataset(
        policy,
        env,
        dataset_id,
        episodes=episodes,
        noise=noise,
        seed=seed,
        env_options=parse_pairs(env_option),
        root=out,
        allow_pickle=allow_pickle,
        overwrite=overwrite,
        progress=True,
    )
    print(f"Recorded {episodes:,} episodes as {dataset_id} in {printable(str(folder))}")
