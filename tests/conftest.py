import gc
import os

import pytest
from hypothesis import HealthCheck, settings

# Tests run side by side, where torch's and BLAS's own threads would only fight each other.
for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(name, "1")
for name in ("DISPLAY", "WAYLAND_DISPLAY", "NO_COLOR", "FORCE_COLOR"):
    os.environ.pop(name, None)

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


def pytest_collection_finish():
    # Otherwise each full collection of garbage walks all of torch, Numba and Dask.
    gc.freeze()


@pytest.fixture
def crossing(capfd, tmp_path, monkeypatch):
    """Run the command line in this process, in a scratch folder. Gives (status, stdout, stderr)."""
    from crossing_training.cli import main

    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)

    def run(*words):
        capfd.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([str(word) for word in words])
        return (ended.value.code, *capfd.readouterr())

    return run


@pytest.fixture(scope="session")
def trained_run(tmp_path_factory):
    """A small, real PPO run on Easy. Copy it before changing it."""
    from crossing_training import train

    from tests.helpers import SMALL_RUN

    folder = tmp_path_factory.mktemp("runs") / "easy"
    return train("easy", out=folder, steps=30_000, settings=SMALL_RUN)
