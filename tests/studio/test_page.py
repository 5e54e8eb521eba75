"""The page in a real browser. What it shows is held against the plain-Python oracle."""

import json
import math
import shutil

import pytest
from playwright.sync_api import expect

import pcgrl
from pcgrl.studio.menu import Menu
from tests.studio.browsing import cell_point, drag, enter, resize, settled, slider_point
from tests.studio.pages import colours, download, find, keys_to, metrics_of, open_file, shown, start_playing
from tests.studio.serving import serving

pytestmark = pytest.mark.slow


def test_the_level_follows_its_sliders_and_is_played_to_its_end(serve, visit):
    page = visit(serve())
    assert metrics_of("zelda", settled(page)["rows"])["path-length"] == shown(page, "path-length") == 50

    drag(page, slider_point(page, "path-length", 50), slider_point(page, "path-length", 24))
    rows = settled(page)["rows"]
    assert metrics_of("zelda", rows)["path-length"] == shown(page, "path-length") == 24
    page.locator("#board").blur()
    dark = [[sum(colour) < 300 for colour in line] for line in colours(page, rows)]
    assert all(dark[y][x] == (char == "#") for y, row in enumerate(rows) for x, char in enumerate(row) if char in "#.")

    start_playing(page)
    for start, end, quest in (("@", "K", "Reach the key"), ("K", "D", "Reach the door")):
        expect(page.locator("#quest")).to_have_text(quest)
        for key in keys_to(rows, find(rows, start), find(rows, end), "#D"):
            page.keyboard.press(key)
    expect(page.locator("#won")).to_have_text("Solved in 24 moves, the fewest there can be.")
    page.keyboard.press("Escape")
    assert settled(page)["rows"] == rows

    page.get_by_label("path-length as a range").check()
    drag(page, slider_point(page, "path-length", 29), slider_point(page, "path-length", 45))
    drag(page, slider_point(page, "path-length", 19), slider_point(page, "path-length", 39))
    page.keyboard.press("ArrowRight")
    enter(page, "enemies target", "7+")
    metrics = metrics_of("zelda", settled(page)["rows"])
    expect(page.get_by_label("path-length target")).to_have_value("40..45")
    assert 40 <= metrics["path-length"] <= 45 and metrics["enemies"] >= 7
    assert {name: shown(page, name) for name in metrics} == metrics
    assert page.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]") == [1280, 640]


def test_pins_hold_through_reseeding_and_the_gallery_and_downloads_read_back(serve, visit):
    page = visit(serve())
    first = settled(page)["rows"]
    page.keyboard.press("Space")
    drag(page, cell_point(page, first, 2, 3), cell_point(page, first, 9, 3))
    page.get_by_title("player (3)").click()
    page.mouse.click(*cell_point(page, first, 0, 0))
    page.get_by_role("button", name="Reseed").click()
    page.get_by_role("button", name="Play", exact=True).click()
    rows = settled(page)["rows"]

    def is_good(rows):
        return rows[3][2:10] == "#" * 8 and rows[0][0] == "@" and metrics_of("zelda", rows)["path-length"] == 50

    assert is_good(rows) and rows[8:] != first[8:]
    assert pcgrl.check(download(page, "#download", "tmx"))[0].rows == rows

    page.get_by_role("button", name="More like this").click()
    expect(page.locator("#cards button")).to_have_count(8)
    levels = pcgrl.check(download(page, "#download-all", "tmj"))
    assert len({tuple(level.rows) for level in levels}) == 8 and all(is_good(level.rows) for level in levels)
    page.locator("#cards button").nth(2).click()
    assert settled(page)["rows"] == levels[2].rows
    record = json.loads((download(page, "#download", "jsonl") / "zelda_ctrl.jsonl").read_text())
    assert record["level"] == levels[2].rows and record["targets"]["path-length"] == [50, 50]


def test_stepping_painting_and_undoing_from_the_keyboard(serve, visit):
    page = visit(serve(game="binary_ctrl"))
    first = settled(page)["rows"]
    for key in ("Space", "r"):
        page.keyboard.press(key)
    start = settled(page)["rows"]
    page.keyboard.press(".")
    stepped = settled(page)["rows"]
    assert sum(a != b for a, b in zip("".join(start), "".join(stepped), strict=True)) == 1

    for key in ("2", "ArrowDown", "Shift+ArrowRight", "Shift+ArrowRight"):
        page.keyboard.press(key)
    painted = settled(page)
    assert painted["rows"][1][:3] == "###" and painted["pins"][1][:4] == "1110"
    for key, rows in (("Control+z", stepped), ("Control+z", start), ("Control+z", first), ("Control+Shift+z", start)):
        page.keyboard.press(key)
        assert settled(page)["rows"] == rows

    resize(page, 9, 16)
    assert settled(page)["rows"] == [row[:9] for row in start]
    enter(page, "Height", 999)
    expect(page.get_by_role("alert")).to_contain_text("height is a whole number from 1 to 256")
    enter(page, "path-length target", 30)
    page.get_by_label("Speed").press("ArrowLeft")
    expect(page.locator("#pace")).to_have_text("400/s")
    page.get_by_role("button", name="Play", exact=True).click()
    assert metrics_of("binary", settled(page)["rows"]) == {"regions": 1, "path-length": 30}

    page.keyboard.press("g")
    expect(page.locator("#quest")).to_have_text("Reach the green square")


def test_opened_files_are_judged_and_played(serve, visit):
    page = visit(serve())
    open_file(page, "walled.txt", "@#K\n.#D\n")
    expect(page.locator("#why")).to_have_text("The key cannot be reached from the player.")
    expect(page.get_by_role("button", name="Watch")).to_be_disabled()

    open_file(page, "locked.txt", "@D.\n..K\n")
    start_playing(page)
    for key in "dwsddwa":
        page.keyboard.press(key)
    expect(page.locator("#won")).to_have_text("Solved in 5 moves, the fewest there can be.")

    # The silver door bars the way until its key is held, and the gold key counts only after that door.
    rows = open_file(page, "keys.txt", "k@dKD\n")["rows"]
    expect(page.get_by_label("Game or run")).to_have_value("game:dungeon_ctrl")
    start_playing(page)
    for keys, quest in (("dd", "silver-key"), ("a", "silver-door"), ("dd", "gold-key"), ("d", "gold-door")):
        page.keyboard.type(keys)
        expect(page.locator("#quest")).to_have_text(f"Reach the {quest}")
    page.keyboard.press("d")
    expect(page.locator("#won")).to_have_text("Solved in 5 moves, the fewest there can be.")

    assert open_file(page, "broken.tmx", "<map>\n<layer")["rows"] == rows
    expect(page.get_by_role("alert")).to_contain_text("not valid XML")

    assert open_file(page, "puzzle.xsb", "#######\n#@$ .*#\n#     #\n#######\n")["rows"] == ["@$-.*", "-----"]
    expect(page.get_by_label("Game or run")).to_have_value("game:sokoban_ctrl")
    start_playing(page)
    for key in "aswdzdd":
        expect(page.locator("#quest")).to_have_text("Push 1 crate onto a target")
        page.keyboard.press(key)
    expect(page.locator("#won")).to_have_text("Solved in 4 moves. It can be done in 2.")


def test_a_long_level_is_painted_in_its_bands_and_watched(serve, visit):
    page = visit(serve(game="sokoban_ctrl"))
    rows = ["-" * 48] * 5 + ["X" * 20 + "--" + "X" * 26] * 2
    assert open_file(page, "strip.jsonl", json.dumps({"game": "smb_ctrl", "level": rows}))["rows"] == rows
    box = page.locator("#board").bounding_box()
    assert box["width"] < 4 * box["height"]
    page.get_by_title("coin (6)").click()
    page.mouse.click(box["x"] + box["width"] - 8, box["y"] + box["height"] - 8)
    assert settled(page)["rows"] == [*rows[:-1], rows[-1][:-1] + "o"]
    page.get_by_role("button", name="Watch").click()
    expect(page.locator("#quest")).to_have_text("Solved")
    expect(page.locator("#moves")).to_have_text("51 of 51")


def test_tabs_keep_their_own_levels_through_reloads_and_restarts(visit):
    with serving(Menu(game="sokoban_ctrl")) as port:
        first, second = visit(port), visit(port)
        enter(first, "sol-length target", 9)
        first.get_by_role("button", name="Reseed").click()
        drafts = settled(first), settled(second)
        assert [metrics_of("sokoban", draft["rows"])["sol-length"] for draft in drafts] == [9, 20]
        for page, draft in zip((first, second), drafts, strict=True):
            page.reload()
            assert settled(page) == draft
        expect(first.get_by_role("button", name="Undo")).to_be_enabled()
    expect(first.get_by_role("alert")).to_contain_text("Your level is kept")
    with serving(Menu(), port):
        expect(first.get_by_role("alert")).to_be_hidden()
        assert settled(first) == drafts[0]


def test_a_run_shows_its_curve_and_a_heatmap_that_sets_targets(serve, visit, run, monkeypatch):
    # The page reads none of the figures, which are slow to draw.
    monkeypatch.setattr("pcgrl.eval.outputs.planned_figures", lambda *_: {})
    run = run.rename(run.with_name("<img src=x onerror=alert(1)>"))
    data = pcgrl.evaluate(run, bins=3, maps=2, progress=False)
    longest = pcgrl.evaluate(run, eval_controls=["nearest-enemy"], bins=2, maps=2)
    shutil.rmtree(shutil.copytree(run, run.with_name("untrained")) / "checkpoints")
    page = visit(serve(game="sokoban_ctrl"))
    draft = settled(page)
    page.get_by_label("Game or run").select_option(label="untrained")
    expect(page.get_by_role("alert")).to_contain_text("has no checkpoint")
    expect(page.get_by_label("Game or run")).to_have_value("game:sokoban_ctrl")
    assert settled(page) == draft

    page.get_by_label("Game or run").select_option(label=run.name)
    expect(page.locator("#curve > svg polyline")).to_have_count(4)
    expect(page.get_by_label("Score", exact=True)).to_have_value("path-length reached")
    lengths = longest.metrics["path-length"].mean((1, 2))
    for near, length in zip(longest.ctrl_targets[0], lengths, strict=True):
        expect(page.get_by_label(f"nearest-enemy {near}: {length:.1f}")).to_be_visible()
    expect(page.locator("#heatmap .ramp")).to_have_text(f"0{max(1, math.ceil(lengths.max()))}")
    page.get_by_label("Evaluation").select_option(index=1)
    expect(page.get_by_label("Score", exact=True)).to_have_value("On target")
    page.get_by_label("Score", exact=True).select_option("Overall progress")
    near, length = data.ctrl_targets[0][0], data.ctrl_targets[1][1]
    page.get_by_label(f"nearest-enemy {near}, path-length {length}: {data.cell_scores[0, 1]:.2f}").click()
    metrics = metrics_of("zelda", settled(page)["rows"])
    assert (metrics["nearest-enemy"], metrics["path-length"]) == (near, length)


def test_a_users_game_has_its_own_tiles_and_its_text_stays_text(serve, visit, own_game):
    page = visit(serve(game=str(own_game)))
    rows = settled(page)["rows"]
    expect(page.locator("#about")).to_have_text("<img src=x onerror=alert(1)> & more")
    keys = keys_to(rows, find(rows, "&"), find(rows, "'"), "$")
    assert len(keys) == shown(page, "trip") == 9
    page.locator("#board").blur()
    seen = {pair for row, line in zip(rows, colours(page, rows), strict=True) for pair in zip(row, line, strict=True)}
    assert {pair for pair in seen if pair[0] in "<$"} == {("<", (255, 224, 128)), ("$", (0, 64, 192))}
    start_playing(page)
    for key in keys:
        page.keyboard.press(key)
    expect(page.locator("#won")).to_contain_text("Solved in 9 moves")
