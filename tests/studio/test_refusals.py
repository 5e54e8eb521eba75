"""A request that is refused or fails is answered, and the studio goes on."""

import json
import threading
import time

import pytest
from playwright.sync_api import expect

import pcgrl
from pcgrl.errors import InputError
from pcgrl.interrupts import check_interrupts
from pcgrl.studio.menu import Menu
from pcgrl.studio.tab import Tab
from tests.studio.browsing import PATIENCE_MS, settled
from tests.studio.pages import press
from tests.studio.serving import serving
from tests.studio.test_server import socket

pytestmark = pytest.mark.slow

POND = """
name = "pond"
width = 6
height = 5
examples = [["......", ".##...", "...#..", ".#....", "......"]]
tiles = [
    { name = "floor", char = ".", look = "floor" },
    { name = "wall", char = "#", look = "wall", share = 0.2 },
    { name = "water", char = "~", look = "water", share = 0.1 },
]
metrics = [
    { name = "regions", kind = "regions", walls = ["wall", "water"], target = 1, playable = 1 },
    { name = "water", kind = "count", tiles = ["water"], target = 0 },
]
"""


@pytest.fixture
def pond(tmp_path):
    (path := tmp_path / "pond.toml").write_text(POND)
    return path


def test_a_game_file_that_comes_to_be_refused_is_explained_and_can_be_mended(serve, visit, pond):
    page = visit(serve(game=str(pond)))
    pond.write_text(POND.replace("target = 0", "target = 3"))
    expect(page.locator("#phase")).to_have_text("Impossible")
    expect(page.locator("#detail")).to_contain_text("no example has any water")

    pond.write_text(POND)
    expect(page.locator("#phase")).to_have_text("On target")
    press(page, "Reseed")
    assert "~" not in "".join(settled(page)["rows"])


def test_the_search_goes_on_after_a_metric_in_python_has_failed(pond):
    calls = []

    @pcgrl.register_metric("walls-that-fail-once")
    def walls(level):
        calls.append(level)
        if len(calls) == 25:
            raise ValueError("out of luck")
        return (level == 1).sum()

    metric = '{ name = "walls", kind = "function", function = "walls-that-fail-once", target = 28 },'
    pond.write_text(POND.replace("examples =", "# examples =").replace("metrics = [", f"metrics = [{metric}"))
    menu = Menu(None, str(pond))
    tab = Tab(menu)
    draft = {"generator": menu.first, "rows": ["......"] * 5, "pins": ["000000"] * 5, "targets": {}, "seed": 0}
    phase, failures = "search", 0
    for _ in range(2000):
        try:
            frame = tab.edit(draft | {"edits": 1000})
        except InputError:
            failures += 1
            continue
        draft["rows"], phase = frame["rows"], frame["phase"]
        if phase != "search":
            break
    assert (phase, failures) == ("met", 1)


def test_closing_a_tab_ends_its_solver(monkeypatch):
    has_begun, has_ended = threading.Event(), threading.Event()

    def solve(_tab, _values):
        has_begun.set()
        try:
            for _ in range(PATIENCE_MS // 10):
                check_interrupts()
                time.sleep(0.01)
        except pcgrl.PcgrlError:
            has_ended.set()
            raise

    monkeypatch.setattr(Tab, "edit", solve)
    with serving(Menu()) as port:
        with socket(port) as tab:
            tab.send(json.dumps({"id": 1, "ask": "edit", "values": {}}))
            assert has_begun.wait(PATIENCE_MS / 1000)
        assert has_ended.wait(PATIENCE_MS / 1000)
