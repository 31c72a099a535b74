"""The checks that need no learning: what the script sends to its environments."""

from collections import Counter

from crossing_training.diagnosis.audit.evidence import Evidence, Sender
from crossing_training.diagnosis.audit.report import AuditCheck, fault
from crossing_training.diagnosis.verdicts import PASS

HABITS = ("actions", "resets", "seeding")
_EPISODES = 25
_REVISITS = 200  # Until then, an environment for evaluation looks like one for training.


def habits(evidence: Evidence, ended: bool) -> dict[str, AuditCheck]:
    """Those of the three that the evidence decides. `ended` says that no more will come."""
    if "invalid" in evidence.last:
        return {"actions": fault("actions", f"It sent {evidence.last['invalid']}.")}
    trainers = evidence.trainers()
    events = sum((env.events for env in trainers), Counter[str]())
    ignored = events["overrun"] + events["overtime"]
    # Before it trains, a script may try a few episodes out and ignore their flags.
    if events["reset"] + ignored < _EPISODES * (1 if ended else max(len(trainers), 1)):
        return {}
    found = {name: AuditCheck(name, PASS) for name in HABITS}
    stepped = evidence.stepped()
    busy = [env for env in stepped if env.events["step"] > evidence.steps / 50 / len(stepped)]
    certain = ended or all(env.revisits > _REVISITS for env in busy)
    # An evaluation may well repeat its seed, and it may sample its actions as training does.
    for name, note_on, among in ("resets", _overruns, any), ("seeding", _repeats, all):
        notes = [note_on(env, trainers) for env in (trainers if certain else stepped)]
        if all(notes) or (certain and among(notes)):
            found[name] = fault(name, max(notes))
        elif any(notes) and not certain:
            del found[name]
    # A script that counts steps may ignore an early truncation, and yet stop at the real limit.
    if ignored > events["reset"] / 5 and not events["overrun"] and not evidence.ends:
        found.pop("resets", None)
    return found


def _overruns(env: Sender, _: list[Sender]) -> str:
    ignored, episodes = env.events["overrun"] + env.events["overtime"], env.events["reset"]
    if env.events["overrun"] and ignored > episodes / 5:
        return f"It did so in {min(ignored, episodes):,} of {episodes:,} episodes."
    return ""


def _repeats(env: Sender, trainers: list[Sender]) -> str:
    repeats, resets = env.events["same seed"], env.events["reset"]
    if repeats >= max(0.8 * resets, 10):
        return f"{repeats:,} of {resets:,} resets repeated the last seed."
    side_by_side = [copy for copy in trainers if copy.events["turn"] > copy.events["step"] / 5]
    seed = env.last.get("seed")
    copies = sum(copy.last.get("seed") == seed for copy in side_by_side)
    return f"{copies} copies that train together got {seed}." if seed and copies > 1 else ""
