"""A PuzzleScript game in the browser."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.puzzlescript.games import BRIDGES
from tests.studio.browsing import settled
from tests.studio.pages import open_file, start_playing

pytestmark = pytest.mark.slow


def test_a_level_is_made_and_one_is_played(serve, visit):
    page = visit(serve(game=shutil.copy(BRIDGES, "bridges.txt")))
    assert "".join(settled(page)["rows"]).count("F") == 1
    open_file(page, "level.txt", "#####\nPL~F#\n#####\n")
    start_playing(page)
    expect(page.locator("#quest")).to_have_text("Reach the flag")
    for _ in range(3):
        page.keyboard.press("ArrowRight")
    expect(page.locator("#won")).to_have_text("Solved in 3 moves, the fewest there can be.")

    Path("bridges.txt").write_text(BRIDGES.read_text().replace("-> [ Bridge ]", "-> [ Brige ]"))
    expect(page.locator("body")).to_contain_text("Did you mean 'bridge'")
