"""The suite: learners trained on fixed tasks and budgets, and scored against the exact optimum."""
