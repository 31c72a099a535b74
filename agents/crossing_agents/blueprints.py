"""A network described as data. Checking one loads no torch, so a refusal is quick."""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from crossing_agents.algorithms import ALGORITHMS
from crossing_env._support import validation as check

MOST_WEIGHTS = 64_000_000
MOST_WEIGHT_BYTES = 4 * MOST_WEIGHTS + 2**20
MOST_CHECKPOINT_BYTES = 4 * MOST_WEIGHT_BYTES  # The weights, and the optimiser's moments.
_MOST_LAYERS = 64

WITH_NETWORKS = ("pqn", *ALGORITHMS)
"""The learners whose networks can be described here."""

OWN_OBSERVATION = "your own"

# Each kind's settings, and the observations that it takes.
_KINDS: Mapping[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "mlp": (("hidden",), ("local", "board", "state", OWN_OBSERVATION)),
    "planner": (("hidden", "channels"), ("local",)),
    "board-cnn": (("hidden", "channels", "layers"), ("board",)),
    "image-cnn": (("hidden",), ("rgb",)),
}


def checked_network(
    algorithm: str,
    network: Mapping[str, Any],
    observation: Mapping[str, Any],
    shape: tuple[int, ...],
) -> tuple[str, list[int], dict[str, int]]:
    """The kind, the hidden layers and the other sizes of a network on such observations."""
    kind = check.choice("network kind", check.mapping("network", network).get("kind"), _KINDS)
    settings = {name: value for name, value in network.items() if name != "kind"}
    known, obs_types = _KINDS[kind]
    if check.choice("algorithm", algorithm, WITH_NETWORKS) == "recurrent-ppo":
        check.boolean("critic_lstm", settings.pop("critic_lstm", True))
        known, settings = (*known, "lstm"), {"lstm": 64, **settings}
    check.known_keys(f"{kind} network setting", settings, known)
    if (obs_type := observation.get("obs_type", OWN_OBSERVATION)) not in obs_types:
        raise ValueError(
            f"the {kind} network takes obs_type {' or '.join(obs_types)}, not {obs_type}"
        )
    hidden = settings.pop("hidden", [64])
    if not isinstance(hidden, list) or len(hidden) > _MOST_LAYERS:
        raise ValueError(f"hidden must be a list of layer sizes, up to {_MOST_LAYERS} of them")
    hidden = [check.integer("a hidden layer's size", size, 1, 16384) for size in hidden]
    sizes = {
        name: check.integer(name, value, 1, _MOST_LAYERS if name == "layers" else 1024)
        for name, value in settings.items()
    }
    if kind == "planner":
        sizes["depth"] = depth = observation["view_radius"]
        if depth < 1 or observation["lookahead"] != depth:
            raise ValueError(f"the planner needs view_radius and lookahead both {max(depth, 1)}")
    if kind == "board-cnn" and observation["flatten"]:
        raise ValueError("the board-cnn network needs flatten=False")
    if (count := _weight_count(kind, hidden, sizes, math.prod(shape))) > MOST_WEIGHTS:
        raise ValueError(
            f"this network has about {count:,} weights, and the limit is {MOST_WEIGHTS:,}"
        )
    return kind, hidden, sizes


def _weight_count(kind: str, hidden: list[int], sizes: Mapping[str, int], inputs: int) -> int:
    channels = sizes.get("channels", 32)
    features, own = {
        "mlp": (inputs, 0),
        "planner": (8 * channels + 126, 0),
        "board-cnn": (channels, 9 * channels * (35 + channels * (sizes.get("layers", 3) - 1))),
        "image-cnn": (512, 1_700_000),
    }[kind]
    if memory := sizes.get("lstm"):
        features, own = memory, own + 4 * memory * (features + memory + 2)
    # An actor and a critic, or a Q-network and its target.
    return 2 * (own + sum((one + 1) * other for one, other in pairwise([features, *hidden, 4])))
