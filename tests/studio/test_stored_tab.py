"""What the second release's page kept in a tab's storage still opens."""

import pytest
from playwright.sync_api import expect

from tests.stored.releases import recorded
from tests.studio.browsing import settled
from tests.studio.pages import press, titles

# It runs after the page's own last save.
REPLACE_STORAGE = """(entries) => addEventListener("pagehide", () => {
    sessionStorage.clear();
    Object.assign(sessionStorage, entries);
})"""


@pytest.mark.slow
def test_its_level_history_and_gallery_open(serve, visit):
    record, page = recorded("v2", "studio"), visit(serve())
    page.evaluate(REPLACE_STORAGE, record["storage"])
    page.reload()
    draft = settled(page)
    for part in ("rows", "pins", "targets", "seed"):
        assert draft[part] == record["level"][part]
    expect(titles(page)).to_have_text(record["cards"])
    press(page, "Redo")
    assert settled(page)["rows"] == record["after_redo"]
    press(page, "Undo")
    press(page, "Undo")
    assert settled(page)["rows"] == record["after_undo"]
