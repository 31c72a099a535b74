import minari
import numpy as np
import pytest
from crossing_training import record_dataset

from tests.helpers import LEVELS


@pytest.fixture(autouse=True)
def datasets_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))


@pytest.mark.parametrize(
    ("policy", "env", "options"),
    [
        ("lookahead-2", "medium", {"slip": 0.2, "flatten": False}),
        ("oracle", "easy", {"level_order": "sequential", "num_levels": 5, "obs_type": "rgb"}),
        (lambda observation: observation.fill(0) or 0, "easy", {}),
        ("random", LEVELS / "first_road.txt", {"obs_type": "state"}),
    ],
)
def test_a_dataset_reloads_recovers_its_environment_and_replays(policy, env, options):
    count = 210 if policy == "random" else 12
    record_dataset(policy, env, "crossing/trial-v0", episodes=count, noise=0.2, env_options=options)
    dataset = minari.load_dataset("crossing/trial-v0")
    recovered = dataset.recover_environment()
    assert dataset.total_episodes == count
    for episode, about in zip(
        dataset, dataset.storage.get_episode_metadata(range(count)), strict=True
    ):
        observations = [recovered.reset(seed=int(about["seed"]), options=about.get("options"))[0]]
        steps = [recovered.step(action) for action in episode.actions]
        np.testing.assert_array_equal(
            episode.observations, observations + [step[0] for step in steps]
        )
        recorded = zip(episode.rewards, episode.terminations, episode.truncations, strict=True)
        assert list(recorded) == [step[1:4] for step in steps]
        assert episode.infos["is_success"][-1] == steps[-1][4]["is_success"]


def test_the_observations_asked_for_are_recorded_while_the_policy_sees_its_own():
    episodes = {}
    for name, options in (("own", {}), ("board", {"obs_type": "board", "flatten": False})):
        dataset_id, given = f"crossing/{name}-v0", {"slip": 0.2, **options}
        record_dataset("lookahead-2", "easy", dataset_id, episodes=9, env_options=given)
        episodes[name] = list(minari.load_dataset(dataset_id))
    for own, board in zip(*episodes.values(), strict=True):
        assert (own.observations.shape[1:], board.observations.shape[1:]) == ((100,), (7, 6, 7))
        assert own.actions.tolist() == board.actions.tolist()


def test_noise_is_as_asked_and_nothing_is_replaced_unasked(crossing, tmp_path):
    words = ("dataset", "classic", "--policy", "forward", "--episodes", 400, "--noise", 0.4)
    assert crossing(*words)[0] == 0
    actions = np.concatenate(
        [episode.actions for episode in minari.load_dataset("crossing/classic/forward-v0")]
    )
    assert np.mean(actions != 0) == pytest.approx(0.3, abs=0.04)
    assert crossing(*words)[0] == 2
    (tmp_path / "bad.py").write_text("policy = lambda observation: 9")
    failing = (
        "dataset",
        "classic",
        "--policy",
        "bad.py:policy",
        "--id",
        "crossing/classic/forward-v0",
    )
    assert crossing(*failing, "--overwrite")[0] == 1
    assert minari.load_dataset("crossing/classic/forward-v0").total_episodes == 400
    assert crossing("dataset", "classic", "--id", "../escape-v0")[0] == 2
