"""Exact evaluation of a policy that acts on observations, with no sampling."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from crossing_env.actions import moves_on_board
from crossing_env.env import CrossingEnv
from crossing_env.exact.table import Outcome
from crossing_env.kernels.packing import pack_levels, place_players
from crossing_env.levels import Level
from crossing_env.observations import Boards
from crossing_env.settings import Settings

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
    declared = getattr(policy, "observation_options", {})
    settings = Settings.parse({**declared, **options, "levels": [level]})
    if hasattr(policy, "check_unwrapped"):
        policy.check_unwrapped()
    if settings.encoder.numbered_level and hasattr(policy, "bind"):
        policy.bind(CrossingEnv(_parsed=settings))  # State numbers mean nothing on another level.
    table, packed = settings.dynamics.table(level), pack_levels([level], solve=False)
    takes_masks = "action_masks" in inspect.signature(ask).parameters
    probabilities = np.full((table.nS, 4), 0.25)
    states = np.flatnonzero(table.reachable & ~table.terminal)
    chunk = max(1, _BYTES_AT_ONCE // int(np.prod(settings.encoder.space().shape or 1)))
    for start in range(0, len(states), chunk):
        some = states[start : start + chunk]
        places = np.stack(np.unravel_index(some, level.state_shape), axis=1).tolist()
        allowed = (moves_on_board(at[1], at[2], level.goal_row, level.width) for at in places)
        masks = {"action_masks": np.array(list(allowed))} if takes_masks else {}
        envs, lanes = place_players(packed, places), np.repeat(packed.lanes, len(some), axis=0)
        observations = settings.encoder.encode_batch(Boards(envs, lanes, packed.motions))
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
    return table.outcome(probabilities, settings.dynamics.max_steps)
