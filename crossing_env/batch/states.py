"""A `State` to and from the record of one environment in a batch."""

from crossing_env.common.state import State
from crossing_env.kernels import layout
from crossing_env.levels import Level
from crossing_env.rewards import Rewards

_STATUSES = {"running": layout.RUNNING, "won": layout.WON, "lost": layout.CRASHED}
_PLACE = ("turn", "row", "column", "steps")
_RANDOMNESS = ("key", "draws", "slips")


def read_state(env: layout.Record, level: Level, include_rng: bool) -> State:
    """The state of an environment that is playing this level."""
    turn, row, column, steps = (env[name] for name in _PLACE)
    rng = tuple(env[name] for name in _RANDOMNESS) if include_rng else None
    return State(level, env["number"], env["header"]["par"], turn, row, column, steps, rng)


def write_state(env: layout.Record, state: State, rewards: Rewards, max_steps: int) -> None:
    """Put an environment, which holds the state's level already, in that state."""
    env["header"]["par"], env["number"], env["max_steps"] = state.par, state.number, max_steps
    for name in _PLACE:
        env[name] = getattr(state, name)
    goal_row = state.level.goal_row
    env["step_reward"], env["row_reward"] = rewards.per_step(goal_row), rewards.per_row(goal_row)
    env["episode_return"] = rewards.total(goal_row, state.steps, state.row, won=False)
    status = _STATUSES[state.game().status]
    env["status"] = status or (layout.TIMED_OUT if state.steps >= max_steps else layout.RUNNING)
    env["requested"], env["rejected"] = layout.DRAW, False
    for name, value in zip(_RANDOMNESS, state.rng or (), strict=False):
        env[name] = value
