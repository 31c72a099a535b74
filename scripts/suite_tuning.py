"""Choose each published learner's rate in one way: `python -m scripts.suite_tuning`.

A learner tries a first guess, half of it and twice it. While the best of those tried is the lowest
or the highest, it tries the next beyond. The seeds are not among the published ones.
"""

from statistics import mean

import torch
from crossing_training.suite.tasks import TASKS

from crossing_env._support.writing import write_json
from scripts.provenance import ROOT, made_by
from scripts.suite_runs import (
    EXAMPLE,
    candidate,
    measured,
    warm_up,
    without_curve,
)

FIRST_GUESSES = {
    "pqn": 0.002,
    EXAMPLE: 0.006,
    "ppo": 0.008,
    "a2c": 0.004,
    "dqn": 0.004,
    "recurrent-ppo": 0.008,
}
SEEDS = {"Basic": (100, 101), "Planning": (102, 103), "Board": (104, 105)}
MEMORY_SEEDS = {"Memory": (100, 101, 102)}  # recurrent-ppo is published on this task alone.


def tried(learner, rate):
    """The validation score of each seed on each task."""
    seeds = MEMORY_SEEDS if learner == "recurrent-ppo" else SEEDS
    learn = without_curve(candidate(learner, learning_rate=rate))
    return {
        task: [measured(learn, TASKS[task], seed, "validation")["score"] for seed in seeds[task]]
        for task in seeds
    }


def ladder(scores_at, guess):
    """The scores at each rate tried, in rising order of rate, and the best rate."""
    scores, rates = {}, [guess / 2, guess, guess * 2]
    while True:
        scores = {rate: scores.get(rate) or scores_at(rate) for rate in rates}
        best = max(rates, key=lambda rate: mean(map(mean, scores[rate].values())))
        if best == rates[0]:
            rates.insert(0, best / 2)
        elif best == rates[-1]:
            rates.append(best * 2)
        else:
            return scores, best


def tuning(learner):
    scores, best = ladder(lambda rate: tried(learner, rate), FIRST_GUESSES[learner])
    return [
        {"learner": learner, "learning_rate": rate, "best": rate == best, "scores": scores[rate]}
        for rate in scores
    ]


if __name__ == "__main__":
    torch.set_num_threads(1)
    warm_up()
    rows = [row for learner in FIRST_GUESSES for row in tuning(learner)]
    head = {"format": 2, "made_by": made_by("python -m scripts.suite_tuning")}
    found = head | {"split": "validation", "seeds": SEEDS | MEMORY_SEEDS, "tried": rows}
    write_json(ROOT / "results" / "suite_tuning.json", found)
