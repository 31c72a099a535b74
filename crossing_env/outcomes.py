"""Exact evaluation of a policy that acts on observations, with no sampling."""

import inspect
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crossing_env.env import CrossingEnv
from crossing_env.exact.table import LevelTable, Outcome
from crossing_env.kernels.observer import observe
from crossing_env.kernels.packing import pack_levels, place_players
from crossing_env.levels import Level
from crossing_env.observations import RgbEncoder, StateEncoder
from crossing_env.options import Options

_BYTES_AT_ONCE = 2**22


def exact_outcome(level: Level, policy: Any, **options: Any) -> Outcome:
    """A policy's true chances of win, crash and time-out on a level, and its expected return.

    `policy` maps a batch of observations to (n, 4) action probabilities: a function, or an object
    with `action_probabilities`. It is given `action_masks=` if it takes them. It must have no
    memory. `options` are the environment's: observation, `rewards`, `slip` and `max_steps`.
    Wrap an SB3 model in `crossing_agents.NetworkPolicy` first. The level counts as a fixed list,
    so for a preset's `board` give `lookahead=4`, unless the policy declares it.

    >>> level = Level.from_text("...\\nX.. +1\\n@..")
    >>> exact_outcome(level, lambda observations: [[1, 0, 0, 0]] * len(observations)).win
    1.0
    """
    ask: Callable[..., Any] = getattr(policy, "action_probabilities", policy)
    if not callable(ask):
        raise ValueError(
            f"{type(policy).__name__} gives no action probabilities from an observation: "
            "wrap an SB3 model in crossing_agents.NetworkPolicy, and for the oracle use "
            "evaluate(exact=True)"
        )
    if getattr(policy, "needs_wrapper", False):
        raise ValueError(
            "this network learned inside VecNormalize: pass a function that gives "
            "policy.action_probabilities(venv.normalize_obs(observations))"
        )
    declared = getattr(policy, "observation_options", {})
    parsed = Options.parse({**declared, **options, "levels": [level]}, warn=False)
    if isinstance(parsed.encoder, StateEncoder) and hasattr(policy, "bind"):
        with warnings.catch_warnings():  # State numbers mean nothing on a level not its own.
            warnings.filterwarnings("ignore", "some levels cannot be won")
            policy.bind(CrossingEnv(**parsed.as_keywords()))
    table = LevelTable(level, parsed.rewards, parsed.slip)
    takes_masks = "action_masks" in inspect.signature(ask).parameters
    probabilities = np.full((table.nS, 4), 0.25)
    states = np.flatnonzero(table.reachable & ~table.terminal)
    chunk = max(1, _BYTES_AT_ONCE // int(np.prod(parsed.encoder.space().shape or 1)))
    for start in range(0, len(states), chunk):
        some = states[start : start + chunk]
        masks = {"action_masks": table.next_states[some] != some[:, None]} if takes_masks else {}
        observations = _observations(level, some, parsed)
        try:
            answer = np.asarray(ask(observations, **masks))
        except Exception as error:
            error.add_note(
                f"The policy was given a batch of observations, of shape {observations.shape}, "
                "and must return four probabilities for each."
            )
            raise
        if answer.shape != (len(some), 4):
            raise ValueError(
                f"the policy must give probabilities of shape ({len(some)}, 4) "
                f"for {len(some)} observations, not {answer.shape}"
            )
        probabilities[some] = answer
    return table.outcome(probabilities, parsed.max_steps)


def _observations(level: Level, states: NDArray[np.intp], options: Options) -> NDArray[Any]:
    encoder = options.encoder
    if isinstance(encoder, StateEncoder):
        return states.copy()
    places = np.stack(np.unravel_index(states, level.state_shape), axis=1).tolist()
    if isinstance(encoder, RgbEncoder):
        return np.stack([encoder.encode(level, level.game_at(*at).snapshot()) for at in places])
    packed, count = pack_levels([level], solve=False), len(states)
    envs, lanes = place_players(packed, places), np.repeat(packed.lanes, count, axis=0)
    cells = np.empty((count, int(np.prod(encoder.shape))), np.int8)
    observe(0, count, options.kernel_settings(), envs, lanes, packed.motions.array, cells)
    return cells.reshape(count, *encoder.shape).astype(encoder.dtype, copy=False)
