"""The compiled batch as a Tianshou vector environment, which its collector needs."""

import gymnasium
import numpy as np


class TianshouBatch:
    """What `tianshou.data.Collector` asks of its environments. The collector resets them itself."""

    is_async = False

    def __init__(self, env_id, num_envs, seed=None, **options):
        self.envs = gymnasium.make_vec(env_id, num_envs, **options)
        self.envs.reset(seed=seed)
        self.observation_space = [self.envs.single_observation_space] * num_envs
        self.action_space = [self.envs.single_action_space] * num_envs

    def __len__(self):
        return self.envs.num_envs

    def reset(self, env_id=None):
        rows = self._rows(env_id)
        chosen = np.isin(np.arange(len(self)), rows)
        observations, _ = self.envs.reset(options={"reset_mask": chosen})
        return observations[rows], self._infos(rows)

    def step(self, action, id=None):
        # Environments that are left out play on unseen, and the collector resets them before use.
        rows, actions = self._rows(id), np.zeros(len(self), np.int64)
        actions[rows] = action
        *arrays, _ = self.envs.step(actions)
        return *(array[rows] for array in arrays), self._infos(rows)

    def close(self):
        self.envs.close()

    def _rows(self, ids):
        return np.arange(len(self)) if ids is None else np.atleast_1d(ids)

    def _infos(self, rows):
        return np.array([{"env_id": row} for row in rows])
