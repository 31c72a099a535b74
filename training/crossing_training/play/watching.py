"""`crossing watch`: policies side by side, in a window, in the terminal, or into a GIF."""

import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import closing, nullcontext
from dataclasses import replace
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from crossing_agents.names import name_of
from rich.text import Text

from crossing_env._support import validation as check
from crossing_env.actions import DIRECTIONS
from crossing_env.views.overlays import Overlays
from crossing_env.views.picture import cell_for
from crossing_env.views.text import TextStyle, scene_lines
from crossing_env.views.window import Window
from crossing_training.play.rounds import QUIT_KEYS
from crossing_training.play.screens import open_window
from crossing_training.reports.outputs import (
    STANDARD_OUTPUT,
    check_outputs,
    printable,
    standard_output_reserved,
    write_output,
)
from crossing_training.scoring.animations import Animation, gif_of
from crossing_training.scoring.replays import Performer, Replay
from crossing_training.scoring.rollout import check_view
from crossing_training.scoring.task import Task, make_task

_WINDOW_FRAMES_PER_TURN = 10


def watch(
    env: str,
    policies: Sequence[str],
    *,
    options: Mapping[str, Any],
    episodes: int,
    seed: int,
    overlays: Sequence[str],
    speed: float,
    cell: int | None,
    frames: int,
    stochastic: bool,
    allow_pickle: bool,
    terminal: bool,
    gif: str | None,
    overwrite: bool,
) -> None:
    """Show each policy on the same levels, and say how each game went."""
    check_outputs(gif, overwrite=overwrite, inputs=(env, policies, options))
    if gif is not None and Path(gif).suffix.lower() not in ("", ".gif"):
        raise ValueError(f"--gif writes a GIF, so its name must end in .gif, not {gif}")
    task = make_task(env, options, episodes=episodes, seed=seed)
    drawn = Overlays(overlays)
    if isinstance(task, Task):
        dynamics = task.settings.warn_of_unwinnable_levels().dynamics
        drawn = replace(drawn, rewards=dynamics.rewards, slip=dynamics.slip)
    elif set(overlays) - {"view"}:
        raise ValueError(f"{env} has no answer key, so its only overlay is view")
    with standard_output_reserved(gif):
        players = [Performer(name, name_of(name), task.preset, allow_pickle) for name in policies]
    check_view({player.name: player.policy for player in players}, task)
    size = cell_for(task.shapes) if cell is None else cell
    look: dict[str, Any] = {
        "cell": check.integer("cell", size, 8, 256),
        "frames_per_turn": check.integer("frames", frames, 1, 30),
        "seconds_per_turn": 1 / check.number("speed", speed, 0.1, 1000),
        "overlays": drawn,
    }
    games = (
        [player.replay(task, episode, stochastic) for player in players]
        for episode in range(task.episodes)
    )
    animations = (Animation(replays, task.theme, **look) for replays in games)
    if gif is not None:
        with standard_output_reserved(gif):
            recorded = list(animations)
        write_output(gif, gif_of(recorded), overwrite)
        for animation in recorded:
            _tell(animation.replays, sys.stderr if gif == STANDARD_OUTPUT else sys.stdout)
        return
    first = next(animations)
    window = None if terminal else open_window("crossing watch", first.still(0).size)
    with nullcontext() if window is None else closing(window):
        for animation in chain([first], animations):
            if window is None:
                _in_terminal(animation)
            elif not _in_window(animation, window):
                break
            _tell(animation.replays, sys.stdout)


def _tell(replays: Sequence[Replay], file: Any) -> None:
    for replay in replays:
        print(f"{printable(replay.name)}: {replay.story}", file=file, flush=True)


def _in_window(animation: Animation, window: Window) -> bool:
    """Play it at the size that fits the window now. Returns False if the viewer quits."""
    picture = animation.still(0)
    scale = min(window.size[0] / picture.width, window.size[1] / picture.height)
    animation = replace(
        animation, cell=max(8, int(animation.cell * scale)), frames_per_turn=_WINDOW_FRAMES_PER_TURN
    )
    for picture, seconds in animation.frames():
        window.show(picture, animation.theme.dark)
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            if set(QUIT_KEYS) & set(window.events(left)):
                return False
    return True


def _in_terminal(animation: Animation) -> None:
    style, animated, height = TextStyle.detect(), sys.stdout.isatty(), 0
    for step in range(animation.length + 1):
        columns = [_column(replay, step, animation, style) for replay in animation.replays]
        widths = [max(Text.from_ansi(line).cell_len for line in lines) + 3 for lines in columns]
        lines = [
            "".join(
                part + " " * (width - Text.from_ansi(part).cell_len)
                for part, width in zip(parts, widths, strict=True)
            ).rstrip()
            for parts in zip_longest(*columns, fillvalue="")
        ]
        back_to_top = f"\x1b[{height}F\x1b[J" if animated and height else ""
        print(back_to_top + "\n".join(lines), end="\n\n", flush=True)
        height = len(lines) + 1
        if animated:
            deciding = any(replay.deciding_move == step for replay in animation.replays)
            time.sleep(animation.seconds_per_turn * (4 if deciding else 1))


def _column(replay: Replay, step: int, animation: Animation, style: TextStyle) -> list[str]:
    scene, deciding = replay.scenes[min(step, len(replay.actions))], step == replay.deciding_move
    note = f"deciding move: {DIRECTIONS[replay.actions[step]]}" if deciding else ""
    # Room for the longest score line, so that the boards beside it stay put.
    return [printable(replay.name).ljust(26), *scene_lines(scene, animation.theme, style), note]
