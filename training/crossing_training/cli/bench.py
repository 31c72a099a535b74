"""`crossing bench`."""

import glob
import os
from typing import Annotated, Any

import typer

from crossing_training.cli import arguments
from crossing_training.cli.arguments import EnvOptions, Overwrite, Seed, parse_pairs


def _file(what: str) -> Any:
    return typer.Option(metavar="FILE", help=f"Write {what}; - is standard output.")


def _wrapper(what: str, whom: str) -> Any:
    text = f"A function that wraps {what}, for {whom} or for the policy NAME. Repeat for more."
    return typer.Option(metavar="[NAME=]FILE.py:FUNCTION", help=text)


def bench(
    envs: Annotated[list[str], typer.Argument(metavar="ENV...", help=arguments.ENV_HELP)],
    policy: Annotated[
        list[str] | None,
        typer.Option(
            help=f"{arguments.POLICY_HELP} Also a sweep folder, or NAME=DIR1,DIR2 or 'NAME=runs/*' "
            "for the seeds of one method. Repeat for more."
        ),
    ] = None,
    baseline: Annotated[
        list[str] | None, typer.Option(help="A policy that --min-win-rate exempts.")
    ] = None,
    episodes: Annotated[
        int | None,
        typer.Option(help="For each policy. [default: 1000, rounded up to whole passes of a list]"),
    ] = None,
    split: arguments.Split = None,
    seed: Seed = 0,
    env_option: EnvOptions = None,
    stochastic: arguments.Stochastic = False,
    exact: Annotated[bool, typer.Option("--exact", help="Add the true outcome chances.")] = False,
    diagnose: Annotated[
        bool, typer.Option("--diagnose", help="Add the training gap, and errors in values.")
    ] = False,
    gamma: Annotated[
        float | None, typer.Option(help="For --diagnose, where a policy does not say its own.")
    ] = None,
    wrapper: Annotated[list[str] | None, _wrapper("an SB3 VecEnv", "every --policy")] = None,
    env_wrapper: Annotated[list[str] | None, _wrapper("a Gymnasium environment", "all")] = None,
    batch_size: Annotated[int | None, typer.Option(help="Episodes played at once.")] = None,
    min_win_rate: Annotated[
        float | None, typer.Option(help="Exit with 1 if a --policy wins less than this fraction.")
    ] = None,
    json: arguments.JsonFile = None,
    csv: Annotated[str | None, _file("a row for each episode")] = None,
    markdown: Annotated[str | None, _file("the tables in Markdown")] = None,
    html: Annotated[str | None, _file("one self-contained page")] = None,
    plot: Annotated[str | None, _file("a .png, .pdf or .svg figure")] = None,
    curves: Annotated[str | None, _file("run folders' learning curves, as such a figure")] = None,
    allow_pickle: arguments.AllowPickle = False,
    overwrite: Overwrite = False,
) -> None:
    """Compare policies on the same unseen levels, against the exact optimum."""
    from crossing_training.benchmark.command import run_bench

    paths = {"json": json, "csv": csv, "markdown": markdown, "html": html}
    passed = run_bench(
        [_policy(text) for text in policy or ()],
        envs,
        paths | {"figure": plot, "curves": curves},
        min_win_rate,
        overwrite,
        baselines=[_policy(text) for text in baseline or ()],
        episodes=episodes,
        split=split,
        seed=seed,
        env_options=parse_pairs(env_option),
        stochastic=stochastic,
        exact=exact,
        diagnose=diagnose,
        gamma=gamma,
        wrapper=_wrappers(wrapper),
        env_wrapper=_wrappers(env_wrapper),
        batch_size=batch_size,
        allow_pickle=allow_pickle,
    )
    raise typer.Exit(0 if passed else 1)


def _wrappers(texts: list[str] | None) -> dict[str, str]:
    """The wrapper's source for each policy's name, where an empty name stands for all."""
    found = {name: source for name, _, source in (text.rpartition("=") for text in texts or ())}
    if len(found) < len(texts or ()) or ("" in found and len(found) > 1):
        raise ValueError("give one wrapper for all, or NAME=FILE.py:FUNCTION once for each policy")
    return found


def _policy(text: str) -> Any:
    """NAME=A,B as a named group. A path that exists is a path, whatever marks it holds."""
    name, equals, members = text.partition("=")
    if not (name and equals) or any(map(os.path.exists, (text, text.rpartition(":")[0]))):
        return text
    parts = [members] if os.path.exists(members) else members.split(",")  # noqa: PTH110
    found = [path for part in parts for path in sorted(glob.glob(part)) or [part]]  # noqa: PTH207
    return {name: found if len(found) > 1 else found[0]}
