"""From a policy's name to the policy."""

import hashlib
import importlib
import importlib.util
import os
import re
import sys
import zipfile
from contextlib import suppress
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from crossing_agents.adapters import FAULTS, as_policy
from crossing_agents.blind import BlindPolicy
from crossing_agents.blueprints import MOST_CHECKPOINT_BYTES
from crossing_agents.lookahead import LookaheadPolicy
from crossing_agents.policy import Policy
from crossing_agents.saved import DESCRIPTION_FILE, load_saved
from crossing_agents.scripted import ForwardPolicy, OraclePolicy, RandomPolicy
from crossing_env._support import validation as check
from crossing_env._support.extras import require_extra
from crossing_env._support.reading import check_archive
from crossing_env.registration import short_name

PRETRAINED_FOLDER = Path(__file__).parent / "pretrained"

_SCRIPTED: dict[str, type[Policy]] = {
    "random": RandomPolicy,
    "forward": ForwardPolicy,
    "blind": BlindPolicy,
    "oracle": OraclePolicy,
}
_BUILT_IN = re.compile("|".join([*_SCRIPTED, "ppo", "lookahead-[0-9]+"]))
_IMPORT = re.compile(r"(.+):([^\W\d][\w.]*)")
_KINDS = [*_SCRIPTED, "lookahead-K", "ppo", "a run folder", "module:name", "file.py:name"]


def load_policy(name: Any, env: str | None = None, *, allow_pickle: bool = False) -> Policy:
    """The policy for a name, or for an SB3 model, an object with `predict` or a function.

    Names are `random`, `forward`, `blind`, `lookahead-K`, `oracle`, `ppo`, a run folder,
    `module:name` and `file.py:name`. `ppo` is the pretrained agent for the preset `env`. Where a
    folder has a built-in name, write `./ppo` or `builtin:ppo`. Unpickling can run any code, so a
    bare SB3 zip, or the agent of a user's own learner, loads only with `allow_pickle`.
    """
    if not isinstance(name, str | os.PathLike):
        return as_policy(name)
    text = os.fspath(name)
    word = text.strip().lower() if isinstance(name, str) else ""
    check_unambiguous(name)
    word = word.removeprefix("builtin:")
    if word in _SCRIPTED:
        return _SCRIPTED[word]()
    if depth := re.fullmatch("lookahead-([0-9]{1,9})", word):
        return LookaheadPolicy(int(depth[1]))
    if word == "ppo":
        return _pretrained(env)
    path = Path(os.path.expanduser(text))  # noqa: PTH111 - this one never raises
    if text and path.is_dir():
        if not (path / DESCRIPTION_FILE).exists():
            raise ValueError(f"{path} holds no trained policy: it has no {DESCRIPTION_FILE}")
        return load_saved(path, allow_pickle)
    if path.is_file() and path.name == DESCRIPTION_FILE:
        return load_saved(path.parent, allow_pickle)
    if path.is_file() and path.suffix == ".zip":
        return _unpickled(path, allow_pickle)
    if _IMPORT.fullmatch(text):
        return as_policy(imported(text))
    if path.suffix == ".py":
        raise ValueError(f"name the policy inside the file too, as in {text}:my_policy")
    raise ValueError(check.unknown("policy", text, _KINDS))


def check_unambiguous(name: Any) -> None:
    """Refuse a built-in name where the user may mean a run, a sweep or an SB3 zip of that name."""
    if not isinstance(name, str) or not _BUILT_IN.fullmatch(name.lower()):
        return
    stored = [Path(name, file) for file in (DESCRIPTION_FILE, "run.json", "sweep.json")]
    # Users name any folder of their own work `ppo`, and SB3 lets them leave `.zip` out.
    is_folder = any(map(Path.exists, stored)) or (name.lower() == "ppo" and Path(name).is_dir())
    if is_folder or Path(f"{name}.zip").is_file():
        own = f"./{name}" if is_folder else f"{name}.zip"
        raise ValueError(
            f"{name} is a built-in policy, but {own} exists too: "
            f"write {own} for yours, or builtin:{name} for the built-in one"
        )


def name_of(source: Any) -> str:
    """What to call a policy that was given no name."""
    if isinstance(source, str | os.PathLike):
        return str(os.fspath(source)).removeprefix("builtin:")
    return str(getattr(source, "__name__", type(source).__name__))


def _pretrained(env: str | None) -> Policy:
    presets = sorted(path.parent.name for path in PRETRAINED_FOLDER.glob(f"*/{DESCRIPTION_FILE}"))
    if env is None:
        raise ValueError(f"say which pretrained agent to load, with env= {', '.join(presets)}")
    # Every agent sees a local window, so Medium's can play the levels that have none of their own.
    preset = short_name(env)
    return load_saved(PRETRAINED_FOLDER / (preset if preset in presets else "medium"))


def _unpickled(path: Path, allowed: bool) -> Policy:
    if not allowed:
        raise ValueError(
            f"{path} is a bare SB3 zip, and loading one can run any code in it. Give its run "
            "folder instead, or pass --allow-pickle (allow_pickle=True) if you trust it"
        )
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        check_archive(archive, MOST_CHECKPOINT_BYTES, ignoring="crossing/replay.npz")
    require_extra("train", "an SB3 model")
    from stable_baselines3.common.save_util import load_from_zip_file

    from crossing_agents.network_policy import NetworkPolicy

    try:
        data: Any
        data, parameters, _ = load_from_zip_file(path, device="cpu")
        spaces = data["observation_space"], data["action_space"]
        network = data["policy_class"](*spaces, lambda _: 0.0, **data["policy_kwargs"])
        network.load_state_dict(parameters["policy"])
    except (KeyError, RuntimeError, TypeError, ValueError, zipfile.BadZipFile) as error:
        raise ValueError(f"{path} is not a whole SB3 model: {error}") from None
    policy = NetworkPolicy(network, data.get("observation_options"))
    policy.gamma = data.get("gamma")
    policy._read_history(data)
    return policy


def imported(name: str) -> Any:
    """The object for `module:name` or `file.py:name`. The current folder is importable."""
    if not (parts := _IMPORT.fullmatch(name)):
        raise ValueError(f"expected module:name or file.py:name, not {name!r}")
    source, attribute = parts.groups()
    is_file = source.endswith(".py")
    path = Path(source).expanduser().resolve()
    if is_file and not path.is_file():
        raise ValueError(f"there is no file {source}")
    folders = dict.fromkeys(map(str, [path.parent, Path.cwd()] if is_file else [Path.cwd()]))
    added = [folder for folder in folders if folder not in sys.path]
    sys.path[:0] = added
    try:
        module = _run_file(path) if is_file else importlib.import_module(source)
    except FAULTS as error:
        raise ValueError(f"cannot import {source}: {type(error).__name__}: {error}") from error
    finally:
        # Last from here on, or a user's statistics.py would replace the one that we load later.
        sys.path[:] = [folder for folder in sys.path if folder not in added] + added
    try:
        return reduce(getattr, attribute.split("."), module)
    except AttributeError:
        raise ValueError(f"{source} has nothing named {attribute!r}") from None


def _run_file(path: Path) -> ModuleType:
    # A name of its own, so that a user's random.py or policy.py replaces no other module.
    name = f"{path.stem}_{hashlib.sha256(os.fsencode(path)).hexdigest()[:8]}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    # No other process can import that name, so worker processes must be sent the code itself.
    cloudpickle.register_pickle_by_value(module)
    # From the source: cached bytecode misses an edit made within a second, at the same length.
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return module
