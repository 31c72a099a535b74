"""`crossing watch` and `crossing play`."""

from typing import Annotated

import typer

from crossing_training.cli import arguments
from crossing_training.cli.arguments import EnvOptions, env_options

Level = Annotated[int | None, typer.Option(help="The first level's number.")]
Terminal = Annotated[bool, typer.Option("--terminal", help="Use the terminal, not a window.")]
Theme = Annotated[
    str | None, typer.Option(help="color, mono, low-contrast, or a TOML file of colours.")
]


def watch(
    env: arguments.Env = "medium",
    policy: Annotated[
        list[str] | None,
        typer.Option(help=f"{arguments.POLICY_HELP} Repeat to compare. [default: oracle]"),
    ] = None,
    level: Level = None,
    episodes: Annotated[int, typer.Option(help="Levels to show, one after another.")] = 1,
    split: arguments.Split = None,
    seed: arguments.Seed = 0,
    env_option: EnvOptions = None,
    overlay: Annotated[
        list[str] | None,
        typer.Option(help="view, path, next or values, in pictures. Repeat for more."),
    ] = None,
    theme: Theme = None,
    speed: Annotated[float, typer.Option(help="Turns a second.")] = 3.0,
    cell: Annotated[int | None, typer.Option(help="A cell's size in pixels.")] = None,
    frames: Annotated[int, typer.Option(help="A GIF's frames for each turn.")] = 4,
    stochastic: arguments.Stochastic = False,
    terminal: Terminal = False,
    gif: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write a GIF; - is standard output.")
    ] = None,
    allow_pickle: arguments.AllowPickle = False,
    overwrite: arguments.Overwrite = False,
) -> None:
    """Watch policies play, in a window, in the terminal or as a GIF."""
    from crossing_training.play import watching

    watching.watch(
        env,
        policy or ["builtin:oracle"],
        options=env_options(env_option, split=split, start_level=level, theme=theme),
        episodes=episodes,
        seed=seed,
        overlays=overlay or (),
        speed=speed,
        cell=cell,
        frames=frames,
        stochastic=stochastic,
        allow_pickle=allow_pickle,
        terminal=terminal,
        gif=gif,
        overwrite=overwrite,
    )


def play(
    env: arguments.Env = "easy",
    level: Level = None,
    seed: Annotated[int | None, typer.Option(help="Fixes the round's levels.")] = None,
    env_option: EnvOptions = None,
    theme: Theme = None,
    terminal: Terminal = False,
    html: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Write the round as a web page; - is standard output."),
    ] = None,
    policy: Annotated[
        list[str] | None,
        typer.Option(help=f"For the page to show: {arguments.POLICY_HELP} Repeat for more."),
    ] = None,
    allow_pickle: arguments.AllowPickle = False,
    overwrite: arguments.Overwrite = False,
) -> None:
    """Play a round of ten levels yourself, with the arrow keys or WASD."""
    from crossing_training.play.interactive import play_round
    from crossing_training.play.web.export import write_game

    options = env_options(env_option, start_level=level, theme=theme)
    if level is not None:
        options.setdefault("level_order", "sequential")
    if html is None:
        if policy or allow_pickle or overwrite:
            raise ValueError(
                "--policy, --allow-pickle and --overwrite are for a page: add --html FILE"
            )
        play_round(env, options, seed, terminal)
    elif terminal:
        raise ValueError("give either --html or --terminal, not both")
    else:
        write_game(
            html,
            env,
            options=options,
            policies=policy or (),
            seed=seed,
            allow_pickle=allow_pickle,
            overwrite=overwrite,
        )
