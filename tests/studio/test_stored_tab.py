"""What the second release's page kept in a tab's storage still opens."""

import json

import pytest
from playwright.sync_api import expect

from tests.stored.releases import recorded
from tests.studio.browsing import saved, settled
from tests.studio.pages import press, titles


@pytest.mark.slow
def test_its_level_history_and_gallery_open_and_then_outlast_the_tab(serve, visit):
    record = recorded("v2", "studio")
    page = visit(serve(), storage=record["storage"])
    saved(page)
    assert not record["storage"].keys() & page.evaluate("({...sessionStorage})").keys()
    page.close()
    page = visit(serve())
    draft = settled(page)
    for part in ("rows", "pins", "targets", "seed"):
        assert draft[part] == record["level"][part]
    expect(titles(page)).to_have_text(record["cards"])
    press(page, "Redo")
    assert settled(page)["rows"] == record["after_redo"]
    press(page, "Undo")
    press(page, "Undo")
    assert settled(page)["rows"] == record["after_undo"]


@pytest.mark.slow
def test_its_deleted_cards_can_still_be_brought_back(serve, visit):
    storage, key = recorded("v2", "studio")["storage"], "pcgrl-studio-2-gallery"
    gallery = json.loads(storage[key])
    (card,) = gallery["kept"]["shelves"][0]["cards"]
    deleted = (("Deleted first", 1), ("Deleted last", 0))
    gallery["kept"]["deletions"] = [{"shelf": 0, "cards": [[place, card | {"title": name}]]} for name, place in deleted]
    page = visit(serve(), storage=storage | {key: json.dumps(gallery)})
    for names in (["Deleted last", "Level 1"], ["Deleted last", "Deleted first", "Level 1"]):
        press(page, "Bring back 1 deleted level")
        expect(titles(page)).to_have_text(names)
