"""Driving the page as a user does. The benchmark shares this."""

import os
import shutil
import tempfile
import time
from functools import cache
from pathlib import Path

from playwright.sync_api import expect

_NAMES = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
IS_FIREFOX = os.environ.get("STUDIO_BROWSER") == "firefox"
BROWSER = next(filter(None, map(shutil.which, ("firefox", "firefox-esr") if IS_FIREFOX else _NAMES)), None)
NO_BROWSER = "The studio's browser tests need Chromium or Chrome on the PATH, or Firefox with STUDIO_BROWSER=firefox."
LAPTOP = {"width": 1280, "height": 640}
# Only a hang ever waits this long.
PATIENCE_MS = int(os.environ.get("STUDIO_PATIENCE_MS", "120000"))

expect.set_options(timeout=PATIENCE_MS)

_SETTLED = """async () => {
    const [{state}, pump] = await Promise.all([import("/state.js"), import("/pump.js")]);
    while (!(state.frame && pump.isMeasured() && !(pump.isWorking() && (pump.isRunning() || pump.isStepping())))) {
        if (performance.now() > (window.giveUp ??= performance.now() + %d)) throw new Error("The page never settled.");
        await new Promise((done) => setTimeout(done, 50));
    }
    delete window.giveUp;
    await new Promise(requestAnimationFrame);
    return state.draft;
}"""


def launch(playwright):
    """A stock Firefox is driven by WebDriver BiDi, which tells of no download, so it saves them in a known folder."""
    if not IS_FIREFOX:
        return playwright.chromium.launch(executable_path=BROWSER)
    saving = {"browser.download.folderList": 2, "browser.download.dir": str(firefox_downloads())}
    return playwright.firefox.launch(
        executable_path=BROWSER, channel="moz-firefox", firefox_user_prefs=saving | {"ui.prefersReducedMotion": 1}
    )


@cache
def firefox_downloads():
    return Path(tempfile.mkdtemp())


def settled(page):
    """The rows, pins, targets and seed, once the generator has nothing more to do."""
    return page.evaluate(_SETTLED % PATIENCE_MS)


def saved(page):
    """Waits until the server has all of the page's work."""
    page.evaluate("import('/saving.js').then(({isSaved}) => void (window.isSaved = isSaved))")
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while not page.evaluate("isSaved()"):
        assert time.monotonic() < deadline, "The page never saved its work."
        page.wait_for_timeout(50)


def slider_point(page, name, value):
    """Where the pointer goes to set a control's slider to this value."""
    thumb = page.locator(f"[data-metric='{name}'] [type=range]").first
    box, (low, high) = thumb.bounding_box(), (int(thumb.get_attribute(end)) for end in ("min", "max"))
    return box["x"] + 8 + (box["width"] - 16) * (value - low) / (high - low), box["y"] + box["height"] / 2


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=4)
    page.mouse.up()


def cell_point(page, rows, x, y):
    box, border = page.locator("#board").bounding_box(), 5
    size = (box["width"] - 2 * border) / len(rows[0])
    return box["x"] + border + (x + 0.5) * size, box["y"] + border + (y + 0.5) * size


def enter(page, label, text):
    field = page.get_by_label(label, exact=True)
    field.fill(str(text))
    field.press("Enter")
    field.blur()


def resize(page, width, height):
    page.get_by_label("Width").fill(str(width))
    enter(page, "Height", height)
