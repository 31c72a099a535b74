import gymnasium
import numpy as np
import pytest
from crossing_training import assert_learns, probe
from crossing_training.diagnosis.probes.catalog import CASES
from crossing_training.diagnosis.probes.faults import RIGHT, q_values, tables_of
from crossing_training.diagnosis.probes.outcomes import routes_of
from crossing_training.diagnosis.probes.values import exact

from tests.crossing_training.probes.scripted import case_of, converged, scripted, verdicts


def right_policy(valued):
    return scripted(lambda *_: RIGHT, valued)


def on(name, change):
    """Exact values, except on one case."""
    return lambda value, case, steps, seed: change(value) if case.name == name else value


def noise(seed):
    return np.random.default_rng(seed).normal()


@pytest.mark.parametrize("name", ["Values-Stream", "Values-Slip"])
def test_no_action_matters_where_one_value_is_expected(name):
    for table, q in zip(tables_of(CASES[name]), q_values(CASES[name], RIGHT), strict=True):
        assert np.ptp(q[~table.terminal]) < 1e-6


@pytest.mark.parametrize(
    ("valued", "words"),
    [
        (on("Values-Chain", lambda value: 0.3), "the same in every state"),
        (on("Values-Chain", lambda value: 0.8 - value), "along a chain"),
        (on("Values-Stream", lambda value: 2.4 * value), "too high: 2.40 times"),
        (on("Values-Stream", lambda value: 0.8 * value), "too low: 0.80 times"),
        (on("Values-Slip", lambda value: 1.2 * value), "only under chance"),
        (lambda value, case, steps, seed: value + steps / 1000, "diverge"),
        (lambda value, case, steps, seed: np.inf, "diverge"),
        (lambda value, case, steps, seed: noise(seed) / 20, "same after four times the steps"),
    ],
)
def test_wrong_values_are_described(valued, words):
    [result] = probe(right_policy(valued), only="values").probes
    assert result.verdict == "fault"
    assert words in result.reason


@pytest.mark.parametrize(
    "valued",
    [
        lambda value, case, steps, seed: value * 0.1,
        lambda value, case, steps, seed: value * (3 if "Chain" in case.name else 15),
        lambda value, case, steps, seed: value * steps / (steps + 50_000),
        lambda value, case, steps, seed: value * (1 - 2 * case.gamma**4 * steps**-0.1),
        on("Values-Stream", lambda value: value + 0.1 * np.log(4) / 0.2),
        on("Values-Slip", lambda value: value / 3),
        lambda value, case, steps, seed: value - ("Slip" in case.name) * (0.1 + seed % 3000 / 2000),
    ],
    ids=["scaled", "normalised", "slow", "slow-to-bootstrap", "entropy", "huber", "noisy"],
)
def test_a_right_learners_values_pass(valued):
    assert verdicts(probe(right_policy(valued), only="values")) == {"values": "pass"}


def test_a_policy_without_values_is_skipped_and_fails_nothing():
    report = probe(right_policy(None), only="values")
    assert (verdicts(report), report.passed) == ({"values": "skipped"}, True)
    assert_learns(right_policy(None), "values")


@pytest.mark.parametrize(
    ("equation", "name"),
    [
        *[("myopic", "credit"), ("endless", "endings"), ("patient", "discount")],
        *[("impatient", "discount"), ("cut", "timeouts"), ("restarted", "final-observation")],
        ("filler", "autoreset"),
    ],
)
def test_a_fault_is_named_only_if_the_values_are_its_own(equation, name):
    def only_there(case, steps, seed):
        return equation if case.equation == equation else RIGHT

    def another_value(value, case, steps, seed):
        return -1.15 if case.equation == equation else value

    agreeing = probe(scripted(only_there, lambda value, *_: value), only=name)
    assert agreeing.suspects == [name]
    assert "Its values are the fault's too" in agreeing.probes[0].reason
    contradicting = probe(scripted(only_there, another_value), only=name)
    assert verdicts(contradicting) == {name: "inconclusive"}


@pytest.mark.parametrize("scale", [10, 0.5])
def test_values_on_another_scale_neither_hide_a_fault_nor_confirm_it(scale):
    def valued(value, case, steps, seed):
        return max(scale, 1) * value if case.equation == "cut" else scale * value

    report = probe(scripted(lambda *_: "cut", valued), only="timeouts")
    assert report.suspects == ["timeouts"]
    assert "no values on the rewards' scale" in report.probes[0].reason
    assert any("advantages" in cause for cause in report.probes[0].causes)


@pytest.mark.parametrize(("seeing", "verdict"), [(0.5, "inconclusive"), (0.02, "fault")])
def test_a_slow_actor_is_not_called_blind_if_its_critic_sees(seeing, verdict):
    def learn(env_id, steps, gamma, seed):
        case = case_of(env_id, gamma)
        policy = converged(case, "blind")
        if case.name == "Observations":
            env = gymnasium.make(env_id)
            known = {
                env.reset(options={"level": number})[0].tobytes(): route.value
                for number, route in enumerate(routes_of(case, RIGHT))
            }
            policy.values = lambda seen: [seeing * known.get(one.tobytes(), 0) for one in seen]
        return policy

    assert verdicts(probe(learn, only="observations")) == {"observations": verdict}


def test_a_slow_critic_may_dip_in_one_state_before_the_goals_value_reaches_it():
    # A DQN's values of the chain at a fiftieth of its learning rate, for each budget
    measured = {
        4000: [-0.04, -0.05, -0.07, 0],
        8000: [-0.19, -0.17, -0.15, -0.08],
        32_000: [-0.16, -0.07, 0.08, 0.69],
    }

    def valued(value, case, steps, seed):
        on_chain = case.name == "Values-Chain"
        return measured[steps][np.abs(exact(case) - value).argmin()] if on_chain else value

    assert verdicts(probe(right_policy(valued), only="values")) == {"values": "pass"}
