"""Store `crossing speed`'s figures: `python -m scripts.speed_results [jax]`.

With `jax` it measures that group alone, since gymnax needs an environment of its own.
"""

import json
import sys

from crossing_training.speed.report import measure_speed

from crossing_env._support.writing import write_json
from scripts.provenance import ROOT, made_by

if __name__ == "__main__":
    groups = sys.argv[1:]
    path = ROOT / "results" / f"{'-'.join(['speed', *groups])}.json"
    record = made_by("make speed")
    measure_speed(groups, seconds=3, json_file=str(path), overwrite=True)
    write_json(path, json.loads(path.read_bytes()) | {"made_by": record})
