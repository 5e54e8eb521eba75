"""Playing in a real browser, by the server's rules."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

import pcgrl
from tests.studio.pages import colours, open_file, press, start_playing

pytestmark = pytest.mark.slow

VOLCANO = Path(__file__).parents[2] / "examples/platformer/volcano.toml"


def scene(page):
    return page.evaluate("import('/state.js').then(({state: {scene}}) => ({at: scene.at, height: scene.height}))")


def between_ticks(page, *events):
    """Sends (type, key) events all at once. Sent one by one, a tick may part them, which makes another jump."""
    send = "([type, key]) => document.activeElement.dispatchEvent(new KeyboardEvent(type, {key, bubbles: true}))"
    page.evaluate(f"(events) => events.forEach({send})", [list(event) for event in events])


def test_a_lost_puzzle_says_so_and_shows_its_soft_locks(serve, visit):
    page = visit(serve(game="sokoban_ctrl"))
    rows = open_file(page, "puzzle.txt", "--@--\n--$.-\n-----\n")["rows"]
    start_playing(page)
    page.keyboard.press("ArrowDown")
    expect(page.locator("#outlook")).to_contain_text("can no longer be won")
    page.keyboard.press("z")
    expect(page.locator("#outlook")).to_be_empty()
    press(page, "Soft-locks")
    expect(page.locator("#outlook")).to_contain_text("can never reach a target")
    page.wait_for_timeout(100)
    marked = [[red - blue > 50 for red, _, blue in line] for line in colours(page, rows)]
    assert marked[0] == marked[2] == [True] * 5 and (marked[1][0], marked[1][1], marked[1][4]) == (True, False, True)


def test_a_platformer_is_run_and_jumped_as_time_passes(serve, visit):
    page = visit(serve(game="smb_ctrl"))
    open_file(page, "pit.jsonl", json.dumps({"game": "smb_ctrl", "level": ["-" * 8] * 5 + ["X---XXXX"] * 2}))
    start_playing(page)
    expect(page.locator("#move-keys")).to_contain_text("Space jump")
    page.keyboard.down("ArrowRight")
    expect(page.locator("#won")).to_contain_text("The player fell")
    page.keyboard.up("ArrowRight")

    page.keyboard.press("r")
    expect(page.locator("#won")).to_be_hidden()
    # Only a real Space could also press a button. The jump's length depends on how long it is held.
    page.keyboard.press("Space")
    expect(page.locator("#moves")).to_contain_text(re.compile("[1-9][0-9]* moves"))
    expect(page.locator("#playbar")).to_be_visible()

    page.keyboard.press("r")
    expect(page.locator("#moves")).to_contain_text(re.compile("(^|[^0-9])0 moves"))
    between_ticks(page, ("keydown", " "), ("keyup", " "))
    # One tap, and the ticks after it bring the player down again.
    expect(page.locator("#moves")).to_contain_text("3 moves")
    assert scene(page)["at"] == [-2, 4]
    between_ticks(page, ("keydown", "ArrowUp"), ("keydown", "ArrowRight"))
    expect(page.locator("#won")).to_contain_text("Solved in")


def test_a_games_own_hazards_and_tall_player_are_played(serve, visit):
    page = visit(serve(game=str(VOLCANO)))
    open_file(page, "lake.txt", "-----\n" * 5 + "X^^^X\nXXXXX\n")
    start_playing(page)
    assert scene(page)["height"] == 2
    page.keyboard.down("d")
    expect(page.locator("#won")).to_contain_text("That is deadly")


def test_a_platformer_that_may_go_left_is_won_by_turning_back(serve, visit):
    Path("back.toml").write_text(
        VOLCANO.read_text().replace("flush_ends = true", "flush_ends = true\nmay_go_left = true")
    )
    page = visit(serve(game="back.toml"))
    # The wall is too high for one jump, and the only ledge lies behind the step.
    rows = ["--------"] * 3 + ["------XX", "-XXX--XX", "------XX", "------XX", "-----XXX", "-----XXX", "XXXXXXXX"]
    open_file(page, "cliff.txt", "\n".join(rows))
    (level,) = pcgrl.check("cliff.txt", game="back.toml")
    assert level.playable and set(level.moves) & set("lL")
    press(page, "Watch")
    expect(page.locator("#quest")).to_have_text("Solved")
    assert (
        page.evaluate("import('/state.js').then(({state}) => state.scene.trail)")[:-1]
        == [list(cell) for cell in level.path][: len(level.moves)]
    )

    page.keyboard.press("Escape")
    start_playing(page)
    start = scene(page)["at"][0]
    for moves, (key, x) in enumerate((("ArrowRight", 1), ("ArrowRight", 2), ("ArrowLeft", 1)), 1):
        between_ticks(page, ("keydown", key), ("keyup", key))
        expect(page.locator("#moves")).to_contain_text(re.compile(f"^{moves} move"))
        assert scene(page)["at"][0] == start + x


def test_counters_are_shown(serve, visit, own_game):
    route = 'kind = "route", stops = ["me", "boat"], walls = ["sea"], target = 9'
    own_game.write_text(
        own_game.read_text().replace(
            route, 'kind = "reach", source = "me", tiles = ["boat"], walls = ["sea"], target = 100'
        )
    )
    page = visit(serve(game=str(own_game)))
    open_file(page, "boats.txt", "&''\n")
    start_playing(page)
    for left in (2, 1):
        expect(page.locator("#counters")).to_have_text(f"left {left}")
        page.keyboard.press("d")
    expect(page.locator("#won")).to_have_text("Solved in 2 moves.")


def test_a_game_whose_moves_are_rules_in_its_file_is_played(serve, visit):
    page = visit(serve(game="mdungeon_ctrl"))
    open_file(page, "lair.jsonl", json.dumps({"game": "mdungeon_ctrl", "level": ["oo@oD"]}))
    start_playing(page)
    page.keyboard.type("aa")
    expect(page.locator("#counters")).to_contain_text("health 1")
    expect(page.locator("#outlook")).to_contain_text("can no longer be won")
    page.keyboard.type("zddd")
    expect(page.locator("#won")).to_have_text("Solved in 4 moves. It can be done in 2.")
