"""Comparing policies on the same levels, against the exact optimum."""
