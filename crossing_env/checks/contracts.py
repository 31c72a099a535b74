"""The project's own contracts, which the libraries' checkers do not cover."""

import copy
import pickle
from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Any

import numpy as np
from gymnasium.vector import SyncVectorEnv, VectorEnv

from crossing_env.checks.trajectories import (
    STEPS,
    MakeEnv,
    actions_for,
    outputs,
    record,
    require_same,
)

MakeBatch = Callable[[int], VectorEnv[Any, Any, Any]]

_BATCH_SIZE = 3


def check_determinism(make_env: MakeEnv, steps: int = STEPS, seed: int = 0) -> None:
    """One seed and one list of actions give one trajectory, in a new environment or a used one.

    It plays `steps` random actions from `seed` on what `make_env` makes.
    """
    with closing(make_env()) as first, closing(make_env()) as second:
        actions = actions_for(first.action_space, steps, seed)
        plays = [
            [copy.deepcopy(env.reset(seed=seed)), *record(env, actions)]
            for env in (first, second, first)
        ]
    require_same(plays[0], plays[1], "two environments with one seed must agree")
    require_same(plays[0], plays[2], "seeding again must repeat the play")


def check_copies(make_env: MakeEnv, steps: int = STEPS, seed: int = 0) -> None:
    """A deep copy or a pickle from mid-episode goes on as the original does, and apart from it.

    It plays `steps` random actions from `seed` on what `make_env` makes.
    """
    copiers: dict[str, Callable[[Any], Any]] = {
        "deep copy": copy.deepcopy,
        "pickle": lambda env: pickle.loads(pickle.dumps(env)),
    }
    for name, copier in copiers.items():
        with closing(make_env()) as env:
            actions = actions_for(env.action_space, steps, seed)
            env.reset(seed=seed)
            for output in outputs(env, actions):
                if len(output) == 5 and not (output[2] or output[3]):
                    break
            with closing(copier(env)) as twin:
                expected = record(env, actions)
                require_same(
                    expected, record(twin, actions), f"a {name} must go on as its original"
                )


def check_fresh_arrays(make_env: MakeEnv, steps: int = STEPS, seed: int = 0) -> None:
    """What was returned never changes, and editing it changes nothing.

    It plays `steps` random actions from `seed` on what `make_env` makes.
    """
    with closing(make_env()) as env:
        actions = actions_for(env.action_space, steps, seed)
        env.reset(seed=seed)
        kept, copies = zip(
            *((one, copy.deepcopy(one)) for one in outputs(env, actions)), strict=True
        )
    require_same(kept, copies, "arrays must not change once they are returned")
    with closing(make_env()) as env:
        _spoil(env.reset(seed=seed))
        edited = []
        for output in outputs(env, actions):
            edited.append(copy.deepcopy(output))
            _spoil(output)
    require_same(copies, edited, "editing returned arrays must change nothing")


def check_masks(make_env: MakeEnv, steps: int = STEPS, seed: int = 0) -> None:
    """`action_masks()` equals the info's mask, and without slip says which moves are rejected.

    It plays `steps` random actions from `seed` on what `make_env` makes.
    """
    with closing(make_env()) as env:
        slips = getattr(env.unwrapped, "options", {}).get("slip", 0) > 0
        _, info = env.reset(seed=seed)
        for action in actions_for(env.action_space, steps, seed):
            mask = np.asarray(env.get_wrapper_attr("action_masks")())
            require_same(mask.astype(np.int8), info["action_mask"], "both masks must agree")
            _, _, terminated, truncated, info = env.step(action)
            if not slips and bool(mask[action]) == info["rejected"]:
                fate = "rejected" if info["rejected"] else "played"
                raise AssertionError(
                    f"the mask was {mask.tolist()}, but action {action} was {fate}"
                )
            if terminated or truncated:
                _, info = env.reset()


def check_batch(
    make_env: MakeEnv, make_batch: MakeBatch, steps: int = STEPS, seed: int = 0
) -> None:
    """`make_batch(n)` gives what a `SyncVectorEnv` of n single environments gives.

    It plays `steps` random actions from `seed` on what `make_env` makes.
    """
    with closing(make_batch(_BATCH_SIZE)) as batch:
        mode = batch.metadata["autoreset_mode"]
        with closing(SyncVectorEnv([make_env] * _BATCH_SIZE, autoreset_mode=mode)) as reference:
            claim = "the batch must equal single environments"
            require_same(reference.reset(seed=seed), batch.reset(seed=seed), f"{claim} at reset")
            for index, actions in enumerate(actions_for(batch.action_space, steps, seed)):
                step = reference.step(actions)
                require_same(step, batch.step(actions), f"{claim} at step {index}")
                if mode.value == "Disabled" and (ended := step[2] | step[3]).any():
                    expected = reference.reset(options={"reset_mask": ended})
                    found = batch.reset(options={"reset_mask": ended})
                    require_same(expected, found, f"{claim} at the reset after step {index}")


def _spoil(value: Any) -> None:
    if isinstance(value, np.ndarray) and value.flags.writeable:
        value.fill(1)
    elif isinstance(value, Mapping | tuple):
        for part in value.values() if isinstance(value, Mapping) else value:
            _spoil(part)
