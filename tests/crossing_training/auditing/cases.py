"""The right and faulty scripts that the audit is tested and measured on."""

import sys
from pathlib import Path

from crossing_training import audit

PPO, A2C, DQN, SOFT, TABLE = (
    f"numpy algorithm={name}" for name in ("ppo", "a2c", "dqn", "soft-q", "q-table")
)
TORCH_PPO, TORCH_DQN = "torch algorithm=ppo", "torch algorithm=dqn target=n-step"
ONE_STEP = f"{TORCH_DQN} n=1"
LOOPS = ("loop=single", "loop=same-step", "loop=next-step")

RIGHT = {
    "torch: GAE, 1-step and n-step targets": [
        *(TORCH_PPO, f"{TORCH_PPO} target=n-step gamma=0.9", TORCH_DQN, ONE_STEP),
    ],
    "torch: Huber and clipped losses, dueling, priorities": [
        f"{TORCH_PPO} loss=clipped log_prob=by-hand env=Acrobot-v1",
        f"{TORCH_DQN} dueling=1 loss=huber",
        f"{ONE_STEP} prioritised=1",
    ],
    "torch: normalisers": [f"{TORCH_PPO} normalise={kind}" for kind in ("gymnasium", "by-hand")],
    "torch: a slow critic, workers, a late start": [
        f"{TORCH_PPO} critic_rate=0.02 workers=1 envs=2",
        f"{ONE_STEP} warm_up=25000",
    ],
    "torch: counts steps, or has its own cut-off": [
        f"{ONE_STEP} counts_steps=1",
        f"{TORCH_PPO} cut_off=50",
    ],
    "NumPy: usual settings": [
        f"{kind} {loop}" for kind in (PPO, A2C, DQN, TABLE) for loop in LOOPS
    ],
    "NumPy: unusual settings": [
        *(f"{PPO} rate=8", f"{DQN} rate=8", f"{DQN} target_period=10000", f"{PPO} normalise=1"),
        *(f"{SOFT} entropy=0.5", f"{A2C} entropy=0.2", f"{DQN} gamma=0.75", f"{PPO} actions=3"),
        *(f"{TABLE} evaluation=400", f"{DQN} loop=single episodes=600 exploration=2000"),
    ],
    "NumPy: a slow critic": [f"{PPO} critic_rate=0.02"],
    "NumPy: counts steps, or has its own cut-off": [
        f"{TABLE} loop=single counts_steps=1",
        f"{DQN} loop=single counts_steps=1",
        f"{TABLE} loop=single cut_off=50",
    ],
    "NumPy: a last reward of 0 becomes -1": [f"{TABLE} loop=single penalty=1"],
    "NumPy: an autoreset wrapper": [f"{TABLE} loop=autoreset"],
}

_IN_BOTH = {
    "late-reward": "targets",
    "trace-runs-on": "endings final-observation",
    "zero-after-rollout": "targets",
    "discounted-once target=n-step": "targets",
    "broadcast": "targets",
    "undetached": "targets",
    "critic-left-out": "optimiser",
    "never-cleared": "optimiser",
    "sign": "policy",
    "timeout-ends": "timeouts",
    "cut-off-ends cut_off=50": "timeouts",
}
PLANTED = {
    **{
        f"{kind} bug={bug}": named
        for kind in (TORCH_PPO, TORCH_DQN)
        for bug, named in _IN_BOTH.items()
    },
    f"{TORCH_PPO} bug=wrong-clip": "policy",
    f"{TORCH_PPO} bug=wrong-clip log_prob=by-hand": "policy",
    f"{TORCH_PPO} bug=policy-broadcast": "policy",
    f"{ONE_STEP} bug=frozen-target": "credit",
    f"{PPO} bug=sign": "rewards",
    f"{PPO} bug=myopic": "credit",
    f"{PPO} bug=late-mask": "endings",
    f"{DQN} bug=no-mask": "endings",
    f"{PPO} bug=timeout-ends": "timeouts",
    f"{DQN} bug=timeout-ends": "timeouts",
    f"{TABLE} bug=cut-off-ends cut_off=50 loop=single": "timeouts",
    f"{A2C} bug=only-terminated": "final-observation",
    f"{DQN} bug=reset-observation": "final-observation",
    f"{PPO} bug=filler loop=next-step": "autoreset",
    f"{DQN} bug=no-reset loop=single": "resets",
    f"{TABLE} bug=reseed loop=single": "seeding",
    f"{PPO} bug=shared-seed": "seeding",
    f"{TABLE} bug=action-range loop=single": "actions",
    f"{PPO} bug=advantages-leak": "endings",
}
"""For each bug, the checks that should name it."""


def command(words):
    """`words` are `numpy` or `torch`, and then that learner's settings."""
    library, *settings = words.split()
    return [sys.executable, Path(__file__).with_name(f"{library}_learner.py"), *settings]


def audit_learner(words, **options):
    return audit(command(words), **options)
