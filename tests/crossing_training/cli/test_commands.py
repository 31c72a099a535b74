import json
import subprocess
from pathlib import Path

import pytest
from crossing_training.cli.arguments import parse_pairs, parse_seeds

from tests.helpers import CROSSING, LEVELS, python

POLICIES = """
import os
from crossing_agents import observes, planner

def up(observation):
    print("chatter")
    os.write(1, b"a library's chatter")
    return 0

@planner
def best(env):
    return env.optimal_actions().argmax()

@observes(view_radius=1)
class Sideways:
    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        assert observation.shape[1] == 45
        return [2] * len(observation), None

def broken(observation):
    raise RuntimeError("no\\nidea")
"""


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fly", "No such command"),
        ("train", "name an environment"),
        ("train meduim", "did you mean 'medium'"),
        ("train Crossing/Medium-v9", "unknown environment"),
        ("train medium --steps lots", "--steps"),
        ("train medium --steps 0", "steps must be"),
        ("train medium --seed -1", "seed must be"),
        ("train medium --algo sac", "unknown learner"),
        ("train medium --engine fast", "unknown engine"),
        ("train medium --set gama=1", "did you mean 'gamma'"),
        ("train medium --recipe gone.toml", "cannot be read"),
        ("train --resume gone", "not a run folder"),
        ("train medium --resume gone", "only --steps"),
        ("sweep easy --seeds 3-1", "seeds are written"),
        ("sweep easy --workers 0", "workers"),
        ("bench medium", "--policy"),
        ("bench medium --policy orcale", "did you mean 'oracle'"),
        ("bench medium --policy random --episodes 0", "episodes"),
        ("bench medium --policy random --split dev", "split"),
        ("bench medium --policy random --min-win-rate 90", "from 0 to 1"),
        ("bench medium --policy random --env-option slip", "NAME=VALUE"),
        ("bench medium --policy random --env-option slip=nan", "slip"),
        ("bench medium --policy random --env-option num_envs=2", "unknown option"),
        ("bench medium --policy random --json - --csv -", "both go to"),
        ("bench medium --policy random --json .", "is a folder"),
        ("bench medium --policy random --plot a.jpg", ".png"),
        ("bench easy --policy random --split test -e split=train", "split is given twice"),
        ("bench . --policy random -e levels=other", "levels is given twice"),
        ("solve easy --split test -e split=train", "split is given twice"),
        ("watch easy --level 1 -e start_level=2", "start_level is given twice"),
        ("play easy --theme mono -e theme=color", "theme is given twice"),
        ("train easy --steps 10 --set steps=20", "steps is given twice"),
        ("train easy --set slip=0.1 -e slip=0.3", "slip is given twice"),
        ("train easy --set n_envs=1 --set n_steps=1", "SB3 refuses"),
        ("train easy --set validation_episodes=1e9", "validation_episodes"),
        ("bench easy --policy random --json new/", "is a folder"),
        ("dataset easy -e render_mode=true", "unknown render_mode"),
        ("dataset easy -e id=0", "unknown option"),
        ("solve gone.txt", "no such level file"),
        ("solve classic --level 5", "from 0 to 4"),
        ("watch easy --overlay sight", "unknown overlay"),
        ("watch easy --speed 0", "speed"),
        ("play easy --theme dark", "unknown theme"),
        ("check easy --env-option slip=2", "slip"),
        ("check easy --wrapper nonsense", "module:name"),
        ("speed --only all", "unknown group"),
        ("dataset easy --noise 2", "noise"),
    ],
)
def test_a_mistake_gets_one_line_and_status_two(crossing, line, cause):
    status, output, error = crossing(*line.split())
    assert (status, output, error.count("\n")) == (2, "", 1)
    assert cause in error
    assert not any(Path().iterdir())


def test_help_loads_nothing_heavy():
    code = """
import sys
from crossing_training.cli import main
try:
    main(["--help"])
except SystemExit:
    print(sorted({"gymnasium", "numba", "numpy", "torch"} & set(sys.modules)))
"""
    output = python(code)
    assert all(
        name in output
        for name in ("train", "bench", "sweep", "watch", "play", "solve", "dataset", "check")
    )
    assert output.endswith("[]\n")


def test_solve(crossing):
    assert crossing("solve", LEVELS / "first_road.txt", "--json", "-") == (
        0,
        '{"par": 4, "plan": ["left", "up", "up", "up"]}\n',
        "",
    )
    assert json.loads(crossing("solve", LEVELS / "no_way.txt", "--json", "-")[1]) == {
        "par": None,
        "plan": None,
    }
    status, output, _ = crossing("solve", "CLASSIC", "--level", 1, "--json", "plan.json")
    assert (status, output.count("turn "), output.splitlines()[-1]) == (
        0,
        5,
        "Par 4: left up up up",
    )
    assert crossing("solve", "easy", "-e", "start_level=5") == crossing(
        "solve", "easy", "--level", 5
    )
    assert crossing("solve", "easy", "--json", "plan.json")[0] == 2
    assert json.loads(Path("plan.json").read_text())["par"] == 4
    assert crossing("solve", "easy", "--json", "plan.json", "--overwrite")[0] == 0


def test_bench_takes_a_users_own_policies_and_keeps_standard_output_clean(crossing):
    Path("my_policies.py").write_text(POLICIES)
    names = ["my_policies.py:up", "my_policies:best", "my_policies:Sideways", "my_policies:broken"]
    words = [word for name in names for word in ("--policy", name)]
    status, output, error = crossing(
        "bench", "easy", *words, "--episodes", 5, "--json", "-", "--csv", "out.csv"
    )
    results = json.loads(output)["results"]
    found = [(result["policy"], result["win_rate"], result["privileged"]) for result in results]
    assert found == list(zip(names, (0, 1, 0, None), (False, True, False, False), strict=True))
    assert status == 1
    assert (
        "my_policies:broken on Crossing/Easy-v0 failed on level 0: RuntimeError: no idea" in error
    )
    assert len(Path("out.csv").read_text().splitlines()) == 1 + 3 * 5


def test_a_gif_on_standard_output_is_alone_there(tmp_path):
    (tmp_path / "mine.py").write_text(POLICIES)
    words = ["watch", "classic", "--policy", "mine.py:up", "-e", "render_mode=human", "--gif", "-"]
    done = subprocess.run([*CROSSING, *words], cwd=tmp_path, capture_output=True, check=True)
    assert done.stdout.startswith(b"GIF89a")
    assert b"chatter" not in done.stdout


def test_the_gate_exempts_baselines(crossing):
    gate = ("bench", "easy", "--episodes", 50, "--min-win-rate", 1)
    assert crossing(*gate, "--policy", "oracle", "--baseline", "random")[0] == 0
    status, _, error = crossing(
        *gate, "--policy", "oracle", "--policy", "forward", "--json", "out.json"
    )
    assert (status, Path("out.json").exists()) == (1, True)
    assert "forward on Crossing/Easy-v0 won 0.00%, below the gate of 100.00%" in error


def test_train_says_what_it_reached_and_finds_a_free_folder(crossing):
    words = ("train", "classic", "--steps", 100, "--set", "n_envs=32", "--set", "validations=1")
    outputs = [crossing(*words)[1] for _ in range(2)]
    assert "episodes on its own training levels" in outputs[0]
    assert [output.split()[-1] for output in outputs] == [
        "runs/classic-ppo-seed0",
        "runs/classic-ppo-seed0-2",
    ]
    assert crossing("train", "--resume", "runs/classic-ppo-seed0")[:2] == (0, outputs[0])


def test_option_values_are_read_as_people_type_them():
    pairs = [
        "slip=.1",
        "flatten=False",
        "num-levels=None",
        "preset.vehicles=3,4",
        "rewards={'win': 2}",
        "levels=1",
    ]
    assert parse_pairs(pairs) == {
        "slip": 0.1,
        "flatten": False,
        "num_levels": None,
        "preset": {"vehicles": [3, 4]},
        "rewards": {"win": 2},
        "levels": "1",
    }
    assert parse_seeds("0-2, 7") == [0, 1, 2, 7]
