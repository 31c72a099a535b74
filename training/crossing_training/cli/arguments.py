"""The arguments that several commands share, and how their text is read."""

import ast
import json
import os
import re
from collections.abc import Sequence
from typing import Annotated, Any

import typer

ENV_HELP = (
    "easy, medium, hard, expert, classic, tabular, an id, a level file or folder, or the "
    "module:Name-v0 of a GameEnv."
)
POLICY_HELP = (
    "random, forward, blind, lookahead-K, oracle, ppo, a run folder, module:name or file.py:name."
)
LEARNER_HELP = (
    "pqn, ppo, a2c, dqn, maskable-ppo, recurrent-ppo, q-learning, file.py:name or module:name."
)

Env = Annotated[str, typer.Argument(metavar="ENV", help=ENV_HELP)]
EnvOptions = Annotated[
    list[str] | None,
    typer.Option(
        "--env-option",
        "-e",
        metavar="NAME=VALUE",
        help="An environment option, such as slip=0.1 or preset.width=11. Repeat for more.",
    ),
]
Seed = Annotated[int, typer.Option(help="The random seed.")]
Split = Annotated[str | None, typer.Option(help="train, validation or test. [default: test]")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace earlier results.")]
Stochastic = Annotated[bool, typer.Option("--stochastic", help="Have networks sample their moves.")]
AllowPickle = Annotated[
    bool,
    typer.Option(
        "--allow-pickle", help="Load a bare SB3 zip or a pickled agent, which can run any code."
    ),
]
JsonFile = Annotated[
    str | None, typer.Option("--json", metavar="FILE", help="Write JSON; - is standard output.")
]
TableFile = Annotated[
    str | None,
    typer.Option(
        "--table", metavar="FILE", help="Write a row for each learner: .csv, .md or .tex."
    ),
]
TimeLimit = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Stop any run that takes longer.")
]
Workers = Annotated[
    int | None, typer.Option(help="Runs at once on this machine. [default: one a core]")
]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
Reuse = Annotated[
    bool,
    typer.Option("--resume", help="Reuse finished runs even if nothing records what they used."),
]

_WORDS = {"true": True, "false": False, "none": None, "null": None}
_THOUSANDS = re.compile(r"[+-]?[0-9]{1,3}(,[0-9]{3})+(\.[0-9]*)?|[+-]?0,[0-9]+")
_MOST_SEEDS = 10_000
_MOST_KEY_PARTS = 8


def parse_pairs(pairs: Sequence[str] | None) -> dict[str, Any]:
    """NAME=VALUE pairs as a mapping. A dotted name sets one field of a mapping."""
    parsed: dict[str, Any] = {}
    for pair in pairs or ():
        name, equals, text = pair.partition("=")
        if not (equals and name.strip()):
            raise ValueError(f"expected NAME=VALUE, not {pair!r}")
        *outer, last = name.strip().replace("-", "_").split(".")
        if len(outer) >= _MOST_KEY_PARTS:
            raise ValueError(f"a name has more than the limit of {_MOST_KEY_PARTS} dotted parts")
        place = parsed
        for key in outer:
            place = place.setdefault(key, {})
            if not isinstance(place, dict):
                raise ValueError(f"{key} is given both whole and by its fields")
        if last != "levels" and _THOUSANDS.fullmatch(text.strip()):
            raise ValueError(_ambiguous(name, text))
        value = text if last == "levels" and not text.startswith("[") else _value(text.strip())
        if place.setdefault(last, value) is not value and place[last] != value:
            raise ValueError(f"{name.strip()} is given twice, as {place[last]!r} and as {value!r}")
    return parsed


def parse_grid(pairs: Sequence[str] | None) -> dict[str, list[Any]]:
    """NAME=A,B pairs, as the values to try for each setting."""
    grid: dict[str, list[Any]] = {}
    for name, equals, text in (pair.partition("=") for pair in pairs or ()):
        if not (equals and text.strip()) or (name := name.strip().replace("-", "_")) in grid:
            raise ValueError(f"--grid takes NAME=A,B once for each name, not {name}{equals}{text}")
        if re.search(r"[0-9],0[0-9]{2}(,|$)", text.strip()):
            raise ValueError(_ambiguous(name, text))
        listed = _value(f"[{text}]")  # Lists of lists are read whole, and bare words one by one.
        words = (_value(word.strip()) for word in text.split(","))
        grid[name] = listed if isinstance(listed, list) else list(words)
    return grid


def parse_learner(text: str) -> Any:
    """NAME=LEARNER as a named learner. A file that exists is a file, whatever marks it holds."""
    name, equals, learner = text.partition("=")
    is_file = os.path.exists(text.rpartition(":")[0])  # noqa: PTH110 - this one never raises
    return {name: learner} if equals and not is_file else text


def env_options(pairs: Sequence[str] | None, **flags: Any) -> dict[str, Any]:
    """The options from --env-option, and from the flags that stand for one."""
    from crossing_training.scoring.environments import merge_options

    return merge_options(parse_pairs(pairs), **flags)


def parse_seeds(text: str) -> list[int]:
    """Seeds from `0-9` or `1,5,7`, or a mix."""
    seeds: list[int] = []
    for part in text.split(","):
        ends = re.fullmatch(r"\s*([0-9]+)\s*(?:-\s*([0-9]+)\s*)?", part)
        if not ends or not 0 <= int(ends[2] or ends[1]) - int(ends[1]) < _MOST_SEEDS:
            raise ValueError(f"seeds are written as 0-9 or 1,5,7, not {text!r}")
        seeds += range(int(ends[1]), int(ends[2] or ends[1]) + 1)
    return seeds


def _ambiguous(name: str, text: str) -> str:
    return (
        f"{name}={text} could be one number or several: write a number without commas, as in 1000 "
        "or 0.5, and a list in brackets, as in [128,128]"
    )


def _value(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    for read in (json.loads, ast.literal_eval):
        try:
            value = read(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        return list(value) if isinstance(value, tuple) else value
    return text
