"""`audit`: a run on the tape, and runs on the table for whatever that leaves undecided."""

import os
import shlex
import shutil
import sys
import time
from collections.abc import Sequence
from typing import Any, TypeVar

from crossing_env._support import validation as check
from crossing_training.diagnosis.audit.evidence import Evidence
from crossing_training.diagnosis.audit.hook.tape import LONGEST
from crossing_training.diagnosis.audit.judge import RULES, Judge
from crossing_training.diagnosis.audit.reading import Reading
from crossing_training.diagnosis.audit.report import CHECKS, UPDATE_CHECKS, AuditCheck, AuditReport
from crossing_training.diagnosis.audit.script import Script, running
from crossing_training.diagnosis.audit.table import EPISODE_STEPS, table
from crossing_training.diagnosis.text import paragraph
from crossing_training.diagnosis.verdicts import FAULT, INCONCLUSIVE, SKIPPED
from crossing_training.reports.outputs import printable
from crossing_training.runs.jobs.launch import ending

_FIRST_LOOK, _LOOK_GROWTH = 500, 1.1
_MODEST_LIMIT = 100  # A script may take one long episode for a solved task, and stop.
_FEW_STEPS, _LONG_EPISODES = 10_000, 25  # A script that counts episodes needs longer ones.
_Judge = TypeVar("_Judge", Reading, Judge)


def audit(
    command: str | Sequence[str | os.PathLike[str]],
    *,
    steps: int = 300_000,
    time_limit: float = 900,
    keep_shape: bool = False,
    here: bool = False,
    progress: bool = False,
) -> AuditReport:
    """Run a training script on a stand-in for its environment, and name its silent bugs.

    A torch script's update is read from its gradients. Any other script is judged by its actions.
    It is ended as soon as the evidence decides. See docs/audit.md.

    Args:
        command: Any command that starts Python, as a list of words or as a line that a shell
            would split.
        steps: Stop a run after this many steps of the script's environments.
        time_limit: Stop after this many seconds.
        keep_shape: Keep the observation's shape even when judging by actions.
        here: Run the script unconfined, where it can replace your files and reach servers.
        progress: Say on standard error what is being tried.

    Returns:
        The report. A crash of the script, a limit or Ctrl-C gives the report so far.

    Raises:
        ValueError: The command is empty or names no program, a limit is out of range, or this
            machine cannot confine the script.
    """
    words = tuple(shlex.split(command) if isinstance(command, str) else map(str, command))
    steps = check.integer("steps", steps, 1, 10**8)
    deadline = time.monotonic() + check.number("time_limit", time_limit, 0.1, 10**6)
    if os.name != "posix":
        raise ValueError("the audit needs Linux: on Windows, run it in WSL")
    if not words or not shutil.which(words[0]):
        raise ValueError(
            f"{''.join(words[:1])!r} is no program: give a command, as `python ppo.py`"
        )
    started = os.times()
    runs = _Runs(words, steps, deadline, here, progress)
    reading = runs.on_tape()
    found, method = reading.checks, "gradients" if reading.equation else "actions"
    named = reading.equation and any(result.verdict == FAULT for result in found.values())
    if not (named or runs.over or all(name in found for name in RULES)):
        by_actions = runs.on_table(keep_shape, reading.evidence.cut_off())
        invalid = {"actions": by_actions["actions"]} if "invalid" in runs.evidence.last else {}
        found, method = by_actions | found | invalid, "both" if reading.equation else "actions"
    checks = tuple(found.get(name) or _undecided(name, reading) for name in CHECKS)
    unsettled = any(result.verdict == INCONCLUSIVE for result in checks)
    remarks = [runs.stopped] * (unsettled and not runs.error) + reading.remarks
    if outside := runs.evidence.counts["outside"]:
        remarks.append(
            f"{outside:,} continuous actions were out of bounds. That is no fault if the real "
            "environment clips them."
        )
    used = [after - before for before, after in zip(started, os.times(), strict=True)]
    return AuditReport(
        words,
        checks,
        runs.evidence.steps,
        error=runs.error if unsettled else None,
        remarks=tuple(filter(None, remarks)),
        interrupted=runs.interrupted,
        cpu_seconds={"script": round(used[2] + used[3], 2), "audit": round(used[0] + used[1], 2)},
        method=method,
        equation=reading.equation,
    )


def _undecided(name: str, reading: Reading) -> AuditCheck:
    if name in UPDATE_CHECKS and not reading.equation:
        return AuditCheck(name, SKIPPED, "These need a torch script whose update can be read.")
    return AuditCheck(name, INCONCLUSIVE, "Its updates do not show this. Fix any fault first.")


class _Runs:
    """Runs the script as often as is needed. The attributes tell how the last run ended."""

    def __init__(
        self, words: tuple[str, ...], steps: int, deadline: float, here: bool, progress: bool
    ) -> None:
        self._words, self._steps, self._deadline = words, steps, deadline
        self._here, self._progress = here, progress
        self.evidence, self.stopped = Evidence(), ""
        self._status: int | None = None
        self.error: str | None = None
        self.interrupted = self.over = False
        """`over` says that another run would be of no use."""

    def on_tape(self) -> Reading:
        reading = self._run(Reading, {"limit": LONGEST}, "Reading its updates.")
        ended = self._status is not None and not (reading.done or reading.equation or self.over)
        if ended and "torch" in self.evidence.last and self.evidence.steps > _MODEST_LIMIT:
            news = "It ended before it could be read. Trying a shorter time limit."
            return self._run(Reading, {"limit": _MODEST_LIMIT}, news)
        return reading

    def on_table(self, keep_shape: bool, cut_off: int | None) -> dict[str, AuditCheck]:
        def run(news: str, length: int = EPISODE_STEPS, flagged: bool = True) -> Judge:
            orders = {"length": length, "limit": flagged * length, "keep_shape": keep_shape}
            return self._run(Judge, table() | orders, news)

        judge = run("Judging it by its actions, which takes longer.")
        at_once = self._status and self.evidence.steps < _FIRST_LOOK
        if at_once and not (keep_shape or judge.done or self.over):
            keep_shape = True
            judge = run("It crashed. Trying observations of its own shape.")
        short = self._status is not None and _FIRST_LOOK < self.evidence.steps < _FEW_STEPS
        if short and not (judge.done or judge.faults):
            again = run("It ended too soon. Trying longer episodes.", _LONG_EPISODES)
            judge = max(again, judge, key=lambda judge: len(judge.findings))
        if judge.follows_no_rewards and self._status == 0:
            self.stopped = ""
        checks = judge.checks()
        if cut_off and cut_off > EPISODE_STEPS and "timeouts" in judge.findings and not self.over:
            news = f"It cuts episodes off after {cut_off} steps. Testing what it does there."
            checks["timeouts"] = run(news, cut_off, flagged=False).checks()["timeouts"]
        return checks

    def _run(self, kind: type[_Judge], orders: dict[str, Any], news: str) -> _Judge:
        self.evidence = Evidence()
        judge = kind(self.evidence)
        with running(self._words, orders, self._here) as script:
            try:
                self.stopped = self._follow(script, judge, news)
            except KeyboardInterrupt:
                self.stopped, self.interrupted = "It was interrupted. Let it run for longer.", True
        self._status = script.status
        if not judge.done:
            judge.look(last=True)
        self.stopped = "" if judge.done else self.stopped
        self.error = None if judge.done or self.interrupted else self._error(script)
        idle = "made" not in self.evidence.last or "refused" in self.evidence.last
        self.over = self.interrupted or time.monotonic() > self._deadline or idle
        return judge

    def _follow(self, script: Script, judge: Reading | Judge, news: str) -> str:
        """Returns why it stopped undecided, with what would settle it."""
        evidence, next_step, next_update = self.evidence, float(_FIRST_LOOK), 0.0
        while script.status is None and "refused" not in evidence.last:
            for line in script.events():
                steps = evidence.steps
                evidence.add(line)
                if evidence.steps == steps:
                    continue
                if self._progress and not steps:
                    print(news, file=sys.stderr)
                # Looks fall on fixed steps, so a seeded script always gets the same report.
                updates = evidence.counts["backward"]
                if evidence.steps >= next_step or updates > next_update:
                    next_step = max(evidence.steps * _LOOK_GROWTH, _FIRST_LOOK)
                    next_update = 1.3 * updates
                    judge.look()
                    if judge.done:
                        return ""
                if evidence.steps >= self._steps:
                    return f"It reached the limit on steps. Try --steps {4 * self._steps}."
            if time.monotonic() > self._deadline:
                return "It reached the time limit. Give it more seconds with --time-limit."
        return (
            f"The script ended after {evidence.steps:,} steps, before the evidence was clear. If "
            "one of its arguments makes it train for longer, pass that."
        )

    def _error(self, script: Script) -> str | None:
        """What went wrong, the end of the script's output, and what to try."""
        seen, status = self.evidence.last, script.status
        if "refused" in seen:
            problem = f"The audit cannot stand in for its environment. {seen['refused']}"
            return paragraph(f"{problem} `crossing probe` tests a learner on our environments.")
        if status:
            problem = f"The script {ending(status)}, after {self.evidence.steps:,} steps."
        elif "step" not in seen:
            did = "took no step" if "made" in seen else "made no environment"
            problem = f"The script {did}{' before the time limit' if status is None else ''}."
        else:
            return None
        hint = "" if self._here else _CONFINED
        if "python" not in seen:
            hint = "It started no Python that reads PYTHONPATH, which -E, -I and -S ignore."
        elif "made" not in seen and not status:
            hint = _NO_ENVIRONMENT
        quoted = [f"  | {printable(line)}" for line in script.last_lines()]
        heading = f"{problem} Its last lines:" if quoted else problem
        return "\n".join([paragraph(heading), *quoted, paragraph(hint)]).rstrip()


_NO_ENVIRONMENT = (
    "The audit stands in for what `make` and `make_vec` return, in Gymnasium or gym 0.26. Register "
    "an environment of your own, and `make` it. For JAX or EnvPool, use `crossing probe`."
)
_CONFINED = (
    "The script has no network, and a few kinds of write are blocked. If its last lines show "
    "either, --here lifts that guard, at the risk of your files."
)
