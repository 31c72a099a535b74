"""Playing the episodes of a dataset."""

import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from crossing_agents import Policy, load_policy
from crossing_agents.adapters import FAULTS
from crossing_agents.names import name_of
from crossing_agents.policy import marked, observation_part

from crossing_env import CrossingEnv
from crossing_env._support import validation as check
from crossing_env._support.extras import require_extra
from crossing_env.registration import short_name
from crossing_env.settings import Settings
from crossing_training.play.datasets.folder import check_replaceable, move_dataset
from crossing_training.play.datasets.writer import write_dataset
from crossing_training.reports.progress import progress as show_progress
from crossing_training.scoring.environments import (
    full_options,
    named_environment,
    played_preset,
    portable,
)
from crossing_training.scoring.rollout import PolicyError, cause_of
from crossing_training.scoring.seeding import seeded_globals
from crossing_training.scoring.stepper import Stepper
from crossing_training.scoring.working_folder import WorkingFolder

_EPISODES_AT_ONCE = 200


def record_dataset(
    policy: Any,
    env: str | os.PathLike[str],
    dataset_id: str,
    *,
    episodes: int = 1000,
    noise: float = 0.0,
    seed: int = 0,
    env_options: Mapping[str, Any] | None = None,
    root: str | os.PathLike[str] | None = None,
    allow_pickle: bool = False,
    overwrite: bool = False,
    progress: bool = False,
) -> Path:
    """Record a policy's episodes as a Minari dataset, as `crossing dataset` does.

    Args:
        policy: Anything that `crossing_agents.load_policy` takes.
        env: An id, a short name such as `medium`, or a level file or folder.
        dataset_id: Minari's id, such as `crossing/oracle-v0`.
        episodes: How many to record. Each replays from `reset` with its stored seed and options.
        noise: The chance that a random action is played, and recorded, in place of the policy's.
        seed: Fixes the levels, the noise and the policy's own randomness.
        env_options: Environment options. Without an observation option, the policy's are recorded.
        root: The datasets' folder, if not Minari's own.
        allow_pickle: Load a bare SB3 zip, which can run any code in it.
        overwrite: Replace the data of a dataset that this function made under the same id.
        progress: Show progress on standard error.

    Returns:
        The dataset's folder.

    Raises:
        ValueError: If an argument cannot be used, or the folder is taken.
    """
    require_extra("datasets", "a dataset")
    from minari.dataset.minari_dataset import parse_dataset_id
    from minari.storage.datasets_root_dir import get_dataset_path

    try:
        parse_dataset_id(dataset_id)
    except (TypeError, ValueError):
        raise ValueError(
            f"Minari refuses the id {dataset_id!r}: it wants one like crossing/oracle-v0, of "
            "letters, digits, - and _, with two or more of them before each /"
        ) from None
    episodes, noise = check.integer("episodes", episodes, 1), check.number("noise", noise, 0, 1)
    env_id, given = named_environment(env, env_options)
    settings = Settings.parse(full_options(env_id, given)).warn_of_unwinnable_levels()
    with (folder := WorkingFolder()).entered():
        player = load_policy(policy, played_preset(env_id, given), allow_pickle=allow_pickle)
    played = {**given, **player.observation_options}
    recorded = full_options(env_id, given if observation_part(given) else played)
    single = seen = CrossingEnv(_parsed=settings.with_observation(recorded))
    if (shown := settings.with_observation(full_options(env_id, played))) != single._settings:
        seen = CrossingEnv(_parsed=shown)
    target = get_dataset_path(dataset_id) if root is None else Path(root).expanduser() / dataset_id
    check_replaceable(target, overwrite)

    with folder.entered():
        recorder = _Recorder(player, single, seen, noise, check.integer("seed", seed, 0))
    about = f"{marked(name_of(policy), player.privileged)}, noise {noise:g}, seed {seed}"
    # d3rlpy needs a limit in the spec. This one never fires, so episodes replay as recorded.
    limit = settings.longest_episode + 1
    options = portable(recorded) | {"dtype": single.options.get("dtype")}
    details = {
        "dataset_id": dataset_id,
        "env": replace(gymnasium.spec(env_id), kwargs=options, max_episode_steps=limit),
        "algorithm_name": about,
        "description": f"Episodes of {env_id} played by {about}.",
        "jpeg_encoding": False,  # JPEG would change `rgb` observations.
    }
    target.parent.mkdir(parents=True, exist_ok=True)
    # It is built beside its place and moved there whole, so a failure spoils no earlier dataset.
    with (
        tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as scratch,
        show_progress("Recording", episodes, shown=progress) as advance,
        seeded_globals(seed),
    ):

        def batches() -> Iterator[list[Any]]:
            for start in range(0, episodes, _EPISODES_AT_ONCE):
                stop = min(start + _EPISODES_AT_ONCE, episodes)
                with folder.entered():
                    batch = [recorder.episode(index) for index in range(start, stop)]
                yield batch
                advance(stop, "")

        write_dataset(Path(scratch), details, batches())
        check_replaceable(target, overwrite)  # Another command may have finished meanwhile.
        move_dataset(Path(scratch, dataset_id), target)
    return Path(target)


def default_id(env: str, policy: str) -> str:
    """`crossing/medium/oracle-v0`, and so on."""
    env_id, own_levels = named_environment(env)
    names = (Path(env).resolve().stem if own_levels else short_name(env_id), Path(policy).name)
    return "crossing/{}/{}-v0".format(*(re.sub(r"[^\w-]+", "-", name.lower()) for name in names))


class _Recorder:
    """Records `env`. The policy sees `seen`, which is that or a twin with other observations."""

    def __init__(
        self, policy: Policy, env: CrossingEnv, seen: CrossingEnv, noise: float, seed: int
    ) -> None:
        self._env, self._seen, self._noise = env, seen, noise
        self._rng = np.random.default_rng(seed)
        self._stepper = Stepper(policy, seen, int(self._rng.integers(2**63)))

    def episode(self, index: int) -> Any:
        from minari.data_collector import EpisodeBuffer

        seed, options = int(self._rng.integers(2**63)), self._reset_options(index)
        observation, info = self._env.reset(seed=seed, options=options)
        observations, infos, steps = [observation], [info], list[tuple[Any, ...]]()
        self._stepper.restart()
        while not steps or not any(steps[-1][2:]):
            if self._seen is not self._env:
                observation = self._seen.set_state(self._env.get_state())
            try:
                action = self._stepper.action(observation)
            except FAULTS as error:
                raise PolicyError(
                    f"the policy failed on level {info['level']}: {cause_of(error)}"
                ) from error
            if self._rng.random() < self._noise:
                action = int(self._rng.integers(4))
            observation, reward, terminated, truncated, info = self._env.step(action)
            observations.append(observation)
            infos.append(info)
            steps.append((action, reward, terminated, truncated))
        actions, rewards, terminations, truncations = map(list, zip(*steps, strict=True))
        return EpisodeBuffer(
            seed=seed,
            options=options,
            observations=np.array(observations),
            actions=np.array(actions),
            rewards=rewards,
            terminations=terminations,
            truncations=truncations,
            infos={name: np.array([step_info[name] for step_info in infos]) for name in info},
        )

    def _reset_options(self, index: int) -> dict[str, int] | None:
        """A seed starts a sequential range afresh, so there each episode must name its level."""
        playlist = self._env._settings.playlist
        return {"level": playlist.number_for(0, index)} if playlist.sequential else None
