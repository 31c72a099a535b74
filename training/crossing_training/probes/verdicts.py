"""From runs to verdicts. A learner that is merely weak must not be called faulty."""

from collections.abc import Callable, Sequence

from crossing_training.learners.protocol import Learner
from crossing_training.probes.catalog import CASES, CATALOG, Case
from crossing_training.probes.outcomes import FAULTY, OPTIMAL, classify, routes_of
from crossing_training.probes.results import FAULT, INCONCLUSIVE, PASS, ProbeResult
from crossing_training.probes.trials import LearnerError, Trial, run_case

SEED_STRIDE = 1000
"""Further runs add multiples of this to the seed that failed."""

_RETRY_SCALE, _LONGEST_SCALE = 2, 8
_WEAK = "More exploration, a lower learning rate or more updates may help"


class Examiner:
    """Gives each probe's verdict on one learner, and never trains the same run twice."""

    def __init__(
        self,
        learner: Learner,
        seeds: Sequence[int],
        steps_scale: float,
        on_run: Callable[[str], None],
    ) -> None:
        self._learner, self._seeds, self._steps_scale = learner, seeds, steps_scale
        self._on_run = on_run
        self._runs: dict[tuple[Case, int, int], Trial] = {}
        self.results: dict[str, ProbeResult] = {}
        """The probes judged so far, with those that were run only to explain another."""

    def result(self, name: str) -> ProbeResult:
        """A probe's result: that of the case that went worst."""
        if name not in self.results:
            results = []
            for case in CATALOG[name].cases:
                results.append(self._judge(name, case))
                if results[-1].verdict == FAULT:
                    break
            self.results[name] = max(results, key=_gravity)
        return self.results[name]

    def _judge(self, name: str, case: Case) -> ProbeResult:
        runs: list[Trial] = []
        try:
            verdict, reason = self._verdict(case, runs)
            stuck = verdict == INCONCLUSIVE and name == "rewards" and self._ignores_rewards(runs)
        except LearnerError as error:
            return ProbeResult(name, INCONCLUSIVE, str(error), error=str(error), runs=tuple(runs))
        if stuck:
            reason = (
                f"It does the same under opposite rewards, even with {_LONGEST_SCALE} times the "
                "steps. Either nothing is updated, or its warm-up is longer than that: try "
                f"--steps-scale {self._steps_scale * _LONGEST_SCALE:g}."
            )
        return ProbeResult(name, verdict, reason, verdict == FAULT or stuck, runs=tuple(runs))

    def _verdict(self, case: Case, runs: list[Trial]) -> tuple[str, str]:
        def outcome(seed: int, scale: int) -> str:
            runs.append(self._run(case, seed, scale))
            return classify(case, case.equation, runs[-1].routes)

        failed = [seed for seed in self._seeds if outcome(seed, 1) != OPTIMAL]
        if not failed:
            return PASS, "It ends at an optimal policy."
        for need in case.needs:
            if self.result(need).verdict != PASS:
                return INCONCLUSIVE, f"It fails, but whatever stops {need} could do that too."

        seeds = [failed[0] + SEED_STRIDE * index for index in range(1, 5)]
        retries = {outcome(seed, _RETRY_SCALE) for seed in seeds[:2]}
        more = f"try --steps-scale {self._steps_scale * _LONGEST_SCALE:g}."
        if retries == {OPTIMAL}:
            return PASS, "It ends at an optimal policy, but needs twice the steps."
        if OPTIMAL in retries or len(failed) < len(self._seeds):
            return INCONCLUSIVE, f"It learns this from some seeds only. {_WEAK}, or {more}"
        if retries != {FAULTY}:
            return INCONCLUSIVE, f"Its policy is not the fault's either. {_WEAK}, or {more}"
        if not all(self._learns_control(case, seed, runs) for seed in seeds):
            return INCONCLUSIVE, f"It does not always learn the control either. {_WEAK}, or {more}"
        if outcome(seeds[2], 1) != FAULTY:
            return INCONCLUSIVE, f"Its policy depends on the seed. {_WEAK}, or {more}"
        if outcome(seeds[3], _LONGEST_SCALE) != FAULTY:
            return INCONCLUSIVE, f"It leaves the fault's policy when it has more steps: {more}"
        return FAULT, (
            f"It ends at the fault's policy from four more seeds, with up to {_LONGEST_SCALE} "
            "times the steps, though it learns the control from all four."
        )

    def _learns_control(self, case: Case, seed: int, runs: list[Trial]) -> bool:
        """Whether it does on the control what a capable learner with this fault would.

        That is the optimal policy, except that a wrong sign must learn the opposite there too.
        """
        control = CASES[case.control]
        expected = classify(control, case.equation, routes_of(control, case.equation))
        for scale in (1, _RETRY_SCALE):
            runs.append(self._run(control, seed, scale))
            if classify(control, case.equation, runs[-1].routes) == expected:
                return True
        return False

    def _ignores_rewards(self, runs: list[Trial]) -> bool:
        """Whether one seed gives the same moves under opposite rewards, with the most steps."""
        pair = [
            self._run(case, self._seeds[0], _LONGEST_SCALE) for case in CATALOG["rewards"].cases
        ]
        runs += pair
        first, second = ([route.actions for route in run.routes] for run in pair)
        return first == second

    def _run(self, case: Case, seed: int, scale: int) -> Trial:
        steps = max(round(case.steps * self._steps_scale * scale), 1)
        if (case, seed, steps) not in self._runs:
            self._on_run(f"{case.env_id}, seed {seed}, {steps:,} steps")
            self._runs[case, seed, steps] = run_case(self._learner, case, seed, steps)
        return self._runs[case, seed, steps]


def _gravity(result: ProbeResult) -> tuple[bool, ...]:
    return result.verdict == FAULT, bool(result.error), result.verdict != PASS, len(result.runs) > 1
