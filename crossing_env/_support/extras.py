"""Optional dependencies, and the one line that says how to get them."""

import re
from importlib.util import find_spec

_MODULES = {
    "report": ("scipy", "matplotlib", "jinja2", "filelock"),
    "train": ("stable_baselines3", "sb3_contrib", "tensorboard"),
    "window": ("pygame",),
    "cluster": ("distributed",),
    "datasets": ("minari", "h5py"),
    "jax": ("gymnax",),
}


class MissingExtraError(ImportError):
    """A feature needs an extra that is not installed."""


def is_installed(module: str) -> bool:
    """Whether a top-level module could be imported."""
    return find_spec(module) is not None


def has_extra(extra: str) -> bool:
    """Whether everything in the extra is installed."""
    return all(map(is_installed, _MODULES[extra]))


def require_extra(extra: str, purpose: str, only: str | None = None) -> None:
    """Raise MissingExtraError unless the extra, or `only` that module of it, is installed."""
    if not (is_installed(only) if only else has_extra(extra)):
        raise MissingExtraError(
            f'{purpose} needs the {extra} extra: run pip install ".[{extra}]" '
            "in a clone of crossing-env"
        )


def require_version(package: str, oldest: tuple[int, int], purpose: str) -> None:
    """Raise MissingExtraError if an older release is installed, as another project may pin one."""
    from importlib.metadata import distributions

    for found in [*distributions(name=package)][:1]:
        if tuple(map(int, re.findall("[0-9]+", found.version)[:2])) < oldest:
            wanted = "{}.{}".format(*oldest)
            raise MissingExtraError(
                f"{purpose} needs {package} {wanted} or newer, but {found.version} is installed: "
                f'run pip install "{package}>={wanted}"'
            )
