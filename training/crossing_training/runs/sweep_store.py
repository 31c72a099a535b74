"""A sweep folder, as the scheduler uses it."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from crossing_training.runs.assessment import Assessment
from crossing_training.runs.folder import RunFolder, locked
from crossing_training.runs.scheduler import EarlierRun
from crossing_training.runs.settings import RunSettings
from crossing_training.runs.sweep_folder import RunKey, SweepFolder

_ASIDE = "the folder 'replaced' inside each one's own"


class SweepStore:
    """Holds the runs of these keys. With `afresh`, none that it has already is reused."""

    assessment = Assessment
    remedy = f"train all these runs afresh, and move the earlier ones into {_ASIDE}"

    def __init__(self, folder: SweepFolder, keys: Sequence[RunKey], afresh: bool) -> None:
        self.path, self._folder, self._keys, self._afresh = folder.path, folder, keys, afresh

    def earlier(self, plans: Mapping[Path, RunSettings]) -> Iterator[EarlierRun]:
        methods = {key[:3]: plans[self._folder.run(key).path] for key in self._keys}
        for key in dict.fromkeys([*self._keys, *self._folder.listed()]):
            run, plan = self._folder.run(key), methods.get(key[:3])
            # A benchmark keeps other seeds apart if they differ, but it cannot tell for a callable.
            if plan is None or (run.path not in plans and not callable(plan.learner.target)):
                continue
            if run.settings_file.exists() and (run.result_file.exists() or run.checkpoint.exists()):
                stored = run.settings()
                other_settings = self._afresh or stored.recipe != plan.recipe
                yield EarlierRun(run.path, stored.learner.identity, plan.learner, other_settings)

    def set_aside(self, paths: Sequence[Path]) -> str:
        for path in paths:
            with locked(path):
                RunFolder(path).set_aside()
        return _ASIDE

    def to_train(self, plans: Mapping[Path, RunSettings]) -> list[Path]:
        self._folder.plan(self._keys)
        return [path for path in plans if not RunFolder(path).result_file.exists()]

    def failed(self, path: Path, plan: RunSettings, cause: str) -> None:
        """A sweep keeps no list of failures. The run's folder has its `traceback.txt`."""
