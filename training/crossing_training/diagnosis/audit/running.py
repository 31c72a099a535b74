"""`audit`."""

import os
import shlex
import shutil
import sys
import time
from collections.abc import Sequence
from dataclasses import replace

from crossing_env._support import validation as check
from crossing_training.diagnosis.audit.evidence import Evidence
from crossing_training.diagnosis.audit.judge import Judge
from crossing_training.diagnosis.audit.report import AuditReport, checks_of, error_text
from crossing_training.diagnosis.audit.script import Script, running
from crossing_training.diagnosis.audit.table import STATES, table
from crossing_training.diagnosis.verdicts import INCONCLUSIVE
from crossing_training.runs.jobs.launch import ending

_FIRST_LOOK, _LOOK_GROWTH = 500, 1.1
# A script that counts episodes gets few steps, unless they are drawn out by idle ones.
_FEW_STEPS, _LONG_WAITING = 10_000, 0.9
_NO_ENVIRONMENT = (
    "The audit stands in for what `make` and `make_vec` return, in Gymnasium or gym 0.26. Register "
    "an environment of your own, and `make` it. For JAX or EnvPool, use `crossing probe`."
)


def audit(
    command: str | Sequence[str | os.PathLike[str]],
    *,
    steps: int = 300_000,
    time_limit: float = 900,
    keep_shape: bool = False,
    here: bool = False,
    progress: bool = False,
) -> AuditReport:
    """Run a training script on a stand-in for its environment, and say how it handles episodes.

    The script is ended as soon as the evidence decides. See docs/audit.md.

    Args:
        command: Any command that starts Python, as a list of words or as a line that a shell
            would split.
        steps: Stop after this many steps of the script's environments.
        time_limit: Stop after this many seconds.
        keep_shape: Keep the observation's shape, for a network whose sizes are fixed.
        here: Run in the current folder, and not in a scratch copy of its sources.
        progress: Print each verdict to standard error as it comes.

    Returns:
        The report. A crash of the script, a limit or Ctrl-C gives the report so far.

    Raises:
        ValueError: The command is empty or names no program, or a limit is out of range.
    """
    words = tuple(shlex.split(command) if isinstance(command, str) else map(str, command))
    steps = check.integer("steps", steps, 1, 10**8)
    deadline = time.monotonic() + check.number("time_limit", time_limit, 0.1, 10**6)
    if os.name != "posix":
        raise ValueError("the audit needs Linux or macOS: on Windows, run it in WSL")
    if not words or not shutil.which(words[0]):
        raise ValueError(
            f"{''.join(words[:1])!r} is no program: give a command, as `python ppo.py`"
        )

    def run(waiting: float) -> tuple[AuditReport, bool]:
        watch = _Watch(steps, deadline, keep_shape, progress)
        with running(words, {**table(waiting), "keep_shape": keep_shape}, here) as script:
            return watch.report(words, script), script.status == 0

    started = os.times()
    report, finished = run(0)
    settled = report.passed or report.suspects or report.error
    if finished and report.steps < _FEW_STEPS and not settled:
        if progress:
            print("It ended too soon. Running it again, with longer episodes.", file=sys.stderr)
        again, _ = run(_LONG_WAITING)
        report = replace(min(report, again, key=_undecided), interrupted=again.interrupted)
    used = [after - before for before, after in zip(started, os.times(), strict=True)]
    seconds = {"script": round(used[2] + used[3], 2), "audit": round(used[0] + used[1], 2)}
    return replace(report, cpu_seconds=seconds)


def _undecided(report: AuditReport) -> int:
    return sum(one.verdict == INCONCLUSIVE for one in report.checks)


class _Watch:
    """Follows one run of the script, until it is decided or something ends it."""

    def __init__(self, steps: int, deadline: float, keep_shape: bool, progress: bool) -> None:
        self._steps, self._deadline = steps, deadline
        self._keep_shape, self._progress = keep_shape, progress
        self._evidence = Evidence()
        self._judge = Judge(self._evidence)

    def report(self, command: tuple[str, ...], script: Script) -> AuditReport:
        evidence, interrupted = self._evidence, False
        try:
            settle = self._follow(script)
        except KeyboardInterrupt:
            settle, interrupted = "It was interrupted. Let it run for longer.", True
        self._judge.script_ended = script.status is not None
        self._look(last=True)
        error = None if self._judge.done or interrupted else self._error(script)
        remarks = [] if self._judge.done or error else [settle]
        if outside := sum(env.events["outside"] for env in evidence.environments.values()):
            remarks.append(
                f"{outside:,} continuous actions were out of bounds. That is no fault if the real "
                "environment clips them."
            )
        checks = checks_of(self._judge)
        return AuditReport(command, checks, evidence.steps, error, tuple(remarks), interrupted)

    def _follow(self, script: Script) -> str:
        """Returns why it stopped undecided, with what would settle it."""
        evidence, next_look = self._evidence, float(_FIRST_LOOK)
        while script.status is None and "refused" not in evidence.last:
            # Looks fall on fixed steps, so a seeded script always gets the same report.
            for line in script.events():
                evidence.add(line)
                if evidence.steps >= next_look:
                    next_look *= _LOOK_GROWTH
                    self._look()
                    if self._judge.done:
                        return ""
                if evidence.steps >= self._steps:
                    return f"It reached the limit on steps. Try --steps {4 * self._steps}."
            if time.monotonic() > self._deadline:
                return "It reached the time limit. Give it more seconds with --time-limit."
        episodes = sum(env.events["reset"] for env in evidence.trainers())
        return (
            f"The script ended after {evidence.steps:,} steps and {episodes:,} episodes. The "
            "stand-in's episodes are short, so have it train for more of them: try "
            f"{max(4 * episodes, 10_000):,} episodes, or {max(4 * evidence.steps, 30_000):,} steps."
        )

    def _look(self, *, last: bool = False) -> None:
        shown = len(self._judge.findings)
        self._judge.look(last=last)
        for name, finding in list(self._judge.findings.items())[shown:]:
            if self._progress:
                print(f"{name}: {finding.verdict}, at step {finding.steps:,}", file=sys.stderr)

    def _error(self, script: Script) -> str | None:
        seen, status = self._evidence.last, script.status
        if "refused" in seen:
            problem = f"The audit cannot stand in for its environment. {seen['refused']}"
            return error_text(problem, [], "`crossing probe` tests a learner on our environments.")
        if status:
            problem = f"The script {ending(status)}, after {self._evidence.steps:,} steps."
        elif "step" not in seen:
            did = "took no step" if "made" in seen else "made no environment"
            problem = f"The script {did}{' before the time limit' if status is None else ''}."
        else:
            return None
        if "python" not in seen:
            hint = (
                "It started no Python that reads PYTHONPATH. The flags -E, -I and -S ignore that."
            )
        elif "made" not in seen and not status:
            hint = _NO_ENVIRONMENT
        else:
            hint = "If it needs files that its arguments do not name, try --here."
            if "made" in seen and not self._keep_shape:
                hint = (
                    f"The stand-in's observations have {len(STATES)} values. If the script's sizes "
                    f"are fixed, take them from env.observation_space, or try --keep-shape. {hint}"
                )
        return error_text(problem, script.last_lines(), hint)
