"""The suite's references: scripts that read a task's observation alone, and never train."""

from crossing_agents import load_policy

from crossing_env.registration import id_options
from crossing_env.settings import Settings
from scripts.references.inference import BoardSearchPolicy, MemorylessPolicy, SpeedInferencePolicy

CEILINGS = ("board search",)
"""The references that no policy with the same observation can beat."""
_INFERRING = {
    "speed inference": SpeedInferencePolicy,
    "memoryless script": MemorylessPolicy,
    "board search": BoardSearchPolicy,
}


def reference_policy(name, task):
    """The policy for one of the names in a task's `references`."""
    if name not in _INFERRING:
        return load_policy(name)
    return _INFERRING[name](Settings.parse(id_options(task.env_id)).as_keywords()["preset"])
