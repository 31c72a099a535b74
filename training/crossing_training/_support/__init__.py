"""Naming environments, printing, progress, output files and seeding."""
