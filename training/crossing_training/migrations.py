"""How pickles of earlier releases open. A pickle names the module of each class in it."""

from crossing_env._support.moved import keep_old_modules

MOVED = {
    "auditing.report": "diagnosis.audit.report",
    "benchmark.episodes": "scoring.episodes",
    "benchmark.task": "scoring.task",
    "curriculum.callback": "learners.curriculum.callback",
    "curriculum.level_replay": "learners.curriculum.level_replay",
    "probes.catalog": "diagnosis.probes.catalog",
    "probes.outcomes": "diagnosis.probes.outcomes",
    "probes.results": "diagnosis.probes.results",
    "probes.runs": "diagnosis.probes.trials",
    "probes.trials": "diagnosis.probes.trials",
    "rollouts.episodes": "scoring.episodes",
    "rollouts.task": "scoring.task",
    "rollouts.values": "scoring.values",
    "sb3.vec_env": "learners.sb3.vec_env",
    "vec_env": "learners.sb3.vec_env",
}

keep_old_modules("crossing_training", MOVED)
