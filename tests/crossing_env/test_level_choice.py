"""Choosing levels under autoreset: weights, a Level in reset, replacing one, and mutating."""

import pickle

import numpy as np
import pytest
from gymnasium.vector import SyncVectorEnv
from hypothesis import given

from crossing_env import (
    CrossingEnv,
    CrossingVectorEnv,
    Level,
    generate_level,
    mutate,
    solve,
    split_of,
)
from tests.helpers import PRESETS, example, levels
from tests.trajectories import require_same

SPLITS = ("train", "validation", "test")


def all_kinds(**options):
    engines = [lambda one=one: CrossingEnv(engine=one, **options) for one in ("model", "compiled")]
    return SyncVectorEnv(engines), CrossingVectorEnv(2, **options)


def play_alike(pair, steps=40):
    numbers = set()
    for step in range(steps):
        outputs = [envs.step([step % 3, 0]) for envs in pair]
        require_same(*outputs, "the environments must agree")
        numbers.update(outputs[0][4]["level"].tolist())
    return numbers


def test_levels_are_drawn_as_often_as_their_weights_say():
    weights = np.array([0, 5, 0, 1, 2, 0.5, 1.5, 0])
    envs = CrossingVectorEnv(100_000, start_level=10, num_levels=8, view_radius=0)
    envs.set_level_weights(weights * 1e307)
    counts = np.bincount(envs.reset(seed=0)[1]["level"] - 10, minlength=8)
    assert counts / 100_000 == pytest.approx(weights / 10, abs=0.005)
    assert not counts[weights == 0].any()
    envs.set_level_weights(None)
    uniform = CrossingVectorEnv(100_000, start_level=10, num_levels=8, view_radius=0)
    require_same(envs.reset(seed=0), uniform.reset(seed=0), "None restores uniform draws")


def test_weights_give_equal_levels_everywhere_and_last_until_set_levels():
    pair = all_kinds(preset="easy", num_levels=6, max_steps=3)
    for envs in pair:
        envs.call("set_level_weights", [0, 1, 0, 3, 0, 0])
        envs.reset(seed=4)
    assert play_alike(pair) == play_alike([pickle.loads(pickle.dumps(pair[1])), pair[1]]) == {1, 3}
    for envs in pair:
        envs.call("set_levels", num_levels=4)
        envs.reset(seed=4)
    assert play_alike(pair) == {0, 1, 2, 3}


@pytest.mark.parametrize(
    ("weights", "options", "cause"),
    [
        ([1, -1, 1], {}, "weight 1 is -1"),
        ([1, 1, np.nan], {}, "weight 2 is nan"),
        ([np.inf, 1, 1], {}, "weight 0 is inf"),
        ([0, 0, 0], {}, "all zero"),
        ([1, 1], {}, "expected 3 weights"),
        (["1", "1", "1"], {}, "expected 3 weights"),
        ([1, 1, 1], {"num_levels": None}, "unlimited range"),
        ([1, 1, 1], {"level_order": "sequential"}, "in order"),
    ],
)
@pytest.mark.parametrize("kind", [CrossingEnv, CrossingVectorEnv])
def test_bad_weights_are_refused_and_change_nothing(kind, weights, options, cause):
    env, twin = (kind(**{"num_levels": 3, **options}) for _ in range(2))
    for one in (env, twin) if not options else ():
        one.set_level_weights([1, 0, 2])
    with pytest.raises(ValueError, match=cause):
        env.set_level_weights(weights)
    for seed in range(8):
        require_same(env.reset(seed=seed), twin.reset(seed=seed), "nothing may change")


def test_a_level_in_reset_is_played_once_and_out_of_turn():
    own, pair, plain = example("level_crossing"), all_kinds(slip=0.1), CrossingVectorEnv(2)
    outputs = [envs.reset(seed=1, options={"level": own}) for envs in pair]
    require_same(*outputs, "the environments must agree")
    assert (outputs[1][1]["level"][0], outputs[1][1]["par"][0]) == (-1, solve(own).par)
    assert pair[1].level == (own, own)
    assert play_alike(pair, 80) >= {-1, *plain.reset(seed=1)[1]["level"].tolist()}
    pair[1].reset(options={"level": [7, own]})
    assert pair[1].level == (generate_level("medium", 7), own)
    with pytest.raises(ValueError, match="one size"):
        CrossingVectorEnv(2, obs_type="board").reset(options={"level": [own, 3]})


def test_replacing_a_level_packs_only_that_one(monkeypatch):
    from crossing_env.kernels import packing

    old, new = [example("first_road"), example("step_back")], generate_level("hard", 0)
    pair, packed, pack = all_kinds(levels=old, max_steps=30), [], packing.pack_levels
    for envs in pair:
        envs.call("set_level_weights", [0, 1])
        envs.reset(seed=0)
    monkeypatch.setattr(packing, "pack_levels", lambda some: packed.extend(some) or pack(some))
    for envs in pair:
        envs.call("replace_level", 1, new)
    assert (set(packed), pair[1].level) == ({new}, (old[1], old[1]))
    assert play_alike(pair) == {1}
    assert (pair[1].level, pair[1].options["levels"]) == ((new, new), (old[0], new))
    for call, cause in (((2, new), "from 0 to 1"), ((0, "x.txt"), "must be a Level")):
        with pytest.raises(ValueError, match=cause):
            pair[1].replace_level(*call)
    with pytest.raises(ValueError, match="only a level of a list"):
        CrossingEnv().replace_level(0, new)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("split", SPLITS)
def test_generated_levels_and_their_mutations_lie_in_their_split(preset, split):
    for number in range(5):
        level = Level.from_text(generate_level(preset, number, split).to_text())
        child = mutate(level, number)
        assert split_of(level) == split_of(child) == split
        assert child == mutate(level, np.random.default_rng(number)) != level
        assert solve(child).par is not None
        lines = (one.to_text().splitlines() for one in (level, child))
        assert sum(one != other for one, other in zip(*lines, strict=True)) <= 4


@given(levels())
def test_any_level_has_a_split(level):
    assert split_of(level) == split_of(Level.from_text(level.to_text())) in SPLITS


def test_a_level_with_no_neighbour():
    with pytest.raises(ValueError, match="no nearby level"):
        mutate(Level.from_text("..\n" + "XX 0 rail\n" * 2 + "@."), 0)
