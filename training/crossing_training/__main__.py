"""`python -m crossing_training` is the `crossing` command."""

from crossing_training.cli import main

main()
