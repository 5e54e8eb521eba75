"""Steps that once went wrong in the page. Related checks share a page, since each takes seconds to open."""

import json
from pathlib import Path
from threading import Event

import numpy as np
import pytest
from playwright.sync_api import expect

import pcgrl
from pcgrl.studio import downloads
from tests.studio.browsing import cell_point, drag, enter, resize, settled
from tests.studio.pages import (
    choose,
    download,
    find,
    give_file,
    open_file,
    press,
    start_playing,
    terrain,
    titles,
)

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
HALL = ["@..........K", *["." * 12] * 7, "b.s........D"]


def stroke(page, *cells):
    rows = settled(page)["rows"]
    for start, end in zip(cells, cells[1:] or cells, strict=False):
        drag(page, cell_point(page, rows, *start), cell_point(page, rows, *end))
        settled(page)


def test_an_impossible_level_is_left_alone_with_the_whole_reason(serve, visit):
    page = visit(serve())
    open_file(page, "hall.txt", "\n".join(HALL))
    enter(page, "path-length target", 19)
    stroke(page, (2, 2), (6, 2), (6, 6), (2, 6), (2, 2))
    press(page, "Play")
    walled = settled(page)
    assert "".join(walled["rows"]).count("#") == 16
    expect(page.locator("#detail")).to_contain_text("This room has no way in: the pinned walls shut it off at 3, 3")

    press(page, "Reseed")
    assert settled(page)["rows"] == walled["rows"]
    page.set_viewport_size({"width": 1024, "height": 640})
    page.keyboard.press("a")
    stroke(page, (1, 1), (7, 7))
    press(page, "Redraw area")
    assert settled(page)["rows"] == walled["rows"]
    enter(page, "enemies target", 1)
    expect(page.locator("#detail")).to_contain_text("That part is the pins, and all outside the area.")
    box, words = page.locator("#status").bounding_box(), page.locator("#detail")
    assert words.evaluate("(one) => one.scrollHeight <= one.clientHeight")
    assert words.bounding_box()["y"] + words.bounding_box()["height"] <= box["y"] + box["height"] + 1
    press(page, "Unpin all")
    expect(words).to_contain_text("keeps the part outside the area")
    expect(words).not_to_contain_text("pin")

    enter(page, "path-length target", 9999)
    expect(words).to_contain_text("path-length=9999")
    expect(page.get_by_label("path-length target")).to_have_value("9999")
    press(page, "More like this")
    expect(page.locator("#gallery-note")).to_contain_text("path-length=9999")


def test_brushes_seeds_and_lists_do_what_was_meant(serve, visit):
    page = visit(serve())
    open_file(page, "hall.txt", "\n".join(HALL))
    page.locator("#board").focus()
    for key in ("2", "ArrowDown", "Shift+ArrowRight", "Shift+ArrowRight", "a", "Shift+ArrowDown", "Shift+ArrowRight"):
        page.keyboard.press(key)
    assert settled(page)["area"] == [2, 1, 3, 2]
    page.keyboard.press("Control+z")
    draft = settled(page)
    assert draft["area"] is None and draft["rows"][1][:4] == "###."

    stroke(page, (8, 5), (14, 10))
    assert settled(page)["area"] == [8, 5, 11, 8]
    press(page, "Whole level")
    page.get_by_title("Pin cells (P)").click()
    stroke(page, (1, 0), (6, 0))
    page.get_by_title("player (3)").click()
    stroke(page, (0, 0), (4, 0))
    draft = settled(page)
    assert find(draft["rows"], "@") == (4, 0) and draft["pins"][0][:8] == "01111110"

    page.get_by_label("Pin paint").uncheck()
    page.reload()
    settled(page)
    expect(page.get_by_role("radio", name="player")).to_be_checked()
    expect(page.get_by_label("Pin paint")).not_to_be_checked()

    style = page.get_by_label("Style")
    style.select_option("This level")
    draft = settled(page)
    style.press("ArrowUp")
    expect(style).not_to_have_value("own")
    assert settled(page) == draft
    style.press("Escape")
    expect(style).to_have_value("own")
    for key in ("Home", "Enter"):
        style.press(key)
    assert settled(page)["style"] is None
    expect(style.locator("option", has_text="Like my level")).to_have_count(1)

    for typed, seed in (("42", 42), (None, 43), ("43", 43)):
        if typed:
            page.get_by_label("Seed", exact=True).fill(typed)
        press(page, "Reseed")
        assert settled(page)["seed"] == seed


def test_ticked_cards_move_and_go_together_and_a_long_download_shows_progress(serve, visit, monkeypatch):
    page, may_go_on, measured, calls = visit(serve()), Event(), downloads.measured, []
    open_file(page, "five.txt", "\n\n".join(f"; Hall {name}\n@K{'.' * at}D" for at, name in enumerate("ABCDE")))
    for name in "BD":
        page.get_by_label(f"Select Hall {name}").check()
    for button, order in (("Move later", "ACBED"), ("Move later", "ACEBD"), ("Move earlier", "ACBDE")):
        press(page, button)
        expect(titles(page)).to_have_text([f"Hall {name}" for name in order])
    page.locator(".card button", has_text="Hall B").press("Delete")
    expect(titles(page)).to_have_text([f"Hall {name}" for name in "ACE"])

    def measure_slowly(*terms):
        assert not calls or may_go_on.wait(120)
        calls.append(terms)
        return measured(*terms)

    monkeypatch.setattr(downloads, "measured", measure_slowly)
    page.locator("#shelf-format").select_option("jsonl")
    press(page, "Download 3 levels")
    expect(page.locator("#progress")).to_have_text("Writing: 1 of 3 levels")
    may_go_on.set()
    expect(page.locator("#progress")).to_be_hidden()


def test_a_lifted_target_does_not_keep_a_style_from_being_used(serve, visit, own_game):
    # So small a level in this style has more sea than that.
    sea = '{ name = "sea", kind = "count", tiles = ["sea"], target = 0 },'
    own_game.write_text(
        own_game.read_text().replace("metrics = [", f"metrics = [{sea}").replace("height = 6", "height = 7")
    )
    page = visit(serve(game=str(own_game)))
    page.get_by_label("Style").select_option("maze")
    expect(page.get_by_role("alert")).to_contain_text("the game's own target for sea")
    assert settled(page)["style"] is None
    enter(page, "sea target", "any")
    page.get_by_label("Style").select_option("maze")
    assert settled(page)["style"] == {"name": "maze"}
    expect(page.locator("#phase")).to_have_text("On target")


def test_a_platformer_gains_and_loses_sky(serve, visit):
    page = visit(serve(game="smb_ctrl"))
    resize(page, 30, 14)
    press(page, "Reseed")
    settled(page)
    page.get_by_title("Pin cells (P)").click()
    stroke(page, (0, 13), (5, 13))
    first = settled(page)
    resize(page, 30, 17)
    taller = settled(page)
    assert (taller["rows"], taller["pins"]) == (["-" * 30] * 3 + first["rows"], ["0" * 30] * 3 + first["pins"])
    resize(page, 30, 15)
    assert settled(page)["rows"] == taller["rows"][2:]


def test_more_like_a_small_puzzle_is_eight_puzzles_and_a_typo_is_named(serve, visit):
    def images(rows):
        grid = np.array(list(map(list, rows)))
        return {np.rot90(each, turns).tobytes() for each in (grid, grid.T) for turns in range(4)}

    page = visit(serve())
    Path("typo.xsb").write_text("; One\n#####\n#@$.#\n#####\n\n; Two\n######\n#@$x.#\n######\n")
    with pytest.raises(pcgrl.InputError, match="line 8") as refusal:
        pcgrl.check("typo.xsb")
    give_file(page, "typo.xsb")
    expect(page.get_by_role("alert")).to_contain_text(str(refusal.value).partition(", which has")[0])

    choose(page, "sokoban_ctrl")
    for count in (8, 16):
        press(page, "More like this")
        expect(titles(page)).to_have_count(count)
        expect(page.locator("#more")).to_have_text("More like this")
    assert len({min(images(level.rows)) for level in pcgrl.check(download(page, "#download-all", "jsonl"))}) == 16


def test_a_game_with_rules_speaks_in_a_players_words(serve, visit):
    page = visit(serve(game="mdungeon_ctrl"))
    # Three ogres are too many, so the one to the left is the mistake, and the floor beyond it is not.
    open_file(page, "lair.jsonl", json.dumps({"game": "mdungeon_ctrl", "level": ["..o@.o.o.D"]}))
    start_playing(page)
    expect(page.locator("#quest")).to_have_text("Reach the exit")
    press(page, "Soft-locks")
    expect(page.locator("#outlook")).to_contain_text("A step onto a marked cell")
    assert page.evaluate("import('/state.js').then(({state}) => state.scene.marks)") == [[2, 0]]
    page.keyboard.type("addddd")
    expect(page.locator("#won")).to_contain_text("You ran out of health.")

    page.keyboard.press("Escape")
    open_file(page, "ledge.jsonl", json.dumps({"game": "ddave_ctrl", "level": ["^@KD", "####"]}))
    start_playing(page)
    expect(page.locator("#quest")).to_have_text("Pick up the key and reach the exit")
    expect(page.locator("#counters")).to_have_text("keys 0")
    page.keyboard.press("a")
    expect(page.locator("#won")).to_contain_text("You touched the spike.")


def test_a_tile_and_a_rule_that_no_example_has_are_measured_and_played(serve, visit):
    text = (ROOT / "pcgrl/envs/mechanics_starter.toml").read_text()
    Path("mine.toml").write_text(text)
    page = visit(serve(game="mine.toml"))
    rows = settled(page)["rows"]
    for old, new in (
        (
            '    { name = "hero"',
            '    { name = "water", char = "w", look = "water", share = 0.05 },\n    { name = "hero"',
        ),
        ('lose = "here is lava"', 'lose = ["here is lava", "here is water"]'),
    ):
        assert old in text
        text = text.replace(old, new, 1)
    Path("mine.toml").write_text(
        text + '\n[[metrics]]\nname = "water"\nkind = "count"\ntiles = ["water"]\ntarget = 3\n'
    )
    expect(page.locator("[data-metric='water'] .now")).to_have_text("0")
    expect(page.locator("#phase")).to_have_text("Impossible")
    assert settled(page)["rows"] == rows
    open_file(page, "pool.txt", "w@kGF\n")
    expect(page.locator("[data-metric='water'] .now")).to_have_text("1")
    start_playing(page)
    page.keyboard.press("a")
    expect(page.locator("#won")).to_contain_text("You touched the water. Z")


def test_a_tiled_map_without_a_tile_map_shows_its_pictures_terrain_and_good_guesses(serve, visit):
    page, folder = visit(serve()), ROOT / "examples/tiled"
    files = [folder / name for name in ("floors/floor_1.tmx", "dungeon.tsx", "dungeon.png")]
    page.locator("#file").set_input_files(files)
    rows = page.locator("#meanings label")
    expect(rows.first).to_contain_text("of the terrain set Walls")
    # Two colours and four objects: the key and the door have the game's own names.
    expect(rows).to_have_count(6)
    expect(rows.locator("img")).to_have_count(6)
    press(page, "Open the map")
    expect(page.locator("#notice")).to_contain_text("Opened floor_1.tmx")
    (level,) = pcgrl.check(files[0], game="zelda_ctrl", tile_map=folder / "tiles.toml")
    assert settled(page)["rows"] == level.rows

    x, y = find(level.rows, ".")
    stroke(page, (x, y))
    back = download(page, "#download", "as opened")
    # The map still leads to its tileset by the path that it had.
    (back / "floors").mkdir()
    (edited,) = pcgrl.check(
        (back / "floor_1.tmx").rename(back / "floors/floor_1.tmx"), game="zelda_ctrl", tile_map=folder / "tiles.toml"
    )
    assert terrain(edited.rows) == terrain(settled(page)["rows"]) != terrain(level.rows)
