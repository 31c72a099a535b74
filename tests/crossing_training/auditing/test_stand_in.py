import ast
import sys
from pathlib import Path

import pytest
from crossing_training import audit
from crossing_training.diagnosis.audit import hook

# These scripts check what they see, and fail if it is wrong.
OWN_ENV = """
import numpy as np
from gymnasium.spaces import *
class Own(gym.Env):
    def __init__(self, observations, actions):
        self.observation_space, self.action_space = observations, actions
gym.register("Own-v0", Own)
def make(observations, actions=Discrete(2)):
    return gym.make("Own-v0", observations=observations, actions=actions)
def seen(env):
    found = []
    for _ in range(1500):
        found.append(env.reset()[0])
        found.append(env.step(env.action_space.sample())[0])
        found.append(env.step(env.action_space.sample())[0])
    assert all(one in env.observation_space for one in found)
    return len({np.array(one).tobytes() for one in found})
"""


def test_it_is_written_for_python_3_9_and_imports_only_numpy():
    tree = ast.parse(Path(hook.__file__).read_text(), feature_version=(3, 9))
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    names = {(getattr(node, "module", None) or node.names[0].name) for node in imports}
    assert {name.split(".")[0] for name in names} - sys.stdlib_module_names == {"numpy"}


def test_it_keeps_the_actions_and_the_kind_of_observation(audit_code):
    code = """
for space, kind in [
    (Box(0, 255, (8, 8, 3), np.uint8), Box(0, 3, (51,))),
    (MultiBinary(5), Box(0, 3, (51,))),
    (Discrete(16), Discrete(51)),
    (Discrete(500, start=3), Discrete(500, start=3)),
    (Tuple([Discrete(32), Discrete(2)]), Tuple([Discrete(32), Discrete(2)])),
]:
    assert make(space).observation_space == kind, space
    assert seen(make(space)) > 45
for actions in Discrete(3, start=-1), MultiDiscrete([[1, 3], [2, 2]]), Box(2, 4, (2,)):
    env = make(Discrete(5), actions)
    assert env.action_space == actions and seen(env) > 45
"""
    report = audit_code(OWN_ENV + code)
    assert (report.error, report.steps) == (None, 24_000), str(report)
    assert "actions" not in report.suspects


def test_keep_shape(audit_code):
    code = """
for space in Box(-1, 1, (1,)), Box(-1, 1, (4,)), Box(0, 255, (8, 8, 3), np.uint8), MultiBinary(99):
    env = make(space)
    assert env.observation_space.shape == space.shape and seen(env) > 45
make(Discrete(16))
"""
    report = audit_code(OWN_ENV + code, keep_shape=True)
    assert report.steps == 12_000
    assert "Discrete(16) has no room for 51 states" in " ".join(report.error.split())


def test_what_scripts_do_with_an_environment_still_works(audit_code):
    report = audit_code("""
        import copy, pickle
        from gymnasium.utils.env_checker import check_env
        from gymnasium.envs import make
        env = make("CartPole-v1", render_mode="rgb_array")
        check_env(env.unwrapped, skip_render_check=True, skip_close_check=True)
        assert env._max_episode_steps == env.spec.max_episode_steps == 500
        assert env.render().ndim == 3 and gym.spec("CartPole-v1").reward_threshold == 475
        for twin in copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env.env:
            assert twin.reset()[0].shape == (51,)
        gym.register("Outer-v0", lambda: print(gym.make("CartPole-v1").unwrapped.gravity) or env)
        gym.make("Outer-v0")
        def double(env):
            return gym.wrappers.TransformObservation(env, lambda x: 2 * x, None)
        spawned = {"vectorization_mode": "async", "vector_kwargs": {"context": "spawn"}}
        if __name__ == "__main__":
            for options in {}, spawned:
                envs = gym.make_vec("CartPole-v1", 1, wrappers=[double], **options)
                assert envs.reset()[0].max() == 6
                envs.close()
            for _ in range(10_000):
                env.step(0)
    """)
    assert report.error is None, str(report)
    assert report.steps > 10_000


def test_nan_is_a_fault_and_out_of_bounds_only_a_remark(audit_code):
    report = audit_code("""
        env = gym.make("Pendulum-v1")
        for action in [2.5] * 30 + [float("nan")]:
            env.reset()
            env.step([action])
    """)
    assert report.suspects == ["actions"]
    assert "It sent [nan]" in report.checks[0].reason
    assert report.remarks[0].startswith("30 continuous actions were out of bounds")


def test_the_users_sitecustomize_still_runs(audit_code, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("from gymnasium import make")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    report = audit_code(
        "import sitecustomize; exit(sitecustomize.make('Acrobot-v1').reset()[0].size)"
    )
    assert "ended with status 51" in report.error


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("print('hello \\x1b[2J')", ["made no environment", "| hello \\x1b[2J", "For JAX"]),
        ("gym.make('CartPole-v1').reset()[0].reshape(4)", ["cannot reshape", "--keep-shape"]),
        ("import os; os.kill(os.getpid(), 9)", ["was killed by SIGKILL"]),
        (OWN_ENV + "make(Dict(a=Discrete(2)))", ["cannot stand in", "Dict('a': Discrete(2))"]),
        (OWN_ENV + "make(Discrete(2), Text(3))", ["Actions must be"]),
    ],
    ids=["nothing", "fixed-sizes", "killed", "observations", "actions"],
)
def test_what_went_wrong_comes_first_and_nothing_sounds_like_a_pass(audit_code, code, words):
    report = audit_code(code)
    _, first, *_, last = str(report).split("\n\n")
    assert all(word in " ".join(first.split()) for word in words), first
    assert last.startswith("Not passed")
    assert not report.passed


def test_a_python_that_ignores_the_hook_is_named():
    assert "-I" in audit([sys.executable, "-I", "-c", "pass"]).error
