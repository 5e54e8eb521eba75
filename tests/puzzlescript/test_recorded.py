"""Against what the official engine recorded, on other people's games."""

import json
from pathlib import Path

import pytest

from pcgrl.errors import InputError
from pcgrl.play.puzzlescript.script import read_script
from tests.puzzlescript.recorded import replay, solver_for

SHARED = Path(__file__).parents[3] / "shared" / "puzzlescript"
pytestmark = pytest.mark.skipif(not SHARED.is_dir(), reason="other people's games are not part of the project")


def lines_of(name):
    return [json.loads(line) for line in (SHARED / name).read_text(encoding="utf-8").split("\n") if line]


def test_each_play_ends_on_the_same_board():
    cases = [case for case in lines_of("cases.jsonl") if not case["by_chance_or_clock"]]
    assert len(cases) == 375
    for case in cases:
        expected = [[sorted(case["kinds"][kind]) for kind in row] for row in case["cells"]]
        assert replay(case["source"], int(case["entry"]), case["inputs"]) == expected, case["name"]


def test_a_game_of_chance_or_the_clock_is_refused_by_its_line():
    refused = 0
    for case in (case for case in lines_of("cases.jsonl") if case["by_chance_or_clock"]):
        try:
            script = read_script(case["source"])
        except InputError as error:
            assert str(error).startswith("line "), case["name"]
            refused += 1
        else:
            # The word is only in a comment or a name.
            expected = [[sorted(case["kinds"][kind]) for kind in row] for row in case["cells"]]
            assert script and replay(case["source"], int(case["entry"]), case["inputs"]) == expected, case["name"]
    assert refused > 80


def test_each_level_has_the_same_fewest_moves():
    known = lines_of("fewest_moves.jsonl")
    assert len(known) == 54
    for line in known:
        script = read_script((SHARED / "games" / line["game"]).read_text(encoding="utf-8"))
        solver, grid = solver_for(script, script.levels[line["level"] - 1], "shortest", 500_000)
        solver.solve(grid)
        assert len(solver.solution) == line["fewest_moves"], line
