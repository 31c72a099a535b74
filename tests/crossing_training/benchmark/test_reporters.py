import csv
import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from crossing_training import evaluate, train
from crossing_training.benchmark import reporters
from markdown_it import MarkdownIt
from PIL import Image

from tests.helpers import SMALL_RUN, example

NAME = '=HYPERLINK("x") <script>alert(1)</script> [bold]*a*|[b](http://c) $x^$ `d` &amp; :smile:'
LEVEL_NAME = "+<img src=x onerror=alert(2)>_a_.txt"


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("levels"))
        with open(LEVEL_NAME, "w") as file:  # noqa: PTH123
            file.write(example("first_road").to_text())
        seeds = [train("easy", out=f"{n}", seed=n, steps=256, settings=SMALL_RUN) for n in (0, 1)]
        policies = {
            NAME: "random",
            "\x1b[31m\nred": seeds,
            "broken": lambda _: 9,
        }
        return evaluate(policies, LEVEL_NAME, episodes=40, diagnose=True)


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)


def test_names_stay_text_in_the_terminal(hostile, capsys):
    reporters.print_table(hostile)
    text = capsys.readouterr().out
    assert NAME in text
    assert LEVEL_NAME in text
    assert "\x1b" not in text


def test_names_stay_text_in_csv_which_has_a_row_for_each_episode(hostile, tmp_path):
    reporters.write_csv(hostile, tmp_path / "out.csv")
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert len(rows) == 3 * 40
    assert (rows[0]["policy"], rows[0]["env"]) == ("'" + NAME, "'" + LEVEL_NAME)
    assert [float(row["regret"]) for row in rows[:40]] == hostile.results[0].runs[0].regret.tolist()
    assert {row["outcome"] for row in rows[:40]} == {"win", "crash", "timeout"}


def test_names_stay_text_in_markdown(hostile, tmp_path):
    reporters.write_markdown(hostile, tmp_path / "out.md")
    page = Page(MarkdownIt("commonmark").enable("table").render((tmp_path / "out.md").read_text()))
    assert {tag for tag, _ in page.tags} == {"h3", "p", "table", "thead", "tbody", "tr", "th", "td"}
    assert NAME in page.texts
    assert any(text.startswith(LEVEL_NAME) for text in page.texts)


def test_json_holds_the_contract(hostile, tmp_path):
    reporters.write_json(hostile, tmp_path / "out.json")
    stored = json.loads((tmp_path / "out.json").read_text(), parse_constant=pytest.fail)
    entry = stored["results"][0]
    assert (stored["format"], entry["policy"], entry["env"], entry["episodes"]) == (
        1,
        NAME,
        LEVEL_NAME,
        40,
    )
    assert entry["win_rate"] + entry["crash_rate"] + entry["timeout_rate"] == pytest.approx(1)
    assert entry["par_rate"] <= entry["win_rate"]
    assert entry["mean_regret"] > 0
    with pytest.raises(ValueError, match="exists already"):
        reporters.write_json(hostile, tmp_path / "out.json")


def test_the_figure_in_each_format(hostile, tmp_path):
    for kind in ("png", "PDF", "svg"):
        reporters.write_figure(hostile, tmp_path / f"out.{kind}")
    assert Image.open(tmp_path / "out.png").width == 1400
    assert (tmp_path / "out.PDF").read_bytes().startswith(b"%PDF")
    assert ElementTree.parse(tmp_path / "out.svg").getroot().tag.endswith("svg")
    with pytest.raises(ValueError, match=r"\.png, \.pdf or \.svg"):
        reporters.write_figure(hostile, tmp_path / "out.jpg")


@pytest.fixture(scope="module")
def report(hostile, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    reporters.write_html(hostile, path)
    return path


def test_the_page_is_self_contained_and_names_stay_text(report):
    page = Page(report.read_text())
    assert NAME in page.texts
    assert not {tag for tag, _ in page.tags} & {"script", "link", "a", "iframe"}
    sources = [attributes["src"].partition(";")[0] for tag, attributes in page.tags if tag == "img"]
    assert set(sources) == {"data:image/gif", "data:image/png", "data:image/svg+xml"}
    assert any(re.search("time-out .* deciding move .*: .* was best", text) for text in page.texts)
    assert "Learning curves" in page.texts
