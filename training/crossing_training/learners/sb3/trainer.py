"""The built-in learners that Stable-Baselines3 and sb3-contrib provide."""

import zipfile
from io import BytesIO
from typing import Any

import numpy as np
from crossing_agents.algorithms import ALGORITHMS
from crossing_agents.networks.blueprint import policy_keywords
from crossing_agents.saved.networks import SavedNetwork
from stable_baselines3.common.callbacks import BaseCallback, CallbackList
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv

from crossing_training.learners.curriculum.callback import LevelReplayCallback
from crossing_training.learners.recipe_trainer import RecipeTrainer, read_tensors
from crossing_training.learners.sb3.replay_buffer import REPLAY_FILE, packed, unpack
from crossing_training.learners.sb3.vec_env import CrossingVecEnv

_COUNTERS = ("num_timesteps", "_n_updates", "_episode_num", "_n_calls", "exploration_rate")


class Sb3Trainer(RecipeTrainer):
    """An SB3 model on the CPU. Its checkpoint is SB3's own `model.zip`, with more members."""

    def _build(self, seeds: tuple[int, int]) -> None:
        recipe, kind = self.recipe, ALGORITHMS[self.recipe.algorithm]
        keywords = dict(recipe.hyperparameters)
        network = policy_keywords(recipe.algorithm, recipe.network, self.env.observation)
        if self.plain:
            network["optimizer_kwargs"] = {"fused": True, "eps": 1e-5}
        if (last := keywords.pop("final_learning_rate", None)) is not None:
            keywords["learning_rate"] = LinearSchedule(keywords["learning_rate"], last, 1.0)
        self._callbacks = CallbackList([_RegretCallback()])
        if score := keywords.pop("level_replay", None):
            self._callbacks.callbacks.append(LevelReplayCallback(score))
        venv = self._vec_env()
        try:
            model = kind.load()(
                kind.policy_class(),
                venv,
                policy_kwargs=network,
                seed=seeds[0],
                device="cpu",
                **keywords,
            )
        except AssertionError as error:
            raise ValueError(f"SB3 refuses these settings: {error}") from None
        venv.seed(seeds[1])  # After SB3's own seeding, which gives environment i the seed seed + i.
        model.set_logger(Logger(None, []))  # SB3's own makes a temporary folder at each `learn`.
        model.ep_info_buffer, model.ep_success_buffer = self.episodes, self.wins
        # SB3 saves this in model.zip, so that the zip alone still says what it must be shown.
        model.observation_options = self.env.observation
        self.model, self.policy = model, SavedNetwork(model.policy, self.description)
        turns = model.train_freq.frequency if kind.family == "dqn" else model.n_steps
        self.rollout_steps = turns * recipe.n_envs

    def _vec_env(self) -> VecEnv:
        if self.env.is_compiled:
            return CrossingVecEnv(self.recipe.n_envs, _parsed=self.env.settings)
        return DummyVecEnv([lambda: Monitor(self.env.single())] * self.recipe.n_envs)

    @property
    def steps(self) -> int:  # type: ignore[override]
        return int(self.model.num_timesteps)

    def _learn_from_rollout(self) -> None:
        model, budget = self.model, self.recipe.steps
        # SB3 would end its schedules with each call of `learn`, and not with the budget.
        update = model._update_current_progress_remaining
        model._update_current_progress_remaining = lambda done, _: update(done, budget)
        try:
            model.learn(1, self._callbacks, log_interval=None, reset_num_timesteps=False)
        finally:
            del model._update_current_progress_remaining

    def _call(self, method: str, *arguments: Any, **keywords: Any) -> None:
        self.model.env.env_method(method, *arguments, **keywords)

    def logged(self) -> dict[str, float]:
        return dict(self.model.logger.name_to_value)

    def save(self, content: BytesIO) -> dict[str, Any]:
        model = self.model
        model.save(content, exclude=["_last_obs", "_last_original_obs"])
        if hasattr(model, "replay_buffer"):
            with zipfile.ZipFile(content, "a") as archive:
                archive.writestr(REPLAY_FILE, packed(model.replay_buffer))
        return {name: getattr(model, name) for name in _COUNTERS if hasattr(model, name)}

    def restore(self, archive: zipfile.ZipFile, counters: dict[str, Any]) -> None:
        model = self.model
        model.set_parameters({name: read_tensors(archive, name) for name in model.get_parameters()})
        for name in counters.keys() & _COUNTERS:
            setattr(model, name, counters[name])
        if hasattr(model, "replay_buffer"):
            unpack(archive, model.replay_buffer)


class _RegretCallback(BaseCallback):
    """Adds the regret to each `episode` entry, of which SB3 keeps the latest."""

    def _on_step(self) -> bool:
        infos = self.locals["infos"]
        if "regret" in infos[0]:
            for index in np.flatnonzero(self.locals["dones"]):
                infos[index]["episode"]["regret"] = infos[index]["regret"]
        return True
