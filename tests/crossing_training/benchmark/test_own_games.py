"""`bench` and `watch` on a user's registered GameEnv."""

import csv
import json
import sys

import gymnasium
import pytest
from crossing_training import evaluate
from PIL import Image

from crossing_env import generate_level

GAMES = """
import gymnasium
import numpy as np
from crossing_env import GameEnv, generate_level

def make_game(rng):
    return generate_level("easy", int(rng.integers(10**6))).new_game()

def register(name, **options):
    options = {"make_game": make_game, **options}
    gymnasium.register(name, entry_point="crossing_env:GameEnv", kwargs=options)

register("Roads-v0")
register("Foggy-v0", lookahead=0)
register("Fixed-v0", make_game=lambda rng: generate_level("easy", 0, "test").new_game())
row = lambda result, game: result.player.row
register("Row-v0", observe=row, observation_space=gymnasium.spaces.Discrete(9), reward=lambda *_: 2)
named = gymnasium.spaces.Dict(row=gymnasium.spaces.Discrete(99))
register("Named-v0", observe=lambda *turn: {"row": row(*turn)}, observation_space=named)
gymnasium.register("Closed-v0", entry_point=lambda: GameEnv(make_game))
"""


@pytest.fixture(autouse=True)
def games(tmp_path, monkeypatch):
    (tmp_path / "games.py").write_text(GAMES)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    known = set(gymnasium.registry)
    yield
    sys.modules.pop("games", None)
    for name in set(gymnasium.registry) - known:
        del gymnasium.registry[name]


def run_of(policy, env, **how):
    return evaluate(policy, env, **how).results[0].runs[0]


def test_every_report_has_wins_and_returns_and_no_regret(crossing, tmp_path):
    words = ["bench", "games:Roads-v0", "--policy", "ppo", "--policy", "lookahead-2"]
    words += ["--baseline", "random", "--episodes", 30, "--min-win-rate", 0.7, "--json", "a.json"]
    status, output, _ = crossing(*words, "--csv", "a.csv", "--html", "a.html", "--plot", "a.svg")
    assert (status, "no exact regret" in output, "at par" in output) == (0, True, False)
    stored = json.loads((tmp_path / "a.json").read_text(), parse_constant=pytest.fail)
    agent, _, chance = stored["results"]
    assert agent["mean_return"] > 1.5 > chance["mean_return"]
    assert [agent[name] for name in ("mean_regret", "par_rate", "optimal_move_rate")] == [None] * 3
    assert stored["comparisons"][1]["return"]["interval"][0] > 0
    with (tmp_path / "a.csv").open() as file:
        assert {(row["par"], row["regret"]) for row in csv.DictReader(file)} == {("", "")}


def test_a_game_scores_as_the_same_level_does():
    game = run_of("ppo", "games:Fixed-v0", episodes=1)
    level = run_of("ppo", generate_level("easy", 0, "test"), episodes=1)
    assert (game.steps, game.outcome) == (level.steps, level.outcome)
    assert game.returns == pytest.approx(level.returns)


def test_episodes_depend_on_the_split_and_not_on_the_batch_size():
    asked = [{"batch_size": 1}, {"batch_size": 7}, {"split": "validation"}]
    runs = [run_of("forward", "games:Roads-v0", episodes=20, **how).steps.tolist() for how in asked]
    assert runs[0] == runs[1] != runs[2]


def test_its_own_observation_and_reward_are_used():
    run = run_of(lambda row: int(row > 0), "games:Row-v0", episodes=5, env_options={"max_steps": 3})
    assert (run.returns == 2 * run.steps).all()
    assert run.steps.max() == 3
    assert len(run_of("lookahead-3", "games:Closed-v0", episodes=2)) == 2


def test_a_forecast_that_the_game_turns_off_is_shown_only_on_request():
    shown = run_of("lookahead-2", "games:Foggy-v0", episodes=9, env_options={"lookahead": 2})
    usual = run_of("lookahead-2", "games:Roads-v0", episodes=9)
    assert shown.steps.tolist() == usual.steps.tolist()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("bench games:Roads-v0 --policy oracle", "needs the answer key"),
        ("bench games:Roads-v0 --policy blind", "needs the answer key"),
        ("bench games:Roads-v0 --policy random --exact", "no answer key"),
        ("bench games:Roads-v0 --policy ppo --diagnose", "no answer key"),
        ("bench games:Roads-v0 --policy random -e slip=0.1", "slip"),
        ("bench games:Row-v0 --policy lookahead-2", "`observe` gives another"),
        ("bench games:Closed-v0 --policy lookahead-2", "view_radius"),
        ("bench games:Foggy-v0 --policy lookahead-2", "this game has none"),
        ("bench games:Foggy-v0 --policy random --baseline ppo", "this game has none"),
        ("watch games:Foggy-v0 --policy ppo", "lookahead=6"),
        ("bench games:Named-v0 --policy random", "policies take arrays"),
        ("bench games:Rods-v0 --policy random", "Roads"),
        ("bench absent:Roads-v0 --policy random", "cannot import absent"),
        ("bench CartPole-v1 --policy random", "only a registered crossing_env.GameEnv"),
        ("watch games:Roads-v0", "needs the answer key"),
        ("watch games:Roads-v0 --policy ppo --overlay path", "no answer key"),
        ("solve games:Roads-v0", "no answer key"),
    ],
)
def test_what_cannot_be_done_is_refused_with_its_cause(crossing, words, cause):
    status, _, error = crossing(*words.split())
    assert (status, cause in error) == (2, True), error


def test_watch_shows_the_episode_that_bench_plays(crossing, tmp_path):
    steps = run_of("ppo", "games:Roads-v0", episodes=4).steps[3]
    words = ("watch", "games:Roads-v0", "--policy", "ppo", "--level", 3, "--theme", "mono")
    for shown in (["--terminal"], ["--gif", "a.gif", "--overlay", "view"]):
        status, output, _ = crossing(*words, *shown)
        assert (status, f"ppo: won after {steps} steps, return" in output) == (0, True)
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames > steps
