"""Minari's writer, in a process of its own: HDF5 crashes where a write fails, as on a full disk."""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any


def write_dataset(root: Path, details: dict[str, Any], batches: Iterable[list[Any]]) -> None:
    """Write batches of episodes under `root`. `details` are `create_dataset_from_buffers`' own."""
    command = [sys.executable, "-P", "-m", __name__]
    variables = os.environ | {"MINARI_DATASETS_PATH": str(root.resolve())}
    with tempfile.TemporaryFile() as log:
        with (
            suppress(BrokenPipeError),  # The writer has died, and its status says so.
            subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log, env=variables) as writer,
        ):
            assert writer.stdin is not None
            pickle.dump(details, writer.stdin)
            for batch in batches:
                pickle.dump(batch, writer.stdin)
        if writer.returncode:
            log.seek(0)
            lines = log.read().decode(errors="replace").splitlines()
            cause = next((line for line in lines if "Error" in line.partition(":")[0]), "")
            raise OSError(
                f"the dataset could not be written in {root.parent}, as when the disk is full or "
                f"files are limited in size (status {writer.returncode}) {cause[:200]}"
            )


def _write_from_standard_input() -> None:
    import minari

    source = sys.stdin.buffer
    details = pickle.load(source)
    dataset = minari.create_dataset_from_buffers(buffer=pickle.load(source), **details)
    while source.peek(1):  # type: ignore[union-attr]
        dataset.update_dataset_from_buffer(pickle.load(source))


if __name__ == "__main__":
    _write_from_standard_input()
