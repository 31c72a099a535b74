"""A study of level replay: does choosing levels by regret, or by a guess at it, beat uniform?

Run it as `python examples/level_replay.py RESULTS.json`. It trains examples/ppo.py on 2,000 Hard
levels in seven ways, with ten seeds each, and takes about ten minutes on one core.
"""

import json
import sys
from pathlib import Path

import gymnasium
import numpy as np
import torch
from crossing_training import LevelReplay, evaluate, learnability
from ppo import Agent, Settings, train
from scipy import stats

ENV_ID = "crossing_env:Crossing/Hard-v0"
LEVELS, STEPS, SEEDS = 2000, 500_000, range(10)
EPISODES_FOR_TRUE_REGRET = 16
PLR = {"rank_temperature": 0.1, "staleness": 0.1, "rate": 1}
# The figure that each sampler is given for an episode, and the sampler's settings.
SAMPLERS = {
    "value loss": ("value loss", {}),
    "p(1-p)": ("is_success", {"score": learnability}),
    "regret": ("regret", {}),
    "value loss, rank 0.1": ("value loss", PLR),
    "value loss, rank 1": ("value loss", PLR | {"rank_temperature": 1}),
    "regret, rank 1": ("regret", PLR | {"rank_temperature": 1}),
}


def run(method, seed, steps=STEPS, levels=LEVELS):
    """Train with one way of drawing levels. A uniform run keeps every score, and uses none."""
    settings = Settings(steps, seed=seed)
    envs = gymnasium.make_vec(ENV_ID, settings.num_envs, num_levels=levels, report_regret=True)
    agent = Agent(envs, seed)
    kept = SAMPLERS if method == "uniform" else [method]
    samplers = {name: LevelReplay(levels, **SAMPLERS[name][1]) for name in kept}
    weights = np.full(levels, 1 / levels)
    loss, length = np.zeros(envs.num_envs), np.zeros(envs.num_envs)
    for _, rollout in train(envs, agent, settings):
        parts = (part.numpy() for part in (rollout.advantages, rollout.real, rollout.ended))
        for advantages, real, ended, info in zip(*parts, rollout.infos, strict=True):
            loss, length = loss + np.abs(advantages) * real, length + real
            figures = info | {"value loss": loss / np.maximum(length, 1)}
            for name, sampler in samplers.items():
                sampler.update(info["level"][ended], figures[SAMPLERS[name][0]][ended])
            loss[ended] = length[ended] = 0
        if method != "uniform":
            weights = samplers[method].weights()
            envs.set_level_weights(weights)

    tested = evaluate(agent, ENV_ID).results[0].figures
    found = {"method": method, "seed": seed, "effective_levels": 1 / np.square(weights).sum()}
    found |= {name: tested[name] for name in ("win_rate", "mean_regret")}
    if method == "uniform":  # Only here has no score had a say in which levels were played.
        truth = true_regrets(agent, levels)
        found["correlations"] = {
            name: stats.spearmanr(sampler.scores(), truth).statistic
            for name, sampler in samplers.items()
        }
    return found


def true_regrets(agent, levels):
    """The trained policy's mean regret on each training level, sampling as it did in training."""
    episodes, options = levels * EPISODES_FOR_TRUE_REGRET, {"num_levels": levels}
    benchmark = evaluate(
        agent, ENV_ID, episodes=episodes, split="train", env_options=options, stochastic=True
    )
    return benchmark.results[0].runs[0].regret.reshape(-1, levels).mean(axis=0)


def study():
    """Every method with every seed."""
    torch.set_num_threads(1)
    runs = []
    for seed in SEEDS:
        for method in ("uniform", *SAMPLERS):
            runs.append(run(method, seed))
            print(runs[-1], flush=True)
    return {"format": 1, "env": ENV_ID, "levels": LEVELS, "steps": STEPS, "runs": runs}


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(json.dumps(study(), indent=1) + "\n")
