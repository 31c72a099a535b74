import shutil

import pytest
from crossing_training.play.web.export import write_game

DESKTOP = {"viewport": {"width": 1100, "height": 700}}


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def open_game(browser, tmp_path):
    """Export a game and open it offline. Any error, or any request to a network, fails the test."""
    faults, contexts = [], []

    def opened(*arguments, device=DESKTOP, motion="reduce", **keywords):
        write_game(path := tmp_path / f"{len(contexts)}.html", *arguments, **keywords)
        contexts.append(browser.new_context(offline=True, reduced_motion=motion, **device))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda one: one.url == path.as_uri() or faults.append(one.url))
        page.goto(path.as_uri())
        page.wait_for_selector("main:not([aria-busy])")
        return page

    yield opened
    for context in contexts:
        context.close()
    assert not faults
