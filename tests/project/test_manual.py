"""The site that `make docs` builds, in a real browser."""

import re

import pytest

from scripts.manual import broken_links, build, contents
from tests.browsers import launched
from tests.helpers import ROOT

pytestmark = pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")  # Within Sphinx.

# Scroll each table to its end, and see what is then at the left of its last row.
MEASURE = """(frames) => frames.map((frame) => {
  const [header, ...rows] = frame.querySelectorAll("tr");
  const name = rows.at(-1).children[0];
  name.scrollIntoView({ block: "center", behavior: "instant" });
  frame.scrollLeft = frame.scrollWidth;
  const [box, room] = [name.getBoundingClientRect(), frame.getBoundingClientRect()];
  return {
    header: header.innerText.replace(/\\s+/g, " "),
    columns: header.children.length,
    fits: frame.scrollWidth <= frame.clientWidth,
    saysSo: getComputedStyle(frame, "::before").content.includes("more columns"),
    pinned: name.contains(document.elementFromPoint(room.left + 1, box.top + 4)),
    share: box.width / room.width,
  };
})"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    assert build(folder) == 0
    return folder


@pytest.fixture(scope="module")
def visit(site):
    with launched("chromium") as browser:
        page = browser.new_context(offline=True).new_page()

        def visited(path, width=1280):
            page.set_viewport_size({"width": width, "height": 800})
            page.goto((site / path).as_uri())
            return page

        yield visited


def test_a_broken_link_is_found(tmp_path):
    links = '<a href="b.html#here"></a><a href="b.html#gone"></a><img src="gone.png">'
    (tmp_path / "a.html").write_text(links)
    (tmp_path / "b.html").write_text('<p id="here"><a href="#here"></a></p>')
    assert [line.split()[-1] for line in broken_links(tmp_path)] == ["b.html#gone", "gone.png"]


def test_the_readmes_table_puts_every_page_in_the_sidebar():
    listed = contents((ROOT / "README.md").read_text(encoding="utf-8")).splitlines()
    assert {"game", "CHANGELOG", *(f"docs/{page.stem}" for page in ROOT.glob("docs/*.md"))} <= {
        *listed
    }


@pytest.mark.slow
@pytest.mark.parametrize(("width", "most_columns"), [(1280, 8), (390, 3)])
def test_a_table_fits_or_keeps_its_row_names(width, most_columns, site, visit):
    tables = []
    for path in [*site.glob("[iC]*.html"), *site.glob("docs/*.html")]:
        page = visit(path, width)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path.name
        page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        tables += page.locator(".table-wrapper").evaluate_all(MEASURE)
    assert len(tables) > 20
    assert [table for table in tables if table["saysSo"] == table["fits"]] == []
    for table in (table for table in tables if not table["fits"]):
        assert table["columns"] > most_columns, table
        assert table["pinned"], table
        assert table["share"] < 0.4, table


@pytest.mark.slow
def test_dashes_and_quotes_stay_as_they_were_typed(site):
    marks = re.compile("[\u2013\u2014\u2018\u2019\u201c\u201d]").findall
    for path in [site / "index.html", *site.glob("docs/*.html"), *site.glob("api/*.html")]:
        source = ROOT / path.relative_to(site).with_suffix(".md")
        typed = marks(source.read_text(encoding="utf-8")) if source.exists() else []
        article = path.read_text(encoding="utf-8").partition("<article")[2]
        assert marks(article) == typed, path.name


@pytest.mark.slow
def test_the_install_commands_can_be_copied_and_fit_a_phone(visit):
    page = visit("docs/install.html", 390)
    blocks = page.locator(".highlight").all()
    assert "source .venv/bin/activate" in blocks[0].inner_text()
    assert page.locator("table").get_by_text("pip install").count() == 0
    for block in blocks:
        assert block.locator(".copybtn").count() == 1
        assert block.locator("pre").evaluate("(one) => one.scrollWidth <= one.clientWidth")


@pytest.mark.slow
def test_the_sidebar_leads_to_the_game_and_back_and_next_passes_it_by(visit):
    page = visit("docs/rules.html")
    page.locator(".sidebar-tree").get_by_text("Play the game").click()
    page.wait_for_selector("main:not([aria-busy]) #board")
    assert page.title() == "Crossing: Medium"
    page.get_by_role("link", name="Manual").click()
    page.click(".next-page")
    page.wait_for_url("**/docs/install.html")
    page.click(".prev-page")
    page.wait_for_url("**/index.html")


@pytest.mark.slow
def test_no_signature_shows_a_raw_path(site, visit):
    pages = (visit(path) for path in site.glob("api/*.html"))
    signatures = [text for page in pages for text in page.locator("dt.sig").all_inner_texts()]
    assert len(signatures) > 100
    assert [signature for signature in signatures if "~" in signature] == []


@pytest.mark.slow
def test_the_reference_has_types_meanings_and_links(site, visit):
    page = visit("docs/environments.html")
    page.get_by_role("link", name="each option").click()
    assert "slip: float = 0.0" in page.inner_text("dt:target")
    meanings = page.locator("dt:target + dd > .field-list")
    options = page.locator("dt:target .sig-param > .n:first-child")
    assert meanings.locator("li").count() == options.count()
    meanings.get_by_role("link", name="docs/levels.md#presets").click()
    assert page.inner_text(":target > h2").startswith("Presets")
    for path, name, shown in [
        ("crossing_training", "evaluate", "→ Benchmark"),
        ("crossing_training", "probe", "→ ProbeReport"),
        ("crossing_training", "ProbeReport", "learner: str"),
        ("crossing_training", "SuiteReport", "SuiteReport("),
        ("crossing_env.jax_env", "make", "name: str"),
    ]:
        assert shown in visit(f"api/{path}.html").inner_text(f'[id="{path}.{name}"]')
    assert not list(broken_links(site))
