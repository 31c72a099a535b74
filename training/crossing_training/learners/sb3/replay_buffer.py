"""DQN's replay buffer as plain arrays, since SB3 would pickle it."""

import io
import zipfile
from typing import Any

import numpy as np

from crossing_env._support.reading import check_archive

REPLAY_FILE = "crossing/replay.npz"
_ARRAYS = ("observations", "next_observations", "actions", "rewards", "dones", "timeouts")


def packed(buffer: Any) -> bytes:
    """The stored steps. Observations of nothing but 0 and 1, as planes are, become bits."""
    arrays = {name: getattr(buffer, name)[: buffer.size()] for name in _ARRAYS}
    for name in _ARRAYS[:2]:
        if np.array_equal(arrays[name], bits := arrays[name].astype(np.bool_)):
            arrays[name] = np.packbits(bits)
    content = io.BytesIO()
    np.savez(content, place=[buffer.pos, buffer.full], **arrays)
    return content.getvalue()


def unpack(archive: zipfile.ZipFile, buffer: Any) -> None:
    """Fill a buffer from a checkpoint."""
    room = sum(getattr(buffer, name).nbytes for name in _ARRAYS) + 2**20
    with archive.open(REPLAY_FILE) as member:
        content = io.BytesIO(member.read(room))
    with np.load(content, allow_pickle=False) as arrays:
        check_archive(arrays.zip, room)
        buffer.pos, buffer.full = int(arrays["place"][0]), bool(arrays["place"][1])
        for name in _ARRAYS:
            target, stored = getattr(buffer, name)[: buffer.size()], arrays[name]
            if stored.ndim == 1:  # Only bits lack the axes of step and environment.
                stored = np.unpackbits(stored, count=target.size).reshape(target.shape)
            target[...] = stored
    if buffer.size():
        # The episodes in play were cut off, so no n-step return may run on into the new ones.
        newest = (buffer.pos - 1) % buffer.buffer_size
        buffer.timeouts[newest][buffer.dones[newest] == 0] = 1
        buffer.dones[newest] = 1
