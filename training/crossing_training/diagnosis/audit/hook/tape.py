"""The tape: fixed episodes that repeat, whatever the actions. Every process can build it alone.

States are numbered in order, each episode's final state included. The short episodes end in both
ways. The long one runs to the script's own time limit, so it also meets any cut-off before that.
"""

import numpy as np

SHORT_EPISODES, LONGEST = 48, 2000
LONG_TURN = 8
"""The long episode comes after this many short ones."""

_rng = np.random.RandomState(0)  # Unlike a Generator's, its stream is the same in every NumPy.
_LENGTHS = _rng.randint(5, 11, SHORT_EPISODES)
STARTS = [0, *np.cumsum(_LENGTHS + 1).tolist()]
LONG_START = STARTS[-1]
LIMBO = LONG_START + LONGEST + 1
"""Where a step after an ending leads."""
STATES = LIMBO + 1
_FINALS = [start - 1 for start in STARTS[1:]]
_FLAGS = _rng.permutation(["terminated", "truncated"] * (SHORT_EPISODES // 2)).tolist()
ENDINGS = {final: _FLAGS[episode] for episode, final in enumerate(_FINALS)}
"""How each short episode ends, by its final state."""
ORDER = [*STARTS[:LONG_TURN], LONG_START, *STARTS[LONG_TURN:-1]]
"""The episodes' first states, in the order of play."""


def _returns(steps: int) -> list[float]:
    """Returns with a mean of 0 and a spread of 0.1, so that standardising only scales them."""
    while True:
        drawn = _rng.normal(size=steps)
        drawn = (drawn - drawn.mean()) / drawn.std(ddof=1)
        if abs(drawn[-1]) < 0.6:  # Even standardised, the last is within a Huber loss's square.
            return [float(value) / 10 for value in drawn]


_short = [value for steps in _LENGTHS for value in (*_returns(steps), 0)]
# A time limit is mostly a multiple of 10. There the return is 0, and the value is at its largest.
_long = [value * 1.25**0.5 for _ in range(LONGEST // 10) for value in (0, *_returns(9))]
RETURNS = np.array([*_short, *_long, 0, 0])
REWARDS = RETURNS - 0.99 * np.roll(RETURNS, -1)
"""The reward for the step from each state."""
VALUES = _rng.uniform(0.1, 0.3, STATES) * _rng.choice([-1, 1], STATES)
"""What each critic is made to say of each state. None is near 0, which a dropped value would be."""
VALUES[LONG_START::10] = 0.3 * np.sign(VALUES[LONG_START::10])
FAVOURED = _rng.randint(2, size=STATES)
"""The parity of the actions whose Q-values are made a little larger."""
