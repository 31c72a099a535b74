"""A learner at work, as the training loop sees it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
from crossing_agents.policy import Policy


class Trainer:
    """Iterating trains it, and yields (steps so far, policy) wherever it can pause."""

    policy: Policy
    steps: int = 0

    def __iter__(self) -> Iterator[tuple[int, Policy]]:
        raise NotImplementedError

    def figures(self) -> dict[str, float | None]:
        """What it knows of its latest training episodes, by their columns in `progress.csv`."""
        return {}

    def logged(self) -> dict[str, float]:
        """The last update's figures, by their tags in TensorBoard."""
        return {}

    def divergence_named(self) -> AbstractContextManager[None]:
        """Turn the errors that divergence causes inside into one that says so."""
        return nullcontext()

    def close(self) -> None:
        """Undo what it changed in this process."""


def rounded_mean(values: Any) -> float | None:
    """The mean, as a log shows it. None if there are no values, or they are unknown."""
    mean = float(np.mean(values)) if len(values) else np.nan
    return None if np.isnan(mean) else round(mean, 6)
