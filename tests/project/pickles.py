"""What an unpickled object does, as a digest that a release recorded beside the pickle."""

import hashlib
import json

import numpy as np

INFO_KEYS = ("level", "par", "turn", "rejected", "is_success", "action_mask")


def behaviour(value):
    plain = json.dumps(_trial(value), default=lambda array: array.tolist())
    return hashlib.sha256(plain.encode()).hexdigest()[:16]


def _trial(value):
    kind, inner = type(value).__name__, getattr(value, "unwrapped", value)
    if hasattr(value, "step"):
        played = _played(value)
        inner.set_levels(split="train")
        return [played, _played(value), inner.q_values(0.9).round(9), inner.options["slip"]]
    if kind == "State":
        return [value.level.to_text(), value.game().snapshot().turn, value.rng]
    if kind == "Level":
        return value.to_text()
    if kind == "LevelTable":
        return [value.q_values(0.9).round(9), round(value.best_return(), 9)]
    if kind == "Benchmark":
        entries = value.to_dict()["results"]
        assert str(value)
        return [[entry[name] for name in ("win_rate", "settings", "split")] for entry in entries]
    if kind in ("Preset", "Theme", "Solution", "Outcome"):
        return repr(value)
    options = value.observation_options
    size = (options.get("lookahead", 3) + 2) * (2 * options.get("view_radius", 3) + 1) ** 2
    planes = (np.arange(6 * size).reshape(6, size) % 11 == 0).astype(np.int8)
    observations = np.arange(6) if options.get("obs_type") == "state" else planes
    return value.predict(observations, deterministic=True)[0]


def _played(env):
    outputs, count = [], getattr(env, "num_envs", None)
    for step in range(60):
        action = (0, 2, 0, 3, 0)[step % 5]
        *arrays, info = env.step(action if count is None else np.full(count, action))
        info = info[0] if isinstance(info, list) else info
        outputs.append([*arrays, [info[name] for name in INFO_KEYS]])
        if count is None and (arrays[2] or arrays[3]):
            outputs.append(env.reset()[0])
    return outputs
