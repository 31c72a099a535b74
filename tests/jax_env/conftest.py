from importlib.util import find_spec

# gymnax pins an older Gymnasium, so these run in a venv of their own: `make test-jax`.
collect_ignore_glob = [] if find_spec("gymnax") else ["test_*.py"]
