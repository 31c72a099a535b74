import pytest
from crossing_training.play.web.export import write_game

from tests.browsers import launched
from tests.crossing_training.play.web.player import DESKTOP


@pytest.fixture(
    scope="module", params=["chromium", pytest.param("firefox-esr", marks=pytest.mark.slow)]
)
def browser(request):
    with launched(request.param) as browser:
        yield browser


@pytest.fixture
def open_game(browser, tmp_path):
    """Export a game and open it offline. Any error, or any request to a network, fails the test."""
    faults, contexts = [], []

    def opened(*arguments, device=DESKTOP, motion="reduce", **keywords):
        write_game(path := tmp_path / f"{len(contexts)}.html", *arguments, **keywords)
        contexts.append(browser.new_context(offline=True, reduced_motion=motion, **device))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda one: one.url == path.as_uri() or faults.append(one.url))
        page.goto(path.as_uri())
        page.wait_for_selector("main:not([aria-busy])")
        return page

    yield opened
    for context in contexts:
        context.close()
    assert not faults
