import doctest
import importlib
import pkgutil
import re
import runpy
import shlex

import nbformat
import pytest
import typer
from crossing_training.cli import app
from crossing_training.trainer.training import run_settings
from nbclient import NotebookClient

from tests.helpers import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(f"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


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
        run_settings("hard", None, 0, None, "compiled", "recipe.toml", None, None)
    commands = typer.main.get_command(app).commands
    for line in "".join(blocks(page, "sh")).splitlines():
        if line.startswith("crossing "):
            _, name, *words = shlex.split(line, comments=True)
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
    assert len(pages) == 6
    for path, text in pages.items():
        assert path.read_text(encoding="utf-8") == text, "run `make pages`"


def test_a_broken_link_in_the_site_is_found(tmp_path):
    pytest.importorskip("sphinx")
    links = '<a href="b.html#here"></a><a href="b.html#gone"></a><img src="gone.png">'
    (tmp_path / "a.html").write_text(links)
    (tmp_path / "b.html").write_text('<p id="here"><a href="#here"></a></p>')
    broken = runpy.run_path(str(ROOT / "scripts" / "manual.py"))["broken_links"](tmp_path)
    assert [line.split()[-1] for line in broken] == ["b.html#gone", "gone.png"]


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
    settings = run_settings(
        "medium", None, 0, None, "compiled", ROOT / "examples" / f"{name}.toml", None, None
    )
    assert settings.recipe.network["kind"] == name


@pytest.mark.slow
def test_the_course_notebook(tmp_path):
    notebook = nbformat.read(ROOT / "examples" / "course.ipynb", 4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert sum("image/png" in output.get("data", ()) for output in outputs) == 4
