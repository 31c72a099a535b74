"""From runs to verdicts. A learner that is merely weak must not be called faulty."""

from collections.abc import Callable, Sequence

from crossing_training.diagnosis.faults import FAULTS
from crossing_training.diagnosis.probes.catalog import CASES, CATALOG, CAUSES, REASONS, Case
from crossing_training.diagnosis.probes.faults import RIGHT, q_values
from crossing_training.diagnosis.probes.outcomes import FAULTY, OPTIMAL, classify, routes_of
from crossing_training.diagnosis.probes.results import ProbeResult
from crossing_training.diagnosis.probes.trials import (
    LONGEST_SCALE,
    RETRY_SCALE,
    SEED_STRIDE,
    Train,
    Trial,
    run_case,
)
from crossing_training.diagnosis.probes.values import (
    CHAIN,
    exact,
    fits,
    follows_observation,
    is_rescaled,
    judge_values,
    learned,
    overflows,
)
from crossing_training.diagnosis.verdicts import FAULT, INCONCLUSIVE, PASS, SKIPPED
from crossing_training.learners.protocol import Learner

Finding = tuple[str, str]
"""A verdict, and the name of its reason in reasons.toml."""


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
        self._untrained = False
        self.results: dict[str, ProbeResult] = {}
        """The probes judged so far, with those that were run only to explain another."""

    def result(self, name: str) -> ProbeResult:
        """A probe's result: that of the case that went worst. Raises LearnerError."""
        if name not in self.results:
            results = []
            for case in [CHAIN] if name == "values" else CATALOG[name]:
                results.append(self._judge(name, case))
                if results[-1].verdict == FAULT:
                    break
            self.results[name] = max(results, key=_gravity)
        return self.results[name]

    def _judge(self, name: str, case: Case) -> ProbeResult:
        runs: list[Trial] = []

        def train(case: Case, seed: int, scale: int) -> Trial:
            if (trial := self._run(case, seed, scale)) not in runs:
                runs.append(trial)
            return trial

        judges = {"values": self._values, "consistency": self._consistency}
        verdict, key = judges.get(name, self._policy)(case, train)
        if name == "rewards" and verdict == INCONCLUSIVE and key != "symptom":
            key = self._indifference(train) or key
        if verdict == PASS and case.hidden_by and self.result(case.hidden_by).verdict != PASS:
            verdict, key = SKIPPED, "hidden"
        details = {"case": case, "scale": self._steps_scale * LONGEST_SCALE}
        if key == "symptom":
            details["cause"] = self._cause(case)
        if name == "values" and verdict == FAULT:
            details["factor"] = learned(runs[-1])[-1] / exact(runs[-1].case)[-1]
        reason, suspected = REASONS[key].format(**details), verdict == FAULT or key == "stuck"
        causes = CAUSES.get(key, FAULTS[name].causes) if suspected else ()
        causes = (*causes, *case.also) if key == "policy-alone" else tuple(causes)
        if verdict == FAULT and key != "policy-alone":
            reason = f"{FAULTS[name].observed} {reason}"
        return ProbeResult(name, verdict, reason, suspected, runs=tuple(runs), causes=causes)

    def _cause(self, case: Case) -> str | None:
        """The probe whose result would explain a failure on this case."""
        for need in ("consistency", *case.needs):
            verdict = self.result(need).verdict
            if verdict == FAULT or (need == "rewards" and self._untrained):
                return need
            if need == case.rival and verdict == INCONCLUSIVE:
                return need
        return None

    def _consistency(self, case: Case, train: Train) -> Finding:
        for seed in self._seeds:
            if found := train(case, seed, 1).inconsistency:
                return FAULT, found
        return PASS, "consistent"

    def _values(self, chain: Case, train: Train) -> Finding:
        if not train(chain, self._seeds[0], 1).routes[0].estimates:
            return SKIPPED, "no-values"
        cases = CATALOG["values"]
        off = [one for one in cases if not any(fits(train(one, seed, 1)) for seed in self._seeds)]
        if not off:
            return PASS, "near"
        if all(overflows(train(chain, self._seeds[0] + more, 1)) for more in (0, SEED_STRIDE)):
            return FAULT, "diverging"
        if self._cause(chain):
            return INCONCLUSIVE, "symptom"
        return judge_values(train, off, self._seeds[0])

    def _policy(self, case: Case, train: Train) -> Finding:
        def outcome(seed: int, scale: int) -> str:
            return classify(case, case.equation, train(case, seed, scale).routes)

        failed = [seed for seed in self._seeds if outcome(seed, 1) != OPTIMAL]
        if not failed:
            return PASS, "optimal"
        if self._cause(case):
            return INCONCLUSIVE, "symptom"
        seeds = [failed[0] + SEED_STRIDE * index for index in range(1, 5)]
        retries = {outcome(seed, RETRY_SCALE) for seed in seeds[:2]}
        if retries == {OPTIMAL}:
            return PASS, "optimal-later"
        if OPTIMAL in retries or len(failed) < len(self._seeds):
            return INCONCLUSIVE, "some-seeds"
        if retries != {FAULTY}:
            return INCONCLUSIVE, "other-policy"
        if not all(_learns_control(case, seed, train) for seed in seeds):
            return INCONCLUSIVE, "no-control"
        if outcome(seeds[2], 1) != FAULTY:
            return INCONCLUSIVE, "by-seed"
        if outcome(seeds[3], LONGEST_SCALE) != FAULTY:
            return INCONCLUSIVE, "leaves"
        longer = [train(case, seed, RETRY_SCALE) for seed in seeds[:2]]
        return self._by_values(case, [*longer, train(case, seeds[3], LONGEST_SCALE)])

    def _by_values(self, case: Case, trials: list[Trial]) -> Finding:
        """The last word on runs that all ended at the fault's policy."""
        if case.equation == "blind" and follows_observation(trials[-1]):
            return INCONCLUSIVE, "values-disagree"
        if not case.believes:
            return FAULT, "policy"
        valued = all(trial.routes[0].estimates for trial in trials)
        # Values on another scale can fall in the fault's range by chance.
        if not valued or is_rescaled(self._run, self._seeds[0]):
            return FAULT, "policy-alone"
        low, high = case.believes
        if all(low <= _belief(trial) <= high for trial in trials):
            return FAULT, "policy-and-values"
        return INCONCLUSIVE, "values-disagree"

    def _indifference(self, train: Train) -> str | None:
        """Whether one seed gives the same moves under opposite rewards, and for how long."""
        for scale, key in ((LONGEST_SCALE, "stuck"), (1, "warm-up")):
            first, second = (train(case, self._seeds[0], scale) for case in CATALOG["rewards"])
            pairs = list(zip(first.routes, second.routes, strict=True))
            if all(one.actions == other.actions for one, other in pairs):
                self._untrained = all(one.estimates == other.estimates for one, other in pairs)
                if self._untrained or key == "stuck":
                    return key
        return None

    def _run(self, case: Case, seed: int, scale: int) -> Trial:
        steps = max(round(case.steps * self._steps_scale * scale), 1)
        if (case, seed, steps) not in self._runs:
            self._on_run(f"{case.env_id}, seed {seed}, {steps:,} steps")
            self._runs[case, seed, steps] = run_case(self._learner, case, seed, steps)
        return self._runs[case, seed, steps]


def _learns_control(case: Case, seed: int, train: Train) -> bool:
    """Whether it does on the control what a capable learner with this fault would.

    That is the optimal policy, except that a wrong sign must learn the opposite there too.
    """
    control = CASES[case.control]
    expected = classify(control, case.equation, routes_of(control, case.equation))
    runs = (train(control, seed, scale) for scale in (1, RETRY_SCALE))
    return any(classify(control, case.equation, run.routes) == expected for run in runs)


def _belief(trial: Trial) -> float:
    """Its value of the first state in which it makes a wrong move."""
    return next(
        estimate
        for route, q in zip(trial.routes, q_values(trial.case, RIGHT), strict=True)
        for state, action, estimate in zip(
            route.states, route.actions, route.estimates, strict=False
        )
        if q[state, action] < q[state].max() - 1e-6
    )


def _gravity(result: ProbeResult) -> tuple[bool, ...]:
    return result.verdict == FAULT, result.suspected, result.verdict != PASS, len(result.runs) > 1
