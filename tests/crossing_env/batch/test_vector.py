import copy
import multiprocessing
import pickle
import threading
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AsyncVectorEnv, AutoresetMode
from gymnasium.wrappers import vector as wrappers

from crossing_env import CrossingEnv, CrossingVectorEnv
from tests.helpers import env_id, example, wait_until
from tests.trajectories import require_same


def play(envs, steps=30, seed=0):
    actions = np.random.default_rng(seed).integers(4, size=(steps, envs.num_envs))
    return [envs.step(one) for one in actions]


def started(count=3, **options):
    envs = CrossingVectorEnv(count, **options)
    envs.reset(seed=0)
    return envs


@pytest.mark.parametrize(
    "actions",
    [
        [0, 0, 4],
        np.array([0, -1, 0]),
        np.array([0, 0, 2**62]),
        np.array([0, 0, 2**63], np.uint64),
        np.array([0.0, 1.0, 2.0]),
        [0, None, 0],
        [True, False, True],
        [0, 0],
        np.zeros((3, 1), int),
        [[0], 0, 0],
        0,
        None,
    ],
    ids=str,
)
def test_bad_actions_change_nothing(actions):
    envs = started(slip=0.3)
    before = envs.get_state(include_rng=True)
    with pytest.raises(ValueError, match="action"):
        envs.step(actions)
    assert envs.get_state(include_rng=True) == before


def test_any_array_of_whole_numbers_will_do():
    plain = np.array([0, 2, 3])
    frozen = plain.copy()
    frozen.flags.writeable = False
    for actions in (
        plain.astype(np.uint8),
        plain.astype(">i8"),
        plain.repeat(2)[::2],
        frozen,
        (0, 2, 3),
    ):
        require_same(started().step(plain), started().step(actions), "the form must not matter")


def test_stepping_out_of_turn():
    envs = CrossingVectorEnv(2, levels=[example("first_road")], autoreset_mode="Disabled")
    with pytest.raises(gymnasium.error.ResetNeeded, match="call reset"):
        envs.step([0, 0])
    with pytest.raises(gymnasium.error.ResetNeeded, match="call reset"):
        envs.reset(options={"reset_mask": np.array([True, False])})
    envs.reset()
    envs.step([2, 0])
    before = envs.get_state()
    with pytest.raises(gymnasium.error.ResetNeeded, match="environment 1 is over"):
        envs.step([0, 0])
    assert envs.get_state() == before


@pytest.mark.parametrize(
    "arguments",
    [
        {"seed": -1},
        {"seed": [1, 2]},
        {"seed": [1, 2, 0.5]},
        {"options": {"level": [1, 2]}},
        {"options": {"level": np.array([0, 1, 5])}},
        {"options": {"level": np.array([0, -1, 2])}},
        {"options": {"level": np.array([0.0, 1.0, 2.0])}},
        {"options": {"reset_mask": np.zeros(3, bool)}},
        {"options": {"reset_mask": np.ones(3, int)}},
        {"options": {"levle": 1}},
    ],
    ids=str,
)
def test_a_bad_reset_changes_nothing(arguments):
    envs = started(preset="classic")
    before = envs.get_state(include_rng=True)
    with pytest.raises(ValueError, match=r"seed|level|reset_mask"):
        envs.reset(**{"seed": 9, **arguments})
    assert envs.get_state(include_rng=True) == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"num_envs": 0}, "number of environments"),
        ({"num_envs": 10**12}, "GiB of memory"),
        ({"num_threads": 0}, "num_threads"),
        ({"max_episode_steps": 0}, "max_episode_steps"),
        ({"autoreset_mode": "later"}, "autoreset_mode"),
    ],
)
def test_bad_batch_options(options, cause):
    with pytest.raises(ValueError, match=cause):
        CrossingVectorEnv(**options)


def test_modes_belong_to_each_instance():
    modes = [
        CrossingVectorEnv(1, autoreset_mode=word) for word in ("SameStep", "disabled", "next_step")
    ]
    assert [one.metadata["autoreset_mode"].name for one in modes] == [
        "SAME_STEP",
        "DISABLED",
        "NEXT_STEP",
    ]
    assert CrossingVectorEnv.metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP


def test_sequential_order_deals_the_range_out():
    envs = CrossingVectorEnv(3, level_order="sequential", start_level=10, num_levels=7)
    met = [envs.reset(seed=seed)[1]["level"].tolist() for seed in (0, None, None, 0)]
    assert met == [[10, 11, 12], [13, 14, 15], [16, 10, 11], [10, 11, 12]]


def test_an_array_of_levels_inside_or_outside_the_range():
    envs, numbers = started(num_levels=4), [2, 4, 2**63 - 1]
    for given in (numbers, np.array(numbers)):
        assert envs.reset(options={"level": given})[1]["level"].tolist() == numbers
    single = CrossingEnv()
    for number, level in zip(numbers, envs.level, strict=True):
        single.reset(options={"level": number})
        assert single.level == level


def arrays_in(value):
    if isinstance(value, np.ndarray) and value.dtype != object:
        yield value
    elif isinstance(value, dict | tuple | list | np.ndarray):
        for part in value.values() if isinstance(value, dict) else value:
            yield from arrays_in(part)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_no_two_returned_arrays_share_memory_and_edits_change_nothing(mode):
    envs, twin = started(autoreset_mode=mode), started(autoreset_mode=mode)
    arrays = list(arrays_in([play(envs, 8), envs.action_masks(), envs.max_steps, envs.q_values()]))
    for index, array in enumerate(arrays):
        assert not any(np.shares_memory(array, other) for other in arrays[:index])
        array[...] = 1
    play(twin, 8)
    require_same(
        [play(envs), envs.q_values()], [play(twin), twin.q_values()], "edits must not matter"
    )


def test_copies_and_full_states_continue_identically():
    envs = started(600, slip=0.3, num_threads=2)
    play(envs, 5)
    restored = CrossingVectorEnv(600, slip=0.3)
    restored.set_state(envs.get_state(include_rng=True))
    twins = [copy.deepcopy(envs), pickle.loads(pickle.dumps(envs)), restored]
    expected = play(envs)
    for twin in twins:
        require_same(expected, play(twin), "a twin must agree")


def test_a_state_from_another_kind_of_level_and_fresh_slips():
    single = CrossingEnv(preset="expert")
    single.reset(seed=0)
    envs = started(200, preset="easy", slip=0.9)
    envs.set_state(single.get_state())
    assert set(envs.level) == {single.level}
    envs.step([2] * 200)
    assert len(set(envs.get_state())) > 2


def play_in_child(envs, results):
    results.put(play(envs))


def test_threads_paint_identical_pictures():
    one, two = (started(513, num_threads=count, obs_type="rgb") for count in (1, 2))
    require_same(one.step([0] * 513), two.step([0] * 513), "threads must not matter")
    two.close()


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_threads_give_identical_results_also_across_a_fork():
    one, three = (started(4001, num_threads=count, slip=0.1) for count in (1, 3))
    require_same(play(one), play(three), "threads must not matter")
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    child = context.Process(target=play_in_child, args=(three, results))
    child.start()
    require_same(play(one), results.get(timeout=60), "a forked child must carry on")
    child.join()
    before = three.get_state(include_rng=True)
    with pytest.raises(ValueError, match="index 4000"):
        three.step(np.array([0] * 4000 + [4]))
    assert three.get_state(include_rng=True) == before
    running = threading.active_count()
    three.close()
    wait_until(lambda: threading.active_count() <= running - 2, 10)


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
@pytest.mark.parametrize("context", ["fork", "spawn", "forkserver"])
def test_async_vector_env(context):
    workers = AsyncVectorEnv(
        [partial(gymnasium.make, env_id("medium"), slip=0.2)] * 2, context=context
    )
    batch = CrossingVectorEnv(2, slip=0.2)
    try:
        for envs in (workers, batch):
            envs.reset(seed=4)
            envs.call("set_levels", preset="easy")
        require_same(play(workers), play(batch), "workers must agree with the batch")
    finally:
        workers.close()


def test_gymnasiums_vector_wrappers():
    envs = wrappers.NormalizeObservation(gymnasium.make_vec(env_id("easy"), 4))
    envs = wrappers.DictInfoToList(wrappers.RecordEpisodeStatistics(envs))
    pars = [info["par"] for info in envs.reset(seed=0)[1]]
    for _ in range(pars[0]):
        observations, _, _, _, infos = envs.step(envs.unwrapped.optimal_actions().argmax(axis=1))
    assert observations.shape == (4, 245)
    assert infos[0]["episode"]["l"] == pars[0]
    assert infos[0]["episode"]["r"] == pytest.approx(2 - pars[0] / 40)


def test_outputs_lie_in_the_spaces():
    for options in (
        {},
        {"flatten": False},
        {"obs_type": "rgb"},
        {"obs_type": "state", "num_levels": 1},
    ):
        envs = started(**options)
        assert envs.step(envs.action_space.sample())[0] in envs.observation_space


def test_a_batch_beyond_the_cache_begins_as_a_small_one_does():
    large, small = started(25_001), started(5)
    for action in (0, 2, 0, 0, 3, 0):
        steps = large.step([action] * 25_001), small.step([action] * 5)
        require_same([part[:5] for part in steps[0][:4]], steps[1][:4], "size must not matter")
