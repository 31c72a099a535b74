import gymnasium
import numpy as np
import pytest
from crossing_agents import (
    BlindPolicy,
    LookaheadPolicy,
    OraclePolicy,
    load_policy,
    q_learning,
    sarsa,
    value_iteration,
)
from crossing_training import evaluate
from gymnasium.wrappers import FlattenObservation, FrameStackObservation

from crossing_env import ENV_IDS, CrossingEnv, Level, exact_outcome, solve
from tests.helpers import HOPELESS, PRESETS, env_id, example

pytestmark = pytest.mark.filterwarnings(HOPELESS)
LADDER = {
    "easy": (0.92, 0.98, 1.0),
    "medium": (0.87, 0.99, 1.0),
    "hard": (0.31, 0.79, 0.98),
    "expert": (0.01, 0.14, 0.46),
}


def figures(policies, env, name, **options):
    return [result.figures[name] for result in evaluate(policies, env, **options).results]


@pytest.mark.parametrize("name", PRESETS)
def test_the_oracle_always_wins_in_par_and_forward_never_wins(name):
    assert figures("oracle", name, "par_rate", episodes=3000) == [1]
    assert figures("forward", name, "win_rate", episodes=3000) == [0]


@pytest.mark.parametrize("name", ENV_IDS)
def test_reward_thresholds_part_the_oracle_from_the_rest(name):
    oracle, *rest = figures(["oracle", "random", "forward"], name, "mean_return")
    assert max(rest) < gymnasium.spec(name).reward_threshold <= oracle


@pytest.mark.parametrize(
    "name",
    [
        "easy",
        "medium",
        *(pytest.param(name, marks=pytest.mark.slow) for name in ("hard", "expert")),
    ],
)
def test_the_difficulty_ladder(name):
    policies = ["lookahead-1", "lookahead-3", "lookahead-6"]
    rates = figures(policies, name, "win_rate", split="validation", episodes=4000)
    assert rates == pytest.approx(LADDER[name], abs=0.1)


def best_moves(text, depth):
    policy = LookaheadPolicy(depth)
    env = CrossingEnv(levels=[text], **policy.observation_options)
    return policy.action_probabilities(env.reset()[0][None])[0].tolist()


def test_lookahead_takes_the_soonest_win_then_the_highest_row_then_the_latest_crash():
    assert best_moves("...\n...\n.@.", 5) == [1, 0, 0, 0]
    assert best_moves(example("first_road").to_text(), 5) == [0, 0, 1, 0]
    assert best_moves("...\n...\n.X. 0\n.@.", 1) == [0, 0, 0.5, 0.5]
    policy = LookaheadPolicy(2)
    env = CrossingEnv(levels=["...\n...\n...\n.@."], flatten=False, **policy.observation_options)
    planes = env.reset()[0]
    planes[3] = 1  # Every cell is hit on the second turn,
    planes[2, 3, 2] = planes[2, 2, 1] = 1  # and up and left already on the first.
    assert policy.action_probabilities(planes[None]).tolist() == [[0, 0, 0, 1]]


def test_lookahead_breaks_ties_at_random_and_checks_its_observation():
    policy = LookaheadPolicy(1, seed=0)
    observation = CrossingEnv(
        levels=["...\n...\n.X. 0\n.@."], **policy.observation_options
    ).reset()[0]
    actions, _ = policy.predict(np.tile(observation, (2000, 1)), deterministic=True)
    assert np.bincount(actions) / 2000 == pytest.approx([0, 0, 0.5, 0.5], abs=0.04)
    with pytest.raises(ValueError, match="view_radius"):
        policy.predict(np.zeros(245, np.int8))


@pytest.mark.parametrize("name", ["random", "forward", "oracle", "blind", "lookahead-2"])
@pytest.mark.parametrize(
    "options", [{}, {"flatten": False}, {"obs_type": "state", "num_levels": 1}]
)
def test_predict_takes_one_observation_or_a_batch(name, options):
    policy = load_policy(name)
    options = {"num_levels": 20} | options | dict(policy.observation_options)
    env, envs = (
        gymnasium.make(env_id("easy"), **options),
        gymnasium.make_vec(env_id("easy"), 3, **options),
    )
    for one, shape in ((env, ()), (envs, (3,))):
        observation, _ = one.reset(seed=0)
        policy.bind(one)
        actions, _ = policy.predict(observation)
        assert actions.shape == shape
        one.step(actions)


def test_the_oracle_needs_its_environment_and_goes_up_where_all_is_lost():
    with pytest.raises(ValueError, match="bind"):
        OraclePolicy().predict(0)
    env = CrossingEnv(levels=[example("no_way")])
    assert OraclePolicy(env).predict(env.reset()[0])[0] == 0


def test_the_blind_baseline_replays_the_best_plan_of_its_training_levels():
    env, policy = CrossingEnv(preset="easy", split="test", num_levels=60), BlindPolicy()
    policy.bind(env)
    training = CrossingEnv(preset="easy")
    plans = set()
    for number in range(60):
        training.reset(options={"level": number})
        plans.add(solve(training.level).plan)
    rivals = [BlindPolicy(plan) for plan in plans]
    rates = figures(
        [BlindPolicy(policy.actions), *rivals], "easy", "win_rate", split="train", episodes=60
    )
    assert policy.actions in plans
    assert rates[0] == max(rates) > min(rates)


def steps_to_win(policy, env):
    state, info = env.reset(seed=0)
    steps, over = 0, False
    while not over:
        state, _, terminated, truncated, last = env.step(policy.predict(state)[0])
        steps, over = steps + 1, terminated or truncated
    return (steps if last["is_success"] else None), info["par"]


def test_q_learning_reaches_par_on_a_medium_level():
    env = gymnasium.make(env_id("medium"), obs_type="state", num_levels=1)
    steps, par = steps_to_win(q_learning(env), env)
    assert steps == par


@pytest.mark.parametrize("learn", [value_iteration, q_learning, sarsa])
def test_each_learner_reaches_par_on_tabular_and_refuses_another_level(learn):
    env = gymnasium.make(env_id("tabular"))
    policy = learn(env)
    assert steps_to_win(policy, env) == (7, 7)
    policy.bind(env)
    other = Level(5, 5, 0, policy.level.lanes)
    with pytest.raises(ValueError, match="another level"):
        policy.bind(gymnasium.make(env_id("tabular"), levels=[other]))
    with pytest.raises(ValueError, match="state"):
        learn(gymnasium.make(env_id("easy")))


@pytest.mark.parametrize("name", ["random", "forward", "blind", "oracle"])
def test_a_bound_policy_tells_one_wrapped_observation_from_a_batch(name):
    stacked = FrameStackObservation(gymnasium.make(env_id("classic")), 2)
    for env in (stacked, FlattenObservation(gymnasium.make(env_id("tabular")))):
        policy, (observation, _) = load_policy(name), env.reset(seed=0)
        policy.bind(env)
        assert policy.predict(observation)[0].shape == ()
        assert policy.predict(observation[None])[0].shape == (1,)


def test_lookahead_takes_one_observation_of_any_integer_type():
    observation, _ = CrossingEnv().reset(seed=0)
    actions = [LookaheadPolicy(3, 0).predict(one)[0] for one in (observation, observation.tolist())]
    assert actions[0].tolist() == actions[1].tolist()


@pytest.mark.parametrize(
    ("learn", "name", "value"),
    [
        (value_iteration, "gamma", 1.5),
        (q_learning, "gamma", np.nan),
        (q_learning, "episodes", -5),
        (q_learning, "initial_value", np.inf),
        (sarsa, "epsilon", 5),
        (sarsa, "learning_rate", -1),
    ],
)
def test_the_tabular_learners_check_their_numbers(learn, name, value):
    with pytest.raises(ValueError, match=name):
        learn(gymnasium.make(env_id("tabular")), **{name: value})


def test_a_tabular_policy_has_an_exact_outcome_on_its_own_level_alone():
    policy = value_iteration(gymnasium.make(env_id("tabular")))
    assert exact_outcome(policy.level, policy).win == 1
    with pytest.raises(ValueError, match="another level"):
        exact_outcome(example("first_road"), policy)
