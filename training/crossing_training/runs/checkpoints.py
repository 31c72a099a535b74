"""A checkpoint is one zip file, so that it is replaced whole or not at all."""

import io
import json
import pickle
import zipfile
import zlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crossing_agents.blueprints import MOST_CHECKPOINT_BYTES

from crossing_env._support.reading import MAX_JSON_BYTES, check_archive, parse_json
from crossing_env._support.writing import replacing

if TYPE_CHECKING:
    from crossing_training.learners.recipe_trainer import RecipeTrainer

_STATE = "crossing/state.json"
_DAMAGE = (
    *(AttributeError, EOFError, LookupError, MemoryError, OSError, RuntimeError),
    *(TypeError, ValueError, pickle.UnpicklingError, zipfile.BadZipFile, zlib.error),
)


@dataclass
class RunState:
    """How far a run has come, beyond what its learner knows."""

    times_resumed: int = 0
    seconds: float = 0.0
    rows: list[dict[str, Any]] = field(default_factory=list)
    """The rows of `progress.csv`."""


def save_checkpoint(path: Path, trainer: "RecipeTrainer", state: RunState) -> None:
    """Replace the checkpoint, unless training has diverged."""
    trainer.check_finite()
    content = io.BytesIO()
    windows = {"ep_info_buffer": list(trainer.episodes), "ep_success_buffer": list(trainer.wins)}
    stored = {"state": asdict(state), "counters": trainer.save(content), "windows": windows}
    with zipfile.ZipFile(content, "a") as archive:
        archive.writestr(_STATE, json.dumps(stored))
    with replacing(path) as file:
        file.write(content.getbuffer())


def read_checkpoint(path: Path, trainer: "RecipeTrainer | None" = None) -> RunState:
    """The run's state. A fresh `trainer` is given its weights, optimiser and all else."""
    try:
        with zipfile.ZipFile(path) as archive:
            check_archive(archive, MOST_CHECKPOINT_BYTES, ignoring="crossing/replay.npz")
            with archive.open(_STATE) as member:
                stored = parse_json(member.read(MAX_JSON_BYTES))
            if trainer is not None:
                trainer.restore(archive, stored["counters"])
                trainer.episodes += stored.get("windows", {}).get("ep_info_buffer", ())
                trainer.wins += stored.get("windows", {}).get("ep_success_buffer", ())
            return RunState(**stored["state"])
    except _DAMAGE as error:
        raise ValueError(f"{path} is damaged: {' '.join(str(error).split())[:200]}") from None
