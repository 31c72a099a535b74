"""The probes, as probes.toml describes them."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Case:
    """One thing to learn: an id, a gamma and a budget."""

    name: str
    gamma: float
    steps: int
    level: str = ""
    """The case whose id it shares, if it has none of its own."""
    needs: tuple[str, ...] = ()
    """The probes whose faults could make it fail too."""
    equation: str = ""
    """The fault's Bellman equation. A case that is only a control has none."""
    control: str = ""
    """The case on which a learner must show that it can learn before this one may blame it."""
    share: float = 0.75
    """A policy counts as the fault's if the value that it loses is this near, as a ratio."""
    why: str = ""

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"equation": state.pop("model", None)} | state)  # In older pickles.

    @property
    def env_id(self) -> str:
        """The registered id."""
        return f"Crossing/Probe-{self.level or self.name}-v0"


@dataclass(frozen=True)
class Probe:
    """A fault, the cases that expose it, and its usual fix."""

    name: str
    cases: tuple[Case, ...]
    fault: str
    fix: str


_DATA = tomllib.loads(Path(__file__).with_name("probes.toml").read_text(encoding="utf-8"))

EQUATIONS = _DATA["equations"]
CASES = {
    name: Case(name, **{**fields, "needs": tuple(fields.get("needs", ()))})
    for name, fields in _DATA["cases"].items()
}
CATALOG = {
    name: Probe(
        name, tuple(map(CASES.__getitem__, fields["cases"])), fields["fault"], fields["fix"]
    )
    for name, fields in _DATA["probes"].items()
}

PROBES = tuple(CATALOG)
"""The probes' names, in the order that they run."""
