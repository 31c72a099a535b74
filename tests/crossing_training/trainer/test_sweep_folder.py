"""A second call of `sweep` on one folder loses no run, and mixes no games."""

import json
import shutil

import pytest
from crossing_training import evaluate, sweep

from tests.helpers import DATA

STORED = DATA / "format_1/sweep/easy/dqn/seed-0"
TINY = {"seeds": [0], "steps": 64, "algos": ["dqn"]}


def stored_grid(folder, **slips):
    """A sweep whose grid has a point for each keyword, played with that slip."""
    runs = []
    for point, slip in slips.items():
        run = shutil.copytree(STORED, folder / "easy/dqn" / point / "seed-0")
        settings = json.loads((run / "run.json").read_text())
        settings["recipe"]["env"]["slip"] = slip
        (run / "run.json").write_text(json.dumps(settings))
        runs.append({"env": "Crossing/Easy-v0", "algorithm": "dqn", "point": point, "seed": 0})
    (folder / "sweep.json").write_text(json.dumps({"format": 1, "runs": runs}))
    return settings["recipe"]


def test_a_second_grid_on_another_game_is_refused(tmp_path):
    episodes = stored_grid(tmp_path, first=0)["validation_episodes"]
    before = sorted(tmp_path.rglob("*"))
    how = {"grid": {"learning_rate": [0.1]}, "settings": {"validation_episodes": episodes}}
    with pytest.raises(ValueError, match="cannot vary the game"):
        sweep(["easy"], tmp_path, env_options={"slip": 0.5}, **how, **TINY)
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("slip", "names"), [(0, ["x/dqn tuned"]), (0.5, ["x/dqn (slip=0)", "x/dqn (slip=0.5)"])]
)
def test_a_stored_grid_chooses_only_within_one_game(tmp_path, slip, names):
    stored_grid(tmp_path, first=0, second=slip)
    assert [one.policy for one in evaluate({"x": tmp_path}, "easy", episodes=2).results] == names


@pytest.mark.slow
def test_overwriting_a_sweep_sets_its_finished_runs_aside(tmp_path):
    out = shutil.copytree(DATA / "format_1/sweep", tmp_path / "out")
    how = TINY | {"settings": {"view_radius": 1, "validation_episodes": 5}}
    with pytest.raises(ValueError, match=r"1 in all.* overwrite=True to train all .* 'replaced'"):
        sweep(["easy"], out, **how)
    with pytest.warns(UserWarning, match=r"moved the earlier runs, 1 in all, to .* 'replaced'"):
        ((run, failure),) = sweep(["easy"], out, overwrite=True, **how).items()
    assert failure is None
    for name in ("model.zip", "result.json", "run.json"):
        kept = (run / "replaced/1" / name).read_bytes()
        assert kept == (STORED / name).read_bytes() != (run / name).read_bytes()
