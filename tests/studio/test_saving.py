"""Work outlasts the tab, the browser and the server, and an edit belongs to its card."""

import sqlite3
from contextlib import closing
from threading import Event

import pytest
from playwright.sync_api import expect

from pcgrl.errors import InputError
from pcgrl.studio import gallery
from pcgrl.studio.menu import Menu
from pcgrl.studio.messages import Changes
from pcgrl.studio.store import FILE_NAME, USUAL_FOLDER, WorkStore
from tests.studio.browsing import cell_point, enter, saved, settled
from tests.studio.pages import choose, download, give_file, open_file, press, titles
from tests.studio.serving import serving

HALLS = "Three halls, by Ann\n\n; Near\n@KD..\n\n; Far\n@K..D\n\n; Back\nD..K@\n"


def save(store, writer, state=None, revision=0, earlier_writer=None, **records):
    desk = {"id": "desk", "writer": writer, "earlier_writer": earlier_writer, "state": state}
    values = {"store": store.load(None, "desk")["store"], "revision": revision, "records": records, "desk": desk}
    return store.save(writer, Changes.parse(values))


def test_two_studios_in_one_folder_share_records_and_never_overwrite_a_desk():
    one, other = WorkStore(), WorkStore()
    first = save(one, "a", "level 1", kept="x", doomed="y")
    second = save(other, "b", "level 2", earlier_writer="a", added="z", doomed=None)
    assert (second["records"], second["isDeskTaken"]) == ({"kept": "x"}, False)
    third = save(one, "a", "level 3", first["revision"])
    assert (third["records"], third["isDeskTaken"]) == ({"added": "z", "doomed": None}, True)
    found = WorkStore().load("new tab", None)
    assert (found["records"], found["desk"]["state"]) == ({"kept": "x", "added": "z"}, "level 2")


def test_a_save_that_fails_half_way_changes_nothing(monkeypatch):
    def fill_disk(*_):
        raise sqlite3.OperationalError("database or disk is full")

    save(store := WorkStore(), "a", "level 1", card="old")
    monkeypatch.setattr("pcgrl.studio.store._save_desk", fill_disk)
    with pytest.raises(InputError, match="disk is full"):
        save(store, "a", "level 2", card="new")
    assert store.load("a", "desk")["records"] == {"card": "old"}


def test_a_newer_or_damaged_store_is_refused_and_left_alone():
    (store := WorkStore()).load("a", None)
    with closing(sqlite3.connect(path := USUAL_FOLDER / FILE_NAME)) as database:
        database.execute("PRAGMA user_version = 99")
    for data, words in ((path.read_bytes(), "Upgrade pcgrl"), (b"my notes" * 99, "not a database")):
        path.write_bytes(data)
        with pytest.raises(InputError, match=words):
            store.load("a", None)
        assert path.read_bytes() == data


def test_a_store_that_cannot_be_written_can_still_be_read(monkeypatch):
    save(store := WorkStore(), "a", "level 1", card="old")
    connect = sqlite3.connect
    monkeypatch.setattr(
        sqlite3, "connect", lambda path, *rest, **named: connect(f"{path.as_uri()}?mode=ro", *rest, uri=True, **named)
    )
    assert store.load("a", "desk")["records"] == {"card": "old"}
    with pytest.raises(InputError, match="readonly"):
        save(store, "a", "level 2")


def paint(page, x, y):
    page.mouse.click(*cell_point(page, settled(page)["rows"], x, y))


def halls(page):
    return (download(page, "#download-all", "as opened") / "halls.txt").read_text()


@pytest.mark.slow
def test_an_edit_is_its_cards_and_all_outlasts_the_tab_and_the_server(visit):
    with serving(Menu()) as port:
        page = visit(port)
        open_file(page, "halls.txt", HALLS)
        page.locator(".card button").nth(1).click()
        paint(page, 2, 0)
        expect(page.locator(".card .edited:visible")).to_have_count(1)
        assert halls(page) == HALLS.replace("@K..D", "@K#.D")
        press(page, "Undo")
        assert halls(page) == HALLS
        press(page, "Redo")
        press(page, "Work on a copy")
        paint(page, 3, 0)
        press(page, "Keep")
        left = settled(page)
        choose(page, "sokoban_ctrl")
        saved(page)
        page.close()
    with serving(Menu(game="zelda_ctrl")) as other_port:
        page = visit(other_port)
        assert settled(page) == left
        expect(page.locator("#shelf option")).to_have_text(["halls.txt (3)", "Made and kept (1)"])
        page.get_by_label("Select Level 1").check()
        page.get_by_label("Move to another shelf").select_option(label="halls.txt")
        assert halls(page) == HALLS.replace("@K..D", "@K#.D") + "\n; Level 1\n@K##D\n"
        for _ in range(3):
            press(page, "Undo")
        assert settled(page)["rows"] == ["@K#.D"]
        page.locator(".card button").nth(1).click()
        press(page, "Revert")
        assert halls(page).startswith(HALLS)


@pytest.mark.slow
def test_two_tabs_share_their_shelves_and_a_duplicated_tab_gets_its_own_level(serve, visit):
    first = visit(port := serve())
    open_file(first, "halls.txt", HALLS)
    saved(first)
    second = visit(port, storage=first.evaluate("({...sessionStorage})"))
    second.locator(".card button").nth(2).click()
    paint(second, 1, 0)
    paint(first, 3, 0)
    for page in (first, second):
        expect(page.locator(".card .edited:visible")).to_have_count(2)
    for page, rows in ((first, ["@KD#."]), (second, ["D#.K@"])):
        saved(page)
        page.reload()
        assert settled(page)["rows"] == rows
    assert halls(first) == HALLS.replace("@KD..", "@KD#.").replace("D..K@", "D#.K@")


@pytest.mark.slow
def test_a_folder_that_cannot_be_written_is_reported_and_the_work_waits_in_the_tab(serve, visit):
    USUAL_FOLDER.write_text("a file in the way")
    page = visit(serve(), dialogs_expected=True)
    draft = open_file(page, "halls.txt", HALLS)
    expect(page.locator("#unsaved")).to_contain_text("Your work is not being saved")
    assert halls(page) == HALLS
    with page.expect_event("dialog") as asked:
        page.reload()
    assert asked.value.type == "beforeunload" and settled(page) == draft
    USUAL_FOLDER.unlink()
    saved(page)
    expect(page.locator("#unsaved")).to_be_hidden()
    assert len(WorkStore().load("tab", None)["records"]) == 4
    assert WorkStore().source(page.evaluate("import('/state.js').then(({state}) => state.shelves[0].source)"))


@pytest.mark.slow
def test_a_tab_asks_before_closing_only_if_its_last_save_is_too_long_to_be_sure_of(serve, visit, monkeypatch):
    page, may_save, save = visit(serve()), Event(), WorkStore.save
    monkeypatch.setattr(WorkStore, "save", lambda *terms: may_save.wait(120) and save(*terms))
    is_asked = "!dispatchEvent(new Event('beforeunload', {cancelable: true}))"
    for count, expected in ((3, False), (300, True)):
        give_file(page, "halls.txt", "; Hall\n@KD..\n\n" * count)
        expect(page.locator("#shelf")).to_contain_text(f"({count})")
        assert page.evaluate(is_asked) is expected
    may_save.set()
    saved(page)
    assert not page.evaluate(is_asked)


@pytest.mark.slow
def test_a_studio_in_another_folder_takes_no_shelves_and_says_where_they_are(visit, monkeypatch, tmp_path):
    with serving(Menu()) as port:
        page, first = visit(port), USUAL_FOLDER.absolute()
        open_file(page, "halls.txt", HALLS)
        saved(page)
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    with serving(Menu(), port):
        expect(page.locator("#work-folder")).to_contain_text(
            f"{USUAL_FOLDER.absolute()}. Your earlier work is in {first}"
        )
        settled(page)
        saved(page)
        assert not WorkStore().load("tab", None)["records"]


@pytest.mark.slow
def test_a_sketch_can_be_had_back_and_edits_to_another_games_levels_are_named(serve, visit):
    page = visit(serve())
    sketch = "\n".join(["@" + "?" * 15, *["?" * 16] * 15]) + "\n"
    open_file(page, "halls.txt", sketch)
    press(page, "Revert")
    assert halls(page) == sketch

    levels = ('"zelda_ctrl", "level": ["@K..D"]', '"sokoban_ctrl", "level": ["@$.-"]')
    open_file(page, "both.jsonl", "".join(f'{{"game": {level}}}\n' for level in levels))
    paint(page, 2, 0)
    choose(page, "sokoban_ctrl")
    download(page, "#download-all", "as opened")
    expect(page.locator("#notice")).to_contain_text("lacks your changes to its levels of zelda_ctrl")


@pytest.mark.slow
def test_a_pack_that_was_cut_short_says_so_and_can_be_finished(serve, visit, monkeypatch):
    may_go_on, fill = Event(), gallery.fill

    def fill_slowly(run, order, stop, deliver):
        return fill(run, order, stop, lambda card: (deliver(card), may_go_on.wait(120)))

    monkeypatch.setattr(gallery, "fill", fill_slowly)
    page = visit(serve())
    page.get_by_text("Make a pack").click()
    enter(page, "Levels in the pack", 3)
    expect(titles(page)).to_have_count(1)
    page.reload()
    may_go_on.set()
    expect(page.locator("#unfinished")).to_contain_text("Cut short, at 1 of 3")
    expect(page.locator("#shelf")).to_contain_text("(1 of 3)")
    press(page, "Finish the pack")
    expect(page.locator("#shelf")).to_contain_text("(3)")
    expect(titles(page)).to_have_text([f"{number}. Level {number}" for number in (1, 2, 3)])
