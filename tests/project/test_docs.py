import doctest
import importlib
import pkgutil
import re
import runpy
import shlex
import subprocess
import sys

import gymnasium
import nbformat
import pytest
import typer
from crossing_agents import q_learning, sarsa
from crossing_training.cli import app
from crossing_training.runs.planning import plan_run
from nbclient import NotebookClient

from tests.helpers import CROSSING, ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIALS = [page for page in PAGES if page.name.startswith("tutorial-")]
NOTEBOOK = ROOT / "examples" / "course.ipynb"


def blocks(page, language):
    return re.findall(f"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


def test_the_zoo_validates_on_the_game_that_it_trains_on():
    page = ROOT / "docs" / "training.md"
    (command,) = (block for block in blocks(page, "sh") if "rl_zoo3" in block)
    script = f"python() {{ printf '%s ' \"$@\"; }}\n{command}"
    arguments = subprocess.check_output(["sh", "-c", script], text=True)
    training, validation = arguments.split(" --env-kwargs ")[1].split(" --eval-env-kwargs ")
    assert "slip:0.1" in training
    assert validation.split() == [*training.split(), "split:'validation'"]
    assert "env_kwargs" not in (ROOT / "examples" / "zoo.yml").read_text()


def commands_in(page):
    """The words after `crossing` in each of the page's commands."""
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("crossing ")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run_and_its_links_lead_somewhere(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for code in blocks(page, "python"):
        exec(code, names)
    for code in blocks(page, "python untested"):
        compile(code, page.name, "exec")
    for recipe in blocks(page, "toml"):
        (tmp_path / "recipe.toml").write_text(recipe)
        plan_run("hard", recipe_file="recipe.toml")
    commands = typer.main.get_command(app).commands
    for name, *words in commands_in(page):
        commands[name].make_context(name, words)
    for link in re.findall(r'(?:\]\(|src=")([^)"]+)', page.read_text(encoding="utf-8")):
        file, _, anchor = link.partition("#")
        file = file or page.name
        assert (page.parent / file).exists(), link
        if anchor:
            headings = re.findall(
                "^#+ (.*)", (page.parent / file).read_text(encoding="utf-8"), re.M
            )
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings], link


@pytest.mark.slow
@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.name)
def test_a_tutorial_runs_twice_in_one_folder(page, tmp_path):
    """As a reader runs it: in new processes, commands and all, with the learner in `mine.py`."""
    code = blocks(page, "python")
    (tmp_path / "mine.py").write_text("".join(code[:1]))
    (tmp_path / "tutorial.py").write_text("\n".join(code))
    smaller = {"suite": ["--task", "basic", "--seeds", "0,1"]}
    commands = [[*CROSSING, *words, *smaller.get(words[0], [])] for words in commands_in(page)]
    for command in [[sys.executable, "tutorial.py"], *commands] * 2:
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        # An audit or a probe exits with 1 when it finds the bug that the tutorial planted.
        fine = (0, 1) if {"audit", "probe"} & {*command} else (0,)
        assert done.returncode in fine, done.stderr


@pytest.mark.parametrize("library", ["tianshou", "torchrl", "d3rlpy"])
def test_the_lines_for_a_library_that_is_installed(library, tmp_path, monkeypatch):
    pytest.importorskip(library)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(ROOT / "examples")
    (code,) = blocks(ROOT / "docs" / "libraries.md", f"python needs {library}")
    exec(code, {})


@pytest.mark.parametrize("package", ["crossing_env", "crossing_agents", "crossing_training"])
def test_the_docstrings_examples_run(package):
    inside = pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}.")
    names = [package, *(module.name for module in inside if "__main__" not in module.name)]
    names = [name for name in names if "jax_env" not in name]  # `make test-jax` covers it.
    outcomes = [doctest.testmod(importlib.import_module(name)) for name in names]
    assert sum(outcome.failed for outcome in outcomes) == 0 < sum(one.attempted for one in outcomes)


def test_the_docs_tables_follow_from_the_results():
    pages = runpy.run_path(str(ROOT / "scripts" / "pages.py"))["rewritten_pages"]()
    assert len(pages) == 8
    for path, text in pages.items():
        assert path.read_text(encoding="utf-8") == text, "run `make pages`"


def test_the_level_replay_study_runs(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    run = runpy.run_path(str(ROOT / "examples" / "level_replay.py"))["run"]
    uniform, replayed = (run(method, 0, steps=8000, levels=20) for method in ("uniform", "regret"))
    assert uniform["correlations"]["regret"] > 0.3
    assert replayed["mean_regret"] != uniform["mean_regret"]


def test_the_readmes_pictures_are_small():
    assert (
        0
        < sum(path.stat().st_size for path in (ROOT / "docs" / "images").glob("*.gif"))
        < 2_000_000
    )


@pytest.mark.parametrize("name", ["mlp", "board-cnn"])
def test_the_example_recipes(name):
    settings = plan_run("medium", recipe_file=ROOT / "examples" / f"{name}.toml")
    assert settings.recipe.network["kind"] == name


@pytest.mark.slow
def test_the_course_notebook(tmp_path):
    notebook = nbformat.read(NOTEBOOK, 4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert sum("image/png" in output.get("data", ()) for output in outputs) == 5


def test_sarsa_and_q_learning_part_ways_in_the_notebooks_exercise():
    exec(nbformat.read(NOTEBOOK, 4).cells[-1].source, names := {"gymnasium": gymnasium})
    alley = names["alley"]
    table, par = alley.unwrapped.table, alley.reset()[1]["par"]

    def wins_within(steps, learn):
        policy = learn(alley, episodes=1000, epsilon=0.3)
        return table.outcome(policy.action_probabilities(range(table.nS)), max_steps=steps).win

    assert [wins_within(par, q_learning), wins_within(par, sarsa)] == [1, 0]
    assert wins_within(2 * par, sarsa) == 1
