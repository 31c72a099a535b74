"""The benchmark's and the suite's pages, in a real browser."""

import base64
import io
import itertools

import pytest
from crossing_training import evaluate, run_suite, train
from crossing_training.benchmark.reporters import write_html
from PIL import Image

from tests.browsers import launched
from tests.helpers import SMALL_RUN

# Text that is out of sight, or that is outside the box of its table.
CUT_OFF = """() => [...document.querySelectorAll("th, td, img, p, figcaption")].filter((part) => {
  const edge = (part.closest(".scroll") ?? document.documentElement).getBoundingClientRect();
  return part.getBoundingClientRect().right > edge.right + 1;
}).map((part) => part.outerHTML.slice(0, 80))"""


@pytest.fixture(scope="module")
def browser():
    with launched("chromium") as chromium:
        yield chromium


def learn(env_id, steps, gamma, seed, note=""):
    if seed == 1:
        raise ValueError("no such luck")
    return lambda observation: 0


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    seeds = [
        train("easy", out=folder / f"seed-{seed}", seed=seed, steps=2048, settings=SMALL_RUN)
        for seed in (0, 1)
    ]
    policies = {"mine": seeds, "broken": lambda observation: 9}
    how = {"baselines": ["lookahead-1"], "episodes": 60, "diagnose": True}
    write_html(evaluate(policies, ["easy", "medium"], **how), folder / "bench.html")
    settings = {"note": "a very long value, " * 5}
    report = run_suite(
        learn,
        tasks=["basic", "memory"],
        seeds=range(2),
        out=folder / "suite",
        settings=settings,
        workers=1,
    )
    report.write_html(folder / "suite.html")
    return folder


def opened(browser, path, width=1280):
    page = browser.new_page(viewport={"width": width, "height": 800})
    page.goto(path.as_uri())
    return page


def content_of(image):
    return base64.b64decode(image.get_attribute("src").partition(",")[2])


@pytest.mark.parametrize("width", [320, 390, 1280])
@pytest.mark.parametrize("name", ["bench.html", "suite.html"])
def test_nothing_is_cut_off_and_every_picture_loads(browser, pages, name, width):
    page = opened(browser, pages / name, width)
    assert page.evaluate(CUT_OFF) == []
    assert min(page.evaluate("[...document.images].map((image) => image.naturalWidth)")) > 0


def test_the_benchmark_names_its_environments_seeds_and_failures(browser, pages):
    text = opened(browser, pages / "bench.html").inner_text("main")
    assert text.count("mine (2 seeds, provisional)") >= 2
    for env in ("Easy", "Medium"):
        assert f"broken on Crossing/{env}-v0 failed on level 0" in text
    assert "Regret saved, across seeds" in text


def test_the_suite_marks_failed_seeds_and_names_every_line(browser, pages):
    page = opened(browser, pages / "suite.html")
    assert page.get_by_role("cell", name="1 of 2").count() == 2
    assert "no such luck" in page.inner_text("main")
    for chart in page.locator("figure img").all():
        assert "pqn (published)" in content_of(chart).decode()


def test_a_long_replay_says_what_it_skips_and_shows_its_ending(browser, tmp_path):
    # Par is 20, so dithering has lost the level 20 steps before the limit.
    moves = itertools.cycle([2, 3])
    how = {"episodes": 1, "env_options": {"levels": ["....\n" * 20 + ".@.."], "max_steps": 72}}
    write_html(evaluate(lambda observation: next(moves), **how), tmp_path / "page.html")
    page = opened(browser, tmp_path / "page.html")
    caption = page.inner_text("figcaption")
    assert "time-out after 72 steps" in caption
    assert "shows steps 41 to 64, and then skips to the end" in caption
    with Image.open(io.BytesIO(content_of(page.locator(".pair img").first))) as gif:
        assert gif.n_frames == 1 + 2 * 24 + 1
