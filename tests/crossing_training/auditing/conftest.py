import sys
import textwrap

import pytest
from crossing_training import audit


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """The user's folder."""
    (folder := tmp_path / "project").mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def audit_code(project):
    """Audit a script that starts by importing Gymnasium."""

    def run(code, *words, **options):
        (project / "train.py").write_text(f"import gymnasium as gym\n{textwrap.dedent(code)}")
        return audit([sys.executable, "train.py", *words], **options)

    return run
