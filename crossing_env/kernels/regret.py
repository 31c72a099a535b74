"""The best return of each episode of a batch, and its regret once it ends."""

import math

from crossing_env.kernels.compiler import indices, kernel
from crossing_env.kernels.layout import RUNNING, Records
from crossing_env.kernels.rewards import best_by_par
from crossing_env.kernels.tables import Floats
from crossing_env.rewards import ROUNDING


@kernel
def write_regrets(settings: Records, envs: Records, bests: Floats, outputs: Floats) -> int:
    """Write `outputs[0]`, the best returns, and `outputs[1]`, the regrets.

    `bests` keeps the best returns between calls. Where par does not give one, it is left NaN for
    the caller to find, and the result counts those.
    """
    setting, unknown = settings[0], 0
    for index in indices(0, len(envs)):
        env = envs[index]
        if math.isnan(bests[index]):
            if setting.slip == 0:
                header = env.header
                bests[index] = best_by_par(
                    setting.rewards, header.goal_row, header.par, env.max_steps
                )
            unknown += math.isnan(bests[index])
        regret = bests[index] - env.episode_return
        counts = (env.status != RUNNING) & (abs(regret) >= ROUNDING)
        outputs[0, index], outputs[1, index] = bests[index], regret if counts else 0.0
    return unknown
