"""Training runs: their folders, checkpoints and logs, and sweeps of many."""
