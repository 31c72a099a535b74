"""Watching policies, and playing the game by hand."""
