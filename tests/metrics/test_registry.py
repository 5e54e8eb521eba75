import runpy
from pathlib import Path
from typing import get_args

from pcgrl.games.catalog import game_from, load_game
from pcgrl.metrics.registry import KINDS, kind_named


def test_each_kind_is_listed_under_its_own_name():
    assert [get_args(kind_named(name).model_fields["kind"].annotation) for name in KINDS] == [(name,) for name in KINDS]


def test_the_docs_table_is_up_to_date():
    script = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "kinds_table.py"))
    page = script["PAGE"].read_text(encoding="utf-8")
    assert script["row"]("count") in page and page == script["updated_page"](), "Run python scripts/kinds_table.py"


def test_a_misspelt_tile_is_warned_of_by_a_kind_that_needs_at_least_one(caplog):
    table = load_game("loderunner_ctrl").model_dump(mode="json") | {"name": "typo"}
    next(metric for metric in table["metrics"] if metric["kind"] == "in-reach")["tiles"] = ["gould"]
    game_from(table, "typo")
    assert "leaves out one of its tiles: Unknown tile 'gould'" in caplog.text
