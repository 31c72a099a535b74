"""What several test files share."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from hypothesis import strategies as st

from crossing_env import LaneSpec, Level

ROOT = Path(__file__).parent.parent
DATA = Path(__file__).parent / "data"
LEVELS = DATA / "levels"
PRESETS = ("easy", "medium", "hard", "expert")
CROSSING = (sys.executable, "-m", "crossing_training")
HOPELESS = "ignore:some levels cannot be won"
# Its traffic repeats every 69,300 turns, so it has over 5 million states.
SLOW_TO_REPEAT = "\n".join(
    ["." * 20, *(f"X{'.' * 19} {'0 ' * waits}+1" for waits in (4, 6, 8, 10)), "@" + "." * 19]
)
SMALL_RUN = {
    "view_radius": 3,
    "n_envs": 32,
    "validations": 4,
    "validation_episodes": 50,
}


def env_id(name):
    return f"crossing_env:Crossing/{name.capitalize()}-v0"


def example(name):
    return Level.from_file(LEVELS / f"{name}.txt")


def python(code, **options):
    """The standard output of code run in a fresh process."""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def hear_ctrl_c():
    """For `preexec_fn`. A shell's background job ignores SIGINT, and its children inherit that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.02)
    return value


def mixed_actions(optimal, rng, step):
    """Stretches of optimal play, random play and pushing down, so that every ending occurs."""
    count = len(optimal)
    style = (np.arange(count) + step // 150) % 3
    choices = [optimal.argmax(axis=1), rng.integers(4, size=count), np.ones(count, int)]
    return np.choose(np.where(rng.random(count) < 0.02, 1, style), choices)


def plain_par(level, most_steps):
    """Par by a breadth-first search over the rule model, or None past `most_steps`."""
    places = {(0, level.start_column)}
    for turn in range(most_steps):
        reached = set()
        for row, column in places:
            for direction in ("up", "down", "left", "right"):
                try:
                    result = level.game_at(turn, row, column).step(direction)
                except ValueError:
                    continue
                if result.status == "won":
                    return turn + 1
                if result.status == "running":
                    reached.add((result.player.row, result.player.column))
        places = reached
    return None


@st.composite
def levels(draw, widths=(2, 7), goal_rows=(1, 5), most_speeds=3):
    width, goal_row = draw(st.integers(*widths)), draw(st.integers(*goal_rows))
    rows = st.sets(st.integers(1, goal_row - 1)) if goal_row > 1 else st.just(set())
    columns = st.sets(st.integers(0, width - 1))
    speeds = st.lists(st.integers(-9, 9), min_size=1, max_size=most_speeds)
    lanes = [
        LaneSpec(row, draw(columns), draw(speeds), draw(st.booleans()))
        for row in range(1, goal_row)
        if draw(st.integers(0, 5))
    ]
    shelters = draw(rows) if draw(st.booleans()) else ()
    return Level(width, goal_row, draw(st.integers(0, width - 1)), lanes, shelters)


@st.composite
def env_options(draw):
    """Options for any environment, over presets and own levels of every width."""
    options = {
        "obs_type": draw(st.sampled_from(["local", "local", "board", "state"])),
        "flatten": draw(st.booleans()),
        "report_regret": draw(st.sampled_from([False, False, True])),
        "engine": draw(st.sampled_from(["model", "model", "compiled"])),
        "slip": draw(st.sampled_from([0, 0, 0.3, 1])),
        "max_steps": draw(st.sampled_from([None, 1, 3, 9])),
        "rewards": draw(st.sampled_from(["progress", "sparse", {"crash": -1.5, "step": -0.1}])),
    }
    if options["obs_type"] != "state":
        options["dtype"] = draw(st.sampled_from(["int8", "float32"]))
    if draw(st.booleans()):
        options |= {"view_radius": draw(st.integers(0, 9)), "lookahead": draw(st.integers(0, 9))}
    if draw(st.booleans()):
        count = 3 if options["obs_type"] == "local" else 1
        own = levels() | levels(widths=(14, 60), most_speeds=1)
        return options | {"levels": draw(st.lists(own, min_size=1, max_size=count))}
    return options | {
        "preset": draw(st.sampled_from([*PRESETS, {"width": 20}, {"railways": 2}])),
        "split": draw(st.sampled_from(["train", "test"])),
        "start_level": draw(st.sampled_from([0, 2**63 - 5])),
        "num_levels": 1 if options["obs_type"] == "state" else draw(st.sampled_from([None, 5])),
    }
