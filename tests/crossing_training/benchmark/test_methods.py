import random
import shutil

import numpy as np
import pytest
import torch
from crossing_agents import load_policy
from crossing_training import evaluate
from crossing_training.benchmark.reporters import write_markdown


def test_a_name_that_comes_again_is_numbered_and_nothing_is_dropped():
    groups = [{"m": ["oracle"] * 2}, {"m": ["forward"] * 2}]
    benchmark = evaluate(groups, "easy", baselines={"m": "random"}, episodes=20)
    names = [method["policy"] for method in benchmark.across_seeds["methods"]]
    assert names == [result.policy for result in benchmark.results] == ["m", "m (2)", "m (3)"]
    assert "m (privileged) less m (2)" in str(benchmark)


def test_a_group_that_is_not_seeds_of_one_method(trained_run, tmp_path):
    with pytest.raises(ValueError, match="twice"):
        evaluate({"one": [trained_run, trained_run / "best"]}, "easy")
    with pytest.warns(UserWarning, match="differ in their observations"):
        evaluate({"one": ["lookahead-1", "lookahead-2"]}, "easy", episodes=2)
    shorter = shutil.copytree(trained_run, tmp_path / "run")
    (shorter / "progress.csv").write_text("steps,validation_win_rate\n10,0.5\n")
    with pytest.warns(UserWarning, match="differ in their training steps"):
        evaluate({"one": [trained_run, shorter]}, "easy", episodes=2)


def test_ppo_is_the_agent_of_the_preset_that_is_played():
    result = evaluate("ppo", "easy", episodes=1, env_options={"preset": "hard"}).results[0]
    assert result.observation == load_policy("ppo", "hard").observation_options


def test_a_run_folder_that_a_built_in_name_hides_is_warned_of(trained_run, tmp_path, monkeypatch):
    shutil.copytree(trained_run, tmp_path / "ppo")
    monkeypatch.chdir(tmp_path)
    with pytest.warns(UserWarning, match=r"write \./ppo"):
        load_policy("ppo", "easy")
    assert load_policy("./ppo").observation_options["view_radius"] == 3


def test_no_gap_is_given_without_training_levels_of_the_same_preset(trained_run):
    for policy, env in ((trained_run / "model.zip", "easy"), (trained_run, "medium")):
        result = evaluate(policy, env, episodes=2, diagnose=True, allow_pickle=True).results[0]
        assert result.diagnostics["generalisation"] is None


@pytest.mark.parametrize(
    "draw",
    [random.random, np.random.random, lambda: torch.rand(1).item()],
    ids=["python", "numpy", "torch"],
)
def test_a_policy_on_a_global_generator_repeats_and_leaves_it_as_it_was(draw):
    def steps(seed):
        benchmark = evaluate(lambda _: int(4 * draw()), "easy", episodes=30, seed=seed)
        return benchmark.results[0].runs[0].steps.tolist()

    def restart():
        for seed in (random.seed, np.random.seed, torch.manual_seed):
            seed(5)

    restart()
    first, after = steps(1), draw()
    assert first == steps(1) != steps(2)
    restart()
    assert draw() == after


def test_a_report_states_what_its_figures_depend_on(tmp_path):
    options = {"start_level": 500, "num_levels": 2, "rewards": "sparse"}
    benchmark = evaluate("oracle", "easy", episodes=4, seed=7, env_options=options)
    write_markdown(benchmark, tmp_path / "report.md")
    text = (tmp_path / "report.md").read_text()
    for words in ("2 test levels from 500, 4 episodes, rewards sparse", "Levels repeat", "Seed 7"):
        assert words in text


@pytest.mark.parametrize("memoryless", [False, True])
def test_only_a_memoryless_object_is_spared_finished_episodes(memoryless):
    sizes = set()

    class Forward:
        def predict(self, observations):
            sizes.add(len(observations))
            return [0] * len(observations)

    Forward.memoryless = memoryless
    assert evaluate(Forward, "easy", episodes=50).results[0].error is None
    assert (min(sizes) < 50) is memoryless
