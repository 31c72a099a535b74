"""The table that stands in for a script's environment.

An episode starts in a state that pays 1 (good) or -1 (bad), and goes on to a random question. A
question is a state with two arms. Both arms end in the same way, so an entropy bonus, or any other
constant added to each step's reward, is worth the same on both. No episode has only one step, which
would make the standard deviation of its returns NaN.
"""

from typing import Any, NamedTuple

EPISODE_STEPS = 5
"""The time limit. The stand-in idles before a question that truncates, so that it falls there."""
COPIES = 4
"""Each question has this many states, so that no accident of the first weights answers it."""


class Move(NamedTuple):
    """One outcome of an arm. `{}` in a name stands for the number of the question's copy."""

    reward: float
    to: str
    ending: str = ""
    next_start: str = ""


# The right arm, then the other. Good is worth 2 more than bad, so with a gamma above 0.7 the right
# arm is the better. In a near question, a little of that value is enough to turn a right learner,
# so it can show a fault. A far one needs much of it, so it shows that learning has gone far enough.
QUESTIONS = {
    "rewards": (
        [Move(0, "plain", "terminated", "plain")],
        [Move(-0.3, "plain", "terminated", "plain")],
    ),
    "credit near": ([Move(-0.2, "good")], [Move(0, "bad")]),
    "credit far": ([Move(-0.5, "before good{}")], [Move(0, "before bad{}")]),
    "endings": ([Move(0, "bad", "terminated", "bad")], [Move(-0.3, "good", "terminated", "good")]),
    "timeouts near": (
        [Move(-0.2, "good", "truncated", "good")],
        [Move(0, "bad", "truncated", "bad")],
    ),
    "timeouts far": (
        [Move(-0.5, "before good{}", "truncated", "good")],
        [Move(0, "before bad{}", "truncated", "bad")],
    ),
    "final-observation": (
        [Move(0, "plain", "truncated", "bad")],
        [Move(-0.3, "plain", "truncated", "good")],
    ),
    "autoreset": (
        [Move(0, "low{}", "truncated", "bad")],
        [Move(-0.3, "high{}", "truncated", "good")],
    ),
    # Neither pays here what it does elsewhere, so only a critic that has learned prefers good.
    "critic": ([Move(-0.03, "hollow good")], [Move(0, "hollow bad")]),
}
ASKED = [f"{question} {copy}" for question in QUESTIONS for copy in range(COPIES)]
"""The first states of the table. The right arm of state i is arm i % 2."""

# Low and high are worth 0. Only an autoreset step leads from low to bad, or from high to good.
_RESTS = {
    f"{name}{copy}": [Move(0, f"{name}{copy}", "terminated", start), Move(0, "plain", "terminated")]
    for name, start in (("low", "bad"), ("high", "good"))
    for copy in range(COPIES)
}
_BEFORE = {f"before {to}{copy}": [Move(0, to)] for to in ("good", "bad") for copy in range(COPIES)}
_STARTS = {"good": [Move(1, "")], "bad": [Move(-1, "")], "plain": [Move(0, "")]}
_HOLLOW = {f"hollow {name}": [Move(0, "plain", "terminated")] for name in ("good", "bad")}
_NO_CHOICE = _RESTS | _BEFORE | _STARTS | _HOLLOW
STATES = [*ASKED, *_NO_CHOICE]
_STEPS_NEEDED = {"credit": 4, "critic": 3}


def table() -> dict[str, Any]:
    """The table as plain values.

    `moves[state][arm]` lists equally likely outcomes. One that leads to None goes to any question
    in `fitting[steps left]`. `looks[state]` is the number of its observation.
    """
    arms = {state: [outcomes, outcomes] for state, outcomes in _NO_CHOICE.items()}
    for state, name in enumerate(ASKED):
        right, other = QUESTIONS[name.rpartition(" ")[0]]
        arms[name] = [other, right] if state % 2 else [right, other]

    def plain(move: Move, state: int) -> list[Any]:
        to, start = move.to.format(state % COPIES), move.next_start
        reward = move.reward or -0.01 * bool(
            move.ending
        )  # Scripts turn a last reward of 0 into -1.
        return [float(reward), _number(to), move.ending, _number(start)]

    def fits(name: str, steps_left: int) -> bool:
        ending = arms[name][0][0].ending
        if steps_left < 2:  # Only a truncation is at the limit, and only a termination is past it.
            return ending == ("terminated", "truncated")[steps_left]
        return steps_left >= _STEPS_NEEDED.get(name.split()[0], 0)

    return {
        "moves": [
            [[plain(move, state) for move in arm] for arm in arms[name]]
            for state, name in enumerate(STATES)
        ],
        "looks": [_number(name.removeprefix("hollow ")) for name in STATES],
        "starts": [_number(name) for name in _BEFORE],
        "fitting": [
            [_number(name) for name in (*ASKED, *_RESTS) if fits(name, steps_left)]
            for steps_left in range(5)
        ],
        "idle": _number("plain"),
    }


def _number(name: str) -> int | None:
    return STATES.index(name) if name else None
