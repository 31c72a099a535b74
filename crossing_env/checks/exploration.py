"""Playing an environment under random and held actions, and the faults that one play can show."""

import pickle
import random
import re
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path
from traceback import extract_tb
from typing import Any

import numpy as np
from gymnasium import spaces

from crossing_env.checks.faults import Fault
from crossing_env.checks.trajectories import contrast, differences, moment, snapshot, subscripts

# The chance of keeping the last action. Consecutive seeds take turns at these.
_HOLDS = (0.0, 1.0, 0.9, 1.0, 0.0, 1.0, 0.0, 1.0)
STYLES = len(_HOLDS)
_MASKS = {
    "action_masks()": 'env.get_wrapper_attr("action_masks")()',
    "info['action_mask']": 'output[-1]["action_mask"]',
    "observation['action_mask']": 'output[0]["action_mask"]',
}


@dataclass
class Trial:
    """One play of a new environment from a seed, through as many episodes as its actions last."""

    seed: int
    actions: list[Any] = field(default_factory=list)
    endings: list[tuple[int, int, bool]] = field(default_factory=list)  # step, length, terminated
    faults: dict[str, Fault] = field(default_factory=dict)
    masked: bool = False
    seconds: float = 0.0  # of play after the first step

    @property
    def holds_one_action(self) -> bool:
        return _HOLDS[self.seed % STYLES] == 1

    def cut(self, length: int) -> "Trial":
        """Its first steps."""
        endings = [ending for ending in self.endings if ending[0] <= length]
        return replace(self, actions=self.actions[: max(length, 0)], endings=endings)

    def unfinished(self) -> list[Any]:
        """Its actions before the one that ends its first episode."""
        return self.actions[: self.endings[0][0] - 1] if self.endings else self.actions

    def add(self, kind: str, observed: str, at_reset: bool, **blanks: Any) -> None:
        """Note a fault at the latest step, unless there is one of its kind."""
        if kind not in self.faults:
            text = f"At {moment(len(self.actions), at_reset)}, {observed}"
            values = {"seed": self.seed, "actions": list(self.actions), **blanks}
            self.faults[kind] = Fault(kind, text, values)


def explore(
    names: dict[str, Any], seed: int, steps: int, seconds: float, journal: Path, watch: bool = False
) -> Trial:
    """Play up to `steps` steps. The journal tells the caller how far a crashed process came.

    Reading the global generators is slow, so a trial is played again with `watch` if they changed.
    """
    trial, at_reset, env, generators = Trial(seed), True, None, None
    try:
        with journal.open("wb", buffering=0) as file:
            env = names["make_env"]()
            length, ours = 0, is_ours(env)
            rng = np.random.default_rng(seed + 1)
            env.action_space.seed(seed + 2)  # The same seed would give the environment's own draws.
            np.random.random(), random.random()  # So that seeding them again shows as a change.
            generators = generator_states()
            output = env.reset(seed=seed)
            while True:
                _inspect(trial, env, output, generators if watch else None)
                if len(output) == 5 and (output[2] or output[3]):
                    trial.endings.append((len(trial.actions), length, bool(output[2])))
                    at_reset, length = True, 0
                    output = env.reset()
                    continue
                mask = _checked_mask(trial, env, output) if trial.masked or length < 2 else None
                if len(trial.actions) < 2:  # The first step may compile.
                    began = time.monotonic()
                trial.seconds = time.monotonic() - began
                out_of_time = trial.seconds > seconds and len(trial.actions) > 1
                if len(trial.actions) == steps or out_of_time or "empty_mask" in trial.faults:
                    break
                # Our own game takes every action, and says whether it rejected it.
                action = _next_action(env.action_space, trial, rng, None if ours else mask)
                trial.actions.append(action)
                file.write(pickle.dumps(action))
                at_reset, length = False, length + 1
                _, _, _, _, info = output = env.step(given := snapshot(action))
                _inspect_action(trial, env, given, mask, info)
    except (Exception, SystemExit) as error:
        trial.add("crash", raised(error), at_reset)
    changed = generators is not None and generators != generator_states()
    with suppress(Exception):
        env.close()  # type: ignore[union-attr]
    if changed and not watch:
        return explore(names, seed, steps, seconds, journal, watch=True)
    return trial


def journal_actions(journal: Path) -> Iterator[Any]:
    """The actions that `explore` began."""
    with journal.open("rb") as file, suppress(EOFError):
        while True:
            yield pickle.load(file)


def raised(error: BaseException) -> str:
    """What was raised, and on which line."""
    frame = extract_tb(error.__traceback__)[-1]
    where = f" ({Path(frame.filename).name}, line {frame.lineno} in {frame.name})"
    text = f"it raised {type(error).__name__}: {' '.join(str(error).split()):.300}"
    return text if frame.filename == "<string>" else text + where


def is_ours(env: Any) -> bool:
    """Whether it is a `CrossingEnv`, without importing that and its compiler."""
    return any(kind.__name__ == "CrossingEnv" for kind in type(env.unwrapped).__mro__)


def generator_states() -> dict[tuple[str, str], Any]:
    """Each global generator's state, by its owner and the Python that reads it."""
    key, *rest = np.random.get_state()[1:]  # type: ignore[index]
    states = {
        ("NumPy's", "np.random.get_state()"): (key.tobytes(), rest),
        ("Python's", "random.getstate()"): random.getstate(),
    }
    if torch := sys.modules.get("torch"):
        states["torch's", "torch.get_rng_state().numpy()"] = torch.get_rng_state().numpy().tobytes()
    return states


def _next_action(space: Any, trial: Trial, rng: np.random.Generator, mask: list[Any] | None) -> Any:
    """A random action, the last one again, or one extreme action, as the trial's seed decides."""
    if not trial.actions and trial.holds_one_action:
        action = _extreme(space, trial.seed // 2)
    elif (
        trial.actions and rng.random() < _HOLDS[trial.seed % STYLES] and trial.actions[-1] in space
    ):
        action = trial.actions[-1]
    else:
        action = space.sample()
    if mask is None or all(map(np.take, mask, np.ravel(action - space.start))):
        return action
    legal = np.array([rng.choice(np.flatnonzero(part)) for part in mask])
    return (legal.reshape(space.shape) + space.start).astype(space.dtype)[()]


def _extreme(space: Any, number: int) -> Any:
    """Each discrete action in turn, or a box's corners: the lowest, the highest, then any."""
    if type(space) is spaces.Discrete and space.n <= 12:
        return space.start + number % space.n
    if isinstance(space, spaces.Dict):
        return {key: _extreme(part, number) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(_extreme(part, number) for part in space)
    if isinstance(space, spaces.Box) and space.is_bounded():
        high = space.np_random.random(space.shape) < (0, 1, 0.5, 0.5)[number % 4]
        return np.where(high, space.high, space.low)
    return space.sample()


def _inspect(trial: Trial, env: Any, output: Any, generators: Any) -> None:
    at_reset = len(output) == 2
    if generators and generators != (now := generator_states()):
        for owner, state in (key for key in generators if generators[key] != now[key]):
            trial.add(
                "global_generator", f"{owner} global generator changed", at_reset, state=state
            )
    if output[0] not in env.observation_space:
        observed = "observation" + _outside(output[0], env.observation_space)
        trial.add("nan" if observed.endswith("NaN") else "outside", observed, at_reset)
    if not at_reset and np.count_nonzero(output[1] != output[1]):
        trial.add("nan", "the reward is NaN", at_reset)


def _outside(value: Any, space: Any) -> str:
    """Which part of a value is outside its space, and how."""
    parts: Any = ()
    if isinstance(space, spaces.Dict) and isinstance(value, dict):
        if value.keys() != space.keys():
            return f" has the keys {list(value)}, but its space has {list(space)}"
        parts = space.items()
    elif isinstance(space, spaces.Tuple) and isinstance(value, tuple) and len(value) == len(space):
        parts = enumerate(space)
    elif isinstance(space, spaces.Box) and isinstance(value, np.ndarray):
        if value.shape != space.shape or not np.can_cast(value.dtype, space.dtype):
            expected = f"{space.dtype} {space.shape}"
            return f" is {value.dtype} {value.shape}, but the observation space has {expected}"
        for index in np.argwhere(~((space.low <= value) & (value <= space.high))).tolist():
            bounds = f"{space.low[*index]!s} to {space.high[*index]!s}"
            found = f"{value[*index]!s}, outside its space's bounds of {bounds}"
            return f"{index or ''} is {'NaN' if np.isnan(value[*index]) else found}"
    for key, part in parts:
        if value[key] not in part:
            return subscripts((key,)) + _outside(value[key], part)
    return f" is {value!r:.80}, which is not in its space, {space!r:.80}"


def _checked_mask(trial: Trial, env: Any, output: Any) -> list[Any] | None:
    """The mask for each part of a discrete action, if the environment gives one."""
    space, at_reset = env.action_space, len(output) == 2
    if not isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        return None
    ends = np.cumsum(space.n if isinstance(space, spaces.Discrete) else space.nvec)
    method = env.has_wrapper_attr("action_masks") and env.get_wrapper_attr("action_masks")
    given = [method() if callable(method) else None]
    given += [
        x.get("action_mask") if isinstance(x, dict) else None for x in (output[-1], output[0])
    ]
    flat = {
        name: np.hstack(mask).ravel() if isinstance(mask, tuple | list) else np.ravel(mask)
        for name, mask in zip(_MASKS, given, strict=True)
        if mask is not None
    }
    # Anything else, such as a list of the legal actions, is not a mask that we can read.
    masks = {n: m != 0 for n, m in flat.items() if m.size == ends[-1] and {*m.tolist()} <= {0, 1}}
    for (name, mask), (other_name, other) in combinations(masks.items(), 2):
        if (mask != other).any():
            observed = (
                f"both masks must agree, but {name} is {mask * 1} and {other_name} {other * 1}"
            )
            trial.add(
                "two_masks", observed, at_reset, mask=_MASKS[name], other_mask=_MASKS[other_name]
            )
    for name, mask in masks.items():
        trial.masked = True
        parts = np.split(mask, splits := ends[:-1].tolist())
        if not all(part.any() for part in parts):
            observed = f"{name} allows no action, though the episode goes on"
            trial.add("empty_mask", observed, at_reset, mask=_MASKS[name], splits=splits)
        return parts
    return None


def _inspect_action(trial: Trial, env: Any, given: Any, mask: Any, info: Any) -> None:
    action = trial.actions[-1]
    if given is not action:
        for keys, *values in differences(action, given):
            trial.add("action", f"the caller's action{subscripts(keys)}{contrast(*values)}", False)
    # Our own game's mask says which moves it will reject, unless actions slip or are repeated.
    foretold = mask and is_ours(env) and "rejected" in info and np.ndim(action) == 0
    if foretold and mask[0][action] == info["rejected"]:
        if env.unwrapped.options["slip"] or re.search("Sticky|Skip|Repeat", str(env)):
            return
        fate = "rejected" if info["rejected"] else "played"
        trial.add("rejected", f"the mask was {mask[0] * 1}, but action {action} was {fate}", False)
