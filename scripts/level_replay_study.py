"""Store examples/level_replay.py's study: `python -m scripts.level_replay_study`."""

import runpy
import sys

from crossing_env._support.writing import write_json
from scripts.provenance import ROOT, made_by

if __name__ == "__main__":
    sys.path.insert(0, str(ROOT / "examples"))  # The study imports ppo.py from beside it.
    record = made_by("python -m scripts.level_replay_study")
    found = runpy.run_path(str(ROOT / "examples/level_replay.py"))["study"]()
    write_json(ROOT / "results" / "level_replay.json", found | {"made_by": record})
