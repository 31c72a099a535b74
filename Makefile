# Every target sets up what it needs in .venv.
PYTHON ?= python3
# On Linux, set this to the index of PyTorch's CPU builds to save several GB (docs/install.md).
TORCH_INDEX ?=
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test test-slow test-package test-compat test-jax lint docs experiments speed pages gifs

demo: .venv/.train
	$(BIN)/crossing train medium --algo pqn --out runs/demo --overwrite
	$(BIN)/crossing bench medium --policy runs/demo --baseline random --baseline lookahead-1 \
		--baseline lookahead-3 --baseline oracle --diagnose --html runs/demo/report.html --overwrite

# The tests start many processes, and each would compile the source again without its bytecode.
test: .venv/.all
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

test-slow: .venv/.all .venv-jax/.all
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 -m slow
	.venv-jax/bin/pytest -m slow tests/jax_env

test-package: .venv/.all
	bash scripts/check_package.sh

# First the environment alone, with no torch. Then all extras, for which Minari needs NumPy 2.
COMPAT_PYTHON ?= $(PYTHON)
COMPAT_TESTS ?= $(addprefix tests/crossing_training/,cli/test_commands.py test_datasets.py \
	test_vec_env.py benchmark/test_reporters.py reporting/test_statistics.py play/test_screens.py \
	trainer/test_recurrent.py trainer/test_sweeps.py::test_ctrl_c_stops_the_runs_on_a_cluster)
test-compat:
	$(COMPAT_PYTHON) -m venv --clear .venv-compat
	grep -oE '"[a-z0-9-]+(\[[a-z0-9]+\])?>=[0-9.]+' pyproject.toml | \
		sed -E 's/"|\[.*\]//g; s/>=/==/' > .venv-compat/oldest
	.venv-compat/bin/python -m pip install --quiet --constraint .venv-compat/oldest --editable . \
		hypothesis joblib markdown-it-py moviepy psutil pytest pytest-xdist
	.venv-compat/bin/pytest --numprocesses auto --maxprocesses 4 --dist loadfile tests/crossing_env
	sed -E '/^(torch|numpy|hatchling)=/d' .venv-compat/oldest | cat - constraints.txt > .venv-compat/extras
	.venv-compat/bin/python -m pip install --quiet --constraint .venv-compat/extras \
		--editable ".[train,window,cluster,datasets]"
	.venv-compat/bin/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(COMPAT_TESTS)

# gymnax pins an older Gymnasium, so the JAX environment is tested in a venv of its own.
test-jax: .venv-jax/.all
	.venv-jax/bin/pytest --numprocesses 2 --dist loadfile tests/jax_env

lint: .venv/.all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: .venv/.all
	rm -rf site/manual
	$(BIN)/python scripts/manual.py site/manual

# These take hours. The benchmarks of the probes and the audit run only what their files lack.
experiments: .venv/.train .venv-jax/.all
	$(INSTALL) skrl tianshou
	$(BIN)/python -m scripts.experiments
	.venv-jax/bin/python -m scripts.rejax_experiment
	$(BIN)/python -m scripts.suite_experiments
	$(BIN)/python -m scripts.level_replay_study
	$(BIN)/python -m scripts.probe_benchmark
	$(BIN)/python -m scripts.audit_benchmark

speed: .venv/.train .venv-jax/.all
	$(INSTALL) minatar minigrid pgx
	$(BIN)/python -m scripts.speed_results
	.venv-jax/bin/python -m scripts.speed_results jax

pages: .venv/.train
	$(BIN)/python -m scripts.pages

# Each preset with a cell size that makes the four about as high as each other.
gifs: .venv/.train
	for pair in easy:30 medium:20 hard:15 expert:12; do \
		$(BIN)/crossing watch $${pair%:*} --policy ppo --level 1 --cell $${pair#*:} --frames 3 \
			--gif docs/images/$${pair%:*}.gif --overwrite || exit 1; \
	done

.venv/.created:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(if $(TORCH_INDEX),$(INSTALL) --index-url $(TORCH_INDEX) torch)
	touch $@

.venv/.train: .venv/.created pyproject.toml constraints.txt
	@echo "Installing into .venv, which takes a few minutes the first time."
	$(INSTALL) --editable ".[train,window]"
	touch $@

.venv/.all: .venv/.created pyproject.toml constraints.txt
	@echo "Installing into .venv, which takes a few minutes the first time."
	$(INSTALL) --editable ".[train,window,cluster,datasets,dev,docs]"
	touch $@ .venv/.train

.venv-jax/.all: pyproject.toml
	$(PYTHON) -m venv .venv-jax
	.venv-jax/bin/python -m pip install --quiet --editable ".[jax]" rejax==0.1.3 hypothesis pytest pytest-xdist
	touch $@
