"""Painting tiles that cover several cells, in a real browser."""

import pytest

from tests.large_tiles.lair import FILE, ROOM, split
from tests.studio.browsing import cell_point, drag, resize, settled
from tests.studio.pages import press
from tests.studio.test_own_rules import open_level

pytestmark = pytest.mark.slow


def test_a_large_tile_is_painted_moved_erased_and_cut_off_whole(serve, visit):
    page = visit(serve(game=str(FILE)))
    rows = open_level(page, "lair", ROOM)

    def stroke(brush, start, end):
        page.get_by_title(brush).click()
        drag(page, cell_point(page, rows, *start), cell_point(page, rows, *end))
        return settled(page)["rows"]

    assert not page.get_by_title("bulk").count()
    assert stroke("solid (2)", (3, 1), (3, 1)) == ["@.....", "#..#.S", "Bb.S.o", "bb.o.."]
    # The statue that it is dragged over comes back, and the edge of the map holds it in.
    assert stroke("boss (4)", (3, 2), (5, 0)) == ["@...Bb", "#..#bb", "...S..", "...o.."]
    resize(page, 5, 4)
    assert settled(page)["rows"] == ["@....", "#..#.", "...S.", "...o."]
    press(page, "Play")
    assert split(settled(page)["rows"])[1] == 0
