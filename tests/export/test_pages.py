"""An export's own page and the example game, in a browser."""

import re
import shutil
from itertools import pairwise

import pytest
from playwright.sync_api import expect, sync_playwright

import pcgrl
from tests.export.helpers import EXAMPLES, ZELDA, in_python, in_worker, served
from tests.studio.browsing import BROWSER, NO_BROWSER, launch

pytestmark = [pytest.mark.slow, pytest.mark.skipif(BROWSER is None, reason=NO_BROWSER)]
DUNGEON = ZELDA | {"like": "rooms", "width": 32, "height": 24}
KEYS = {(-1, 0): "ArrowLeft", (1, 0): "ArrowRight", (0, -1): "ArrowUp", (0, 1): "ArrowDown"}


@pytest.fixture
def page():
    with sync_playwright() as playwright, launch(playwright) as browser:
        page, errors = browser.new_page(), []
        page.on("pageerror", lambda error: errors.append(error.stack))
        yield page
        assert not errors


def test_the_page_and_a_worker_make_levels(page, web):
    with served(web) as address:
        page.goto(address)
        status = page.get_by_role("status")
        expect(status).to_contain_text("Made in")
        for length, words in ((61, "path-length 61."), (5000, "No playable level")):
            page.get_by_label("path-length").fill(str(length))
            page.get_by_role("button", name="Next seed").click()
            expect(status).to_contain_text(words)
        ((level, _),) = in_worker(page, [{"seed": 4}])
    assert level["level"] == in_python(ZELDA, {"seed": 4})["level"]


def test_the_example_game_is_won_by_the_route_of_generate(page):
    shutil.copytree(EXAMPLES / "browser", "game", ignore=shutil.ignore_patterns("dungeon"))
    pcgrl.export(format="web", out="game/dungeon", **DUNGEON)
    targets = {"path-length": (42, 50), "enemies": 2, "nearest-enemy": "8.."}
    (level,) = pcgrl.generate(**DUNGEON, seed=7001, targets=targets)
    with served("game") as address:
        page.goto(f"{address}?seed=7")
        expect(page.locator("#steps")).to_contain_text(f"takes {level.metrics['path-length']}.")
        for (x, y), (next_x, next_y) in pairwise(level.path):
            page.keyboard.press(KEYS[next_x - x, next_y - y])
            while "strike" in page.get_by_role("status").inner_text():
                page.keyboard.press(KEYS[next_x - x, next_y - y])
        expect(page.locator("#floor")).to_have_text("Floor 2")
        assert 54 <= int(re.findall(r"\d+", page.locator("#steps").inner_text())[-1]) <= 62
