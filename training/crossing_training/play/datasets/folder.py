"""A dataset's folder, which may hold a user's own files too."""

from pathlib import Path

from crossing_env._support.reading import MAX_JSON_BYTES, parse_json, read_bytes

_OUR_FILES = ("data/main_data.hdf5", "data/metadata.json")


def check_replaceable(folder: Path, overwrite: bool) -> None:
    """Refuse a folder that holds anything but a dataset of ours, which needs `overwrite`."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if not _holds_our_dataset(folder):
        raise ValueError(f"{folder} exists, and is no Crossing dataset: choose another id")
    if not overwrite:
        raise ValueError(f"{folder} exists already: pass overwrite=True to replace the dataset")


def move_dataset(source: Path, folder: Path) -> None:
    """Move a finished dataset's two files into a folder, and touch nothing else there."""
    (folder / "data").mkdir(parents=True, exist_ok=True)
    for name in _OUR_FILES:
        (source / name).replace(folder / name)


def _holds_our_dataset(folder: Path) -> bool:
    try:
        metadata = parse_json(read_bytes(folder / _OUR_FILES[1], MAX_JSON_BYTES))
        made_here = metadata["description"].startswith("Episodes of Crossing/")
        return bool(made_here and metadata["data_format"] == "hdf5")
    except (AttributeError, KeyError, TypeError, ValueError):
        return False
