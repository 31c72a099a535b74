"""The audit: a table stands in for a script's environments, and its actions give the verdicts."""
