"""Pressing keys on the page, and reading it as a player reads it."""

import base64
import io

from PIL import Image

from crossing_env import Action
from tests.helpers import LEVELS

FIRST_ROAD = LEVELS / "first_road.txt"
AT_PAR = ("left", "up", "up", "up")
DESKTOP = {"viewport": {"width": 1100, "height": 700}}
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
BROWSER_KEYS = {action.direction: f"Arrow{action.name.capitalize()}" for action in Action}
BROWSER_KEYS |= {"return": "Enter", "space": "Space", "backspace": "Backspace"}
READ = """() => {
  const texts = (parent, what) => [...parent.querySelectorAll(what)].map((one) => one.textContent);
  const all = (what, parts) => [...document.querySelectorAll(what)].map((one) => texts(one, parts));
  const [message, description] = texts(document, ".news p");
  const sheet = all("#sheet li:not(.waiting)", "[aria-hidden]");
  return { message, description, sheet, answers: all("#answers tr", "td") };
}"""


def press(page, *keys):
    for key in keys:
        page.keyboard.press(BROWSER_KEYS.get(key, key))
    return page.evaluate(READ)


def board_picture(page):
    url = page.evaluate("document.getElementById('board').toDataURL()")
    return Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))).convert("RGB")


def middle(page, selector):
    box = page.locator(selector).bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def has_touch(page):
    """Playwright sends no touches to Firefox, where the mouse stands in for them."""
    return page.context.browser.browser_type.name == "chromium"


def tap(page, place):
    (page.touchscreen.tap if has_touch(page) else page.mouse.click)(*place)


def settle(page):
    """Wait until a tap no longer counts as half of a double tap."""
    page.evaluate("Promise.allSettled(document.getAnimations().map((one) => one.finished))")


def stop_the_clock(page):
    page.clock.install(time=0)
    page.clock.pause_at(60_000)
