"""Train Rejax's PPO on the JAX environment, then score it on unseen levels with `evaluate`.

pip install ".[jax]" rejax
python examples/rejax_ppo.py [STEPS] [SEED]
"""

import sys
from typing import Any

import jax
import numpy as np
from crossing_training import evaluate
from gymnax.wrappers import LegacyStepAPIWrapper
from rejax import PPO

from crossing_env import jax_env


class FiveValueStep(LegacyStepAPIWrapper):
    """The older gymnax `step`, with one `done` flag, which is the one that Rejax calls."""

    def __deepcopy__(self, memo: dict[int, Any]) -> "FiveValueStep":
        return self  # Rejax copies its settings, and copying gymnax's wrapper recurses for ever.


class GreedyPolicy:
    """A trained actor's likeliest action, behind the `predict` method that `evaluate` calls."""

    def __init__(self, actor: Any, weights: Any) -> None:
        def likeliest(actor: Any, observations: jax.Array) -> jax.Array:
            return actor.action_logits(actor.features(observations)).argmax(axis=-1)

        self._act = jax.jit(lambda batch: actor.apply(weights, batch, method=likeliest))

    def predict(self, observation: Any, state: Any = None, **_: Any) -> tuple[Any, None]:
        return np.asarray(self._act(observation)), None


def train(name: str, steps: int, seed: int) -> GreedyPolicy:
    env, params = jax_env.make(name)
    ppo = PPO.create(
        env=FiveValueStep(env),
        env_params=params,
        total_timesteps=steps,
        eval_freq=steps,
        skip_initial_evaluation=True,
        num_envs=256,
        num_steps=8,
        num_epochs=2,
        num_minibatches=4,
        learning_rate=2e-3,
        gamma=0.97,
        gae_lambda=0.8,
        ent_coef=0.02,
        agent_kwargs={"activation": "relu"},
    )
    trained, _ = jax.jit(ppo.train)(jax.random.key(seed))
    return GreedyPolicy(ppo.actor, trained.actor_ts.params)


if __name__ == "__main__":
    steps = int(sys.argv[1]) if len(sys.argv) > 1 else 500_000
    seed = int(sys.argv[2]) if len(sys.argv) > 2 else 0
    policy = train("easy", steps, seed)
    print(evaluate({"rejax-ppo": policy}, "easy", baselines=["random", "lookahead-3"]))
