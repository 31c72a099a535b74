import json
from pathlib import Path

import pytest
from crossing_training import PROBES

LEARNERS = """
def lazy(env_id, steps, gamma, seed):
    print("chatter")
    return lambda observation: 0

def broken(env_id, steps, gamma, seed):
    raise RuntimeError("no\\x1b[2Jidea")

def short(env):
    pass
"""


@pytest.fixture
def crossing(crossing):
    Path("mine.py").write_text(LEARNERS)
    return crossing


def test_a_right_learner_exits_with_0_and_writes_json(crossing):
    words = "--only timeouts --only rewards --seeds 0-1 --steps-scale 0.5 --json out.json"
    status, printed, _ = crossing("probe", "q-learning", *words.split())
    stored = json.loads(Path("out.json").read_text())
    assert (status, stored["format"], stored["passed"], stored["suspects"]) == (0, 1, True, [])
    assert [(one["name"], one["verdict"]) for one in stored["probes"]] == [
        ("rewards", "pass"),
        ("timeouts", "pass"),
    ]
    runs = stored["probes"][1]["runs"]
    assert [(run["seed"], run["steps"]) for run in runs] == [(0, 1500), (1, 1500)]
    assert "Every probe passed." in printed


def test_json_on_standard_output_is_not_mixed_with_a_learners_printing(crossing):
    status, printed, said = crossing("probe", "mine.py:lazy", "--json", "-")
    assert (status, json.loads(printed)["suspects"]) == (1, ["rewards"])
    assert "chatter" in said
    assert "Suspects: rewards" in said


def test_a_learner_that_raises_exits_with_1_and_its_message_stays_text(crossing):
    status, printed, _ = crossing("probe", "mine:broken")
    assert status == 1
    assert all(f"{name}: inconclusive" in printed for name in PROBES)
    assert r"no\x1b[2Jidea" in printed


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("mine.py:short", "takes (env), but a learner is def learn(env_id: str, steps: int"),
        ("mine.py", "as in mine.py:learn"),
        ("mine.py:gone", "nothing named 'gone'"),
        ("pop", "unknown learner"),
        ("q-learning --only timeout", "did you mean 'timeouts'"),
        ("q-learning --steps-scale 0", "steps_scale must be"),
        ("q-learning --seeds 3-1", "seeds are written"),
        ("mine.py:lazy --json mine.py --overwrite", "is an input"),
    ],
)
def test_a_mistake_gets_one_line(crossing, line, cause):
    status, printed, said = crossing("probe", *line.split())
    assert (status, printed, said.count("\n")) == (2, "", 1)
    assert cause in said


def test_the_help_names_every_probe(crossing):
    words = "".join(crossing("probe", "--help")[1].split())
    assert all(name in words for name in PROBES)
