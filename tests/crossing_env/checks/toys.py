"""Small environments for the checker. Those in `FAULTY` have one bug each."""

import os
import random
import threading
import time
import uuid
from datetime import datetime
from functools import partial
from typing import ClassVar

import gymnasium
import numpy as np
from gymnasium import spaces, wrappers
from gymnasium.utils import EzPickle


class Walk(gymnasium.Env):
    """A noisy walk to either end of a line, which is truncated after 60 steps."""

    metadata = {"render_modes": ["ansi", "human"], "render_fps": 4}  # noqa: RUF012

    def __init__(self, render_mode=None):
        assert render_mode != "human", "this would open a window"
        self.render_mode = render_mode
        self.action_space = spaces.Discrete(3)
        self.observation_space = spaces.Dict(
            place=spaces.Box(-20, 20, (2,)), speed=spaces.Box(-2, 2, (1,))
        )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.speed, self.steps = np.zeros(2, np.float32), 0.0, 0
        self.place[1] = self.np_random.uniform(-1, 1)
        self.begin()
        return self.observe(), self.info()

    def step(self, action):
        self.steps += 1
        self.speed = self.push(action) + self.np_random.uniform(-0.1, 0.1)
        self.place[0] += self.speed
        return self.observe(), self.reward(), *self.endings(), self.info()

    def render(self):
        return f"{self.place}"

    def begin(self):
        pass

    def push(self, action):
        return float(action) - 1

    def observe(self):
        return {"place": self.place.copy(), "speed": np.float32([self.speed])}

    def reward(self):
        return float(self.speed)

    def endings(self):
        return bool(abs(self.place[0]) > 8), self.steps >= 60

    def info(self):
        return {}


class Masked(Walk):
    """It refuses a masked action."""

    def action_masks(self):
        return np.array([self.steps % 2 == 0, self.steps % 3 != 0, self.steps % 2 == 1])

    def step(self, action):
        if not self.action_masks()[action]:
            raise ValueError("illegal action")
        return super().step(action)

    def info(self):
        return {"action_mask": self.action_masks().astype(np.int8)}


class Continuous(Walk):
    def __init__(self):
        super().__init__()
        self.action_space = spaces.Box(-1, 1, (2,))

    def push(self, action):
        return float(action[0])


FAULTY, CORRECT = {}, {}


def faulty(check, words):
    """List a class with the one check of ours that it must fail, and words of that fault."""
    return lambda kind: FAULTY.setdefault(kind.__name__, (kind, check, words))[0]


def correct(kind):
    return CORRECT.setdefault(kind.__name__, kind)


@faulty("spaces", r"step \d+, observation\['place'\]\[0\] is -?8\.\d+, outside")
class LastObservationOutside(Walk):
    def __init__(self):
        super().__init__()
        self.observation_space["place"] = spaces.Box(-8, 8, (2,))


@faulty("spaces", r"step \d\d\d, observation\['place'\]")
class OutsideLateUnderOneAction(Continuous):
    def push(self, action):
        return float(action[0]) / 20

    def endings(self):
        return False, False


@faulty("spaces", r"step 7, observation\['speed'\]\[0\] is NaN")
class NanObservation(Walk):
    def observe(self):
        return super().observe() | ({"speed": np.float32([np.nan])} if self.steps == 7 else {})


@faulty("spaces", "step 30, the reward is NaN")
class NanReward(Walk):
    def reward(self):
        return float("nan") if self.steps == 30 else 0.0


@faulty("global_generators", "NumPy's")
class RareGlobalDraw(Walk):
    def reward(self):
        return np.random.random() if self.steps == 55 else 0.0


@faulty("global_generators", "first reset, Python's")
class SeedsGlobal(Walk):
    def begin(self):
        random.seed(3)


@faulty("global_generators", "constructor drew")
class DrawsInConstructor(Walk):
    def __init__(self):
        super().__init__()
        self.prize = np.random.random()

    def reward(self):
        return self.prize


@faulty("determinism", "one seed .* step 5, reward")
class UnseededGenerator(Walk):
    def reward(self):
        return np.random.default_rng().random() if self.steps == 5 else 0.0


@faulty("determinism", "interrupted")
class CounterSurvives(Walk):
    total = 0

    def reward(self):
        self.total += 1
        return float(self.total > 15)


@faulty("determinism", "interrupted")
class ClearedOnlyAtTheEnd(Walk):
    fuel = 0

    def step(self, action):
        observation, _, terminated, truncated, info = super().step(action)
        reward, self.fuel = self.fuel, 0 if terminated or truncated else self.fuel + 1
        return observation, float(reward), terminated, truncated, info


@faulty("determinism", "interrupted")
class ShufflesInPlace(Walk):
    def __init__(self):
        super().__init__()
        self.cards = list(range(10))

    def begin(self):
        self.np_random.shuffle(self.cards)

    def reward(self):
        return float(self.cards[self.steps % 10])


@faulty("determinism", "other episodes")
class PrizeIsPaidOnce(Walk):
    paid = False

    def reward(self):
        prize = self.endings()[0] and not self.paid
        self.paid |= prize
        return float(prize)


@faulty("determinism", "another process")
class SetOfStrings(Walk):
    def reward(self):
        return float(len([*{"a", "bb", "ccc", "dddd", "eeeee", "ffffff"}][self.steps % 6]))


@faulty("isolation", "while another instance")
class ClassAttribute(Walk):
    trail: ClassVar = []

    def begin(self):
        self.trail.clear()

    def reward(self):
        self.trail.append(1)
        return float(len(self.trail))


@faulty("isolation", "after another instance")
class DefaultArgument(Walk):
    def __init__(self, visited=set()):  # noqa: B006
        super().__init__()
        self.visited = visited

    def reward(self):
        is_new = round(self.place[0]) not in self.visited
        self.visited.add(round(self.place[0]))
        return float(is_new)


@faulty("fresh_arrays", r"later call changed it: at the first reset, observation\['place'\]")
class ReturnsItsState(Walk):
    def observe(self):
        return super().observe() | {"place": self.place}


@faulty("fresh_arrays", r"later call changed it: .*info\['place'\]")
class ViewInInfo(Walk):
    def info(self):
        return {"place": self.place[:1]}


@faulty("fresh_arrays", "editing")
class KeepsWhatItReturned(Walk):
    def observe(self):
        self.place = self.place.copy()
        return super().observe() | {"place": self.place}

    def push(self, action):
        self.place = self.place.copy()
        return super().push(action)

    def begin(self):
        self.place = self.place.copy()


@faulty("fresh_arrays", r"step 1, the caller's action\[0\]")
class ScalesTheAction(Continuous):
    def push(self, action):
        action *= 0.5
        return float(action[0])


@faulty("rendering", "`render`")
class RenderDraws(Walk):
    def render(self):
        return str(self.np_random.random())


@faulty("copies", "deep copy")
class CopyLosesASetting(Walk):
    wind = 0.0

    def __init__(self):
        super().__init__()
        self.wind = 0.5

    def __getstate__(self):
        return {name: value for name, value in vars(self).items() if name != "wind"}

    def reward(self):
        return self.wind


@faulty("time_limit", "exactly step 60")
class TimeLimitTerminates(Walk):
    def endings(self):
        return any(super().endings()), False


@faulty("time_limit", "exactly step 200")
class TimeLimitSetsBoth(Walk):
    def push(self, action):
        return super().push(action) / 20

    def endings(self):
        return self.steps >= 200, self.steps >= 200


@faulty("masks", "step 12, action_masks.* allows no action")
class EmptyMask(Masked):
    def action_masks(self):
        return super().action_masks() & (self.steps != 12)


@faulty("masks", "both masks")
class StaleMask(Masked):
    def step(self, action):
        before = self.info()
        return *super().step(action)[:4], before


@faulty("runs", r"step 40, it raised ZeroDivisionError.*toys.py, line \d+ in reward")
class Raises(Walk):
    def reward(self):
        return 1 / (40 - self.steps)


@faulty("runs", r"step 15, the process crashed: Abort.*toys.py, line \d+ in reward")
class Aborts(Walk):
    def reward(self):
        return os.abort() if self.steps == 15 else 0.0


class Hangs(Walk):
    def reward(self):
        return time.sleep(1000) if self.steps == 15 else 0.0


class Slow(Walk):
    def reward(self):
        return time.sleep(0.02) or 0.0


correct(Walk), correct(Masked), correct(Continuous)


@correct
class OddInfo(Walk):
    """Clocks, NaN, ids, a lifetime's count, and objects that cannot be copied or compared."""

    calls = 0

    def info(self):
        self.calls += 1
        clocks = {
            "a": time.time(),
            "b": time.time_ns(),
            "c": str(datetime.now()),
            "d": uuid.uuid4(),
        }
        others = {"lock": threading.Lock(), "pid": os.getpid(), "calls": self.calls, "env": self}
        return clocks | others | {"nan": np.nan, "timings": np.array([time.time(), np.nan])}


@correct
class CannotBeCopied(Walk):
    def begin(self):
        self.lock = threading.Lock()


@correct
class RestartsWhenCopied(Walk, EzPickle):
    def __init__(self):
        Walk.__init__(self)
        EzPickle.__init__(self)


@correct
class NeverEnds(Walk):
    def endings(self):
        self.place[0] = np.clip(self.place[0], -5, 5)
        return False, False


@correct
class LastsOneStep(Walk):
    def endings(self):
        return True, False


@correct
class TruncatesAtOnce(Walk):
    def endings(self):
        return False, True


@correct
class TrueDeadline(TimeLimitTerminates):
    def observe(self):
        self.place[1] = 1 - self.steps / 60
        return super().observe()


@correct
class FuelRunsOut(Walk):
    """Every episode lasts 12 steps, and the clock is a noisy gauge."""

    def endings(self):
        return self.steps == 12, False

    def observe(self):
        self.place[1] = 12 - self.steps + self.np_random.normal(0, 0.5)
        return super().observe()


@correct
class BoardFillsUp(gymnasium.Env):
    """Its clock is the number of marks, though each cell is one-hot."""

    observation_space, action_space = spaces.MultiDiscrete([3] * 16), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.board = np.zeros(16, np.int64)
        return self.board.copy(), {}

    def step(self, action):
        self.board[self.np_random.choice(np.flatnonzero(self.board == 0))] = 1 + action
        return self.board.copy(), 0.0, bool(self.board.all()), False, {}


@correct
class Descent(gymnasium.Env):
    """Each step goes down a row, so the state's number tells the time."""

    observation_space, action_space = spaces.Discrete(169), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.row = self.column = 0
        return 0, {}

    def step(self, action):
        self.row, self.column = self.row + 1, self.column + int(action)
        return 13 * self.column + self.row, 0.0, self.row == 12, False, {}


@correct
class ActionsDependOnTheState(Walk):
    def step(self, action):
        assert action in self.action_space
        self.action_space = spaces.Discrete(2 + self.steps % 2)
        return super().step(action)

    def begin(self):
        self.action_space = spaces.Discrete(3)


@correct
class RendersAtRandom(Walk):
    def __init__(self, render_mode=None):
        super().__init__(render_mode)
        self.colour = np.random.random()

    def render(self):
        return f"{self.colour} {np.random.random()} {random.random()}"


@correct
class CannotRenderHere(Walk):
    def render(self):
        raise ImportError("no display")


@correct
class HarderWithEachEpisode(Walk):
    episodes = 0

    def begin(self):
        self.episodes += 1

    def push(self, action):
        return super().push(action) / min(1 + self.episodes / 10, 3)


@correct
class HarderWithEachWin(Walk):
    level = 0

    def endings(self):
        won = bool(self.place[0] > 5 + self.level)
        self.level = min(self.level + won, 5)
        return won or bool(self.place[0] < -8), self.steps >= 60


@correct
class HarderUntilSeeded(HarderWithEachEpisode):
    def reset(self, *, seed=None, options=None):
        self.episodes = self.episodes if seed is None else 0
        return super().reset(seed=seed)


@correct
class OnlyOneAtATime(Walk):
    """As a simulator that holds a port or a licence is."""

    holder = None

    def __init__(self):
        super().__init__()
        if OnlyOneAtATime.holder is not None:
            raise RuntimeError("the simulator is in use")
        OnlyOneAtATime.holder = self

    def close(self):
        if OnlyOneAtATime.holder is self:
            OnlyOneAtATime.holder = None


@correct
class EverySpace(gymnasium.Env):
    def __init__(self):
        def every_space():
            box, discrete = spaces.Box(-1, 1, (2, 2)), spaces.Discrete(3, start=-1)
            return spaces.Dict(
                text=spaces.Text(4),
                nested=spaces.Tuple([spaces.MultiBinary(2), spaces.MultiDiscrete([2, 3])]),
                sequence=spaces.Sequence(box),
                graph=spaces.Graph(box, spaces.Discrete(3)),  # Gymnasium 1.2 ignores a start here.
                choice=spaces.OneOf([box, discrete]),
                unbounded=spaces.Box(-np.inf, np.inf, ()),
            )

        self.observation_space, self.action_space = every_space(), every_space()

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.observation_space.seed(int(self.np_random.integers(1000)))
        self.steps = 0
        return self.observation_space.sample(), {}

    def step(self, action):
        self.steps += 1
        return action, np.float32(1), np.bool_(self.steps == 9), False, {}


@correct
class VectorReward(Walk):
    def reward(self):
        return np.array([self.speed, 1.0])


@correct
class PrintsAndReadsArguments(Walk):
    def begin(self):
        print("reset")
        os.write(1, b"from a C library\n")


@correct
def with_running_statistics():
    flat = wrappers.FlattenObservation(wrappers.RecordEpisodeStatistics(Walk()))
    return wrappers.NormalizeReward(wrappers.NormalizeObservation(flat))


@correct
def with_many_wrappers():
    sticky = wrappers.StickyAction(wrappers.TimeLimit(Walk("ansi"), 30), 0.2)
    return wrappers.FrameStackObservation(wrappers.TimeAwareObservation(sticky), 3)


CORRECT["with_autoreset"] = partial(lambda: wrappers.Autoreset(Walk()))
