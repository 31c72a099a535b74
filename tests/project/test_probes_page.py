from crossing_training.diagnosis.probes.catalog import CATALOG

from tests.helpers import ROOT

PAGE = (ROOT / "docs" / "probes.md").read_text(encoding="utf-8")


def test_the_page_gives_the_probes_and_their_total_budget():
    assert all(f"| `{name}` |" in PAGE for name in CATALOG)
    assert f"{sum(case.steps for one in CATALOG.values() for case in one):,} training" in PAGE
