import numpy as np
import pytest
from crossing_training import evaluate, make_vec_env

from crossing_env import CrossingEnv, CrossingVectorEnv, generate_level


@pytest.mark.parametrize("options", [{}, {"slip": 0.2}, {"max_steps": 7}])
@pytest.mark.parametrize("kind", ["model", "compiled", "batch", "sb3"])
def test_regret_equals_the_benchmarks_episode_by_episode(options, kind):
    def act(observation):
        return 2 * int(observation[129])  # Left if the cell ahead will be hit, and else up.

    result = evaluate(act, "easy", episodes=40, env_options=options).results[0]
    seeds, found = result.task.seeds(np.arange(40)).tolist(), []
    options = {"preset": "easy", "split": "test", "report_regret": True, **options}
    env = {
        "batch": lambda: CrossingVectorEnv(1, **options),
        "sb3": lambda: make_vec_env("easy", **options),
    }.get(kind, lambda: CrossingEnv(engine=kind, **options))()
    for number, seed in enumerate(seeds):
        chosen, over = {"seed": seed, "options": {"level": number}}, False
        observation = (
            env.env_method("reset", **chosen)[0] if kind == "sb3" else env.reset(**chosen)
        )[0]
        while not over:
            action = act(observation.ravel())
            observation, _, *ends, info = env.step([action] if kind in ("batch", "sb3") else action)
            over = np.any(ends)
        found.append(np.ravel((info[0] if kind == "sb3" else info)["regret"])[0])
    assert len(set(result.runs[0].outcome)) > 1
    np.testing.assert_allclose(found, result.runs[0].regret, atol=1e-12)


def test_choosing_levels_through_env_method():
    own = [generate_level("easy", number) for number in range(4)]
    venv, envs = (
        make_vec_env("easy", 5, seed=3, levels=own[:3]),
        CrossingVectorEnv(5, levels=own[:3]),
    )
    for call in (venv.env_method, envs.call):
        call("set_level_weights", [1, 0, 2])
        call("replace_level", 2, own[3])
    venv.reset()
    envs.reset(seed=3)
    assert venv.level == envs.level
    assert set(venv.level) == {own[0], own[3]}
    venv.env_method("reset", options={"level": own[1]}, indices=[2])
    assert venv.level == (*envs.level[:2], own[1], *envs.level[3:])
    venv.set_options({"level": own[2]})
    venv.reset()
    assert set(venv.level) == {own[2]}
    with pytest.raises(ValueError, match="whole of a compiled batch"):
        venv.env_method("set_level_weights", None, indices=[0])
