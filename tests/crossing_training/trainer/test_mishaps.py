import csv
from pathlib import Path

import pytest
from crossing_training import evaluate, resume, train
from crossing_training.runs.folder import RunFolder
from stable_baselines3 import DQN

from tests.helpers import SMALL_RUN


def test_a_dqn_that_diverges_keeps_its_last_sound_policy(tmp_path, monkeypatch):
    def overflow(model, *arguments, **keywords):
        next(model.q_net.parameters()).data.fill_(float("nan"))

    monkeypatch.setattr(DQN, "train", overflow)
    with pytest.raises(ValueError, match="training diverged"):
        train("classic", algo="dqn", out=tmp_path, steps=2200, settings={"validations": 1})
    assert evaluate(tmp_path, "classic", episodes=5).results[0].error is None


def test_a_diverged_run_says_so(crossing):
    words = ["train", "easy", "--algo", "a2c", "--out", "run", "--steps", 20_000]
    words += ["-e", "rewards.step=1e12", "-e", "view_radius=1"]
    for setting in ("learning_rate=1", "kind=mlp", f"hidden={[200] * 24}", "validation_episodes=5"):
        words += ["--set", setting]
    status, _, error = crossing(*words)
    assert (status, error.splitlines()[-1][:24]) == (1, "error: training diverged")


def test_the_training_win_rate_does_not_jump_at_a_resume(tmp_path):
    run = train("easy", out=tmp_path, steps=6144, settings=SMALL_RUN | {"validations": 1})
    resume(run, steps=6145)
    with (run / "progress.csv").open() as file:
        before, after = (float(row["train_win_rate"]) for row in csv.DictReader(file))
    # 512 more steps end about 60 of the 1,000 episodes that the rate is a mean over.
    assert after == pytest.approx(before, abs=0.05)


def test_a_log_that_windows_will_not_replace_does_not_end_the_run(tmp_path, monkeypatch):
    def refuse(self, target):
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.warns(UserWarning, match="progress.csv is in use"):
        RunFolder(tmp_path).write_progress([])
    assert list(tmp_path.iterdir()) == []
