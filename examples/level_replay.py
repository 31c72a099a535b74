"""A study of level replay: does choosing levels by regret, or by a guess at it, beat uniform?

Run it as `python examples/level_replay.py RESULTS.json`. It trains examples/ppo.py on 2,000 Hard
levels in four ways, with ten seeds each, and takes about ten minutes on one core.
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
LEVELS, STEPS, SEEDS = 2000, 1_000_000, range(10)
EPISODES_FOR_TRUE_REGRET = 16


def run(method, seed, steps=STEPS, levels=LEVELS):
    """Train with one way of drawing levels. All three scores are kept, whichever is used."""
    settings = Settings(steps, seed=seed)
    envs = gymnasium.make_vec(ENV_ID, settings.num_envs, num_levels=levels, report_regret=True)
    agent = Agent(envs, seed)
    samplers = {
        "value loss": LevelReplay(levels),
        "p(1-p)": LevelReplay(levels, learnability),
        "regret": LevelReplay(levels),
    }
    loss, length = np.zeros(envs.num_envs), np.zeros(envs.num_envs)
    for _, rollout in train(envs, agent, settings):
        parts = (part.numpy() for part in (rollout.advantages, rollout.real, rollout.ended))
        for advantages, real, ended, info in zip(*parts, rollout.infos, strict=True):
            loss, length = loss + np.abs(advantages) * real, length + real
            played = info["level"][ended]
            samplers["value loss"].update(played, loss[ended] / length[ended])
            samplers["p(1-p)"].update(played, info["is_success"][ended])
            samplers["regret"].update(played, info["regret"][ended])
            loss[ended] = length[ended] = 0
        if method != "uniform":
            envs.set_level_weights(samplers[method].weights())

    tested = evaluate(agent, ENV_ID).results[0].figures
    found = {"method": method, "seed": seed}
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


if __name__ == "__main__":
    torch.set_num_threads(1)
    runs = []
    for seed in SEEDS:
        for method in ("uniform", "value loss", "p(1-p)", "regret"):
            runs.append(run(method, seed))
            print(runs[-1], flush=True)
    study = {"format": 1, "env": ENV_ID, "levels": LEVELS, "steps": STEPS, "runs": runs}
    Path(sys.argv[1]).write_text(json.dumps(study, indent=1) + "\n")
