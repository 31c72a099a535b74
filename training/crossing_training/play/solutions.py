"""`crossing solve`: a level's par, its plan, and the boards along it."""

import json
import sys
from collections.abc import Mapping
from typing import Any

from crossing_env import Level, Solution, solve
from crossing_env.settings import Settings
from crossing_env.views.scene import Scene
from crossing_env.views.text import TextStyle, scene_text
from crossing_env.views.themes import Theme
from crossing_training.reports.outputs import STANDARD_OUTPUT, check_outputs, write_output
from crossing_training.scoring.environments import full_options, named_environment


def show_solution(
    env: str, options: Mapping[str, Any], *, boards: bool, json_file: str | None, overwrite: bool
) -> None:
    """Solve level `start_level` of a preset, a file or a folder."""
    check_outputs(json_file, overwrite=overwrite, inputs=(env, options))
    settings = Settings.parse(full_options(*named_environment(env, options)))
    level, _ = settings.playlist.source.solved(settings.playlist.start_level)
    solution = solve(level)
    plan = None if solution.plan is None else [action.direction for action in solution.plan]
    if json_file is not None:
        write_output(json_file, json.dumps({"par": solution.par, "plan": plan}) + "\n", overwrite)
    if json_file == STANDARD_OUTPUT:
        return
    if boards:
        _print_boards(level, solution, settings.theme)
    print("No crossing exists." if plan is None else f"Par {solution.par}: {' '.join(plan)}")


def _print_boards(level: Level, solution: Solution, theme: Theme) -> None:
    game, style, par = level.new_game(), TextStyle.detect(sys.stdout), solution.par or -1
    print(scene_text(Scene(level, game.snapshot(), par), theme, style))
    for action in solution.plan or ():
        print(action.direction)
        print(scene_text(Scene(level, game.step(action.direction), par), theme, style))
