"""A trained policy on disk: `policy.json` beside `weights.npz`, or a user's own `policy.pickle`."""

import math
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.format import read_array
from numpy.typing import NDArray

from crossing_agents.blueprints import MOST_WEIGHT_BYTES, checked_network
from crossing_agents.policy import DIVERGED, Policy
from crossing_agents.saved.pickled import read_pickle, write_pickle
from crossing_agents.tabular import TabularPolicy
from crossing_env import Level
from crossing_env._support import validation as check
from crossing_env._support.extras import require_extra
from crossing_env._support.reading import check_archive, read_versioned_json
from crossing_env._support.writing import replacing, write_json
from crossing_env.observations import OBSERVATION_OPTIONS, plane_options

__all__ = ["keep_policy", "load_saved", "save_policy"]

FORMAT = 1
DESCRIPTION_FILE = "policy.json"
WEIGHTS_FILE = "weights.npz"
_PICKLED = "pickle"


def save_policy(policy: Policy, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
    """Write a tabular policy, or a network from a run or from `load_policy`, into a folder.

    Raises ValueError for any other policy, or if the folder holds one and `overwrite` is false.
    """
    path = Path(folder)
    if not overwrite and (path / DESCRIPTION_FILE).exists():
        raise ValueError(f"{path} holds a policy already: pass overwrite=True to replace it")
    description: Mapping[str, Any]
    if isinstance(policy, TabularPolicy):
        description = {"algorithm": "tabular", "network": {"kind": "table"}}
        description |= {"level": policy.level.to_text()}
        weights = {"q": policy.q}
    elif _is_described(policy):
        network: Any = policy
        description, weights = network.description, network.weights()
    else:
        raise ValueError(
            f"{type(policy).__name__} cannot be saved: only tabular policies and networks built "
            "from a recipe can"
        )
    with replacing(path / WEIGHTS_FILE) as file:
        np.savez_compressed(file, **weights)  # type: ignore[arg-type]
    options = dict(policy.observation_options)
    write_json(path / DESCRIPTION_FILE, {"format": FORMAT, **description, "observation": options})


def keep_policy(
    policy: Policy, folder: Path, observation: Mapping[str, Any], trained_on: Mapping[str, Any]
) -> None:
    """Write any policy, as a pickle if nothing else will do. If that fails, `not_kept` says why."""
    if isinstance(policy, TabularPolicy) or _is_described(policy):
        save_policy(policy, folder, overwrite=True)
        return
    cause = write_pickle(policy, folder)
    description = {"format": FORMAT, "algorithm": _PICKLED, "network": {}, "not_kept": cause}
    description |= {"observation": dict(observation), "trained_on": dict(trained_on)}
    write_json(folder / DESCRIPTION_FILE, description)


def _is_described(policy: Policy) -> bool:
    return hasattr(policy, "description") and hasattr(policy, "weights")


def load_saved(folder: str | os.PathLike[str], allow_pickle: bool = False) -> Policy:
    """The policy in a folder. Raises ValueError if it is damaged, or of a newer format."""
    path = Path(folder)
    keys = ("algorithm", "network", "observation")
    description = read_versioned_json(path / DESCRIPTION_FILE, FORMAT, keys)
    with _damage_named(path):
        _check_description(description)
    if description["algorithm"] == _PICKLED:
        return read_pickle(path, description, allow_pickle)
    if "flatten" in description["observation"]:  # Planes were int8 before their dtype was stored.
        description["observation"].setdefault("dtype", "int8")
    weights = _read_weights(path / WEIGHTS_FILE)
    with _damage_named(path):
        if description["algorithm"] == "tabular":
            return TabularPolicy(Level.from_text(description["level"]), weights["q"])
        if not all(np.isfinite(array).all() for array in weights.values()):
            raise ValueError(DIVERGED)
        require_extra("train", "a trained network")
        if description["algorithm"] == "pqn":
            from crossing_agents.saved.q_policy import QPolicy

            return QPolicy.build(description, weights)
        from crossing_agents.saved.networks import SavedNetwork

        return SavedNetwork.build(description, weights)


def _check_description(description: Mapping[str, Any]) -> None:
    observation = check.mapping("observation", description["observation"])
    check.known_keys("observation option", observation, OBSERVATION_OPTIONS)
    plane_options(observation)
    trained_on = check.mapping("trained_on", description.get("trained_on", {}))
    check.mapping("trained_on's options", trained_on.get("options", {}))
    if trained_on.get("gamma") is not None:
        check.number("trained_on's gamma", trained_on["gamma"], 0, 1)
    if description["algorithm"] not in ("tabular", _PICKLED):
        sizes = description["observation_shape"][:4]
        shape = tuple(check.integer("observation_shape", size, 1, 10**7) for size in sizes)
        check.integer("the size of an observation", math.prod(shape), 1, 10**7)
        checked_network(description["algorithm"], description["network"], observation, shape)


@contextmanager
def _damage_named(path: Path) -> Iterator[None]:
    try:
        yield
    except (AttributeError, LookupError, RuntimeError, TypeError, ValueError) as error:
        cause = " ".join(str(error).split())[:200]
        raise ValueError(f"the policy in {path} is damaged: {cause}") from None


def _read_weights(path: Path) -> dict[str, NDArray[Any]]:
    try:
        with zipfile.ZipFile(path) as archive:
            check_archive(archive, MOST_WEIGHT_BYTES)
            return {
                name.removesuffix(".npy"): read_array(archive.open(name), allow_pickle=False)
                for name in archive.namelist()
            }
    except FileNotFoundError:
        raise ValueError(f"{path} is missing") from None
    except (EOFError, MemoryError, OSError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(
            f"{path} is damaged: it is not a whole archive of plain arrays ({error})"
        ) from None
