"""The one format of a trained policy: `policy.json` beside `weights.npz`. Nothing is pickled."""

import os
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crossing_agents.policy import Policy
from crossing_agents.tabular import TabularPolicy
from crossing_env import Level
from crossing_env._extras import require_extra
from crossing_env._files import read_versioned_json, replacing, write_json

__all__ = ["load_saved", "save_policy"]

FORMAT = 1
DESCRIPTION_FILE = "policy.json"
WEIGHTS_FILE = "weights.npz"


def save_policy(policy: Policy, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
    """Write a tabular policy, or a network from a run or from `load_policy`, into a folder."""
    path = Path(folder)
    if not overwrite and (path / DESCRIPTION_FILE).exists():
        raise ValueError(f"{path} holds a policy already: pass overwrite=True to replace it")
    description: Mapping[str, Any]
    if isinstance(policy, TabularPolicy):
        description = {"algorithm": "tabular", "network": {"kind": "table"}}
        description |= {"level": policy.level.to_text()}
        weights = {"q": policy.q}
    elif hasattr(policy, "description") and hasattr(policy, "weights"):
        description, weights = policy.description, policy.weights()
    else:
        raise ValueError(
            f"{type(policy).__name__} cannot be saved: only tabular policies and networks built "
            "from a recipe can"
        )
    with replacing(path / WEIGHTS_FILE) as file:
        np.savez_compressed(file, **weights)  # type: ignore[arg-type]
    options = dict(policy.observation_options)
    write_json(path / DESCRIPTION_FILE, {"format": FORMAT, **description, "observation": options})


def load_saved(folder: str | os.PathLike[str]) -> Policy:
    """The policy in a folder. Raises ValueError if it is damaged, or of a newer format."""
    path = Path(folder)
    keys = ("algorithm", "network", "observation")
    description = read_versioned_json(path / DESCRIPTION_FILE, FORMAT, keys)
    weights = _read_weights(path / WEIGHTS_FILE)
    try:
        if description["algorithm"] == "tabular":
            return TabularPolicy(Level.from_text(description["level"]), weights["q"])
        require_extra("train", "a trained network")
        from crossing_agents.saved.networks import SavedNetwork

        return SavedNetwork.build(description, weights)
    except (AttributeError, KeyError, RuntimeError, TypeError, ValueError) as error:
        cause = " ".join(str(error).split())[:200]
        raise ValueError(f"the policy in {path} is damaged: {cause}") from None


def _read_weights(path: Path) -> dict[str, NDArray[Any]]:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            return dict(archive)
    except FileNotFoundError:
        raise ValueError(f"{path} is missing") from None
    except (EOFError, OSError, TypeError, ValueError, zipfile.BadZipFile, zlib.error):
        raise ValueError(f"{path} is damaged: it is not a whole archive of plain arrays") from None
