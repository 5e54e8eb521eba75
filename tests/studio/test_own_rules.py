"""Games whose moves are rules in their file, in a real browser."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.studio.browsing import cell_point, drag, settled
from tests.studio.pages import open_file, press, start_playing

pytestmark = pytest.mark.slow

PORTALS = Path(__file__).parents[2] / "examples/mechanics/portals.toml"


def open_level(page, game, rows):
    return open_file(page, "level.jsonl", json.dumps({"game": game, "level": rows}))["rows"]


def test_painting_moves_a_piece_of_which_the_rules_need_one(serve, visit):
    page = visit(serve(game=str(PORTALS)))
    rows = open_level(page, "portals", ["@...F", "....."])
    for brush, start, end in (("hero (3)", 0, 1), ("flag (4)", 4, 2)):
        page.get_by_title(brush).click()
        drag(page, cell_point(page, rows, start, 1), cell_point(page, rows, end, 1))
    assert settled(page)["rows"] == [".....", ".@F.."]


def test_a_sealed_room_is_impossible_unless_the_rules_lead_out_of_it(serve, visit):
    page = visit(serve(game=str(PORTALS)))
    for game, room, rest, words in (
        ("portals", "Fo#", "@o", None),
        ("portals", "F.G", "@s", None),
        ("portals", "F.#", "@o", "shut the flag in, away from the hero"),
        ("ice_ctrl", "D.#", "@.", "shut the exit in, away from the player"),
        ("loderunner_ctrl", "$.#", "@$", "shut the gold in, away from the player"),
    ):
        rows = open_level(page, game, [room + "." * 9, "###" + "." * 9, *["." * 12] * 6, "." * 10 + rest])
        page.get_by_title("Pin cells (P)").click()
        for y in (0, 1):
            drag(page, cell_point(page, rows, 0, y), cell_point(page, rows, 2, y))
        settled(page)
        expect(page.locator("#phase")).to_have_text("Impossible" if words else "Paused")
        if words:
            press(page, "Play")
            assert settled(page)["rows"] == rows
            expect(page.locator("#detail")).to_contain_text(words)


def test_a_tour_is_not_called_the_shortest_and_undo_takes_back_a_move(serve, visit):
    page = visit(serve(game="loderunner_ctrl"))
    # The tour goes to the nearest gold first, which here is the longer way.
    open_level(page, "loderunner_ctrl", ["$.@$....$", "#########"])
    start_playing(page)
    page.keyboard.type("aaa")
    page.keyboard.press("Control+z")
    expect(page.locator("#moves")).to_have_text("1 move. The solution takes 12.")
    page.keyboard.type("a" + "d" * 8)
    expect(page.locator("#won")).to_have_text("Solved in 10 moves.")


def test_a_long_quest_leaves_the_buttons_in_one_row(serve, visit):
    page = visit(serve(game="ddave_ctrl"))
    start_playing(page)
    assert len({button.bounding_box()["y"] for button in page.locator("#playbar button").all()}) == 1


def test_a_level_that_cannot_be_won_is_never_on_target(serve, visit):
    page = visit(serve(game="ddave_ctrl"))
    press(page, "Erase")
    press(page, "Play level")
    expect(page.get_by_role("alert")).to_contain_text("It has no player tile")
    page.get_by_label("Style").select_option("This level")
    press(page, "Play")
    settled(page)
    assert (page.inner_text("#phase") == "On target") == (page.inner_text("#playable") == "Playable")
