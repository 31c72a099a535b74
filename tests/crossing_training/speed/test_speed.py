"""That the measurements are sound. No test here holds a time against a target."""

import json

import pytest
from crossing_training.speed.timing import compare, limited

from crossing_env._support import extras


def test_a_comparison_takes_turns_and_reports_the_ratio():
    calls = []

    def work(name, units):
        return lambda: (calls.append(name), (units, 1.0))[1]

    row = compare("work", work("ours", 6), "peer", work("theirs", 4), seconds=1e-9, target=2)
    assert calls == ["ours", "theirs"] * 4
    assert (row.value, row.peer_value, row.ratio, row.met) == (6, 4, 1.5, False)
    assert [limited("work", value, "s", 2).met for value in (1, 3)] == [True, False]


def test_the_command_measures_beside_cartpole(crossing):
    status, output, table = crossing(
        "speed", "--only", "batch", "--only", "single", "--seconds", 0.001, "--json", "-"
    )
    rows = json.loads(output)["rows"]
    assert (status, rows[0]["peer"], rows[0]["target"]) == (0, "vector CartPole", "1.4x")
    assert all(row["value"] > 0 and row["work"] in table for row in rows)


@pytest.mark.slow
def test_every_group_runs(crossing):
    status, output, _ = crossing("speed", "--seconds", 0.01)
    assert status == 0
    assert all(words in output for words in ("2 threads", "DummyVecEnv", "--help", "Q*", "int8"))


@pytest.mark.parametrize(
    ("group", "extra"), [("jax", "jax"), ("sb3", "train"), ("learning", "train")]
)
def test_a_group_that_lacks_its_extra_says_so(crossing, monkeypatch, group, extra):
    monkeypatch.setitem(extras._MODULES, extra, ("a_module_that_is_not_installed",))
    status, _, error = crossing("speed", "--only", "batch", "--only", group, "--seconds", 0.001)
    assert status == 2
    assert f"the group {group} needs the {extra} extra" in error


@pytest.mark.slow
def test_the_learning_group_times_the_commands_that_users_run(crossing):
    output = crossing("speed", "--only", "learning", "--seconds", 0.01, "--json", "-")[1]
    cpu, wins = json.loads(output)["rows"]
    assert (cpu["work"], cpu["peer"]) == (
        "crossing train medium --algo pqn, CPU time",
        "--algo ppo",
    )
    assert cpu["ratio"] == pytest.approx(cpu["peer_value"] / cpu["value"])
    assert 0 <= wins["value"] <= 100
