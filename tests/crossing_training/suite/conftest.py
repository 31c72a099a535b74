import pytest
from crossing_training.suite.results import Measurements, Run
from crossing_training.suite.tasks import TASKS


@pytest.fixture
def make_run():
    def make(learner, task, seed, score, budgets=1):
        steps = int(budgets * TASKS[task].steps)
        curve = [(steps // 2 + seed, score / 2), (steps, score)]
        measured = Measurements(score, max(score, 0), steps, 2.0, 1.0, curve)
        return Run(learner, task, seed, {"code": "digest"}, measured)

    return make
