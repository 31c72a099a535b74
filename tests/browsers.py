"""The system's own browsers, under Playwright."""

import shutil
from contextlib import contextmanager

import pytest

# Playwright turns off updates and health reports itself. With no DNS, nothing else is reached.
QUIET_FIREFOX = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "dom.push.connection.enabled": False,
    "toolkit.telemetry.unified": False,
    # Playwright waits for ever for a page that Back restores from the cache.
    "browser.sessionhistory.max_total_viewers": 0,
}


@contextmanager
def launched(name):
    """`chromium` or `firefox-esr`. The test is skipped if it is not on the PATH."""
    playwright = pytest.importorskip("playwright.sync_api")
    if not (path := shutil.which(name)):
        pytest.skip(f"needs {name} on the PATH")
    with playwright.sync_playwright() as driver:
        if name == "chromium":
            browser = driver.chromium.launch(executable_path=path)
        else:
            # This channel speaks WebDriver BiDi, so it needs no patched build of Firefox.
            browser = driver.firefox.launch(
                channel="moz-firefox", executable_path=path, firefox_user_prefs=QUIET_FIREFOX
            )
            try:
                browser.new_context().close()
            except playwright.Error as error:
                if "unknown command" not in error.message:
                    raise
                pytest.skip(f"this Firefox is too old for this Playwright; try 1.62: {error}")
        yield browser
        browser.close()
