import os
import subprocess
import sys

import pytest

from pcgrl import InputError
from pcgrl.games.catalog import load_game, parse_game
from pcgrl.metrics.formula import evaluate_formula


def test_formulas():
    assert evaluate_formula("ceil(width / 2) * 3 - min(1, 2) + width // 2", {"width": 5}) == 10


@pytest.mark.parametrize(
    "formula", ["open('x')", "width.real", "9 ** 9", "1 / 0", "depth", "1 +", "1" * 300, "min()", "1e999"]
)
def test_a_formula_is_never_executed(formula):
    with pytest.raises(InputError, match="formula"):
        evaluate_formula(formula, {"width": 5})


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda game: game.update(format_version=2), "Upgrade pcgrl"),
        (lambda game: game["tiles"][1].update(char="."), "used twice"),
        (lambda game: game["tiles"][1].update(look="wal"), "Did you mean 'wall'"),
        (lambda game: game["metrics"][0].update(walls=["soild"]), "Did you mean 'solid'"),
        (lambda game: game["metrics"][0].update(wieght=2), "Did you mean 'weight'"),
    ],
)
def test_a_mistake_in_a_game_is_named(spoil, message):
    table = load_game("binary").model_dump(mode="json")
    assert parse_game(table, "game") == load_game("binary")
    spoil(table)
    with pytest.raises(InputError, match=message):
        parse_game(table, "game")


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    code = (
        "import numpy as np; from pcgrl.envs.kernels import jit, rng; out = np.zeros((1, 1));"
        "rng.draw_uniform(np.zeros(1, np.uint64), np.zeros(1, int), out); "
        "print(jit.CACHE_FOLDER, int(out[0, 0] * 2**16))"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "file")}
    result = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True, check=True)
    # SplitMix64's first output from state 0 is 0xE220A8397B1DCDAF.
    assert result.stdout.split() == ["None", str(0xE220)]
