"""The compiled batch for Stable-Baselines3."""
