"""The page never loses or alters a designer's work unasked."""

import json
from threading import Event

import pytest
from playwright.sync_api import expect

from pcgrl.studio import gallery
from pcgrl.studio.menu import Menu
from tests.studio.browsing import cell_point, drag, enter, resize, settled, slider_point
from tests.studio.pages import choose, find, metrics_of, open_file, press, titles
from tests.studio.serving import serving

pytestmark = pytest.mark.slow

DRAWN = ["@.......", "..###...", "..#.#...", "......K.", "....D..."]
TEXT = "\n".join(DRAWN)


def test_a_level_that_is_off_target_outlives_a_reload_and_a_restart(visit):
    with serving(Menu(game="binary_ctrl")) as port:
        page = visit(port)
        resize(page, 5, 5)
        # The longest that a 5x5 maze can have is 16, which the proofs do not know.
        enter(page, "path-length target", 18)
        draft = settled(page)
        expect(page.locator("#phase")).to_have_text("Off target")
        page.reload()
        settled(page)
        assert page.evaluate("import('/pump.js').then((pump) => pump.isRunning())") is False
    with serving(Menu(), port):
        assert settled(page) == draft
        expect(page.locator("#phase")).to_have_text("Off target")
        enter(page, "path-length target", 9)
        assert metrics_of("binary", settled(page)["rows"])["path-length"] == 9


def test_the_whole_history_outlives_a_reload(serve, visit):
    page = visit(serve())
    first = open_file(page, "wide.txt", "\n".join(["." * 20] * 4))
    for _ in range(4):
        for key in ("2", *["Enter", "ArrowRight"] * 19, "ArrowDown", *["ArrowLeft"] * 19):
            page.locator("#board").press(key)
    page.keyboard.press("Control+z")
    page.reload()
    assert settled(page)["rows"][3] == "#" * 18 + ".."
    for _ in range(75):
        page.keyboard.press("Control+z")
    assert settled(page) == first
    for _ in range(76):
        page.keyboard.press("Control+y")
    assert settled(page)["rows"] == ["#" * 19 + "."] * 4


def test_what_the_first_version_stored_still_opens(serve, visit):
    page = visit(serve())
    draft = {"generator": "game:zelda_ctrl", "rows": DRAWN, "pins": ["0" * 8] * 5, "targets": {}, "seed": 4}
    card = {"rows": ["@KD"], "metrics": {}, "playable": True, "targets": {"path-length": [2, 2]}, "picture": ""}
    cards = {"game": "zelda_ctrl .#@KDbsx", "cards": [card], "batches": 1}
    stored = {"draft": draft, "past": [draft | {"rows": DRAWN[::-1]}], "future": [], "paused": True, "gallery": cards}
    # After the page's own last save.
    replace = (
        "(old) => addEventListener('pagehide', () => (sessionStorage.clear(), sessionStorage['pcgrl-studio-1'] = old))"
    )
    page.evaluate(replace, json.dumps(stored))
    page.reload()
    for _ in range(2):
        assert settled(page)["rows"] == DRAWN
        expect(page.locator(".card")).to_contain_text("for path-length\N{NO-BREAK SPACE}2")
        page.reload()
    settled(page)
    press(page, "Undo")
    assert settled(page)["rows"] == DRAWN[::-1]


def test_a_piece_that_is_dragged_leaves_what_it_crosses(serve, visit):
    page = visit(serve())
    rows = open_file(page, "drawn.txt", TEXT)["rows"]
    drag(page, cell_point(page, rows, 5, 0), cell_point(page, rows, 5, 4))
    walled = settled(page)
    page.get_by_title("player (3)").click()
    for start, end, stop in (((0, 2), (7, 2), (7, 2)), ((7, 3), (5, 3), (6, 3)), ((5, 1), (0, 1), (0, 1))):
        drag(page, cell_point(page, rows, *start), cell_point(page, rows, *end))
        moved = settled(page)
        assert find(moved["rows"], "@") == stop and "".join(moved["rows"]).count("@") == 1
        assert [row[5] for row in moved["pins"]] == ["1"] * 5
        assert [row[2:6] for row in moved["rows"]] == [row[2:6] for row in walled["rows"]]


@pytest.mark.parametrize("button", ["Step", "Play"])
def test_redo_is_kept_until_the_level_changes(serve, visit, button):
    page = visit(serve())
    first = settled(page)
    enter(page, "path-length target", 30)
    second = settled(page)
    press(page, "Undo")
    press(page, button)
    assert settled(page) == first
    press(page, "Redo")
    assert settled(page) == second

    opened = open_file(page, "drawn.txt", TEXT)
    press(page, button)
    assert settled(page)["rows"] != DRAWN
    press(page, "Undo")
    assert settled(page) == opened


def test_an_opened_level_stays_until_the_generator_is_started(serve, visit):
    page = visit(serve())
    open_file(page, "drawn.txt", TEXT)
    for detour in (lambda: choose(page, "binary_ctrl"), lambda: open_file(page, "sketch.txt", "@???\n????\n???D")):
        detour()
        press(page, "Undo")
        settled(page)
        page.mouse.click(*slider_point(page, "path-length", 12))
        page.reload()
        assert settled(page)["rows"] == DRAWN
        enter(page, "path-length target", 14)
        assert settled(page)["rows"] == DRAWN
    press(page, "Play")
    assert metrics_of("zelda", settled(page)["rows"])["path-length"] == 14


def test_a_sealed_room_round_the_key_is_impossible_and_left_alone(serve, visit):
    page = visit(serve())
    rows = [
        "@..........D",
        *["." + row + "......" for row in ("#####", "#...#", "#.K.#", "#...#", "#####")],
        *["." * 12] * 4,
    ]
    open_file(page, "room.txt", "\n".join(rows))
    page.get_by_title("Pin cells (P)").click()
    for start, end in (((1, 1), (5, 1)), ((5, 1), (5, 5)), ((5, 5), (1, 5)), ((1, 5), (1, 1)), ((3, 3), (3, 3))):
        drag(page, cell_point(page, rows, *start), cell_point(page, rows, *end))
    press(page, "Play")
    assert settled(page)["rows"] == rows
    expect(page.locator("#phase")).to_have_text("Impossible")
    expect(page.locator("#detail")).to_contain_text("shut the key in, away from the player")


def test_undo_in_a_field_shows_the_real_value(serve, visit):
    page = visit(serve())
    field = page.get_by_label("path-length target")
    for typed in ("30", "34"):
        field.select_text()
        page.keyboard.type(typed + "\n")
    page.keyboard.type("99")
    for length in (34, 30, 50):
        page.keyboard.press("Control+z")
        draft = settled(page)
        expect(field).to_have_value(str(length))
        assert draft["targets"].get("path-length", [50, 50]) == [length, length]


def test_space_pauses_after_a_click_and_presses_a_button_that_was_tabbed_to(serve, visit):
    page = visit(serve())
    for click in (lambda: press(page, "Reseed"), page.get_by_label("Pin paint").click):
        click()
        draft = settled(page)
        for offered in ("Play", "Pause"):
            page.keyboard.press("Space")
            expect(page.locator("#run")).to_have_attribute("aria-label", offered)
        assert settled(page) == draft
    expect(page.get_by_label("Pin paint")).not_to_be_checked()
    page.get_by_label("Height").press("Tab")
    page.keyboard.press("Space")
    assert settled(page)["seed"] == draft["seed"] + 1


@pytest.mark.parametrize("key", ["Tab", "Enter"])
def test_a_new_width_and_height_are_one_resize(serve, visit, key):
    page = visit(serve())
    first = settled(page)
    page.get_by_label("Width").fill("12")
    page.keyboard.press(key)
    assert settled(page) == first
    page.keyboard.type("14\n")
    rows = settled(page)["rows"]
    assert (len(rows[0]), len(rows)) == (12, 14)
    press(page, "Undo")
    assert settled(page) == first


def test_no_level_leaves_the_gallery_unasked(serve, visit):
    page = visit(serve(game="binary_ctrl"))
    resize(page, 8, 8)
    for batch in range(1, 5):
        press(page, "More like this")
        expect(page.locator("#shelf")).to_have_text(f"Made and kept ({8 * batch})")
    choose(page, "sokoban_ctrl")
    press(page, "Keep")
    expect(titles(page)).to_have_text(["Level 1"])
    expect(page.locator("#other-games")).to_contain_text("binary_ctrl are kept")
    page.reload()
    settled(page)
    choose(page, "binary_ctrl")
    press(page, "Later page")
    expect(titles(page)).to_have_text([f"Level {number}" for number in range(8, 0, -1)])


def test_a_file_is_not_mixed_with_levels_that_are_being_made(serve, visit, monkeypatch):
    is_open, fill = Event(), gallery.fill
    monkeypatch.setattr(gallery, "fill", lambda *terms: is_open.wait(120) and fill(*terms))
    page = visit(serve())
    press(page, "More like this")
    open_file(page, "two.txt", "@KD\n...\n\nDK@\n...\n")
    is_open.set()
    expect(page.locator("#shelf option")).to_have_text(["Made and kept (8)", "two.txt (2)"])
    expect(titles(page)).to_have_text(["two 1", "two 2"])


def test_a_game_that_is_picked_again_has_the_level_that_it_was_left_with(serve, visit):
    page = visit(serve())
    press(page, "Pause")
    rows = settled(page)["rows"]
    drag(page, cell_point(page, rows, 0, 5), cell_point(page, rows, 15, 5))
    painted = settled(page)
    choose(page, "sokoban_ctrl")
    assert choose(page, "zelda_ctrl") == painted
    # As when the arrow keys run down the list and back.
    page.get_by_label("Game or run").dispatch_event("change")
    page.wait_for_timeout(200)
    assert settled(page) == painted


def test_a_key_that_is_held_down_acts_once(serve, visit):
    page = visit(serve())
    for _ in range(3):
        page.keyboard.down("r")
    page.keyboard.up("r")
    assert settled(page)["seed"] == 1


def test_space_pauses_once_a_fields_entry_is_finished(serve, visit):
    page = visit(serve())
    field = page.get_by_label("path-length target")
    field.select_text()
    page.keyboard.type("30 .. 40\n ")
    expect(page.locator("#run")).to_have_attribute("aria-label", "Play")
    expect(field).to_have_value("30..40")
