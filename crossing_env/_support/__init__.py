"""Checks on values, reading and writing files, and optional dependencies."""
