"""The probes, as probes.toml describes them."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crossing_training import migrations


@dataclass(frozen=True)
class Case:
    """One thing to learn: an id, a gamma and a budget. probes.toml explains the other fields."""

    name: str
    gamma: float
    steps: int
    level: str = ""
    why: str = ""
    needs: tuple[str, ...] = ()
    rival: str = ""
    hidden_by: str = ""
    equation: str = "right"
    control: str = ""
    share: float = 0.75
    believes: tuple[float, ...] = ()
    seen: str = ""
    also: tuple[str, ...] = ()
    tolerance: float = 0
    above: float = 0

    __setstate__ = migrations.upgrade

    @property
    def env_id(self) -> str:
        """The registered id."""
        return f"Crossing/Probe-{self.level or self.name}-v0"


def _case(name: str, fields: dict[str, Any]) -> Case:
    fields |= {key: tuple(value) for key, value in fields.items() if isinstance(value, list)}
    return Case(name, **fields)


_DATA, _WORDS = (
    tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))
    for name in ("probes.toml", "reasons.toml")
)

EQUATIONS, REASONS, CAUSES = _DATA["equations"], _WORDS["reasons"], _WORDS["causes"]
CASES = {name: _case(name, fields) for name, fields in _DATA["cases"].items()}
CATALOG = {name: [CASES[case] for case in cases] for name, cases in _DATA["probes"].items()}

PROBES = tuple(CATALOG)
"""The probes' names, in the order that they run."""
