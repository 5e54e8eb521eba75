"""The city and the park, in a real browser."""

import pytest
from playwright.sync_api import expect

import pcgrl
from tests.studio.browsing import settled
from tests.studio.pages import shown

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("game", "metric"), [("city_ctrl", "residential"), ("park_ctrl", "happiness")])
def test_it_opens_on_a_playable_level_and_shows_its_figure(serve, visit, tmp_path, game, metric):
    page = visit(serve(game=game))
    (tmp_path / "level.txt").write_text("\n".join(settled(page)["rows"]))
    (level,) = pcgrl.check(tmp_path / "level.txt", game=game)
    assert level.playable and shown(page, metric) == level.metrics[metric]
    expect(page.locator("#phase")).to_have_text("On target")
