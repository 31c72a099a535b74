"""The end of a run: test the agent on the real rules, and leave something to look at."""

from functools import partial
from typing import Any

from crossing_agents.saved import load_saved

from crossing_env._support.reading import read_versioned_json
from crossing_env._support.writing import write_json
from crossing_env.views.picture import cell_for
from crossing_training.benchmark.results import FORMAT, Benchmark, Result
from crossing_training.reports.outputs import printable, write_output
from crossing_training.runs.folder import RunFolder
from crossing_training.runs.settings import TEST_EPISODES, RunSettings
from crossing_training.scoring.animations import Animation, gif_of
from crossing_training.scoring.replays import replay_policy
from crossing_training.scoring.rollout import cause_of, observation_of, play

_SHOWN_EPISODES = 3
_SHOWN_MOVES = slice(60)


def write_final_test(folder: RunFolder, settings: RunSettings, steps: int, seconds: float) -> None:
    """Write the learning curve, the GIF, and last `result.json`, which marks the run done."""
    from crossing_training.benchmark.reporters.plots import learning_curves
    from crossing_training.reports.plots import small_plot

    policy, name = load_saved(folder.path), settings.recipe.algorithm
    task = settings.held_out("test", TEST_EPISODES)
    result = Result(name, task, observation_of(policy, task), trained=True)
    result.runs.append(play(policy, task, engine="model"))

    curves = {name: [folder.curve_points()]}
    write_output(folder.curve, small_plot(partial(learning_curves, curves=curves), "png"), True)
    cell, animations = cell_for(task.settings.playlist.source.shapes, 24), []
    for episode in range(min(_SHOWN_EPISODES, task.level_count)):
        replay = replay_policy(policy, name, task, episode)
        animations.append(
            Animation([replay], task.settings.theme, cell, frames_per_turn=3, shown=_SHOWN_MOVES)
        )
    write_output(folder.animation, gif_of(animations), True)

    training = {"steps": steps, "seconds": round(seconds, 1)}
    write_json(folder.result_file, Benchmark([result]).to_dict() | {"training": training})


def final_summary(folder: RunFolder) -> str:
    """What a finished run achieved, and where it is."""
    stored = read_versioned_json(folder.result_file, FORMAT, ("results", "training"))
    try:
        return _words(folder, stored["results"][0], stored["training"])
    except (LookupError, TypeError, ValueError) as error:
        raise ValueError(f"{folder.result_file} is damaged: {cause_of(error)}") from None


def _words(folder: RunFolder, result: dict[str, Any], training: dict[str, Any]) -> str:
    low, high = result["win_rate_interval"]
    levels = f"{result['levels']:,} test levels that it never saw"
    if result["split"] != "test" or folder.settings().env_options.get("split") == "test":
        levels = f"{result['episodes']:,} episodes on its own training levels"
    return (
        f"Trained for {training['steps']:,} steps in {training['seconds']:.0f} s.\n"
        f"The agent wins {result['win_rate']:.1%} of {levels} (95% interval {low:.1%} to "
        f"{high:.1%}; at par {result['par_rate']:.1%}; regret {result['mean_regret']:.3f}).\n"
        f"Saved in {printable(str(folder.path))}"
    )
