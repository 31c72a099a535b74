import json
import re
import warnings

import gymnasium
import numpy as np
import pytest
from crossing_agents import load_policy
from crossing_training import PROBES, assert_learns, make_vec_env, probe
from crossing_training.diagnosis.probes.catalog import CASES, CATALOG
from crossing_training.diagnosis.probes.faults import RIGHT, q_values, tables_of
from crossing_training.diagnosis.probes.outcomes import (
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
from tests.crossing_training.probes.scripted import converged, scripted, verdicts
from tests.helpers import python

EVERY_CASE = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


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


@pytest.mark.parametrize("name", [name for name in CASES if name != "Values-Slip"])
def test_a_routes_value_is_the_return_of_real_play(name):
    case = CASES[name]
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


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.control])
def test_a_fault_fails_its_own_case_and_neither_its_control_nor_what_it_needs(name):
    case = CASES[name]
    assert classify(case, case.equation, routes_of(case, case.equation)) == FAULTY
    others = [other for need in case.needs for other in CATALOG[need]]
    for other in others + ([] if name.startswith("Rewards") else [CASES[case.control]]):
        assert classify(other, RIGHT, routes_of(other, case.equation)) == OPTIMAL


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.control])
def test_the_moves_that_fail_a_case_fail_its_control_too(name):
    case, control = CASES[name], CASES[CASES[name].control]
    if control.env_id == case.env_id or control.name == f"{name}-Control" != "Endings-Control":
        routes = policy_routes(control, load_policy(converged(case, case.equation)))
    else:  # It has other levels. On those, waiting for ever or going straight up is wrong.
        wrong = Action.UP if control.name == "Rewards-Mirror" else Action.DOWN
        routes = policy_routes(control, load_policy(lambda observation: wrong))
    assert classify(control, RIGHT, routes) != OPTIMAL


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


def test_a_probe_rests_on_its_own_control():
    def learn(env_id, steps, gamma, seed):
        if "Endings-Mirror" in env_id:  # It has settled on going up, as a PPO soon does there.
            return lambda observation: Action.UP
        return scripted(lambda *_: "cut")(env_id, steps, gamma, seed)

    report = probe(learn)
    assert (verdicts(report)["endings"], report.suspects) == ("inconclusive", ["timeouts"])


def test_what_a_time_out_fault_hides_does_not_pass():
    report = probe(scripted(lambda *_: "cut"), only=["rewards", "final-observation", "autoreset"])
    assert list(verdicts(report).values()) == ["pass", "skipped", "skipped"]
    assert report.passed


def test_a_doubt_about_final_observations_is_one_about_filler_steps():
    def choose(case, steps, seed):
        return RIGHT if (case.name, seed) == ("Final-Observation", 1000) else "restarted"

    assert "fault" not in verdicts(probe(scripted(choose), only="autoreset")).values()


def test_without_values_a_fault_states_the_behaviour_and_more_causes():
    [result] = probe(scripted(lambda *_: "patient"), only="discount").probes
    assert result.reason.startswith("It waits for small rewards")
    assert any("clipped" in cause for cause in result.causes)


def test_a_warm_up_is_not_taken_for_poor_settings():
    text = str(probe(small_learners.DQN(warm_up=10_000), only=["rewards", "credit"]))
    assert "warm-up" in text
    assert "learning rate" not in text


def test_a_real_fault_is_explained_with_its_values():
    with pytest.raises(AssertionError) as failure:
        assert_learns(small_learners.DQN("timeout-as-termination"), "timeouts")
    lines = [" ".join(line.split()) for line in str(failure.value).splitlines()]
    assert {"timeouts: fault", "Optimal: UP (worth -0.90)", "Suspects: timeouts"} < set(lines)
    [values] = [line.split()[-3:] for line in lines if line.startswith("row 0, column 0")]
    assert list(map(float, values)) == pytest.approx([-0.5, -0.9, -0.5], abs=0.05)
    assert any("done = terminated or truncated" in line for line in lines)


def test_a_weak_learner_is_not_blamed():
    report = probe(small_learners.DQN(sync=312), only="credit")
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
def test_a_learner_that_fails_is_named_with_its_probe_and_is_not_run_again(mistake, message):
    right, asked = scripted(lambda *_: RIGHT), []

    def learn(env_id, steps, gamma, seed):
        asked.append(env_id)
        return mistake() if "Credit" in env_id else right(env_id, steps, gamma, seed)

    report = probe(learn)
    assert list(verdicts(report).values()) == ["pass"] * 2 + ["inconclusive"] * (len(PROBES) - 2)
    assert re.search(message, report.probes[2].error)
    assert len(asked) == 4
    assert str(report).count("Probe-Credit-v0") == 1
    assert "did not run" in str(report).splitlines()[-1]


@pytest.mark.parametrize(("resets", "suspects"), [(True, ["resets"]), (False, [])])
def test_stepping_on_after_a_truncation_has_a_name(resets, suspects):
    def learn(env_id, steps, gamma, seed):
        env = gymnasium.make(env_id).unwrapped
        if resets:
            env.reset(seed=seed)
        for _ in range(steps):
            env.step(Action.DOWN)

    report = probe(learn)
    assert (report.suspects, report.passed) == (suspects, False)
    assert ("if terminated or truncated" in str(report)) == resets


def test_a_network_that_needs_normalised_observations_is_not_refused():
    def learn(env_id, steps, gamma, seed):
        return A2C("MlpPolicy", VecNormalize(make_vec_env(env_id)))

    assert probe(learn, only="rewards").error is None


def test_values_that_are_not_numbers_still_give_json():
    def learn(env_id, steps, gamma, seed):
        return small_learners.Greedy(
            lambda seen: np.zeros((len(seen), 4)), lambda seen: np.full(len(seen), np.nan)
        )

    report = probe(learn, only="values")
    stored = json.loads(json.dumps(report.to_dict(), allow_nan=False))
    assert stored["probes"][-1]["runs"][0]["levels"][0]["values"][0]["learned"] is None
    assert "nan" in str(report)
    assert report.suspects == ["values"]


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
