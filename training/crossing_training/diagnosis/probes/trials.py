"""One training run of a learner on a case."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from crossing_agents.adapters import FAULTS, RowError

from crossing_training import migrations
from crossing_training.diagnosis.probes.catalog import CATALOG, Case
from crossing_training.diagnosis.probes.consistency import inconsistency
from crossing_training.diagnosis.probes.outcomes import Route, policy_routes
from crossing_training.learners.protocol import Learner, LearnerError, checkpoints
from crossing_training.scoring.seeding import seeded_globals

SEED_STRIDE = 1000
"""Further runs add multiples of this to the seed that failed."""

RETRY_SCALE, LONGEST_SCALE = 2, 8


@dataclass(frozen=True)
class Trial:
    """What a learner ended with, from one seed and one budget."""

    case: Case
    seed: int
    steps: int
    routes: tuple[Route, ...]
    """Its policy's route on each of the case's levels."""
    inconsistency: str = ""

    __setstate__ = migrations.upgrade


Train = Callable[[Case, int, int], Trial]
"""Takes a case, a seed and a multiple of the case's budget."""


def run_case(learner: Learner, case: Case, seed: int, steps: int) -> Trial:
    """Train, and follow the last policy. Raises LearnerError for whatever goes wrong in either."""
    stage = "The learner"
    try:
        with seeded_globals(seed):
            [(_, policy)] = deque(checkpoints(learner, case.env_id, steps, case.gamma, seed), 1)
            stage = "The learner's policy"
            routes = policy_routes(case, policy, seed)
            found = inconsistency(case, policy, seed) if case in CATALOG["consistency"] else ""
            return Trial(case, seed, steps, routes, found)
    except FAULTS as error:
        cause = error.__cause__ if isinstance(error, RowError) and error.__cause__ else error
        raise LearnerError.of(f"{stage} failed on {case.env_id}", cause) from cause
