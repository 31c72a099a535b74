"""The built-in reporters. A reporter is any callable that takes a finished `Benchmark`.

Each writer here takes the benchmark and a path, where `-` is standard output. To pass one to
`evaluate`, fix its path: `functools.partial(write_json, path="results.json")`. A writer replaces
an existing file only with `overwrite=True`.
"""

from crossing_training.benchmark.reporters.writers import (
    print_table,
    write_csv,
    write_curves,
    write_figure,
    write_html,
    write_json,
    write_markdown,
)

__all__ = [
    "print_table",
    "write_csv",
    "write_curves",
    "write_figure",
    "write_html",
    "write_json",
    "write_markdown",
]
