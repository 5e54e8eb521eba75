import json

from PIL import Image

import pcgrl
from tests import oracle


def test_json_tells_the_truth_about_each_level(run, cli):
    status, out, err = cli("infer", "-n", 12, "--json", "--target", "path-length=6..9", "--width", 8)
    levels = [json.loads(line) for line in out.splitlines()]
    assert (status, len(levels)) == (0, 12) and "rl_runs/tiny" in err
    for level in levels:
        assert list(level) == ["format_version", "game", "level", "metrics", "playable", "targets", "seed", "solution"]
        assert (level["metrics"], level["playable"]) == oracle.measure("zelda", level["level"])
        assert level["targets"]["path-length"] == [6, 9] and len(level["level"][0]) == 8
        assert (level["solution"] is not None) == level["playable"]


def test_a_levels_own_seed_makes_it_again(finished_run):
    levels = pcgrl.infer(finished_run, n=6, seed=7)
    assert len({tuple(level.rows) for level in levels + pcgrl.infer(finished_run, n=6, seed=8)}) == 12
    assert pcgrl.infer(finished_run, seed=levels[4].seed) == [levels[4]]


def test_rendering_saves_a_gif_and_changes_no_level(run, cli):
    status, out, err = cli("infer", "--render", "-n", 2, "--json")
    assert status == 0 and "infer.gif" in err
    assert out == cli("infer", "-n", 2, "--json")[1]
    with Image.open(run / "infer.gif") as gif:
        assert gif.n_frames > 4
