"""The faults, as faults.toml describes them."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Fault:
    """A fault. faults.toml explains the fields."""

    name: str
    observed: str
    causes: tuple[str, ...]
    mend: str
    loops: Mapping[str, str] = field(default_factory=dict)


_DATA = tomllib.loads(Path(__file__).with_name("faults.toml").read_text(encoding="utf-8"))

FAULTS = {
    name: Fault(name, **{**fields, "causes": tuple(fields["causes"])})
    for name, fields in _DATA.items()
}
