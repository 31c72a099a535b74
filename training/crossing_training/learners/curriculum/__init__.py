"""Choosing which levels to train on."""
