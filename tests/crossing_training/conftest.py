import pytest


@pytest.fixture(autouse=True)
def short_final_test(monkeypatch):
    """A tiny run spends most of its time on its final test. `trained_run` keeps the whole one."""
    monkeypatch.setattr("crossing_training.runs.assessment.TEST_EPISODES", 50)
