"""`crossing play --html`: a round of the game, written as one page that needs nothing else."""

import base64
import gzip
import json
import math
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from string import Template
from typing import Any

from crossing_agents.names import name_of

from crossing_env import Action, CrossingEnv, Level
from crossing_env.rewards import Rewards
from crossing_env.settings import Settings
from crossing_training.play.rounds import LEVELS_IN_A_ROUND, POINTS_AT_PAR, Box
from crossing_training.play.web.tables import Pictures, check_size, move_tables
from crossing_training.reports.outputs import (
    STANDARD_OUTPUT,
    PathLike,
    check_outputs,
    printable,
    standard_output_reserved,
    write_output,
)
from crossing_training.scoring.environments import full_options, named_environment, played_preset
from crossing_training.scoring.replays import Performer
from crossing_training.scoring.task import Task

_MOST_BYTES = 2_000_000
_LEVELS_SAMPLED = 3
_LEEWAY = 1.2  # For an estimate, which must not refuse a page that would fit.
_CELL = 128
_SCRIPTS = ("round", "storage", "replay", "words", "board", "panels", "page", "controls")


def write_game(
    path: PathLike,
    env: PathLike = "easy",
    *,
    options: Mapping[str, Any] | None = None,
    policies: Sequence[str] = (),
    seed: int | None = None,
    overwrite: bool = False,
    allow_pickle: bool = False,
    manual: str | None = None,
) -> None:
    """Write the round that `crossing play` would deal with this seed, as a page of under 2 MB.

    Args:
        path: The file to write, or `-` for standard output.
        env: A preset's name, an id, or a level file or folder.
        options: The environment's options.
        policies: Policies that are recorded on every level, for the player to watch.
        seed: Fixes the round's levels.
        overwrite: Whether an existing file may be replaced.
        allow_pickle: Load policies that are pickles, which can run any code.
        manual: The address of the manual, for a link back to it.

    Raises:
        ValueError: There is slip, or the levels do not fit. Nothing is written.
    """
    check_outputs(path, overwrite=overwrite, inputs=(env, options, policies))
    env_id, given = named_environment(env, options)
    with standard_output_reserved(os.fspath(path)):
        game = _game(env_id, given, policies, seed, allow_pickle)
    game |= {"title": _title(env_id, given), "manual": manual}
    page = _page(game).encode()
    if len(page) >= _MOST_BYTES:
        raise _too_large(len(game["levels"]), f"{len(page) / 1e6:.1f} MB")
    write_output(path, page, overwrite)
    if path != STANDARD_OUTPUT:
        print(f"Wrote {printable(os.fspath(path))}", file=sys.stderr)


def _game(
    env_id: str,
    given: Mapping[str, Any],
    policies: Sequence[str],
    seed: int | None,
    allow_pickle: bool,
) -> dict[str, Any]:
    settings = Settings.parse(full_options(env_id, given) | {"render_mode": None})
    if settings.dynamics.slip:
        raise ValueError(
            "the page has no slip, since it judges each move by where that move is sure to lead: "
            "leave slip out, or play without --html"
        )
    preset = played_preset(env_id, given)
    agents = [Performer(name, _short(name_of(name)), preset, allow_pickle) for name in policies]
    env, playlist = CrossingEnv(_parsed=settings.warn_of_unwinnable_levels()), settings.playlist
    length = min(LEVELS_IN_A_ROUND, playlist.count)
    if playlist.fixed_levels and given.get("level_order") != "random":
        numbers = list(range(playlist.start_level, playlist.start_level + playlist.count))
    else:
        seeds = [seed] + [None] * (length - 1)
        numbers = [env.reset(seed=reset_seed)[1]["level"] for reset_seed in seeds]
    chosen = {number: playlist.source.solved(number)[0] for number in numbers}
    _check_room(chosen, settings.dynamics.rewards)
    pictures, levels = Pictures(settings.theme, _CELL), []
    for number in numbers:
        par = env.reset(options={"level": number})[1]["par"]
        one_level = {**given, "split": playlist.split, "start_level": number, "num_levels": 1}
        task = Task(env_id, one_level, episodes=1, seed=seed or 0)
        replays = [agent.replay(task, 0) for agent in agents]
        games = [{"name": replay.name, "actions": replay.actions} for replay in replays]
        levels.append(
            {"par": par, "limit": env.max_steps, "agents": games}
            | move_tables(env.level, settings.dynamics.rewards)
            | pictures.of_level(env.level)
        )
    return {
        "format": 1,
        "roundLength": length,
        "directions": [action.direction for action in Action],
        "points": [Box(0, extra, "won").points for extra in range(POINTS_AT_PAR)],
        "levels": levels,
        "player": pictures.of_player(),
        "cars": pictures.of_cars(),
        "sprites": pictures.sources,
    }


def _check_room(levels: Mapping[int, Level], rewards: Rewards) -> None:
    """Refuse levels that will not fit, before any is drawn or played by a policy.

    The estimate counts only the tables, at the rate of the largest levels, which compress best.
    A page that passes is measured again when it is whole.
    """
    for number, level in levels.items():
        check_size(level, number)
    sample = sorted(levels.values(), key=_states)[-_LEVELS_SAMPLED:]
    sampled = len(_packed([move_tables(level, rewards) for level in sample]))
    estimate = sampled * sum(map(_states, levels.values())) / sum(map(_states, sample))
    if estimate >= _LEEWAY * _MOST_BYTES:
        raise _too_large(len(levels), f"about {estimate / 1e6:.0f} MB or more")


def _states(level: Level) -> int:
    return math.prod(level.state_shape)


def _too_large(count: int, size: str) -> ValueError:
    return ValueError(
        f"these {count:,} levels make a page of {size}, and it must stay under 2 MB: "
        "choose fewer with --env-option num_levels=N, or smaller ones"
    )


def _title(env_id: str, given: Mapping[str, Any]) -> str:
    """The name of the preset, or of the levels' file or folder."""
    levels = given.get("levels")
    if levels is None:
        return played_preset(env_id, given).split("/")[-1].removesuffix("-v0").capitalize()
    if isinstance(levels, str | os.PathLike) and "\n" not in os.fspath(levels):
        return _short(levels).removesuffix(".txt")
    return "Own levels"


def _short(name: PathLike) -> str:
    """A name without its folders, since the page is handed out. A run's `best` keeps its run."""
    path = Path(os.path.abspath(name))  # noqa: PTH100 - resolve() would follow links
    return printable("/".join(path.parts[-2:]) if path.name == "best" else path.name)


def _page(game: Mapping[str, Any]) -> str:
    def source(name: str) -> str:
        return Path(__file__).with_name(name).read_text(encoding="utf-8")

    # Users' names travel only in the game, as base64, and the script sets them only as text.
    return Template(source("page.html")).substitute(
        style=source("page.css"),
        game=_packed(game),
        script="\n".join(source(f"{name}.js") for name in _SCRIPTS),
    )


def _packed(data: object) -> str:
    text = json.dumps(data, separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()
