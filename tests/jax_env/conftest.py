from importlib.util import find_spec

import pytest

# gymnax pins an older Gymnasium, so these run in a venv of their own: `make test-jax`.
collect_ignore_glob = [] if find_spec("gymnax") else ["test_*.py"]


@pytest.fixture(autouse=True)
def quick_compiling():
    """Nearly all of these tests' time is compiling. Those that train turn optimising back on."""
    import jax

    jax.config.update("jax_disable_most_optimizations", True)
