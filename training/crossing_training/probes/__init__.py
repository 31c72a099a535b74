"""Conformance tests for a learning algorithm."""

from crossing_env._support.moved import keep_old_module

keep_old_module(f"{__name__}.runs", f"{__name__}.trials")
