import json
import subprocess
import sys

import pytest

from tests.helpers import LEVELS

MINE = """
import gymnasium
import numpy as np


class Dice(gymnasium.Env):
    observation_space, action_space = gymnasium.spaces.Discrete(6), gymnasium.spaces.Discrete(2)

    def __init__(self, sides=6):
        print("noise")
        self.sides = sides

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        return int(self.np_random.integers(self.sides)), 0.0, bool(action), False, {}


gymnasium.register("Dice-v0", Dice)
"""


@pytest.fixture
def without_sb3(monkeypatch, tmp_path):
    """Importing torch would take longer than all the checks."""
    monkeypatch.setattr("crossing_training.diagnosis.conformance.is_installed", lambda _: False)
    (tmp_path / "mine.py").write_text(MINE)


def test_cartpole_passes_with_both_libraries_verdicts(crossing):
    status, output, _ = crossing("check", "CartPole-v1", "--json", "-")
    (report,) = json.loads(output)["environments"]
    assert (status, report["passed"]) == (0, True)
    assert [check["name"] for check in report["checks"] if check["skipped"]] in (
        ["masks"],
        ["rendering", "masks"],
    )
    assert [check["name"] for check in report["checks"][-2:]] == ["gymnasium", "sb3"]


def test_a_fault_is_printed_with_lines_that_run_anywhere(crossing, without_sb3, tmp_path):
    names = ("mine.py:Dice", "mine:Dice-v0")
    status, output, _ = crossing(
        "check", *names, "-e", "sides=7", "--json", "out.json", "--time-limit", 2
    )
    assert status == 1
    assert "observation is 6, which is not in its space, Discrete(6)" in output
    assert "noise" not in output
    for report in json.loads((tmp_path / "out.json").read_text())["environments"]:
        lines = next(check["reproduction"] for check in report["checks"] if not check["passed"])
        done = subprocess.run(
            [sys.executable, "-c", lines], cwd="/", capture_output=True, text=True
        )
        assert "AssertionError: 6" in done.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["CartPol-v1"], "Did you mean: `CartPole`"),
        (["missing.py:make"], "there is no file missing.py"),
        (["mine.py:Nothing"], "no attribute 'Nothing'"),
        (["mine.py:Dice", "-e", "faces=3"], "unexpected keyword argument 'faces'"),
        (["builtins:dict"], "gymnasium.Env"),
        (["CartPole-v1", "--time-limit", "0"], "time_limit"),
    ],
)
def test_a_mistake_in_the_command(crossing, without_sb3, words, message):
    status, _, errors = crossing("check", *words)
    assert status == 2
    assert message in errors


def test_a_game_env_passes_and_a_wrapper_of_ours_can_fail(crossing, without_sb3):
    game = "tests.crossing_env.checks.test_checks:make_game_env"
    status, output, _ = crossing("check", game, "--time-limit", 2)
    assert status == 0
    assert output.endswith(" 0 failed.\n")
    wrapper = "tests.crossing_env.checks.test_checks:WrongType"
    status, output, _ = crossing("check", "easy", "--wrapper", wrapper, "--time-limit", 1)
    assert status == 1
    assert "spaces: At the first reset, observation is float64" in output


def test_our_levels_are_checked_with_each_observation_and_engine(crossing, without_sb3):
    status, output, _ = crossing("check", LEVELS / "no_way.txt")
    assert (status, output.splitlines()[-1]) == (0, "72 checks passed, 0 failed.")
