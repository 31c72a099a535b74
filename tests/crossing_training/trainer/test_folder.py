import shutil
import sys

import pytest
from crossing_training import train

from tests.helpers import SMALL_RUN, python


@pytest.fixture
def run(trained_run, tmp_path):
    return shutil.copytree(trained_run, tmp_path / "run")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def test_a_run_is_replaced_only_when_asked_and_is_then_set_aside(run):
    own = [run / folder / "notes.txt" for folder in ("", "best", "tensorboard")]
    for path in own:
        path.write_text("mine")
    before = contents(run)
    with pytest.raises(ValueError, match=r"overwrite=True .* into .*replaced"):
        train("classic", out=run, steps=100, settings=SMALL_RUN)
    for settings, cause in (({"gamma": 2}, "gamma"), ({"n_envs": 1, "n_steps": 1}, "SB3 refuses")):
        with pytest.raises(ValueError, match=cause):
            train("classic", out=run, steps=100, settings=settings, overwrite=True)
    assert contents(run) == before
    with pytest.warns(UserWarning, match="earlier run is now in .*replaced.1"):
        train("classic", out=run, steps=100, settings=SMALL_RUN, overwrite=True)
    aside = run / "replaced" / "1"
    assert contents(aside) == {
        aside / path.relative_to(run): kept for path, kept in before.items() if path not in own
    }
    assert len((run / "progress.csv").read_text().splitlines()) == 2
    assert len(list(run.glob("tensorboard/events*"))) == 1
    assert [path.read_text() for path in own] == ["mine"] * 3


@pytest.mark.parametrize("name", ["model.zip", "run.json"])
def test_a_folder_that_is_no_run_is_never_overwritten(tmp_path, name):
    (tmp_path / name).write_text('{"rate": 1}')
    before = contents(tmp_path)
    with pytest.raises(ValueError, match="no run folder"):
        train("classic", out=tmp_path, steps=100, overwrite=True)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("name", "content", "steps", "words"),
    [
        ("model.zip", "PK", 40_000, "model.zip is damaged"),
        ("model.zip", None, 40_000, "model.zip is missing"),
        ("run.json", '{"format": 9}', 40_000, "upgrade"),
        ("run.json", "", 40_000, "damaged"),
        ("weights.npz", "PK", 30_000, "weights.npz is damaged"),
        ("result.json", '{"format": 1, "results": [], "training": {}}', 30_000, "is damaged"),
    ],
)
def test_a_damaged_run_gets_one_line_and_is_left_alone(crossing, run, name, content, steps, words):
    (run / name).unlink()
    if content is not None:
        (run / name).write_text(content)
    before = contents(run)
    status, _, error = crossing("train", "--resume", run, "--steps", steps)
    assert (status, error.count("\n"), contents(run)) == (2, 1, before)
    assert words in error


@pytest.mark.parametrize("call", ["train('easy', out='.')", "sweep(['easy'], '.')"])
def test_a_folder_in_use_is_refused_before_torch_is_loaded(tmp_path, call):
    (tmp_path / "notes.txt").write_text("mine")
    code = f"""
import sys
from crossing_training import sweep, train
try:
    {call}
except ValueError as error:
    print("not empty" in str(error), "--" in str(error), "torch" in sys.modules)
"""
    assert python(code, cwd=tmp_path) == "True False False\n"


def test_a_missing_plot_library_is_noticed_before_training(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match="needs the report extra"):
        train("classic", out=tmp_path, steps=100, settings=SMALL_RUN)
    assert list(tmp_path.iterdir()) == []
