"""What once killed the interpreter, each in a process of its own."""

from tests.helpers import python


def test_set_levels_from_another_thread():
    code = """
import threading, numpy as np
from crossing_env import CrossingVectorEnv, Level
envs, done = CrossingVectorEnv(4096), threading.Event()
envs.reset(seed=0)
def change():
    for rows in range(28, 128):
        envs.set_levels(levels=[Level(9, rows, 0)])
        envs.set_levels(preset="medium")
    done.set()
thread = threading.Thread(target=change)
thread.start()
while thread.is_alive():
    observations = envs.step(np.zeros(4096, np.int64))[0]
    envs.steps_to_goal()
    assert 0 <= observations.min() and observations.max() <= 1
print("alive" if done.is_set() else "set_levels raised")
"""
    assert python(code) == "alive\n"


def test_a_batch_whose_arrays_arrive_read_only():
    code = """
import pickle, joblib, numpy as np
from crossing_env import CrossingVectorEnv
def play(envs):
    rewards = envs.step(np.zeros(envs.num_envs, np.int64))[1]
    envs.set_levels(split="test")
    return rewards.sum() + envs.reset(seed=1)[0].sum()
for options in ({"num_levels": 9000}, {"preset": "classic"}):
    envs, buffers = CrossingVectorEnv(16384, **options), []
    envs.reset(seed=0)
    sent = pickle.dumps(envs, 5, buffer_callback=buffers.append)
    twin = pickle.loads(sent, buffers=[bytes(one) for one in buffers])
    (found,) = joblib.Parallel(2)([joblib.delayed(play)(envs)])
    print(found == play(twin) == play(envs))
"""
    assert python(code) == "True\nTrue\n"
