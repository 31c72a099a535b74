"""`engine="compiled"` gives the episodes, the answers and the errors of the rule model."""

import gymnasium
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossing_env import ENV_IDS, CrossingEnv, State
from crossing_env.checks import run_checks
from tests.helpers import HOPELESS, env_options, example
from tests.trajectories import require_same

pytestmark = pytest.mark.filterwarnings(HOPELESS)


def pair(**options):
    return [CrossingEnv(**options | {"engine": engine}) for engine in ("model", "compiled")]


def alike(envs, call):
    """What the call gives or raises, which must be the same under both engines."""
    outcomes = []
    for env in envs:
        try:
            outcomes.append(call(env))
        except Exception as error:
            outcomes.append((type(error).__name__, str(error)))
    require_same(*outcomes, "the engines must agree")
    assert types_in(outcomes[0]) == types_in(outcomes[1])
    return outcomes[0]


def types_in(value):
    parts = value.values() if isinstance(value, dict) else value
    return list(map(types_in, parts)) if isinstance(value, dict | tuple) else type(value)


def answers(env):
    snapshot, mask = env.game.snapshot(), env.action_masks()
    return env.get_state(True), snapshot, mask, env.steps_to_goal(), env.max_steps, env.level


@given(env_options(), st.integers(0, 2**65), st.lists(st.integers(0, 10), min_size=40, max_size=40))
def test_any_sequence_of_calls(options, seed, calls):
    envs, states = pair(**options), []
    assert alike(envs, lambda env: env.step(0))[0] == "NoEpisodeError"
    assert alike(envs, answers)[0] == "NoEpisodeError"
    alike(envs, lambda env: env.reset(seed=seed))
    for index, call in enumerate(calls):
        states.append(envs[index % 2].get_state(include_rng=index % 3 == 0))
        best = int(envs[0].steps_to_goal().astype("uint64").argmin())
        if call <= 7:  # 4 is no action, and 5 to 7 stand for the best.
            alike(envs, lambda env, action=best if call > 4 else call: env.step(action))
        elif call == 8:
            earlier = states[seed % len(states)]
            alike(envs, lambda env, state=earlier: env.set_state(state))
        else:
            chosen = {"level": options.get("start_level", 0)} if call == 9 else None
            alike(envs, lambda env, chosen=chosen: env.reset(options=chosen))
        alike(envs, answers)


def test_other_levels_pictures_and_order():
    envs = pair(obs_type="rgb", render_mode="ansi", level_order="sequential", num_levels=3)
    alike(envs, lambda env: env.reset(seed=1))
    for changes in ({"levels": [example("level_crossing"), example("parity")]}, {"preset": "hard"}):
        alike(envs, lambda env, changes=changes: env.set_levels(**changes))
        for _ in range(4):
            alike(envs, lambda env: (env.step(2), env.render(), env.q_values(0.9), env.reset()))
    fresh = pair(preset="easy")
    state = State(example("step_back"), 0, 5, 800, 0, 1, 3, (1, 2, 3))
    assert len(alike(fresh, lambda env: (env.set_state(state), env.step(0), env.reset()))) == 3


def test_the_checks():
    results = run_checks(lambda: gymnasium.make(ENV_IDS[1], engine="compiled", slip=0.1))
    assert [result for result in results if not result.passed] == []


def test_an_unknown_engine():
    with pytest.raises(ValueError, match="did you mean 'compiled'"):
        CrossingEnv(engine="compile")
