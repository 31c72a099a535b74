import json
import re
import warnings
from functools import partial

import gymnasium
import numpy as np
import pytest
from crossing_agents import load_policy
from crossing_training import PROBES, assert_learns, make_vec_env, probe
from crossing_training.probes.catalog import CASES, CATALOG
from crossing_training.probes.faults import RIGHT, q_values, tables_of
from crossing_training.probes.outcomes import (
    FAULTY,
    OPTIMAL,
    classify,
    policy_routes,
    routes_of,
)
from stable_baselines3 import A2C
from stable_baselines3.common.vec_env import VecNormalize

from crossing_env import Action
from crossing_env.registration import PROBE_IDS
from tests.crossing_training.probes import small_learners
from tests.helpers import python

PLANTED = [
    pytest.param(partial(getattr(small_learners, name), bug=bug), suspect, id=f"{name}-{bug}")
    for name, bugs in small_learners.BUGS.items()
    for bug, suspect in bugs.items()
]
EVERY_CASE = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


def case_of(env_id, gamma):
    return next(
        case for case in CASES.values() if env_id.endswith(case.env_id) and case.gamma == gamma
    )


def converged(case, equation):
    """The policy of a learner that has this fault and unlimited steps, found with no training."""
    env, moves = gymnasium.make(case.env_id, max_steps=99), {}
    for number, route in enumerate(routes_of(case, equation)):
        observation, _ = env.reset(options={"level": number})
        for action in route.actions:
            moves.setdefault(observation.tobytes(), action)
            observation, *_ = env.step(action)
    return lambda observation: moves.get(observation.tobytes(), Action.DOWN)


def scripted(choose):
    """A learner that ends where the equation `choose(case, steps, seed)` does."""

    def learn(env_id, steps, gamma, seed):
        case = case_of(env_id, gamma)
        return converged(case, choose(case, steps, seed))

    return learn


def verdicts(report):
    return {result.name: result.verdict for result in report.probes}


def test_the_ids_are_those_of_the_cases():
    assert {case.env_id for case in CASES.values()} == set(PROBE_IDS)


@pytest.mark.parametrize("env_id", PROBE_IDS)
def test_an_id_gives_flat_floats_without_a_warning(env_id):
    with warnings.catch_warnings(action="error"):
        spaces = [gymnasium.make(f"crossing_env:{env_id}").observation_space]
        for mode in ("vector_entry_point", "sync"):
            envs = gymnasium.make_vec(f"crossing_env:{env_id}", 2, vectorization_mode=mode)
            assert envs.reset(seed=0)[0].dtype == np.float32
            spaces.append(envs.single_observation_space)
    assert all(space.dtype == np.float32 and len(space.shape) == 1 for space in spaces)


@EVERY_CASE
def test_the_right_values_are_the_answer_keys(case):
    for table, q, route in zip(
        tables_of(case), q_values(case, RIGHT), routes_of(case, RIGHT), strict=True
    ):
        exact, live = table.q_values(case.gamma), ~table.terminal
        assert q[live] == pytest.approx(exact[live], abs=1e-6)
        assert route.value == pytest.approx(exact[table.start_state].max())


def test_a_misspelt_equation_is_not_solved_as_the_right_one():
    with pytest.raises(KeyError, match="endles"):
        q_values(CASES["Endings"], "endles")


@EVERY_CASE
def test_a_routes_value_is_the_return_of_real_play(case):
    env = gymnasium.make(case.env_id, max_steps=200)
    for moves in ([0, 0, 0], [1, 1, 1], [3, 2, 0], [0, 3, 1]):
        # An action that depends on the observation alone.
        policy = load_policy(lambda seen, moves=moves: moves[int(seen.nonzero()[0].sum()) % 3])
        for number, route in enumerate(policy_routes(case, policy)):
            (observation, _), rewards, ended = env.reset(options={"level": number}), [], False
            while not ended:
                observation, reward, *flags, _ = env.step(policy.predict(observation)[0])
                rewards, ended = [*rewards, reward], any(flags)
            assert route.value == pytest.approx(np.polyval(rewards[::-1], case.gamma), abs=1e-6)


@pytest.mark.parametrize("name", PROBES)
def test_a_fault_fails_its_own_probe_and_none_that_it_needs(name):
    for case in CATALOG[name].cases:
        assert classify(case, case.equation, routes_of(case, case.equation)) == FAULTY
        others = [other for need in case.needs for other in CATALOG[need].cases]
        for other in others + ([] if name == "rewards" else [CASES[case.control]]):
            assert classify(other, RIGHT, routes_of(other, case.equation)) == OPTIMAL


@pytest.mark.parametrize(
    ("equation", "suspect"),
    [("negated", "rewards"), ("myopic", "credit"), ("endless", "endings"), ("cut", "timeouts")],
)
def test_suspects_name_the_cause_and_not_the_symptoms(equation, suspect):
    report = probe(scripted(lambda *_: equation))
    assert report.suspects == [suspect]
    assert [name for name, verdict in verdicts(report).items() if verdict == "fault"] == [suspect]


def test_the_cause_is_named_though_only_a_symptom_was_asked_for():
    report = probe(scripted(lambda *_: "myopic"), only="timeouts")
    assert verdicts(report) == {"credit": "fault", "timeouts": "inconclusive"}


def test_two_separate_faults_are_both_named():
    both = scripted(lambda case, *_: "patient" if case.name == "Discount" else "cut")
    assert probe(both).suspects == ["discount", "timeouts"]


@pytest.mark.parametrize(
    ("fails", "verdict", "reason"),
    [
        (lambda case, steps, seed: case.name == "Timeouts", "fault", "four more seeds"),
        (lambda case, steps, seed: case.name == "Timeouts" and steps < 6000, "pass", "twice"),
        (
            lambda case, steps, seed: case.name == "Timeouts" and steps < 20_000,
            "inconclusive",
            "more steps: try --steps-scale 8",
        ),
        (
            lambda case, steps, seed: case.name == "Timeouts" and seed != 2000,
            "inconclusive",
            "some seeds only",
        ),
        (
            lambda case, steps, seed: case.name == "Timeouts" and seed != 3000,
            "inconclusive",
            "depends on the seed",
        ),
        (
            lambda case, steps, seed: case.name == "Timeouts" or seed == 4000,
            "inconclusive",
            "control",
        ),
    ],
)
def test_a_fault_needs_every_run_to_agree(fails, verdict, reason):
    learner = scripted(lambda *run: "myopic" if fails(*run) else RIGHT)
    [result] = probe(learner, only="timeouts").probes
    assert result.verdict == verdict
    assert reason in result.reason


def test_one_good_seed_of_several_rules_out_a_fault():
    learner = scripted(lambda case, steps, seed: RIGHT if seed == 1 else "cut")
    assert verdicts(probe(learner, only="timeouts", seeds=range(3))) == {"timeouts": "inconclusive"}


def test_a_learner_that_never_changes_is_suspected_but_not_blamed():
    report = probe(lambda env_id, steps, gamma, seed: lambda observation: Action.UP)
    assert report.suspects == ["rewards"]
    assert "fault" not in verdicts(report).values()


@pytest.mark.parametrize("learner", [small_learners.ppo, small_learners.dqn, "q-learning"])
def test_a_right_learner_passes(learner):
    report = probe(learner)
    assert (report.passed, report.suspects, list(verdicts(report))) == (True, [], list(PROBES))


@pytest.mark.slow
@pytest.mark.parametrize(("learner", "suspect"), PLANTED)
def test_a_planted_bug_is_named(learner, suspect):
    assert probe(learner).suspects == [suspect]


def test_a_real_fault_is_explained_with_its_values():
    with pytest.raises(AssertionError) as failure:
        assert_learns(partial(small_learners.dqn, bug="timeout-as-termination"), "timeouts")
    lines = [" ".join(line.split()) for line in str(failure.value).splitlines()]
    assert {"timeouts: fault", "Optimal: UP (worth -0.90)", "Suspects: timeouts"} < set(lines)
    [values] = [line.split()[-3:] for line in lines if line.startswith("row 0, column 0")]
    assert list(map(float, values)) == pytest.approx([-0.5, -0.9, -0.5], abs=0.05)
    assert any("done = terminated or truncated" in line for line in lines)


def test_a_weak_learner_is_not_blamed():
    report = probe(partial(small_learners.dqn, sync=312), only="credit")
    assert verdicts(report) == {"credit": "inconclusive"}


def raises():
    raise KeyError("lost")


def exits():
    raise SystemExit(0)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (raises, r"KeyError: 'lost' \(.*test_probes.py, line"),
        (exits, "SystemExit"),
        (lambda: None, "returned nothing"),
        (lambda: iter(()), "yielded nothing"),
        (lambda: 3, "int is no policy"),
        (lambda: lambda observation: 4, "policy failed.*an action must be"),
        (lambda: lambda observation: 0.5, "policy failed.*an action must be"),
    ],
)
def test_a_learner_that_fails_is_named_with_its_probe_and_the_rest_run(mistake, message):
    right = scripted(lambda *_: RIGHT)

    def learn(env_id, steps, gamma, seed):
        return mistake() if "Credit" in env_id else right(env_id, steps, gamma, seed)

    report = probe(learn)
    assert verdicts(report) == dict.fromkeys(PROBES, "pass") | {"credit": "inconclusive"}
    assert re.search(message, report.probes[2].error)
    assert "Probe-Credit-v0" in str(report)


def test_a_network_that_needs_normalised_observations_is_not_judged_without_them():
    def learn(env_id, steps, gamma, seed):
        return A2C("MlpPolicy", VecNormalize(make_vec_env(env_id)))

    assert "normalize_obs" in probe(learn, only="rewards").probes[0].error


def test_values_that_are_not_numbers_still_give_json():
    def learn(env_id, steps, gamma, seed):
        return small_learners.Greedy(
            lambda seen: np.zeros((len(seen), 4)), lambda seen: np.full(len(seen), np.nan)
        )

    report = probe(learn, only="rewards")
    stored = json.loads(json.dumps(report.to_dict(), allow_nan=False))
    assert stored["probes"][0]["runs"][0]["levels"][0]["values"][0]["learned"] is None
    assert "nan" in str(report)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"only": "timeout"}, "did you mean 'timeouts'"),
        ({"only": []}, "only must not be empty"),
        ({"seeds": []}, "seeds must not be empty"),
        ({"seeds": [-1]}, "a seed must be"),
        ({"steps_scale": float("nan")}, "steps_scale must be"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        probe("q-learning", **arguments)


def test_q_learning_is_probed_without_torch():
    code = """
import sys
sys.modules["torch"] = None
from crossing_training import probe
print(probe("q-learning", only="credit").passed)
"""
    assert python(code) == "True\n"
