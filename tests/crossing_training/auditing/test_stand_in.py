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
    def reset(self, **options):
        return self.observation_space.sample(), {}
    def step(self, action):
        return self.observation_space.sample(), 0, False, False, {}
gym.register("Own-v0", Own)
def make(observations, actions=Discrete(2)):
    return gym.make("Own-v0", observations=observations, actions=actions)
def seen(env):
    found = []
    for _ in range(600):
        found.append(env.reset()[0])
        found.append(env.step(env.action_space.sample())[0])
        found.append(env.step(env.action_space.sample())[0])
    assert all(observation in env.observation_space for observation in found)
    return len({np.array(observation).tobytes() for observation in found})
on_table = gym.make("CartPole-v1").observation_space.shape != (4,)
"""


def test_it_is_written_for_python_3_9_and_imports_only_numpy():
    for path in Path(hook.__file__).parent.glob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text(), feature_version=(3, 9))))
        names = {node.names[0].name for node in nodes if isinstance(node, ast.Import)}
        names |= {node.module for node in nodes if getattr(node, "level", 1) == 0}
        outside = {name.split(".")[0] for name in names} - sys.stdlib_module_names
        assert outside <= ({"numpy", "torch"} if path.stem == "gradients" else {"numpy"})


def test_the_tape_keeps_the_spaces_and_the_table_their_kind(audit_code):
    code = """
for space, kind in [
    (Box(0, 255, (8, 8, 3), np.uint8), Box(0, 3, (55,))),
    (Box(2, 9, (3,)), Box(0, 3, (55,))),
    (MultiBinary(5), Box(0, 3, (55,))),
    (Discrete(16), Discrete(55)),
    (Discrete(500, start=3), Discrete(500, start=3)),
    (Tuple([Discrete(32), Discrete(2)]), Tuple([Discrete(32), Discrete(2)])),
]:
    assert make(space).observation_space == (kind if on_table else space), space
    assert seen(make(space)) > 14
for actions in Discrete(3, start=-1), MultiDiscrete([[1, 3], [2, 2]]), Box(2, 4, (2,)):
    env = make(Discrete(5), actions)
    assert env.action_space == actions and seen(env) > 4
"""
    report = audit_code(OWN_ENV + code)
    assert (report.error, report.steps) == (None, 10_800), str(report)
    assert "actions" not in report.suspects


def test_a_script_with_fixed_sizes_is_run_again_with_its_own_shape(audit_code):
    code = """
assert not on_table
for space in Box(-1, 1, (1,)), Box(-1, 1, (4,)), Box(0, 255, (8, 8, 3), np.uint8), MultiBinary(99):
    env = make(space)
    assert env.observation_space.shape == space.shape and seen(env) > 30
make(Discrete(16))
"""
    report = audit_code(OWN_ENV + code)
    assert report.steps == 4800
    assert "Discrete(16) has no room for 55 states" in " ".join(report.error.split())


def test_what_scripts_do_with_an_environment_still_works(audit_code):
    report = audit_code(
        """
        import copy, pickle
        from gymnasium.envs import make
        env = make("CartPole-v1", render_mode="rgb_array")
        shape = env.reset()[0].shape
        assert env._max_episode_steps == env.spec.max_episode_steps
        for twin in copy.deepcopy(env.env), pickle.loads(pickle.dumps(make("CartPole-v1"))):
            assert twin.reset()[0].shape == shape
        assert env.render().shape == (400, 600, 3) and env.unwrapped.x_threshold == 2.4
        inner = env
        while hasattr(inner, "env"):  # As TorchRL does.
            inner = inner.env
        assert isinstance(gym.wrappers.ClipReward(env, 0, 1).spec.make(), gym.wrappers.ClipReward)
        taxi = make(next(name for name in gym.registry if name.startswith("Taxi")))
        assert taxi.reset()[1]["action_mask"].all() and "prob" in taxi.step(0)[4]
        gym.register("Outer-v0", lambda: print(gym.make("CartPole-v1").unwrapped.gravity) or env)
        gym.make("Outer-v0")
        def batch(num_envs, threads, **options):
            return gym.envs.classic_control.cartpole.CartPoleVectorEnv(num_envs)
        gym.register("Both-v0", gym.spec("CartPole-v1").entry_point, vector_entry_point=batch)
        assert gym.make_vec("Both-v0", 2, threads=2).reset()[0].shape == (2, *shape)
        if __name__ == "__main__":
            envs = gym.make_vec("CartPole-v1", 1, "async", {"context": "spawn"})
            assert envs.reset()[0].shape == (1, *shape)
            envs.close()
            for _ in range(100):
                env.step(0)
        """,
        steps=100,
    )
    assert (report.error, report.steps) == (None, 100), str(report)


@pytest.mark.parametrize(
    ("env", "steps", "verdict"),
    [("", 500, "pass"), ("", 501, "fault"), (".unwrapped", 9999, "pass")],
)
def test_only_a_truncation_that_the_script_would_really_meet_needs_a_reset(
    audit_code, env, steps, verdict
):
    code = f"""
        env = gym.make("CartPole-v1"){env}
        for _ in range(100):
            env.reset()
            for _ in range({steps}):
                if env.step(env.action_space.sample())[2]:
                    break
    """
    assert audit_code(code).checks[1].verdict == verdict


def test_a_batch_loses_only_the_options_that_a_single_environment_lacks(audit_code):
    report = audit_code("""
        import crossing_env
        options = {"num_threads": 1, "autoreset_mode": "SameStep", "report_regret": True}
        envs = gym.make_vec(crossing_env.ENV_IDS[0], 2, **options)
        exit(f"{envs.metadata['autoreset_mode']} {envs.envs[0].spec.kwargs['report_regret']}")
    """)
    assert "AutoresetMode.SAME_STEP True" in report.error, report.error


def test_a_tracker_that_is_forced_online_stays_off(audit_code, project):
    (project / "wandb.py").write_text("def init(mode): exit(mode)")
    assert "| disabled" in audit_code("import wandb; wandb.init(mode='online')").error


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
    report = audit_code("import sitecustomize; exit(repr(sitecustomize.make('Acrobot-v1')))")
    assert "StandIn<Acrobot-v1>" in report.error


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("print('hello \\x1b[2J')", ["made no environment", "| hello \\x1b[2J", "For JAX"]),
        ("gym.make('CartPole-v1').reset()[0].reshape(5)", ["cannot reshape", "--here"]),
        ("import os; os.kill(os.getpid(), 9)", ["was killed by SIGKILL"]),
        (OWN_ENV + "make(Dict(a=Discrete(2)))", ["cannot stand in", "Dict('a': Discrete(2))"]),
        (OWN_ENV + "make(Discrete(2), Text(3))", ["Actions must be"]),
    ],
    ids=["nothing", "crash", "killed", "observations", "actions"],
)
def test_what_went_wrong_comes_first_and_nothing_sounds_like_a_pass(audit_code, code, words):
    report = audit_code(code)
    _, first, *_, last = str(report).split("\n\n")
    assert all(word in " ".join(first.split()) for word in words), first
    assert last.startswith("Not passed")
    assert not report.passed


def test_a_python_that_ignores_the_hook_is_named():
    assert "-I" in audit([sys.executable, "-I", "-c", "pass"]).error
