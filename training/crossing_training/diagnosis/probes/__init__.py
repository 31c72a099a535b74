"""Conformance tests for a learning algorithm."""
