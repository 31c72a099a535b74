"""The policy of a user's own learner, which only a pickle can hold."""

import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import cloudpickle

from crossing_agents.adapters import FAULTS
from crossing_agents.policy import Policy
from crossing_env._support.writing import replacing

PICKLE_FILE = "policy.pickle"


def write_pickle(policy: Policy, folder: Path) -> str | None:
    """Write `policy.pickle`. Returns None, or why the policy cannot be pickled."""
    try:
        content = cloudpickle.dumps(policy)
    except FAULTS as error:
        (folder / PICKLE_FILE).unlink(missing_ok=True)
        return f"it cannot be pickled ({type(error).__name__}: {error})"
    with replacing(folder / PICKLE_FILE) as file:
        file.write(content)
    return None


def read_pickle(folder: Path, description: Mapping[str, Any], allowed: bool) -> Policy:
    """The policy, which asks for the observation that it was trained on."""
    if cause := description.get("not_kept"):
        raise ValueError(f"{folder} holds scores, but no agent: {cause}")
    if not allowed:
        raise ValueError(
            f"the agent in {folder} is a pickle, and loading one can run any code in it: "
            "pass --allow-pickle (allow_pickle=True) if you trust it"
        )
    try:
        policy: Policy = pickle.loads((folder / PICKLE_FILE).read_bytes())
        policy.observation_options = description["observation"]
        policy.trained_on = description["trained_on"]
    except FAULTS as error:
        raise ValueError(
            f"{folder / PICKLE_FILE} cannot be loaded: {type(error).__name__}: {error}"
        ) from error
    return policy
