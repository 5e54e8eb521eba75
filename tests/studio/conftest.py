from contextlib import ExitStack

import pytest

from pcgrl.studio.menu import Menu
from tests.studio.serving import serving


@pytest.fixture
def serve():
    """Starts a server as `--run` and `--game` would, and gives its port."""
    with ExitStack() as stack:
        yield lambda run=None, game=None: stack.enter_context(serving(Menu(run, game)))


@pytest.fixture
def own_game(tmp_path):
    path = tmp_path / "island.toml"
    path.write_text("""
format_version = 1
name = "island"
description = "<img src=x onerror=alert(1)> & more"
width = 8
height = 6
controls = ["trip"]
tiles = [
    { name = "sand", char = "<", look = "#ffe080", share = 0.6 },
    { name = "sea", char = "$", look = "#0040c0", share = 0.36 },
    { name = "me", char = "&", look = "player", share = 0.02, piece = true },
    { name = "boat", char = "'", look = "crate", share = 0.02, piece = true },
]
metrics = [
    { name = "me", kind = "count", tiles = ["me"], target = 1, playable = 1, weight = 3 },
    { name = "boat", kind = "count", tiles = ["boat"], target = 1, playable = 1, weight = 3 },
    { name = "trip", kind = "route", stops = ["me", "boat"], walls = ["sea"], target = 9, playable = "solved" },
]
""")
    return path
