import json
import pickle

from crossing_agents import load_policy
from crossing_training import evaluate, resume, train


def test_recurrent_ppo_learns_resumes_and_loads_without_a_pickle(tmp_path, monkeypatch):
    settings = {"n_envs": 64, "batch_size": 256, "lstm": 16, "validations": 1, "view_radius": 1}
    run = train("classic", algo="recurrent-ppo", out=tmp_path, steps=8192, settings=settings)
    for name in ("load", "loads"):
        monkeypatch.setattr(pickle, name, None)
    policy = load_policy(resume(run, steps=8704))
    assert (policy.memoryless, policy.network.lstm_actor.hidden_size) == (False, 16)
    stored = json.loads((run / "result.json").read_text())["results"][0]
    assert evaluate(run, "classic").results[0].figures["win_rate"] == stored["win_rate"] >= 0.8
