import os
import shutil
import subprocess
import sys

import pytest

from tests.helpers import ROOT, python

STEP = """
import gymnasium, hashlib, crossing_env
envs = gymnasium.make_vec("Crossing/Hard-v0", 50)
digest = hashlib.sha256(envs.reset(seed=0)[0].tobytes())
for action in (2, 0, 0, 3, 0, 0):
    digest.update(envs.step([action] * 50)[0].tobytes())
print(digest.hexdigest())
"""
DRAW = "from crossing_env.kernels.randomness import level_offset; print(level_offset(1, 2, 10**9))"


@pytest.fixture
def installed(tmp_path):
    """A copy of the package with no cache, and the settings that import it."""
    ignored = shutil.ignore_patterns("__pycache__")
    package = shutil.copytree(ROOT / "crossing_env", tmp_path / "crossing_env", ignore=ignored)
    variables = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    return package, {"cwd": tmp_path, "env": variables | {"PYTHONPATH": str(tmp_path)}}


@pytest.mark.slow
def test_it_runs_with_no_writable_cache_folder_and_without_simd(installed):
    package, process = installed
    # Permissions do not stop root, but a file in a folder's place stops everyone.
    blocker = package / "kernels" / "__pycache__"
    blocker.touch()
    process["env"] |= dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(blocker))
    process["env"] |= {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    assert python(STEP, **process) == python(STEP)
    assert not list(package.parent.rglob("*.nbi"))


def start_cold(count, code, process):
    command = [sys.executable, "-c", code]
    workers = [
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **process)
        for _ in range(count)
    ]
    outputs = {worker.communicate()[0] for worker in workers}
    assert [worker.returncode for worker in workers] == [0] * count
    assert outputs == {python(code, **process)} == {python(code)}


def test_eight_workers_start_one_kernel_cold_at_once(installed):
    start_cold(8, DRAW, installed[1])


@pytest.mark.slow
def test_eight_workers_start_a_batch_cold_at_once(installed):
    start_cold(8, STEP, installed[1])


def test_a_change_to_any_kernel_file_outdates_the_cache(installed):
    package, process = installed
    python(DRAW, **process)
    with (package / "kernels" / "rules.py").open("a") as file:
        file.write("# changed\n")
    python(DRAW, **process)
    assert len(list(package.rglob("*level_offset*.nbi"))) == 2


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_an_empty_cache_file_is_a_miss_and_is_mended(installed, suffix):
    package, process = installed
    expected = python(DRAW, **process)
    (file,) = package.rglob(f"*level_offset*.{suffix}")
    file.write_bytes(b"")
    assert python(DRAW, **process) == expected
    assert file.stat().st_size > 0


def test_a_cache_that_cannot_be_written_is_a_miss(installed):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100));"
    assert python(limit + DRAW, **installed[1]) == python(DRAW)


def test_unlike_processors_share_no_cache_file(installed):
    package, process = installed
    python(DRAW, **process)
    process["env"] |= {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    python(DRAW, **process)
    assert len(list(package.rglob("*level_offset*.nbi"))) == 2
