import json
from contextlib import ExitStack

import pytest
from playwright.sync_api import sync_playwright

from pcgrl.studio.menu import Menu
from tests.studio.browsing import BROWSER, IS_FIREFOX, LAPTOP, NO_BROWSER, PATIENCE_MS, launch, settled
from tests.studio.serving import serving

# Firefox refuses the style that Playwright adds for a screenshot, in the console or as an error.
REFUSED_STYLE = ["blocked an inline style"] * IS_FIREFOX
# The first is of a server that a test has stopped.
HARMLESS = ("WebSocket", *REFUSED_STYLE)


@pytest.fixture(scope="module")
def window():
    """Shared, since each test's server has a folder of its own. They start at full speed."""
    if BROWSER is None:
        pytest.skip(NO_BROWSER)
    with sync_playwright() as playwright, launch(playwright) as browser:
        window = browser.new_context(viewport=LAPTOP, reduced_motion="reduce")
        window.set_default_timeout(PATIENCE_MS)
        window.add_init_script("""if (location.port) sessionStorage["pcgrl-studio-1"] ??= '{"speed": 7}'""")
        window.new_page()
        yield window


@pytest.fixture
def visit(window):
    """Opens a tab. No test may cause an error in the console, a dialog, or a request to anywhere else."""
    mishaps = []

    def note(text, harmless):
        if not any(words in text for words in harmless):
            mishaps.append(text)

    def open_tab(port, storage=None, dialogs_expected=False):
        page, address = window.new_page(), f"http://127.0.0.1:{port}/"
        page.on("pageerror", lambda error: note(error.stack, REFUSED_STYLE))
        page.on("dialog", lambda dialog: dialog.accept() if dialogs_expected else mishaps.append(dialog.message))
        if storage:
            page.add_init_script(
                f"if (!sessionStorage['pcgrl-studio-3']) Object.assign(sessionStorage, {json.dumps(storage)})"
            )
        page.on("console", lambda line: note(line.text, HARMLESS))
        page.on("request", lambda request: request.url.startswith(address) or mishaps.append(request.url))
        page.goto(address)
        settled(page)
        page.locator("#board").focus()
        return page

    yield open_tab
    for page in window.pages[1:]:
        page.close()
    assert not mishaps


@pytest.fixture
def serve():
    """Starts a server as `--run` and `--game` would, and gives its port."""
    with ExitStack() as stack:
        yield lambda run=None, game=None: stack.enter_context(serving(Menu(run, game)))


@pytest.fixture
def own_game(tmp_path):
    path = tmp_path / "island.toml"
    path.write_text("""
format_version = 1
name = "island"
description = "<img src=x onerror=alert(1)> & more"
width = 8
height = 6
controls = ["trip"]
tiles = [
    { name = "sand", char = "<", look = "#ffe080", share = 0.6 },
    { name = "sea", char = "$", look = "#0040c0", share = 0.36 },
    { name = "me", char = "&", look = "player", share = 0.02, piece = true },
    { name = "boat", char = "'", look = "crate", share = 0.02, piece = true },
]
metrics = [
    { name = "me", kind = "count", tiles = ["me"], target = 1, playable = 1, weight = 3 },
    { name = "boat", kind = "count", tiles = ["boat"], target = 1, playable = 1, weight = 3 },
    { name = "trip", kind = "route", stops = ["me", "boat"], walls = ["sea"], target = 9, playable = "solved" },
]
""")
    return path
