import random

import gymnasium
import numpy as np
import pytest
from crossing_agents import ForwardPolicy, LookaheadPolicy
from crossing_training import run_suite
from crossing_training.suite import scoring
from crossing_training.suite.entries import entries
from crossing_training.suite.tasks import TASKS
from crossing_training.suite.training import train_and_score

from crossing_env import LevelTable, generate_level, q_values, solve

BASIC = TASKS["Basic"]


def test_a_learner_gets_the_tasks_settings_and_its_last_policy_is_scored():
    given = []

    def learn(env_id, steps, gamma, seed):
        given.extend([env_id, steps, gamma, seed])
        yield steps // 2, LookaheadPolicy(3)
        yield steps // 2 + 1, ForwardPolicy()

    found = train_and_score(learn, BASIC, 7)
    assert given == ["crossing_env:Crossing/Suite-Basic-v0", BASIC.steps, BASIC.gamma, 7]
    assert found.score == round(scoring.score(ForwardPolicy(), BASIC, "test").score, 4)
    assert found.steps == BASIC.steps // 2 + 1
    (_, first), (_, last) = found.curve
    assert first == round(scoring.score(LookaheadPolicy(3), BASIC, "validation").score, 3)
    assert last < 0.1


def test_a_learner_that_yields_often_is_scored_seldom():
    def learn(env_id, steps, gamma, seed):
        return ((done, "forward") for done in range(0, steps + 1, 100))

    steps = [done for done, _ in train_and_score(learn, BASIC, 0).curve]
    assert steps == list(range(BASIC.steps // 20, BASIC.steps + 1, BASIC.steps // 20))


def test_scoring_leaves_the_learners_generator_alone():
    draws = {}

    def learn(env_id, steps, gamma, seed):
        for done in stops:
            yield done, lambda observation: random.choice([0, 0, 2])
        draws[len(stops)] = random.random()

    for stops in ([1], [1, BASIC.steps]):  # noqa: B007
        train_and_score(learn, BASIC, 0)
    assert draws[1] == draws[2]


def test_steps_are_unknown_unless_the_learner_says():
    found = train_and_score(lambda *arguments: "forward", BASIC, 0)
    assert (found.steps, found.curve) == (None, [])


@pytest.mark.slow
def test_an_sb3_model_counts_its_own_steps():
    from stable_baselines3 import A2C

    def learn(env_id, steps, gamma, seed):
        return A2C("MlpPolicy", gymnasium.make(env_id), seed=seed, device="cpu").learn(10)

    assert train_and_score(learn, BASIC, 0).steps == 10


@pytest.mark.parametrize(("policy", "cause"), [("oracle", "reads"), ("lookahead-6", "view_radius")])
def test_a_policy_that_sees_more_is_refused(policy, cause):
    with pytest.raises(ValueError, match=cause):
        train_and_score(lambda *arguments: policy, BASIC, 0)


def test_callables_are_told_apart_by_their_code_and_what_they_close_over():
    def make(rate):
        return lambda env_id, steps, gamma, seed: rate

    same, again, other, recoded = (
        entries(learner)[0].settings
        for learner in (make(0.1), make(0.1), make(0.2), lambda *arguments: 0.1)
    )
    assert same == again
    assert other != same != recoded
    with pytest.raises(ValueError, match="two learners are called '<lambda>'"):
        entries([make(0.1), make(0.2)])


NOTEBOOK = """
import dataclasses, logging
import numpy as np

class Config:
    depth = 1
    def __init__(self): self.rate = 1

@dataclasses.dataclass
class Typed:
    rate: float = 1

RATE, config, typed, table, make, unread = 1, Config(), Typed(), np.zeros(5000), np.zeros, 1
options, log = {"decay": lambda: 1}, logging.getLogger("mine")

def helper():
    return RATE

def learn(env_id, steps, gamma, seed):
    return [helper() for _ in (config, typed, table, options, make, log.name)]
"""


@pytest.mark.parametrize(
    ("cell", "noticed"),
    [
        ("RATE = 2", True),
        ("config.rate = 2", True),
        ("Config.depth = 2", True),
        ("typed.rate = 2", True),
        ("table[2500] = 1", True),
        ("make = np.ones", True),
        ("options['decay'] = lambda: 2", True),
        ("def helper(): return -RATE", True),
        ("unread = name = 2; logging.getLogger('another')", False),
        (NOTEBOOK, False),
    ],
)
def test_a_callable_is_known_by_the_globals_that_it_reads(cell, noticed):
    notebook = {"__name__": "__main__"}
    exec(NOTEBOOK, notebook)
    before = entries(notebook["learn"])[0].settings
    exec(cell, notebook)
    assert (entries(notebook["learn"])[0].settings != before) is noticed


def test_a_file_is_known_by_the_users_files_that_it_imports(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "rates.py").write_text("from . import deeper")
    (tmp_path / "m.py").write_text("def learn(*given):\n    from parts.rates import RATE")
    found = []
    for name in ("parts/deeper.py", "parts/deeper.py", "unused.py"):
        (tmp_path / name).write_text(f"RATE = {len(found)}")
        found.append(entries(f"{tmp_path / 'm.py'}:learn")[0].settings)
    assert found[0] != found[1] == found[2]


@pytest.mark.parametrize(
    ("misuse", "marks"),
    [
        (lambda env_id: gymnasium.make_vec(env_id, 4, split="validation").reset(), []),
        (lambda env_id: gymnasium.make_vec(env_id, 4, report_regret=True).reset(), []),
        (lambda env_id: gymnasium.make_vec(env_id, 4, split="test"), ["test-levels"]),
        (lambda env_id: gymnasium.make(env_id).unwrapped.set_levels(split="test"), ["test-levels"]),
        (lambda env_id: solve(generate_level("medium", 0, "test")), ["answer-key", "test-levels"]),
        (lambda env_id: begun(gymnasium.make_vec(env_id, 4)).optimal_actions(), ["answer-key"]),
        (lambda env_id: begun(gymnasium.make(env_id)).q_values(), ["answer-key"]),
        (lambda env_id: q_values([begun(gymnasium.make(env_id)).get_state()]), ["answer-key"]),
        (lambda env_id: LevelTable(generate_level("easy", 0)).values(), ["answer-key"]),
    ],
)
def test_held_out_levels_and_the_answer_key_are_noticed(misuse, marks):
    def learn(env_id, steps, gamma, seed):
        yield steps // 2, "forward"  # The suite's own scoring uses both, and does not count.
        misuse(env_id)
        yield steps, "forward"

    assert list(train_and_score(learn, BASIC, 0).marks) == marks


def begun(env):
    env.reset(seed=0)
    return env.unwrapped


@pytest.mark.parametrize("engine", ["model", "compiled"])
def test_steps_are_counted_without_the_filler_steps(engine):
    real = []

    def learn(env_id, steps, gamma, seed):
        for mode in ("vector_entry_point", "sync"):
            envs = gymnasium.make_vec(env_id, 3, vectorization_mode=mode, engine=engine)
            ended = envs.reset(seed=0)[1]["is_success"]
            for _ in range(20):
                real.append((~ended).sum())
                ended = np.logical_or(*envs.step(np.zeros(3, int))[2:4])
        yield 1, "forward"

    assert train_and_score(learn, BASIC, 0).steps == sum(real) < 120


def test_marks_are_shown_wherever_the_score_is(tmp_path):
    def learn(env_id, steps, gamma, seed):
        envs = begun(gymnasium.make_vec(env_id, 2000, split="test"))
        envs.optimal_actions()
        for _ in range(100):
            envs.step(np.zeros(2000, int))
        return "forward"

    run_suite({"keen": learn}, tmp_path, tasks="basic", seeds=[0])
    report = run_suite(out=tmp_path)
    assert report.scores[0]["marks"] == ["answer-key", "test-levels", "over-budget"]
    report.write_html(tmp_path / "page.html")
    report.write_figure(tmp_path / "figure.svg")
    pages = [(tmp_path / name).read_text() for name in ("page.html", "figure.svg")]
    for text in (str(report), *pages):
        assert text.count("(answer-key, over-budget, test-levels)") >= 2
