import dataclasses
import sys

import gymnasium
import numpy as np
import pytest
from crossing_agents import LookaheadPolicy, Policy, load_policy, observes, planner
from crossing_training import evaluate, make_vec_env, train
from crossing_training.scoring.episodes import CRASH, TIMEOUT, failures_to_show
from crossing_training.scoring.task import Task
from sb3_contrib import QRDQN, MaskablePPO, RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

from crossing_env import Level, LevelTable, generate_level
from tests.helpers import HOPELESS, LEVELS, SMALL_RUN, env_id

pytestmark = pytest.mark.filterwarnings(HOPELESS)


@observes(view_radius=1, lookahead=1, flatten=False)
def careful(observation):
    return 2 if observation[2, 2, 1] else 0


def episodes_of(policy, env="easy", **options):
    result = evaluate(policy, env, **options).results[0]
    assert result.error is None
    run = result.runs[0]
    return {
        name: np.asarray(value).tolist()
        for name, value in vars(run).items()
        if "seconds" not in name
    }


@pytest.mark.parametrize("slip", [0, 0.2])
@pytest.mark.parametrize("policy", [careful, "blind"])
def test_results_do_not_depend_on_batch_size_or_engine(policy, slip):
    options = {"episodes": 60, "env_options": {"slip": slip, "num_levels": 40}}
    runs = [episodes_of(policy, batch_size=size, **options) for size in (1, 7, 1024)]
    assert (
        runs[0]
        == runs[1]
        == runs[2]
        == episodes_of(policy, engine="model", batch_size=5, **options)
    )
    assert runs[0]["level"] == [*range(40), *range(20)]


def test_a_network_gets_identical_results_at_any_batch_size(trained_run):
    runs = [episodes_of(trained_run, batch_size=size, episodes=1100) for size in (7, 1024)]
    assert runs[0] == runs[1]
    assert episodes_of(trained_run, batch_size=1, episodes=80)["steps"] == runs[0]["steps"][:80]


def test_a_seeded_run_repeats_and_another_seed_differs(trained_run):
    for policy in ("random", trained_run):
        runs = [episodes_of(policy, seed=seed, stochastic=True, episodes=200) for seed in (1, 1, 2)]
        assert runs[0] == runs[1] != runs[2]


def test_short_episodes_are_not_favoured():
    # Pushing down always times out, after 8 steps on one level and 160 on the other.
    options = {"levels": ["..\n@.", "..\n" * 20 + "@."]}
    run = episodes_of(lambda observation: 1, env_options=options, episodes=40, batch_size=3)
    assert run["steps"] == [8, 160] * 20


@pytest.mark.parametrize("env", ["hard", "classic", "tabular"])
def test_the_oracle_is_perfect_without_slip(env):
    figures = evaluate("oracle", env).results[0].figures
    perfect = {"mean_regret": 0, "par_rate": 1, "optimal_move_rate": 1, "blunders_per_episode": 0}
    assert {name: figures[name] for name in perfect} == perfect


@pytest.mark.parametrize(
    "options", [{}, {"slip": 0.15, "max_steps": 16, "rewards": {"crash": -2, "step": -0.3}}]
)
def test_results_agree_with_a_plain_loop(options):
    run = episodes_of(careful, "medium", episodes=60, env_options=options)
    env = gymnasium.make(env_id("medium"), split="test", **careful.observation_options, **options)
    plain = gymnasium.make(env_id("medium"), split="test", **options | {"rewards": "progress"})
    for number, seed in enumerate(Task("medium").seeds(np.arange(60)).tolist()):
        observation, info = env.reset(seed=seed, options={"level": number})
        plain.reset(seed=seed, options={"level": number})
        tally, over = np.zeros(6), False
        while not over:
            action, inner = careful(observation), env.unwrapped
            best, left = inner.optimal_actions()[action], inner.steps_to_goal()
            observation, reward, terminated, truncated, info = env.step(action)
            tally += (
                1,
                best,
                info["rejected"],
                left[action] < 0 < left.max(),
                reward,
                plain.step(action)[1],
            )
            over = terminated or truncated
        table = LevelTable(inner.level, slip=options.get("slip", 0))
        tally[5] = table.best_return(options.get("max_steps")) - tally[5]
        names = ("steps", "optimal_moves", "rejected_moves", "blunders", "returns", "regret")
        assert [run[name][number] for name in names] == pytest.approx(tally)
        assert run["outcome"][number] == (0 if info["is_success"] else 1 if terminated else 2)
    assert len(set(run["outcome"])) == 3


def test_a_run_is_scored_on_the_benchmarks_settings(tmp_path):
    own = {"slip": 0.5, "rewards": {"win": 100}, "max_steps": 3}
    run = train("classic", out=tmp_path, steps=500, settings=SMALL_RUN, env_options=own)
    result = evaluate(run, "classic", episodes=100).results[0]
    assert result.to_dict()["settings"] == {
        "rewards": {"win": 1, "crash": 0, "step": None, "progress": 1},
        "slip": 0,
    }
    assert (result.runs[0].steps.reshape(20, 5) == result.runs[0].steps[:5]).all()
    assert result.runs[0].returns.max() < 2
    assert result.to_dict()["split"] is None


@pytest.mark.filterwarnings("ignore:careful gives no action probabilities")
def test_exact_chances_stand_beside_the_sampled_ones():
    results = evaluate(
        ["random", "oracle", "lookahead-1", careful],
        "classic",
        exact=True,
        episodes=20_000,
        env_options={"slip": 0.2},
    ).results
    assert results[0].exact["win"] == pytest.approx(0.303425381, abs=1e-9)
    for result in results[:3]:
        assert result.exact["win"] == pytest.approx(result.figures["win_rate"], abs=0.013)
        assert result.exact["expected_return"] == pytest.approx(
            result.figures["mean_return"], abs=0.025
        )
    assert results[3].exact is None
    assert evaluate("oracle", LEVELS, exact=True, episodes=5).results[0].exact[
        "win"
    ] == pytest.approx(0.6)


def test_regret_where_no_crossing_exists():
    run = episodes_of(lambda observation: 1, LEVELS / "no_way.txt", episodes=1)
    assert (run["par"], run["regret"]) == ([-1], [pytest.approx(1 - 1 / 16)])


def test_a_planner_gets_a_private_copy_that_cannot_foresee_slips():
    foreseen = []

    @planner
    def vandal(env):
        action = int(env.optimal_actions().argmax())
        env.step(action)
        foreseen.append(env.get_state())
        env.reset()
        return action

    results = evaluate([vandal, "oracle"], "easy", episodes=30, env_options={"slip": 0.3}).results
    assert results[0].privileged
    assert results[0].runs[0].steps.tolist() == results[1].runs[0].steps.tolist()
    foreseen.clear()
    run = episodes_of(
        vandal, env_options={"levels": ["...\n.@."], "slip": 1, "max_steps": 1}, episodes=200
    )
    agreement = np.mean(
        [
            (state.row == 1) == (outcome == 0)
            for state, outcome in zip(foreseen, run["outcome"], strict=True)
        ]
    )
    assert agreement < 0.75


def raises_on_level_five(observation):
    env = gymnasium.make(env_id("easy"), split="test")
    if (observation == env.reset(options={"level": 5})[0]).all():
        raise KeyError("boom")
    return 0


class Batched:
    def __init__(self, answer):
        self.answer = answer

    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        return self.answer(observation), None


@pytest.mark.parametrize(
    ("policy", "words"),
    [
        (raises_on_level_five, "on level 5: KeyError: 'boom'"),
        (Batched(lambda rows: [raises_on_level_five(row) for row in rows]), "on level 5: KeyError"),
        (
            Batched(lambda rows: np.where(np.arange(len(rows)) == 3, 7, 0)),
            "on level 3: ValueError: 7 is not",
        ),
        (
            Batched(lambda rows: np.zeros((len(rows), 4), int)),
            "on level 0: ValueError: expected 8 actions",
        ),
        (Batched(lambda rows: np.zeros(len(rows))), "whole numbers"),
        (lambda observation: sys.exit(0), "on level 0: SystemExit"),
        (Batched(lambda rows: sys.exit(0)), "on level 0: SystemExit"),
        (lambda observation: None, "on level 0: ValueError: an action must be"),
    ],
)
def test_a_failing_policy_is_named_with_its_level_and_stops_no_other(policy, words):
    benchmark = evaluate({"mine": policy, "best": "oracle"}, "easy", episodes=8)
    assert words in benchmark.results[0].error
    assert [entry["win_rate"] for entry in benchmark.to_dict()["results"]] == [None, 1]
    assert benchmark.failures()[0].startswith("mine on Crossing/Easy-v0 failed on level")


def stepped_by_hand(model, venv, count):
    """Each level's steps, with SB3's own loop over one environment."""
    lengths = []
    for number in range(count):
        venv.set_options({"level": number})
        observation, memory, start, dones = venv.reset(), None, np.array([True]), [False]
        while not dones[0]:
            action, memory = model.predict(observation, memory, start, deterministic=True)
            (observation, _, dones, infos), start = venv.step(action), np.array([False])
        lengths.append(infos[0]["episode"]["l"])
    return lengths


@pytest.mark.filterwarnings("ignore:.* trained on the test split")
def test_recurrent_state_is_carried():
    venv = make_vec_env("easy", 1, split="test", view_radius=1)
    model = RecurrentPPO("MlpLstmPolicy", venv, seed=0, policy_kwargs={"lstm_hidden_size": 8})
    lengths = episodes_of(model, episodes=25, batch_size=4)["steps"]
    assert lengths == stepped_by_hand(model, venv, 25)
    assert len(set(lengths)) > 2


@pytest.mark.filterwarnings("ignore:.* trained on the test split")
def test_a_wrapper_stacks_and_normalises_without_learning_from_the_test():
    normal = VecNormalize(VecFrameStack(make_vec_env("easy", 1, 0, split="test"), 3))
    model = PPO("MlpPolicy", normal, n_steps=64, n_epochs=1, seed=0).learn(128)
    normal.training, seen = False, normal.obs_rms.count

    def wrapper(venv):
        wrapped = VecNormalize(VecFrameStack(venv, 3))
        wrapped.obs_rms = normal.obs_rms
        return wrapped

    results = evaluate(
        model, "easy", baselines="lookahead-1", wrapper=wrapper, episodes=25, batch_size=4
    ).results
    assert results[0].runs[0].steps.tolist() == stepped_by_hand(model, normal, 25)
    assert (normal.obs_rms.count, results[1].error) == (seen, None)


def test_a_maskable_model_gets_masks():
    model = MaskablePPO("MlpPolicy", make_vec_env("easy"), seed=0)
    assert sum(episodes_of(model, stochastic=True, episodes=100)["rejected_moves"]) == 0


def test_a_policy_subclass_and_a_users_reporter():
    class Down(Policy):
        def act(self, observations):
            return np.ones(len(observations), int)

    seen = []
    benchmark = evaluate(
        [Down(), LookaheadPolicy(2)], ["easy", "classic"], episodes=10, reporters=[seen.append]
    )
    assert seen == [benchmark]
    names = [(result.policy, result.env[9:-3]) for result in benchmark.results]
    assert names == [
        (policy, env) for env in ("Easy", "Classic") for policy in ("Down", "LookaheadPolicy")
    ]
    assert benchmark.results[0].figures["rejected_move_rate"] == 1
    assert "Paired differences" in str(benchmark)


def searcher(depth):
    """`lookahead-K` on the middle of the default view, so that all depths see the same."""
    policy, middle = LookaheadPolicy(depth, seed=0), slice(3 - depth, 4 + depth)
    return Batched(
        lambda rows: policy.act(rows.reshape(-1, 5, 7, 7)[:, : depth + 2, middle, middle])
    )


def test_seeds_are_grouped_and_scored_from_random_to_optimal():
    groups = {
        "search": [searcher(depth) for depth in (1, 2, 3)],
        "worse": [lambda observation: 0, lambda observation: 1],
        "best": "oracle",
        "chance": "random",
    }
    benchmark = evaluate(groups, ["easy", "medium"], episodes=200)
    figures = benchmark.results[0].figures
    assert figures["win_rate"] == pytest.approx(np.mean(figures["win_rate_by_seed"]))
    methods = {method["policy"]: method for method in benchmark.across_seeds["methods"]}
    assert methods["best"]["interquartile_mean"] == {"value": 1, "interval": None}
    assert methods["chance"]["interquartile_mean"]["value"] == 0
    search = methods["search"]["interquartile_mean"]
    assert search["interval"] is None  # Three seeds are too few for one.
    assert 0.7 < search["range"][0] < search["value"] < search["range"][1] < 1
    assert (methods["search"]["provisional"], methods["search"]["seeds"]) == (True, 3)
    assert benchmark.across_seeds["probability_of_improvement"][0]["value"] == 1
    assert (
        not evaluate({"ten": [searcher(1) for _ in range(10)]}, "easy", episodes=5)
        .results[0]
        .provisional
    )


def test_diagnostics(trained_run):
    policy = load_policy(trained_run)
    policy.trained_on = {"options": {"base_preset": "easy", "num_levels": 3}, "gamma": 0.9}
    network, scripted = evaluate([policy, "oracle"], "easy", episodes=30, diagnose=True).results
    seen = evaluate(policy, "easy", split="train", episodes=3).results[0].figures["win_rate"]
    assert network.diagnostics["generalisation"] == {
        "training_win_rate": seen,
        "gap": seen - network.figures["win_rate"],
    }
    table = LevelTable(generate_level("easy", 0, "test"))
    assert network.diagnostics["critic"]["points"][0][0] == pytest.approx(
        table.values(0.9)[table.start_state], abs=1e-4
    )
    assert scripted.diagnostics is None
    assert sum(row["episodes"] for row in network.figures["win_rate_by_par"]) == 30


def test_the_worst_failures_replay():
    result = evaluate("random", "easy", episodes=300, env_options={"slip": 0.3}).results[0]
    run, env = result.runs[0], gymnasium.make(env_id("easy"), split="test", slip=0.3)
    regrets = [run.regret[failure.episode] for failure in run.worst]
    assert regrets[:3] == sorted(run.regret[~run.won])[:-4:-1]
    for _, level, seed, actions in map(dataclasses.astuple, run.worst):
        env.reset(seed=seed, options={"level": level})
        assert [any(env.step(action)[2:4]) for action in actions] == [False] * (
            len(actions) - 1
        ) + [True]


def test_unfair_or_missing_figures_are_warned_of(trained_run):
    peeker = load_policy(trained_run)
    peeker.trained_on = {"options": {"split": "test"}}
    with pytest.warns(UserWarning, match="trained on the test split"):
        evaluate(peeker, "easy", episodes=1)
    with pytest.warns(UserWarning, match="no exact outcomes"):
        evaluate(careful, "easy", episodes=1, exact=True)
    with pytest.raises(ValueError, match="twice"):
        evaluate({"one": [trained_run, str(trained_run)]}, "easy")
    assert "Easy-v0 with preset hard" in str(
        evaluate("oracle", "easy", episodes=1, env_options={"preset": "hard"})
    )


def test_a_view_that_a_policy_cannot_take_is_refused_or_marked(crossing):
    options = {"view_radius": 5}
    for policies in ("ppo", ["lookahead-2", "random"]):
        with pytest.raises(ValueError, match="cannot play with view_radius=5"):
            evaluate(policies, "easy", baselines="forward", episodes=1, env_options=options)
    assert crossing("watch", "easy", "--policy", "ppo", "-e", "view_radius=1")[0] == 2
    policies = {"mine": lambda observation: 0, "search": "lookahead-2"}
    results = evaluate(policies, "easy", episodes=1, env_options=options).results
    assert [result.observation["view_radius"] for result in results] == [5, 2]
    assert [result.label for result in results] == ["mine", "search (ignores view_radius=5)"]


@pytest.mark.parametrize(("won", "lost", "episodes"), [(1000, 1000, 2000), (400, 200, 1200)])
def test_every_level_of_a_list_counts_equally(won, lost, episodes):
    levels = [Level.from_text("..\n@.")] * won + [Level.from_text("..\nX. 0\n@.")] * lost
    benchmark = evaluate("forward", env_options={"levels": levels})
    entry = benchmark.to_dict()["results"][0]
    assert (entry["win_rate"], entry["episodes"]) == (pytest.approx(won / len(levels)), episodes)
    assert benchmark.failures(0.7)
    assert f"10 fixed levels of {len(levels):,}" in str(
        evaluate("forward", episodes=10, env_options={"levels": levels})
    )


def test_what_may_be_named_as_an_environment_or_a_policy():
    assert (
        evaluate(careful, generate_level("classic", 0), episodes=1).results[0].env == "own levels"
    )
    assert evaluate(careful, "tabular", episodes=1).results[0].error is None
    with pytest.raises(ValueError, match="name the environment"):
        evaluate("oracle", gymnasium.make(env_id("easy")))
    with pytest.raises(ValueError, match="cannot make a Batched"):
        evaluate(Batched, "easy")


def test_a_quantile_network_has_a_critic_too():
    model = QRDQN("MlpPolicy", make_vec_env("easy"), buffer_size=10)
    assert (
        evaluate(model, "easy", episodes=2, diagnose=True)
        .results[0]
        .diagnostics["critic"]["states"]
        > 1
    )


def test_episodes_stand_when_their_exact_figures_cannot_be_had():
    policy = Batched(lambda rows: np.zeros(len(rows), int))
    policy.action_probabilities = lambda rows: np.ones((len(rows), 4))
    with pytest.warns(UserWarning, match="missing for Batched: .* sum to 1"):
        result = evaluate(policy, "classic", episodes=5, exact=True).results[0]
    assert (result.figures["win_rate"], result.exact) == (0.8, None)


@pytest.mark.parametrize(
    ("split", "options", "count"),
    [("validation", {}, 50), (None, {}, 50), ("train", {}, 30), ("test", {"num_levels": 7}, 7)],
)
def test_an_ids_few_training_levels_do_not_limit_the_held_out_ones(split, options, count):
    how = {"split": split, "episodes": 50, "env_options": options}
    (result,) = evaluate("forward", "Crossing/Suite-Generalisation-v0", **how).results
    assert len(set(result.runs[0].level)) == result.to_dict()["levels"] == count


def test_the_failures_shown_hold_each_kind():
    (run,) = evaluate("lookahead-1", "medium").results[0].runs
    assert [run.outcome[failure.episode] for failure in run.worst[:3]] == [TIMEOUT] * 3
    shown = failures_to_show([run, run])
    assert [run.outcome[failure.episode] for failure in shown] == [TIMEOUT, CRASH, TIMEOUT]
    assert run.regret[shown[1].episode] == run.regret[run.outcome == CRASH].max()
    assert len({failure.level for failure in shown}) == 3
