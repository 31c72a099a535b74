"""What the suite gives a learner, what it measures, and what it marks."""

import random

import gymnasium
import numpy as np
import pytest
from crossing_agents import ForwardPolicy, LookaheadPolicy
from crossing_training import run_suite
from crossing_training.suite import scoring
from crossing_training.suite.tasks import TASKS

from crossing_env import LevelTable, generate_level, q_values, solve

BASIC = TASKS["Basic"]


def rows_of(learners, out, task="basic", seed=0):
    """Each learner's one run, finished or failed."""
    report = run_suite(learners, out, tasks=task, seeds=[seed], workers=1)
    return {row["learner"]: row for row in report.scores + report.failures}


def test_what_is_measured(tmp_path):
    def last_counts(*given):
        assert given == ("crossing_env:Crossing/Suite-Basic-v0", BASIC.steps, BASIC.gamma, 7)
        yield BASIC.steps // 2, LookaheadPolicy(3)
        yield BASIC.steps // 2 + 1, ForwardPolicy()

    def often(env_id, steps, gamma, seed):
        return ((done, "forward") for done in range(0, steps + 1, 100))

    def keeps_its_generator(env_id, steps, gamma, seed):
        before = random.getstate()
        yield steps // 2, lambda observation: random.choice([0, 0, 2])
        assert random.getstate() == before

    policies = {name: lambda *_, name=name: name for name in ("forward", "oracle", "lookahead-6")}
    rows = rows_of([last_counts, often, keeps_its_generator, policies], tmp_path, seed=7)
    found = rows["last_counts"]
    assert found["score"] == round(scoring.score(ForwardPolicy(), BASIC, "test").score, 4)
    assert found["steps"] == BASIC.steps // 2 + 1
    (_, first), (_, last) = found["curve"]
    assert first == round(scoring.score(LookaheadPolicy(3), BASIC, "validation").score, 3)
    assert last < 0.1
    assert [done for done, _ in rows["often"]["curve"]] == list(range(5000, 100_001, 5000))
    assert "error" not in rows["keeps_its_generator"]
    assert (rows["forward"]["steps"], rows["forward"]["curve"]) == (None, [])
    assert "reads the environment" in rows["oracle"]["error"]
    assert "view_radius" in rows["lookahead-6"]["error"]


@pytest.mark.slow
def test_an_sb3_model_counts_its_own_steps(tmp_path):
    def learn(env_id, steps, gamma, seed):
        from stable_baselines3 import A2C

        return A2C("MlpPolicy", gymnasium.make(env_id), seed=seed, device="cpu").learn(10)

    assert rows_of(learn, tmp_path)["learn"]["steps"] == 10


def begun(env):
    env.reset(seed=0)
    return env.unwrapped


def stepped(env_id, **options):
    begun(gymnasium.make_vec(env_id, 4, **options)).step(np.zeros(4, int))


ANSWERS, TEST, CHANGED = ["answer-key"], ["test-levels"], ["changed-task"]
USES = [
    (lambda env_id: stepped(env_id, split="validation", num_levels=None), []),
    (lambda env_id: stepped(env_id, report_regret=True, flatten=False, dtype="int8"), []),
    (lambda env_id: stepped(env_id, num_levels=10, start_level=20), []),
    (lambda env_id: stepped(env_id, num_levels=None), CHANGED),
    (lambda env_id: stepped(env_id, start_level=20), CHANGED),
    (lambda env_id: stepped(env_id, rewards="sparse"), CHANGED),
    (lambda env_id: stepped(env_id, preset="easy"), CHANGED),
    (lambda env_id: stepped(env_id, view_radius=5), CHANGED),
    (lambda env_id: begun(gymnasium.make("Crossing/Medium-v0")).step(0), CHANGED),
    (lambda env_id: gymnasium.make_vec(env_id, 4, split="test"), TEST),
    (lambda env_id: gymnasium.make(env_id).unwrapped.set_levels(split="test"), TEST),
    (lambda env_id: solve(generate_level("medium", 0, "test")), ANSWERS + TEST),
    (lambda env_id: begun(gymnasium.make_vec(env_id, 4)).optimal_actions(), ANSWERS),
    (lambda env_id: begun(gymnasium.make(env_id)).q_values(), ANSWERS),
    (lambda env_id: q_values([begun(gymnasium.make(env_id)).get_state()]), ANSWERS),
    (lambda env_id: LevelTable(generate_level("easy", 0)).values(), ANSWERS),
]


def test_held_out_levels_the_answer_key_and_another_task_are_noticed(tmp_path):
    def learner(use):
        def learn(env_id, steps, gamma, seed):
            yield steps // 2, "forward"  # The suite's own scoring does not count.
            use(env_id)
            yield steps, "forward"

        return learn

    learners = {str(number): learner(use) for number, (use, _) in enumerate(USES)}
    rows = rows_of(learners, tmp_path, "generalisation")
    assert [rows[name].get("marks") for name in learners] == [marks for _, marks in USES]


def test_steps_are_counted_in_every_process_and_without_the_autoreset_steps(tmp_path):
    def counting(**how):
        def learn(env_id, steps, gamma, seed):
            envs, real = gymnasium.make_vec(env_id, 2, **how), 0
            ended = envs.reset(seed=0)[1]["is_success"]
            for _ in range(20):
                real += (~ended).sum()
                ended = np.logical_or(*envs.step(np.zeros(2, int))[2:4])
            assert real == 31
            return "forward"

        return learn

    learners = {
        "batch": counting(),
        "model": counting(vectorization_mode="sync"),
        "compiled": counting(vectorization_mode="sync", engine="compiled"),
        "fork": counting(vectorization_mode="async", vector_kwargs={"context": "fork"}),
        "spawn": counting(vectorization_mode="async", vector_kwargs={"context": "spawn"}),
    }
    rows = rows_of(learners, tmp_path)
    assert [row.get("steps") or row["error"] for row in rows.values()] == [31] * 5


def test_marks_from_a_worker_process_are_shown_wherever_the_score_is(tmp_path):
    def overwork(env_id):
        envs = begun(gymnasium.make_vec(env_id, 2000, split="test"))
        envs.optimal_actions()
        for _ in range(100):
            envs.step(np.zeros(2000, int))

    def learn(env_id, steps, gamma, seed):
        import joblib

        joblib.Parallel(2)([joblib.delayed(overwork)(env_id)])
        return "forward"

    run_suite({"keen": learn}, tmp_path, tasks="basic", seeds=[0])
    report = run_suite(out=tmp_path)
    assert report.scores[0]["marks"] == ["answer-key", "test-levels", "over-budget"]
    report.write_html(tmp_path / "page.html")
    report.write_figure(tmp_path / "figure.svg")
    pages = [(tmp_path / name).read_text() for name in ("page.html", "figure.svg")]
    for text in (str(report), *pages):
        assert "answer-key, over-budget, test-levels" in text
