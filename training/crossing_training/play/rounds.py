"""A round of the game as a person plays it: ten levels, a score sheet, hints and undo."""

from dataclasses import dataclass
from itertools import accumulate

from crossing_env import Action, CrossingEnv, State
from crossing_env.views.scene import Scene

LEVELS_IN_A_ROUND = 10
POINTS_AT_PAR = 10
KEY_HELP = "arrows or WASD move   H hint   U undo   R restart   Q quit"

_MOVES = {action.direction: action for action in Action} | dict(zip("wsad", Action, strict=True))
_NEWS = {"won": "Across!", "crash": "Crash.", "time-out": "Out of steps."}
_NEXT_KEYS = ("return", "enter", "space", "n")
QUIT_KEYS = ("q", "escape", "quit")


@dataclass
class Box:
    """One level on the score sheet. `ending` is won, crash or time-out once it is over."""

    par: int
    steps: int = 0
    ending: str = ""
    helped: bool = False

    @property
    def points(self) -> int:
        """10 at par and one less for each extra step, down to 1; 0 without a win."""
        return max(1, POINTS_AT_PAR - (self.steps - self.par)) if self.ending == "won" else 0

    @property
    def tally(self) -> str:
        """Steps against par."""
        return f"{self.steps}/{self.par if self.par >= 0 else '-'}"

    @property
    def mark(self) -> str:
        """PAR, the extra steps, X for a crash or T for a time-out; then * after a hint or undo."""
        won = "PAR" if self.steps == self.par else f"+{self.steps - self.par}"
        mark = {"won": won, "crash": "X", "time-out": "T"}.get(self.ending, "")
        return f"{mark}*" if mark and self.helped else mark


class Round:
    """The state of a round. A screen passes it keys, and draws what it holds."""

    def __init__(self, env: CrossingEnv, length: int, seed: int | None) -> None:
        self.env, self.length = env, length
        self.boxes: list[Box] = []
        self.hint: Action | None = None
        self._begin(seed)

    @property
    def box(self) -> Box:
        """The box of the level in play."""
        return self.boxes[-1]

    @property
    def totals(self) -> list[int]:
        """The running total after each finished level."""
        return list(accumulate(box.points for box in self.boxes if box.ending))

    @property
    def is_over(self) -> bool:
        """Whether the last level has ended."""
        return len(self.totals) == self.length

    @property
    def summary(self) -> str:
        """The total so far."""
        total, played = sum(box.points for box in self.boxes), len(self.totals)
        return f"{total} of {POINTS_AT_PAR * played} points after {played} of {self.length} levels"

    def scene(self, progress: float = 1.0) -> Scene:
        """The game now, or part of the way through its last move."""
        return Scene(self.env.level, self.env.game.snapshot(), self.box.par, self._before, progress)

    def press(self, key: str) -> bool:
        """Act on a key. Returns whether it played a move."""
        if key in _MOVES and not self.box.ending:
            self._move(_MOVES[key])
            return True
        can_go_back = self._history and self.box.ending != "won"  # A win is final.
        if key == "h" and not self.box.ending:
            self._give_hint()
        elif key in ("u", "z", "backspace") and can_go_back:
            self._go_back(len(self._history) - 1)
        elif key == "r" and can_go_back:
            self._go_back(0)
        elif key in _NEXT_KEYS and self.box.ending and not self.is_over:
            self._begin(None)
        elif key == "g" and self.is_over:  # Not Enter, or one press too many would wipe the sheet.
            self.boxes.clear()
            self._begin(None)
        return False

    def _begin(self, seed: int | None) -> None:
        _, info = self.env.reset(seed=seed)
        self.boxes.append(Box(info["par"]))
        self._history: list[State] = []
        self._settle()

    def _settle(self) -> None:
        self._before, self.hint = self.env.game.snapshot(), None
        self.message = f"Level {len(self.boxes)} of {self.length}"

    def _move(self, action: Action) -> None:
        self._history.append(self.env.get_state())
        self._settle()
        _, _, terminated, truncated, info = self.env.step(action)
        self.box.steps += 1
        if terminated or truncated:
            self.box.ending = "won" if info["is_success"] else "crash" if terminated else "time-out"
            self.message = f"{_NEWS[self.box.ending]} Enter for the next level"
            if self.is_over:
                self.message = f"{_NEWS[self.box.ending]} {self.summary}. G for a new round"
        elif info["rejected"]:
            self.message = "That is the edge, and it cost a step"

    def _give_hint(self) -> None:
        steps, self.box.helped = self.env.steps_to_goal(), True
        if not (steps > 0).any():
            self.message = "No crossing is left: undo or restart"
        elif steps[steps > 0].min() > self.env.max_steps - self.box.steps:
            self.message = "No crossing is left in time: undo or restart"
        else:
            self.hint = Action(int(self.env.optimal_actions().argmax()))
            self.message = f"Hint: go {self.hint.direction}"

    def _go_back(self, moves: int) -> None:
        self.env.set_state(self._history[moves])
        del self._history[moves:]
        self.box.steps, self.box.ending, self.box.helped = moves, "", True
        self._settle()
