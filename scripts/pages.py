"""Rewrite the docs' tables from the files in results/: `make pages`."""

import re

from scripts import (
    audit_tables,
    check_survey,
    level_replay_tables,
    probe_tables,
    recipe_tables,
    speed_tables,
    suite_tables,
)
from scripts.provenance import ROOT


def rewritten_pages():
    """Each page's text, with a fresh table between each `<!-- name -->` and `<!-- /name -->`."""
    tables = {
        "README.md": {"speed": speed_tables.headline()},
        "docs/audit-evidence.md": audit_tables.tables(),
        "docs/check.md": check_survey.tables(),
        "docs/curricula.md": level_replay_tables.tables(),
        "docs/performance.md": speed_tables.tables(),
        "docs/probe-evidence.md": probe_tables.tables(),
        "docs/results.md": recipe_tables.tables(),
        "docs/suite.md": suite_tables.tables(),
    }
    pages = {}
    for name, by_mark in tables.items():
        text = (ROOT / name).read_text(encoding="utf-8")
        for mark, table in by_mark.items():
            before, after = re.split(f"(?s)(?<=<!-- {mark} -->).*(?=<!-- /{mark} -->)", text)
            text = f"{before}\n\n{table}\n\n{after}"
        pages[ROOT / name] = text
    return pages


if __name__ == "__main__":
    for path, text in rewritten_pages().items():
        path.write_text(text, encoding="utf-8")
    suite_tables.write_figure()
