"""A checkpoint is one file, so that it is replaced whole or not at all.

It is SB3's own `model.zip` with more members, which SB3 ignores. Resuming reads those and the
tensors, and never SB3's pickles.
"""

import io
import json
import pickle
import zipfile
import zlib
from collections import deque
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from crossing_agents.blueprints import MOST_CHECKPOINT_BYTES

from crossing_env._support.reading import MAX_JSON_BYTES, check_archive, parse_json
from crossing_env._support.writing import replacing

_STATE = "crossing/state.json"
_REPLAY = "crossing/replay.npz"
_COUNTERS = ("num_timesteps", "_n_updates", "_episode_num", "_n_calls", "exploration_rate")
_REPLAY_ARRAYS = ("observations", "next_observations", "actions", "rewards", "dones", "timeouts")
# The latest episodes, over which the log's training figures are means.
_WINDOWS = ("ep_info_buffer", "ep_success_buffer")
_DAMAGE = (
    AttributeError,
    EOFError,
    LookupError,
    MemoryError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)


@dataclass
class RunState:
    """How far a run has come, beyond what its model knows."""

    times_resumed: int = 0
    seconds: float = 0.0
    rows: list[dict[str, Any]] = field(default_factory=list)
    """The rows of `progress.csv`."""


def save_checkpoint(path: Path, model: Any, state: RunState) -> None:
    """Replace the checkpoint."""
    counters = {name: getattr(model, name) for name in _COUNTERS if hasattr(model, name)}
    windows = {name: list(getattr(model, name) or ()) for name in _WINDOWS}
    stored = {"state": asdict(state), "counters": counters, "windows": windows}
    content = io.BytesIO()
    model.save(content, exclude=["_last_obs", "_last_original_obs"])
    with zipfile.ZipFile(content, "a") as archive:
        archive.writestr(_STATE, json.dumps(stored))
        if (buffer := getattr(model, "replay_buffer", None)) is not None:
            archive.writestr(_REPLAY, _packed(buffer))
    with replacing(path) as file:
        file.write(content.getbuffer())


def read_state(path: Path) -> RunState:
    """The run's state in a checkpoint."""
    try:
        with zipfile.ZipFile(path) as archive:
            return RunState(**_stored(archive)["state"])
    except (*_DAMAGE, zipfile.BadZipFile, zlib.error) as error:
        raise _damaged(path, error) from None


def restore(path: Path, model: Any) -> None:
    """Give a freshly built model the weights, optimiser, counters and replay buffer."""
    try:
        with zipfile.ZipFile(path) as archive:
            stored = _stored(archive)
            parameters = {
                name: torch.load(io.BytesIO(archive.read(f"{name}.pth")), weights_only=True)
                for name in model.get_parameters()
            }
            model.set_parameters(parameters)
            for name in stored["counters"].keys() & _COUNTERS:
                setattr(model, name, stored["counters"][name])
            for name in stored.get("windows", {}).keys() & _WINDOWS:
                setattr(model, name, deque(stored["windows"][name], model._stats_window_size))
            if (buffer := getattr(model, "replay_buffer", None)) is not None:
                _unpack(archive, buffer)
    except (*_DAMAGE, pickle.UnpicklingError, zipfile.BadZipFile, zlib.error) as error:
        raise _damaged(path, error) from None


def _stored(archive: zipfile.ZipFile) -> Any:
    check_archive(archive, MOST_CHECKPOINT_BYTES, ignoring=_REPLAY)
    with archive.open(_STATE) as member:
        return parse_json(member.read(MAX_JSON_BYTES))


def _packed(buffer: Any) -> bytes:
    arrays = {name: getattr(buffer, name)[: buffer.size()] for name in _REPLAY_ARRAYS}
    if buffer.observations.dtype == np.int8:  # As bits, planes take an eighth of the room.
        arrays |= {name: np.packbits(arrays[name]) for name in _REPLAY_ARRAYS[:2]}
    content = io.BytesIO()
    np.savez(content, place=[buffer.pos, buffer.full], **arrays)
    return content.getvalue()


def _unpack(archive: zipfile.ZipFile, buffer: Any) -> None:
    room = sum(getattr(buffer, name).nbytes for name in _REPLAY_ARRAYS) + 2**20
    with archive.open(_REPLAY) as member:
        content = io.BytesIO(member.read(room))
    with np.load(content, allow_pickle=False) as arrays:
        check_archive(arrays.zip, room)
        buffer.pos, buffer.full = int(arrays["place"][0]), bool(arrays["place"][1])
        for name in _REPLAY_ARRAYS:
            target, stored = getattr(buffer, name)[: buffer.size()], arrays[name]
            if target.dtype == np.int8:
                stored = np.unpackbits(stored, count=target.size).reshape(target.shape)
            target[...] = stored
    if buffer.size():
        # The episodes in play were cut off, so no n-step return may run on into the new ones.
        newest = (buffer.pos - 1) % buffer.buffer_size
        buffer.timeouts[newest][buffer.dones[newest] == 0] = 1
        buffer.dones[newest] = 1


def _damaged(path: Path, error: Exception) -> ValueError:
    return ValueError(f"{path} is damaged: {' '.join(str(error).split())[:200]}")
