import resource
import shutil
import subprocess
import warnings

import minari
import numpy as np
import pytest
from crossing_training import record_dataset

from tests.helpers import CROSSING, DATA, LEVELS


@pytest.fixture(autouse=True)
def datasets_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))


def assert_replays(dataset):
    recovered, count = dataset.recover_environment(), dataset.total_episodes
    assert recovered.observation_space == dataset.observation_space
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
    assert dataset.total_episodes == count
    assert_replays(dataset)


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


def files_in(folder):
    return {str(path): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_overwriting_replaces_only_a_datasets_own_files(crossing, tmp_path):
    words = ("dataset", "easy", "--out", "ds", "--overwrite", "--episodes")
    (tmp_path / "ds/thesis-v2/data").mkdir(parents=True)
    for name in ("chapter.tex", "data/metadata.json"):
        (tmp_path / "ds/thesis-v2" / name).write_text("{}")
    before = files_in(tmp_path / "ds")
    status, _, error = crossing(*words, 3, "--id", "thesis-v2")
    assert (status, "no Crossing dataset" in error, files_in(tmp_path / "ds")) == (2, True, before)

    for name in ("real-v0", "real-v0/nested-v0"):
        assert crossing(*words, 3, "--id", name)[0] == 0
    for name in ("NOTES.md", "data/NOTES.md"):
        (tmp_path / "ds/real-v0" / name).write_text("mine")
    before = files_in(tmp_path / "ds")
    assert crossing(*words, 5, "--id", "real-v0")[0] == 0
    changed = {name for name, _ in before.items() ^ files_in(tmp_path / "ds").items()}
    assert changed == {str(path) for path in (tmp_path / "ds/real-v0/data").glob("m*")}
    assert minari.MinariDataset(tmp_path / "ds/real-v0/data").total_episodes == 5


def test_a_file_size_limit_gives_an_error_and_leaves_nothing(tmp_path):
    done = subprocess.run(
        [*CROSSING, "dataset", "easy", "--episodes", "100", "--id", "big-v0"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, list(tmp_path.iterdir())) == (1, [])
    assert done.stderr.splitlines()[-1].startswith("error: the dataset could not be written")


def test_the_spec_has_the_step_limit_that_d3rlpy_reads_and_it_never_fires():
    level = LEVELS / "first_road.txt"
    record_dataset("oracle", level, "crossing/limit-v0", episodes=1, env_options={"max_steps": 4})
    with warnings.catch_warnings(action="error"):
        env = minari.load_dataset("crossing/limit-v0").recover_environment()
    env.reset()
    assert env.spec.max_episode_steps == 5
    assert [env.step(action) for action in (2, 0, 0, 0)][-1][2:4] == (True, False)


def test_a_refusal_names_no_flag_to_a_python_caller(tmp_path):
    record_dataset("forward", "easy", "mine-v0", episodes=1, root=tmp_path)
    with pytest.raises(ValueError, match="pass overwrite=True"):
        record_dataset("forward", "easy", "mine-v0", episodes=1, root=tmp_path)


def test_a_dataset_records_its_dtype():
    record_dataset("oracle", "easy", "crossing/floats-v0", episodes=1)
    dataset = minari.load_dataset("crossing/floats-v0")
    assert dataset.env_spec.kwargs["dtype"] == dataset[0].observations.dtype == "float32"


def test_a_dataset_stored_without_a_dtype_replays_as_int8(tmp_path):
    pytest.importorskip("minari", "0.6")  # That wrote it, and Minari opens no later one's data.
    shutil.copytree(DATA / "8724b45" / "datasets", tmp_path, dirs_exist_ok=True)
    (dataset_id,) = minari.list_local_datasets()
    dataset = minari.load_dataset(dataset_id)
    assert dataset.recover_environment().observation_space.dtype == np.int8
    assert_replays(dataset)
