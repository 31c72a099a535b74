import json
import random
import shutil

import numpy as np
import pytest
import torch
from crossing_agents import ForwardPolicy, OraclePolicy, load_policy
from crossing_training import evaluate, train
from crossing_training.benchmark.reporters import write_markdown

from tests.helpers import SMALL_RUN


def test_a_name_that_comes_again_is_numbered_and_nothing_is_dropped():
    groups = [{"m": [kind(), kind()]} for kind in (OraclePolicy, ForwardPolicy)]
    benchmark = evaluate(groups, "easy", baselines={"m": "random"}, episodes=20)
    names = [method["policy"] for method in benchmark.across_seeds["methods"]]
    assert names == [result.policy for result in benchmark.results] == ["m", "m (2)", "m (3)"]
    assert "m (privileged) minus m (2)" in str(benchmark)


def test_a_group_that_is_not_seeds_of_one_method(trained_run, tmp_path):
    copy = shutil.copytree(trained_run, tmp_path / "copy")
    zips = [shutil.copy(trained_run / "model.zip", tmp_path / f"{name}.zip") for name in "ab"]
    refused = [
        ([trained_run, trained_run / "best"], "one run twice"),
        ([trained_run, copy], "a copy of it"),
        ([trained_run, copy / "best"], "a copy of it"),
        (zips, "a copy of it"),
        (["lookahead-1", "lookahead-2"], "differ in their observations"),
        (["random", "forward"], "differ in their kind"),
    ]
    for group, words in refused:
        with pytest.raises(ValueError, match=words):
            evaluate({"m": group}, "easy", episodes=2, allow_pickle=True)
    (copy / "progress.csv").write_text("steps,validation_win_rate\n10,0.5\n")
    (copy / "result.json").unlink()
    with pytest.raises(ValueError, match="differ in their training steps"):
        evaluate({"m": [trained_run, copy]}, "easy", episodes=2)


def test_run_folders_are_grouped_by_list_or_pattern(crossing, trained_run):
    shutil.copytree(trained_run, "lr=0.1,b")
    for seed in (0, 1):
        train("easy", out=f"seed{seed}", seed=seed, steps=256, settings=SMALL_RUN)
    words = ("--policy", "a=seed0,seed1", "--policy", "b=seed*", "--policy", "lr=0.1,b")
    stored = json.loads(crossing("bench", "easy", *words, "--episodes", 5, "--json", "-")[1])
    seeds = {result["policy"]: result["seeds"] for result in stored["results"]}
    assert seeds == {"a": 2, "b": 2, "lr=0.1,b": 1}


def test_ppo_is_the_agent_of_the_preset_that_is_played():
    result = evaluate("ppo", "easy", episodes=1, env_options={"preset": "hard"}).results[0]
    assert result.observation.items() >= load_policy("ppo", "hard").observation_options.items()


@pytest.mark.parametrize("own", ["ppo", "ppo/seed-0", "random", "lookahead-2"])
def test_a_built_in_name_that_is_also_a_folder_is_refused(own, trained_run, crossing, tmp_path):
    shutil.copytree(trained_run, tmp_path / own)
    name, words = own.split("/")[0], ("bench", "easy", "--episodes", 5, "--policy")
    status, _, error = crossing(*words, name)
    assert (status, f"write ./{name} for yours" in error) == (2, True)
    assert crossing(*words, f"./{own}")[0] == crossing(*words, f"builtin:{name}")[0] == 0


def test_no_gap_is_given_without_training_levels_of_the_same_preset(trained_run):
    for policy, env in ((trained_run / "model.zip", "easy"), (trained_run, "medium")):
        result = evaluate(policy, env, episodes=2, diagnose=True, allow_pickle=True).results[0]
        assert result.diagnostics["generalisation"] is None
        assert result.diagnostics["critic"]["gamma"] == load_policy(trained_run).gamma < 1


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
