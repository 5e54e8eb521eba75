"""What the commands can do, done from the page: more metrics, the audit, exports, and other kinds of game."""

import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

import pcgrl
from pcgrl.studio import exporting
from pcgrl.studio.menu import Menu
from tests.puzzlescript.games import BRIDGES
from tests.studio.browsing import enter, saved, settled
from tests.studio.pages import open_file, press, shown, start_playing, titles
from tests.studio.serving import serving

pytestmark = pytest.mark.slow

PUZZLES = {"Fine": "@$--.", "Stuck": "@.--$", "Mirrored": ".--$@", "Easy": "@$.--"}


def test_a_shelf_is_audited_and_measured_as_check_does_it(serve, visit):
    page = visit(serve(game="sokoban_ctrl"))
    open_file(page, "pack.txt", "".join(f"; {title}\n{row}\n\n" for title, row in PUZZLES.items()))
    checked = pcgrl.check("pack.txt", game="sokoban_ctrl", targets={"search-effort": (0, 999)})
    press(page, "Audit")
    for kind, title in (("broken", "Stuck"), ("repeats", "Mirrored"), ("out of order", "Easy")):
        assert [level.title for level in checked if kind in level.audit] == [title]
        expect(page.locator("#audit tr", has=page.get_by_role("rowheader", name=kind)).locator("li")).to_contain_text(
            [title]
        )
    press(page, "Select those: repeats")
    press(page, "Delete")
    expect(titles(page)).to_have_text(["Fine", "Stuck", "Easy"])

    press(page, "Add a metric")
    page.get_by_role("checkbox", name="search-effort").check()
    press(page, "Measure these")
    expect(page.locator("[data-metric='search-effort'] .now")).to_have_text(str(checked[0].metrics["search-effort"]))
    page.reload()
    settled(page)
    press(page, "Work on a copy")
    enter(page, "search-effort target", 7)
    press(page, "Play")
    Path("made.txt").write_text("\n".join(settled(page)["rows"]))
    (made,) = pcgrl.check("made.txt", game="sokoban_ctrl", targets={"search-effort": 7})
    assert made.passed and shown(page, "search-effort") == 7 != checked[0].metrics["search-effort"]


def test_the_generator_in_hand_is_exported_with_its_size_style_and_targets(serve, visit, monkeypatch):
    asked = []

    def export(request, targets, destination):
        """The export's own tests run what it compiles."""
        asked.append((request.width, request.height, request.like, targets, destination.format))
        destination.folder.replace(destination.handed_over(), [])
        return destination.folder.path

    monkeypatch.setattr(exporting, "export_generator", export)
    page = visit(serve())
    rows = open_file(page, "hall.txt", "@..K..D\n.......\n.b...b.\n")["rows"]
    page.get_by_label("Style").select_option("This level")
    enter(page, "enemies target", "2..3")
    settled(page)
    press(page, "Export")
    with page.expect_download() as event:
        press(page, "For the web")
    ((*terms, targets, format),) = asked
    assert (terms, format, tuple(targets["enemies"])) == ([7, 3, [rows]], "web", (2, 3))
    assert event.value.suggested_filename == "zelda_ctrl_web.zip"
    assert "generator.js" in zipfile.ZipFile(event.value.path()).namelist()


def test_a_puzzlescript_file_opens_as_a_game_with_its_levels_and_stays_on_the_list(visit):
    with serving(Menu()) as port:
        page = visit(port)
        draft = open_file(page, "bridges.txt", BRIDGES.read_text())
        checked = pcgrl.check("bridges.txt")
        expect(titles(page)).to_have_text([level.title for level in checked])
        assert draft["rows"] == checked[0].rows and shown(page, "sol-length") == checked[0].metrics["sol-length"]
        saved(page)
        page.close()
    Path("bridges.txt").unlink()
    with serving(Menu()) as port:
        page = visit(port)
        assert settled(page) == draft
        press(page, "Watch")
        expect(page.locator("#quest")).to_have_text("Solved")


def test_a_dungeons_keys_are_shown_and_open_their_gates(serve, visit):
    page = visit(serve(game="castle_ctrl"))
    settled(page)
    expect(page.locator("#phase")).to_have_text("On target")
    start_playing(page)
    expect(page.locator("#counters span")).to_have_text(["red-key 0", "blue-key 0", "gold-key 0"])
    press(page, "Done")
    press(page, "Watch")
    expect(page.locator("#quest")).to_have_text("Solved")
    expect(page.locator("#counters span")).to_have_text(["red-key 1", "blue-key 1", "gold-key 1"])
