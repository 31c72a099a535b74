"""`crossing bench`."""

import glob
import os
import sys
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
    episodes: Annotated[int, typer.Option(help="Episodes for each policy.")] = 1000,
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
    from crossing_env._support import validation as check
    from crossing_env._support.extras import require_extra
    from crossing_training.benchmark import reporters
    from crossing_training.benchmark.evaluation import evaluate
    from crossing_training.reports.files import figure_format
    from crossing_training.reports.outputs import (
        check_outputs,
        printable,
        standard_output_reserved,
        write_reports,
    )

    writers = {
        reporters.write_json: json,
        reporters.write_csv: csv,
        reporters.write_markdown: markdown,
        reporters.write_html: html,
        reporters.write_figure: plot,
        reporters.write_curves: curves,
    }
    policies, baselines = (list(map(_policy, names or ())) for names in (policy, baseline))
    options = parse_pairs(env_option)
    wrappers = [text.rpartition("=")[2] for text in (*(wrapper or ()), *(env_wrapper or ()))]
    inputs = (envs, policies, baselines, options, wrappers)
    check_outputs(*writers.values(), overwrite=overwrite, inputs=inputs)
    if not policy and (not baseline or min_win_rate is not None):
        raise ValueError("name at least one --policy, as in --policy oracle")
    if min_win_rate is not None:
        check.number("--min-win-rate", min_win_rate, 0, 1)
    if html is not None:
        require_extra("report", "the HTML report")
    for figure in filter(None, (plot, curves)):
        figure_format(figure)

    with standard_output_reserved(*writers.values()):
        benchmark = evaluate(
            policies,
            envs,
            baselines=baselines,
            episodes=episodes,
            split=split,
            seed=seed,
            env_options=options,
            stochastic=stochastic,
            exact=exact,
            diagnose=diagnose,
            gamma=gamma,
            wrapper=_wrappers(wrapper),
            env_wrapper=_wrappers(env_wrapper),
            batch_size=batch_size,
            allow_pickle=allow_pickle,
            progress=True,
        )
    write_reports(writers, benchmark, reporters.print_table, overwrite)
    failures = benchmark.failures(min_win_rate)
    for failure in failures:
        print(printable(failure), file=sys.stderr)
    raise typer.Exit(1 if failures else 0)


def _wrappers(texts: list[str] | None) -> Any:
    """One wrapper, or a mapping from policies' names to wrappers."""
    from crossing_training.scoring.working_folder import imported_wrapper

    parts = [text.rpartition("=") for text in texts or ()]
    found = {name: imported_wrapper(source) for name, _, source in parts}
    if len(found) < len(parts) or ("" in found and len(found) > 1):
        raise ValueError("give one wrapper for all, or NAME=FILE.py:FUNCTION once for each policy")
    return found.get("", found or None)


def _policy(text: str) -> Any:
    """NAME=A,B as a named group. A path that exists is a path, whatever marks it holds."""
    name, equals, members = text.partition("=")
    if not (name and equals) or any(map(os.path.exists, (text, text.rpartition(":")[0]))):
        return text
    parts = [members] if os.path.exists(members) else members.split(",")  # noqa: PTH110
    found = [one for part in parts for one in sorted(glob.glob(part)) or [part]]  # noqa: PTH207
    return {name: found if len(found) > 1 else found[0]}
