"""These pin every -v0 id. If one fails, the change needs a new -vN, and not a new fingerprint."""

import hashlib
import json

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import TransformObservation

from crossing_env import ENV_IDS, PRESETS, generate_level
from tests.helpers import DATA


def digest(parts):
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


def level_fingerprint(preset):
    numbers = [*range(200), 2**32, 2**63 - 1]
    splits = ("train", "validation", "test")
    return digest([generate_level(preset, n, split).to_text() for split in splits for n in numbers])


def as_recorded(planes):
    """The presets' planes were int8 when their values were recorded."""
    assert planes.dtype == np.float32
    assert np.isin(planes, (0, 1)).all()
    return planes.astype(np.int8)


def trajectory_fingerprint(env_id, **options):
    env = gymnasium.make(env_id, **options)
    if env_id in ENV_IDS and env.observation_space.dtype == np.float32:
        env = TransformObservation(env, as_recorded, None)
    outputs = [env.reset(seed=2**64 - 1), env.reset(seed=0)]
    for step in range(300):
        # A fixed sum, since NumPy's streams may change between its versions.
        wander = step % 100 > 80 or step % 23 == 0
        best = int(env.unwrapped.steps_to_goal().astype(np.uint64).argmin())
        outputs.append(env.step(step * step // 3 % 4 if wander else best))
        if outputs[-1][2] or outputs[-1][3]:
            outputs.append(env.reset())
    return digest([[plain(part) for part in output] for output in outputs])


def plain(value):
    if isinstance(value, dict):
        return {name: plain(part) for name, part in value.items()}
    if isinstance(value, np.ndarray):
        return [value.shape, str(value.dtype), hashlib.sha256(value.tobytes()).hexdigest()]
    return value


VARIANTS = {
    "defaults": {},
    "slip": {"slip": 0.2, "max_steps": 12, "rewards": "sparse"},
    "board": {"obs_type": "board", "flatten": False},
    "state": {"obs_type": "state", "num_levels": 1},
    "rgb": {"obs_type": "rgb"},
}
OVERRIDES = {"wide": {"width": 40, "vehicles": [12, 20], "railways": 2}}
CASES = {
    **{f"{name} levels": (level_fingerprint, name, {}) for name in PRESETS},
    **{f"{name} levels": (level_fingerprint, preset, {}) for name, preset in OVERRIDES.items()},
    **{
        f"{env_id} {name}": (trajectory_fingerprint, env_id, options)
        for env_id in ENV_IDS
        for name, options in VARIANTS.items()
    },
}


@pytest.mark.parametrize("case", CASES)
def test_nothing_has_changed(case):
    fingerprint, subject, options = CASES[case]
    recorded = json.loads((DATA / "fingerprints.json").read_text())
    assert fingerprint(subject, **options) == recorded[case]
