"""Styles, areas, packs, the gallery and files, in a real browser."""

import json
import zipfile
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect

import pcgrl
from pcgrl.games.catalog import load_game
from pcgrl.styles.examples import named_style
from tests.helpers import TINY
from tests.studio.browsing import cell_point, drag, enter, resize, settled, slider_point
from tests.studio.pages import (
    choose,
    colours,
    download,
    give_file,
    metrics_of,
    open_file,
    press,
    shown,
    terrain,
    titles,
)
from tests.styles import reference

pytestmark = pytest.mark.slow

ROOMS = named_style("rooms", load_game("zelda_ctrl"))


def downloaded(page, format="jsonl"):
    return [level.rows for level in pcgrl.check(download(page, "#download-all", format), game="zelda_ctrl")]


def is_like(levels, examples):
    return (
        reference.windows(list(map(terrain, levels)), 3).keys()
        <= reference.windows(list(map(terrain, examples)), 3).keys()
    )


def test_a_style_is_chosen_by_name_or_made_from_levels(serve, visit):
    page = visit(serve())
    style = page.get_by_label("Style")
    assert not is_like([settled(page)["rows"]], ROOMS)
    style.select_option("rooms")
    draft = settled(page)
    assert is_like([draft["rows"]], ROOMS) and pcgrl.measure("zelda_ctrl", draft["rows"])["path-length"]

    style.select_option("This level")
    assert settled(page)["rows"] == draft["rows"]
    press(page, "More like this")
    expect(titles(page)).to_have_count(8)
    made = downloaded(page)
    assert is_like(made, [draft["rows"]]) and draft["rows"] not in made

    caves = named_style("caves", load_game("zelda_ctrl"))[:3]
    Path("caves.txt").write_text("\n\n".join(map("\n".join, caves)))
    with page.expect_file_chooser():
        style.select_option("Files…")
    give_file(page, "caves.txt")
    expect(style.locator("option:checked")).to_have_text("Like caves.txt")
    assert is_like([settled(page)["rows"]], caves)
    page.get_by_label("Select caves 2").check()
    style.select_option("The selected levels")
    draft = settled(page)
    assert draft["style"]["examples"] == caves[1:2] and is_like([draft["rows"]], caves[1:2])
    page.reload()
    assert settled(page) == draft


def test_a_styles_notes_and_fallbacks_reach_the_designer(serve, visit):
    page = visit(serve())
    open_file(page, "crowded.txt", "@.......\n.bbbbbb.\n.bbbb...\n......K.\n....D...\n")
    page.get_by_label("Style").select_option("This level")
    expect(page.locator("#notes")).to_contain_text("so those are widened: enemies=")
    page.get_by_label("Style").select_option("rooms")
    open_file(
        page,
        "pillar.txt",
        "\n".join([*("?????" + row + "????????" for row in ("???", "...", ".#.", "...")), *["?" * 16] * 12]),
    )
    expect(page.locator("#notes")).to_contain_text("This level has patterns that no example has, at the cells")
    press(page, "More like this")
    expect(page.locator(".card .warning").first).to_contain_text("It has ")
    open_file(page, "plain.txt", "\n".join(["." * 16] * 16))
    expect(page.locator("#notes")).not_to_contain_text("This level has")


def test_only_the_chosen_area_is_redrawn(serve, visit):
    page = visit(serve())
    first = settled(page)["rows"]

    def outside(rows):
        return [row[:4] + row[12:] if 3 <= y <= 10 else row for y, row in enumerate(rows)]

    page.keyboard.press("a")
    drag(page, cell_point(page, first, 11, 3), cell_point(page, first, 4, 10))
    press(page, "Redraw area")
    rows = settled(page)["rows"]
    assert rows != first and outside(rows) == outside(first) and metrics_of("zelda", rows)["path-length"] == 50
    press(page, "More like this")
    expect(titles(page)).to_have_count(8)
    assert all(outside(rows) == outside(first) for rows in downloaded(page))
    press(page, "Whole level")
    press(page, "Reseed")
    assert outside(settled(page)["rows"]) != outside(first)


def test_a_pack_ramps_and_is_downloaded_as_it_was_reordered(serve, visit):
    page = visit(serve())
    page.get_by_text("Make a pack").click()
    for label, value in (("First value", 20), ("Last value", 50), ("Levels in the pack", 4)):
        page.get_by_label(label).fill(str(value))
    press(page, "Make the pack")
    expect(page.locator(".card .asked")).to_contain_text(
        [f"path-length\N{NO-BREAK SPACE}{n}" for n in (20, 30, 40, 50)]
    )
    page.locator(".card button").nth(1).drag_to(page.locator(".card button").nth(0))
    page.get_by_label("Select Level 4").check()
    press(page, "Move earlier")
    page.get_by_label("Select Level 4").uncheck()
    expect(titles(page)).to_have_text(["1. Level 2", "2. Level 1", "3. Level 4", "4. Level 3"])
    for format in ("txt", "tmj", "ldtk"):
        assert [metrics_of("zelda", rows)["path-length"] for rows in downloaded(page, format)] == [30, 20, 50, 40]


def test_a_long_file_is_paged_and_its_cards_are_deleted_and_brought_back(serve, visit):
    page = visit(serve())
    levels = [["@K" + "." * number + "D"] for number in range(30)]
    open_file(page, "many.txt", "\n\n".join(f"; Hall {number}\n{row}" for number, (row,) in enumerate(levels)))
    names = [f"Hall {number}" for number in range(30)]
    expect(titles(page)).to_have_text(names[:24])
    page.get_by_label("Select Hall 1", exact=True).check()
    press(page, "Later page")
    expect(titles(page)).to_have_text(names[24:])
    expect(page.locator(".card").last).to_contain_text("path-length 31")
    page.get_by_label("Select Hall 28").check()
    assert downloaded(page) == [levels[1], levels[28]]
    press(page, "Delete")
    page.locator(".card button").last.press("Delete")
    assert page.locator(".card button").last.evaluate("(button) => button === document.activeElement")
    assert downloaded(page, "txt") == [levels[0], *levels[2:28]]
    page.reload()
    for words in ("1 deleted level", "2 deleted levels"):
        press(page, f"Bring back {words}")
    assert downloaded(page, "gvgai") == levels


def test_a_control_is_followed_past_what_is_playable(serve, visit):
    page = visit(serve(game="binary_ctrl"))
    for regions in (2, 10):
        page.mouse.click(*slider_point(page, "regions", regions))
        assert metrics_of("binary", settled(page)["rows"])["regions"] == regions
        expect(page.locator("#phase")).to_have_text("On target")
    expect(page.locator("#why")).to_contain_text("form 10 separate areas")
    press(page, "More like this")
    expect(titles(page)).to_have_count(8)
    assert {level.metrics["regions"] for level in pcgrl.check(download(page, "#download-all", "jsonl"))} == {10}


def test_a_zip_a_map_of_its_own_tiles_and_another_games_csv_open(serve, visit):
    page = visit(serve())
    made = pcgrl.generate("zelda_ctrl", n=2, out="maps", format="tmx")
    with zipfile.ZipFile("maps.zip", "w") as archive:
        for path in sorted(Path("maps").iterdir()):
            archive.write(path)
    open_file(page, "maps.zip")
    assert downloaded(page) == [level.rows for level in made]

    layer = {"type": "tilelayer", "width": 4, "height": 1, "data": [8, 3, 5, 6]}
    tiled = {"width": 4, "height": 1, "tilewidth": 8, "tileheight": 8, "tilesets": [{"firstgid": 1, "name": "art"}]}
    give_file(page, "own.tmj", json.dumps(tiled | {"layers": [layer]}))
    for tile, name in ((7, "player"), (2, "decoration"), (4, "key"), (5, "door")):
        page.get_by_label(f"art:{tile}").select_option(label=name)
    press(page, "Open the map")
    expect(page.locator("#notice")).to_contain_text("Opened own.tmj")
    assert settled(page)["rows"] == ["@.KD"]

    choose(page, "binary_ctrl")
    give_file(page, "lost.csv", "2,2,0\n")
    expect(page.get_by_role("alert")).to_contain_text("Pick its game first")
    (puzzle,) = pcgrl.generate("sokoban_ctrl", targets={"crate": 2}, out="puzzle.csv")
    choose(page, "sokoban_ctrl")
    assert open_file(page, "puzzle.csv")["rows"] == puzzle.rows


def test_an_edited_game_file_is_taken_up_or_its_error_is_shown(serve, visit, own_game):
    text, page = own_game.read_text(), visit(serve(game=str(own_game)))
    rows = open_file(page, "bay.txt", "&$'\n<<<\n")["rows"]
    assert shown(page, "trip") == 4
    own_game.write_text(text.replace('walls = ["sea"]', "walls = []"))
    expect(page.locator("[data-metric='trip'] .now")).to_have_text("2")

    press(page, "Keep")
    own_game.write_text(text.replace('walls = ["sea"]', 'walls = ["lake"]'))
    for _ in range(2):
        expect(page.locator("#banner")).to_contain_text("'lake'")
        expect(page.locator("[data-metric='trip'] .now")).to_have_text("?")
        expect(page.locator("#playable")).to_have_text("Unknown")
        expect(page.locator(".card")).to_contain_text("trip ?")
        expect(page.locator("#more")).to_be_disabled()
        page.reload()

    own_game.write_text(text.replace('char = "$"', 'char = "~"'))
    expect(page.get_by_role("alert")).to_contain_text("lacks some of this level's tiles")
    assert settled(page)["rows"] == ["&<'", "<<<"]
    own_game.write_text(text)
    expect(page.locator("[data-metric='trip'] .now")).to_have_text("4")
    assert settled(page)["rows"] == rows
    expect(page.locator("#banner")).to_be_hidden()


def test_a_run_has_the_files_present_art_and_rules(serve, visit, own_game):
    Image.new("RGB", (8, 8), (200, 0, 0)).save(sprite := own_game.with_name("sea.png"))
    own_game.write_text(text := own_game.read_text().replace("#0040c0", "sea.png"))
    pcgrl.train(progress=False, **TINY | {"game": own_game})
    Image.new("RGB", (9, 9), (0, 200, 0)).save(sprite)
    page = visit(serve(game=str(own_game)))
    expect(page.locator("#about")).to_contain_text("latest checkpoint")
    rows = open_file(page, "bay.txt", "&$'\n<<<\n")["rows"]
    assert colours(page, rows)[0][1] == (0, 200, 0)
    Image.new("RGB", (10, 10), (0, 0, 200)).save(sprite)
    expect(page.get_by_role("alert")).to_contain_text("file was edited")
    assert colours(page, settled(page)["rows"])[0][1] == (0, 0, 200)
    expect(page.locator("#banner")).to_be_hidden()

    own_game.write_text(text.replace('walls = ["sea"]', "walls = []"))
    expect(page.locator("#banner")).to_contain_text("other metrics than this run")
    expect(page.locator("[data-metric='trip'] .now")).to_have_text("2")


def test_a_narrow_window_shows_the_targets_with_the_level(serve, visit):
    page = visit(serve())
    page.set_viewport_size({"width": 600, "height": 800})
    for part in ("[data-metric='path-length']", "[data-metric='nearest-enemy']", "#board", "#run"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    page.mouse.click(*slider_point(page, "path-length", 30))
    enter(page, "enemies target", 4)
    metrics = metrics_of("zelda", settled(page)["rows"])
    assert (metrics["path-length"], metrics["enemies"]) == (30, 4)
    assert page.evaluate("document.documentElement.scrollWidth") <= 600


def test_the_training_tab_keeps_its_choices_and_shows_whole_names(serve, visit, run, monkeypatch):
    monkeypatch.setattr("pcgrl.eval.outputs.planned_figures", lambda *_: {})
    run = run.rename(run.with_name("zelda_ctrl_narrow_nearest-enemy_path-length_guard_seed-1234"))
    pcgrl.evaluate(run, bins=2, maps=1, progress=False)
    (scores,) = run.glob("eval/*_scores.json")
    name = "a_second_evaluation_whose_name_is_far_too_long_for_the_panel"
    scores.with_name(f"{name}_scores.json").write_bytes(scores.read_bytes())
    page = visit(serve(run))
    page.get_by_role("tab", name="Training").click()
    page.get_by_label("Evaluation").select_option(name)
    page.get_by_label("Score", exact=True).select_option("Overall progress")
    for leave in (page.get_by_role("tab", name="Gallery").click, page.reload):
        leave()
        page.locator("#heatmap").evaluate("(holder) => holder.replaceChildren()")
        page.get_by_role("tab", name="Training").click()
        expect(page.get_by_label("Evaluation")).to_have_value(name)
        expect(page.get_by_label("Score", exact=True)).to_have_value("Overall progress")
    for text in (run.name, name):
        words = page.locator("#training :is(h3, p)", has_text=text)
        assert words.evaluate("(one) => one.clientWidth > 0 && one.scrollWidth <= one.clientWidth")


def test_a_file_that_suits_the_open_game_stays_in_it(serve, visit):
    page = visit(serve())
    assert open_file(page, "floor.txt", "#####\n#...#\n#####\n")["generator"] == "game:zelda_ctrl"
    choose(page, "ddave_ctrl")
    assert open_file(page, "ledge.txt", "@.K.D\n#####\n")["generator"] == "game:ddave_ctrl"
    maze = json.dumps({"game": "binary_ctrl", "level": ["#..", "..#"]})
    assert open_file(page, "maze.jsonl", maze)["generator"] == "game:binary_ctrl"


def test_a_style_from_files_keeps_the_game_and_the_pins(serve, visit):
    page = visit(serve())
    rows = settled(page)["rows"]
    drag(page, cell_point(page, rows, 0, 0), cell_point(page, rows, 5, 0))
    before = settled(page)
    with page.expect_file_chooser():
        page.get_by_label("Style").select_option("Files…")
    give_file(page, "floors.txt", "\n\n".join("\n".join(terrain(rows)) for rows in ROOMS))
    expect(page.locator("#style option:checked")).to_have_text("Like floors.txt")
    after = settled(page)
    assert (after["generator"], after["pins"]) == (before["generator"], before["pins"])
    press(page, "Undo")
    assert settled(page) == before


def test_sketches_are_not_downloaded_as_levels(serve, visit):
    page = visit(serve())
    open_file(page, "two.txt", text := "@???????\n???????D\n\nD???????\n???????@\n")
    assert (download(page, "#download-all", "as opened") / "two.txt").read_text() == text
    page.locator("#shelf-format").select_option("tmx")
    press(page, "Download 2 levels")
    expect(page.get_by_role("alert")).to_contain_text("A sketch is not a level yet")


def test_a_styles_level_that_is_too_small_is_impossible_until_a_target_is_eased(serve, visit):
    page = visit(serve())
    open_file(page, "hall.txt", "@..K..D\n.......\n.b...b.\n")
    page.get_by_label("Style").select_option("rooms")
    settled(page)
    resize(page, 3, 2)
    assert len(settled(page)["rows"]) == 2
    expect(page.locator("#phase")).to_have_text("Impossible")
    expect(page.locator("#detail")).to_contain_text("nearest-enemy")
    enter(page, "nearest-enemy target", "any")
    expect(page.locator("#detail")).not_to_contain_text("nearest-enemy")


def test_going_back_to_a_games_own_style_draws_in_it(serve, visit):
    page = visit(serve(game="ddave_ctrl"))
    page.get_by_label("Style").select_option("This level")
    enter(page, "Seed", 5)
    rows = settled(page)["rows"]
    page.get_by_label("Style").select_option("The game's own")
    assert settled(page)["rows"] != rows


def test_a_packs_ramp_suits_the_levels_size_until_the_designer_sets_it(serve, visit):
    page = visit(serve())
    press(page, "Pause")
    page.get_by_text("Make a pack").click()
    last = page.get_by_label("Last value")
    usual = last.input_value()
    resize(page, 8, 8)
    expect(last).not_to_have_value(usual)
    last.fill("17")
    resize(page, 9, 9)
    settled(page)
    expect(last).to_have_value("17")
