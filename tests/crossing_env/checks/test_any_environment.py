import re
import subprocess
import sys
import threading

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import SyncVectorEnv

from crossing_env.checks import run_checks
from crossing_env.checks.runner import checker
from crossing_env.checks.worker import IS_WORKER
from tests.crossing_env.checks import toys
from tests.helpers import ROOT, python

NEED_PROCESSES = {"SetOfStrings", "DefaultArgument", "Aborts"}
NEED_EVERY_STEP = {"OutsideLateUnderOneAction", "TimeLimitTerminates", "TimeLimitSetsBoth"}


@pytest.fixture
def quick(monkeypatch):
    """The checks in this process, by default on a tenth of the steps."""
    monkeypatch.setenv(IS_WORKER, "1")
    with checker(30) as check:
        yield lambda make, steps=1000, **more: check("", {"make_env": make, **more}, (), steps)


def own_faults(results):
    return [result for result in results if not result.passed and result.name != "gymnasium"]


def run_alone(program):
    """Its exit status and errors, in a new process."""
    done = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True)
    return done.returncode, done.stderr


@pytest.mark.parametrize("name", toys.FAULTY)
def test_a_bug_is_named_once_and_its_lines_reproduce_it(name, request):
    kind, check, words = toys.FAULTY[name]
    if name in NEED_PROCESSES:
        results = run_checks(kind)
    else:
        results = request.getfixturevalue("quick")(
            kind, 10_000 if name in NEED_EVERY_STEP else 1000
        )
    (result,) = own_faults(results)
    assert result.name == check
    assert re.search(words, result.fault)
    assert re.search("Likely cause: .*\nUsual fix: ", result.fault)
    assert len(result.reproduction) < 2000
    assert not re.search("(from|import) crossing", result.reproduction)
    if name in NEED_PROCESSES:
        status, errors = run_alone(result.reproduction)
        assert "AssertionError" in errors or (name == "Aborts" and status < 0)
    else:
        with pytest.raises(ZeroDivisionError if name == "Raises" else AssertionError):
            exec(result.reproduction, {})


@pytest.mark.parametrize(
    ("name", "fixed"),
    [
        *((name, "Walk") for name in ("RareGlobalDraw", "CounterSurvives", "ClassAttribute")),
        *((name, "Walk") for name in ("ReturnsItsState", "RenderDraws", "CopyLosesASetting")),
        *(("ScalesTheAction", "Continuous"), ("StaleMask", "Masked")),
    ],
)
def test_the_lines_pass_once_the_bug_is_fixed(name, fixed, quick):
    (result,) = own_faults(quick(toys.FAULTY[name][0]))
    exec(result.reproduction.replace(name, fixed), {})


@pytest.mark.parametrize("name", toys.CORRECT)
def test_a_correct_oddity_raises_no_alarm(name, quick):
    results = {result.name: result for result in quick(toys.CORRECT[name])}
    assert [result for result in results.values() if not result.passed] == []
    assert all(results[name].steps > 0 for name in ("spaces", "determinism", "fresh_arrays"))


@pytest.mark.slow
@pytest.mark.parametrize("name", toys.CORRECT)
def test_nor_does_it_with_every_step_and_sb3(name):
    from crossing_training import check_sb3

    assert [x for x in run_checks(toys.CORRECT[name], extra=[check_sb3]) if not x.passed] == []


@pytest.mark.parametrize(
    ("kind", "skipped"),
    [
        (toys.Masked, {"batch", "gymnasium"}),
        (toys.CannotBeCopied, {"masks", "batch", "copies"}),
        (toys.CannotRenderHere, {"masks", "batch", "rendering"}),
        (toys.Raises, {"masks", "batch"}),
    ],
)
def test_only_what_cannot_apply_is_skipped_and_says_why(kind, skipped, quick):
    assert {result.name for result in quick(kind) if result.skipped and result.note} == skipped


class ReusedRewards(SyncVectorEnv):
    def step(self, actions):
        observations, _, *rest = super().step(actions)
        return observations, self._rewards, *rest


class OtherRules(toys.Walk):
    def endings(self):
        return super().endings()[0], self.steps >= 15


class SeededItsOwnWay(SyncVectorEnv):
    def reset(self, *, seed=None, options=None):
        return super().reset(seed=seed + 100, options=options)


@pytest.mark.parametrize(
    ("batch", "single", "words"),
    [
        (SyncVectorEnv, toys.Walk, None),
        (SeededItsOwnWay, toys.Walk, None),
        (ReusedRewards, toys.Walk, "must not change"),
        (SyncVectorEnv, toys.UnseededGenerator, "Two new batches"),
        (SyncVectorEnv, OtherRules, r"step 15, truncated\[\d\] is False and then True"),
    ],
)
def test_a_batch(batch, single, words, quick):
    def make_batch(size):
        return batch([single] * size)

    faults = own_faults(quick(toys.Walk, make_batch=make_batch))
    assert [result.name for result in faults] == (["batch"] if words else [])
    for result in faults:
        assert re.search(words, result.fault)
        with pytest.raises(AssertionError):
            exec(result.reproduction, {"make_batch": make_batch})


def test_gymnasiums_mountain_car_returns_its_state():
    results = run_checks(lambda: gymnasium.make("MountainCarContinuous-v0"))
    env = gymnasium.make("MountainCarContinuous-v0").unwrapped
    env.reset(seed=0)
    has_the_bug = env.step(np.float32([0]))[0] is env.state  # A later Gymnasium may fix it.
    assert [result.name for result in own_faults(results)] == ["fresh_arrays"] * has_the_bug
    for result in own_faults(results):
        assert "AssertionError" in run_alone(result.reproduction)[1]


def test_a_hang_is_a_result_and_loses_no_other():
    results = {result.name: result for result in run_checks(toys.Hangs, time_limit=5)}
    assert re.match(r"At step 15, it hung.*toys.py, line \d+ in reward", results["runs"].fault)
    assert all(results[name].steps and results[name].passed for name in ("determinism", "copies"))


def test_a_slow_simulator_gets_fewer_steps():
    results = run_checks(toys.Slow, time_limit=2)
    assert all(result.passed for result in results)
    assert 2 <= results[0].steps <= 2 / 0.02


def test_a_factory_may_be_unpicklable_or_use_an_id_registered_here(monkeypatch):
    lock = threading.Lock()
    (result,) = own_faults(run_checks(lambda: lock and toys.SeedsGlobal(), time_limit=2))
    assert result.name == "global_generators"
    spec = gymnasium.envs.registration.EnvSpec("Here-v0", toys.SeedsGlobal)
    monkeypatch.setitem(gymnasium.registry, "Here-v0", spec)
    assert own_faults(run_checks("Here-v0", time_limit=2))[0].name == "global_generators"


def test_each_check_is_a_pytest_case(tmp_path):
    (tmp_path / "test_mine.py").write_text(
        "from crossing_env.checks import pytest_cases\n"
        "from tests.crossing_env.checks.toys import NanReward\n"
        "test_env = pytest_cases(NanReward)\n"
    )
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", tmp_path]
    output = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    assert "test_env[spaces]" in output
    assert "1 failed, 9 passed, 2 skipped" in output


def test_an_outside_environment_loads_no_compiler_and_no_extra():
    code = """
import sys
from crossing_env.checks import run_checks
import crossing_training.diagnosis.conformance

def check_modules(make_env):
    assert not {"numba", "torch", "scipy"} & set(sys.modules)

check_modules(None)
print(run_checks("Blackjack-v1", extra=[check_modules], time_limit=1)[-1])
"""
    assert "name='modules', fault=None, skipped=False" in python(code)
