"""Training a learner function, on an id that carries the run's options."""

import json
import os
import secrets
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from crossing_agents.adapters import FAULTS
from crossing_agents.policy import Policy

from crossing_training.learners.protocol import LearnerError, checkpoints, load_learner
from crossing_training.learners.trainer import Trainer
from crossing_training.runs.settings import RunSettings
from crossing_training.runs.usage import Usage, conflicts
from crossing_training.scoring.seeding import seeded_globals

_MODULE = """\
import json
from crossing_training.learners.environment import register_with_options
register_with_options({!r}, {!r}, json.loads({!r}))
"""


class FunctionTrainer(Trainer):
    """It records what the function uses, from its import until `close`."""

    yields = False
    """Whether the function yields as it goes. If not, `steps` is the budget."""
    reported_steps = 0
    """The steps that the function, or the SB3 model that it returned, says that it took."""

    def __init__(self, settings: RunSettings) -> None:
        self._settings, learner = settings, settings.learner
        self._usage = Usage(learner.home) if "used" in learner.identity else None
        with ExitStack() as stack:
            stack.enter_context(chdir(os.curdir))
            if self._usage:
                stack.enter_context(self._usage.recording())
            self._env_id = stack.enter_context(_id_with(settings.env_id, settings.recipe.env))
            self._function = load_learner(learner.target)
            used = self.identity().get("used", {})
            for key in conflicts(used, learner.identity.get("used", {})):
                if key.startswith("source:"):
                    raise ValueError(f"{key.partition(':')[2]} was edited after the command began")
            stack.enter_context(seeded_globals(settings.seed))
            self._stack = stack.pop_all()

    def __iter__(self) -> Iterator[tuple[int, Policy]]:
        recipe, seed = self._settings.recipe, self._settings.seed
        gamma = recipe.hyperparameters["gamma"]
        try:
            for steps, policy in checkpoints(self._learn, self._env_id, recipe.steps, gamma, seed):
                self.steps, self.policy = steps, policy
                self.reported_steps = steps if self.yields else self.reported_steps
                yield steps, policy
        except FAULTS as error:
            raise LearnerError.of(f"{self._settings.learner.name} failed", error) from error

    def _learn(self, *arguments: Any) -> Any:
        result = self._function(*arguments, **self._settings.keywords)
        self.yields = isinstance(result, Iterator)
        self.reported_steps = int(getattr(result, "num_timesteps", 0))
        return result

    def identity(self) -> Mapping[str, Any]:
        """The learner's identity, with all that it has used so far."""
        used = {"used": self._usage.record()} if self._usage else {}
        return {**self._settings.learner.identity, **used}

    def close(self) -> None:
        self._stack.close()


@contextmanager
def _id_with(env_id: str, options: Mapping[str, Any]) -> Iterator[str]:
    """An id for these options, as `module:Id`, whose module any child process can import."""
    if not options:
        yield env_id
        return
    token = secrets.token_hex(6)
    module, new_id = f"crossing_run_{token}", f"Crossing/Run-{token}-v0"
    with tempfile.TemporaryDirectory(prefix="crossing-") as folder:
        code = _MODULE.format(new_id, env_id, json.dumps(options))
        Path(folder, f"{module}.py").write_text(code, encoding="utf-8")
        inherited = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), folder]))
        sys.path.append(folder)  # multiprocessing hands this to its workers.
        try:
            with patch.dict(os.environ, PYTHONPATH=inherited):
                yield f"{module}:{new_id}"
        finally:
            sys.path.remove(folder)
