"""Each results file says what made it, and those sources are still what they were."""

import json

import pytest
from crossing_training.suite.results import PUBLISHED_FILE

from scripts import provenance
from tests.helpers import ROOT

FILES = [*sorted((ROOT / "results").glob("*.json")), PUBLISHED_FILE]


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_no_result_is_stale(path):
    record = json.loads(path.read_bytes())["made_by"]
    assert provenance.changed(record) == [], f"measure again with: {record['command']}"


def test_what_counts_as_a_change(tmp_path, monkeypatch):
    monkeypatch.setattr(provenance, "ROOT", tmp_path)
    learner, recipe = tmp_path / "learner.py", tmp_path / "recipe.toml"
    learner.write_text("def rate():\n    return 0.1\n")
    recipe.write_text("steps = 1000")
    record = provenance.made_by("make", "*.py", "recipe.toml")
    learner.write_text('import os\ndef rate():\n    """Tuned."""\n    return (0.1)  # Small.\n')
    recipe.write_text("# Enough.\nsteps = 1_000")
    assert provenance.changed(record) == []
    learner.write_text("def rate():\n    return 0.2\n")
    recipe.unlink()
    assert provenance.changed(record) == ["learner.py", "recipe.toml"]
