import json
import shutil
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import pcgrl
from pcgrl.games.catalog import load_game
from pcgrl.generation.misses import Misses
from pcgrl.levels.level import grid_from_rows
from pcgrl.search.goal import resolve_goal
from pcgrl.search.measurement import describe_level
from pcgrl.search.problem import Problem
from tests import oracle
from tests.helpers import TINY, contents

FIXED = {
    "zelda_ctrl": {"player": (1, 1), "enemies": (2, 5), "regions": (1, 1), "nearest-enemy": (5, 999)},
    "binary_ctrl": {"regions": (1, 1)},
    "sokoban_ctrl": {"crate": (2, 3), "regions": (1, 1), "sol-length": (20, 20)},
}


def meets(game, rows, targets=None):
    metrics, playable = oracle.measure(game, rows)
    return playable and all(
        low <= metrics[name] <= high for name, (low, high) in (FIXED[game] | (targets or {})).items()
    )


def distance(first, second):
    return sum(a != b for a, b in zip("".join(first), "".join(second), strict=True))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "targets", "size"),
    [
        ("zelda_ctrl", {"path-length": (40, 50)}, {}),
        ("zelda_ctrl", {"enemies": (8, 8)}, {"width": 20, "height": 7}),
        ("binary_ctrl", {"path-length": (33, 33)}, {"width": 9, "height": 11}),
        ("sokoban_ctrl", {"sol-length": (27, 27)}, {}),
        ("sokoban_ctrl", {"crate": (1, 1), "sol-length": (6, 9)}, {"width": 6}),
        ("sokoban_ctrl", {}, {}),
    ],
)
def test_every_level_is_different_playable_and_as_asked(game, targets, size):
    levels = pcgrl.generate(game, n=12, targets=targets, **size)
    assert len({tuple(level.rows) for level in levels}) == 12
    for level in levels:
        assert meets(game, level.rows, targets) and targets.items() <= level.targets.items()
        assert oracle.measure(game, level.rows)[0].items() <= level.metrics.items()
        assert all(low <= level.metrics[name] <= high for name, (low, high) in level.targets.items())
        assert len(level.rows[0]) == size.get("width", len(level.rows))


@pytest.mark.slow
def test_levels_spread_over_a_range():
    levels = pcgrl.generate(n=30, targets=["path-length=20..60"])
    assert {level.metrics["path-length"] // 20 for level in levels} >= {1, 2}


def test_a_seed_repeats_the_batch_and_a_levels_seed_repeats_it():
    first, again, other = (pcgrl.generate("sokoban_ctrl", n=6, seed=seed) for seed in (3, 3, 4))
    assert first == again and [level.rows for level in first] != [level.rows for level in other]
    assert pcgrl.generate("sokoban_ctrl", seed=first[4].seed)[0].rows == first[4].rows


@pytest.mark.slow
@pytest.mark.parametrize(("asked", "cells"), [(14, 14), (0.56, 14)])
def test_min_distance(asked, cells):
    levels = pcgrl.generate("sokoban_ctrl", n=10, min_distance=asked)
    assert min(distance(a.rows, b.rows) for a, b in combinations(levels, 2)) >= cells


@pytest.mark.slow
def test_an_untrained_runs_misses_are_repaired_or_retried(run):
    levels = pcgrl.generate(run=run, n=8, targets={"path-length": 14})
    assert all(meets("zelda_ctrl", level.rows, {"path-length": (14, 14)}) for level in levels)
    assert "repair" in {level.stage for level in levels}


@pytest.mark.slow
def test_a_legacy_run_is_held_to_the_exact_rules():
    run = pcgrl.train("binary_ctrl", rules="legacy", width=7, height=7, frames=64, n_envs=2, threads=1, progress=False)
    levels = pcgrl.generate(run=run, n=30, targets={"path-length": 14})
    assert all(meets("binary_ctrl", level.rows, {"path-length": (14, 14)}) for level in levels)


def test_a_game_without_a_generator_is_searched():
    for level in pcgrl.generate("binary", n=3):
        assert oracle.measure("binary", level.rows)[0]["path-length"] >= level.targets["path-length"][0] >= 20


def test_files_and_the_report(cli):
    command = ("generate", "--game", "sokoban_ctrl", "-n", 4, "--out", "out", "--json")
    status, out, err = cli(*command)
    records = [json.loads(line) for line in out.splitlines()]
    assert status == 0 and "Made 4 of 4" in err and "by rollout" in err
    assert Path("out/details.jsonl").read_text().count("\n") == 4 and Image.open("out/contact_sheet.png").width > 500
    for number, record in enumerate(records, 1):
        assert Path(f"out/level_{number:04}.txt").read_text().split() == record["level"]
        assert len(record["solution"]) == 20 and record["targets"]["sol-length"] == [20, 20]
    before = contents(Path("out"))
    status, out, err = cli(*command, "--seed", 1)
    assert (status, out) == (2, "") and "--overwrite" in err and contents(Path("out")) == before
    assert cli(*command, "--overwrite")[0] == 0 and contents(Path("out")) == before


def test_printed_levels_can_be_checked(cli):
    Path("printed.txt").write_text(cli("generate", "-n", 3, "--target", "path-length=30")[1])
    status, out, _ = cli("check", "printed.txt", "--target", "path-length=30", "--json")
    assert status == 0 and len(out.splitlines()) == 3


def test_running_out_of_time_keeps_the_good_levels(cli):
    # A 2x1 map has three playable mazes.
    line = "generate --game binary_ctrl --width 2 --height 1 -n 4 --timeout 1 --out x.jsonl"
    status, _, err = cli(*line.split())
    assert status == 1 and "1 of 4 levels missing" in err and "too like" in err
    assert sorted(json.loads(line)["level"][0] for line in Path("x.jsonl").read_text().splitlines()) == [
        "#.",
        ".#",
        "..",
    ]


def test_a_miss_is_never_delivered():
    # No path in a 4x4 map is longer than 10.
    with pytest.raises(
        pcgrl.ShortfallError, match=r"nearest was playable, with path-length \d+ \(wanted 12\)"
    ) as error:
        pcgrl.generate("binary_ctrl", width=4, height=4, targets={"path-length": 12}, timeout=1, out="out")
    assert error.value.levels == [] and not Path("out").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--target path-length=400", "no path of over 360"),
        ("--target path-length=1", "being playable takes"),
        ("--target enemies=0", "--target nearest-enemy=0.."),
        ("--target enemies=254", "257 cells"),
        ("--target pathlength=4", "Did you mean"),
        ("--game binary_ctrl --target regions=3", "being playable takes regions=1"),
        ("--game sokoban_ctrl --target target=5", "difference"),
        ("--game sokoban_ctrl --target sol-length=1", "at least one move"),
        ("--game sokoban_ctrl --target crate=13", "27 cells"),
        ("--game binary_ctrl -n 3 --min-distance 0.9", "at most 2"),
        ("--min-distance 2.5", "whole number"),
        ("-n 0", "-n must"),
        ("--timeout nan", "--timeout"),
        ("--seed -1", "seed"),
        ("--repair", "--from"),
        ("--format xsb", "xsb"),
        ("--from missing.txt", "missing.txt"),
    ],
)
def test_what_cannot_be_done_is_refused_with_the_reason(cli, line, message):
    status, out, err = cli("generate", "--out", "out", *line.split())
    assert (status, out) == (2, "") and message in err and not list(Path().iterdir())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "width", "height", "targets"),
    [("zelda_ctrl", 256, 30, {"path-length": (60, 70)}), ("sokoban_ctrl", 3, 90, {"sol-length": (8, 8)})],
)
def test_a_large_map_is_filled_around_a_window(game, width, height, targets):
    for level in pcgrl.generate(game, n=2, width=width, height=height, targets=targets):
        assert (len(level.rows[0]), len(level.rows)) == (width, height) and meets(game, level.rows, targets)
        assert game != "zelda_ctrl" or "".join(level.rows).count("#") < 0.5 * width * height


@pytest.mark.slow
def test_a_wide_run_works_past_its_lookaheads_limit():
    run = pcgrl.train(**TINY | {"representation": "wide", "frames": 128}, progress=False)
    (level,) = pcgrl.generate(run=run, width=40, height=40, n=np.int64(1))
    assert len(level.rows) == 40 and meets("zelda_ctrl", level.rows)


@pytest.mark.slow
def test_a_network_in_torch_makes_the_same_first_level_alone_as_in_a_batch():
    run = pcgrl.train(**TINY | {"representation": "wide", "frames": 128}, progress=False)
    alone, together = (pcgrl.generate(run=run, n=count, seed=3) for count in (1, 6))
    assert alone[0].rows == together[0].rows and all(meets("zelda_ctrl", level.rows) for level in together)


def test_check_passes_over_nothing_in_a_folder_but_repeats():
    pcgrl.generate("sokoban_ctrl", n=2, out="all/as_text")
    pcgrl.generate("sokoban_ctrl", n=3, out="all", format="jsonl")
    Path("all/own.txt").write_text("; pcgrl game: sokoban_ctrl\n@$.\n")
    shutil.make_archive("all/backup", "zip", "all/as_text")
    Path("all/README.txt").write_text("Levels for the first world.\n")
    assert len(pcgrl.check("all")) == 6


@pytest.mark.parametrize("value", [[Path("a"), Path("b")], 3j, b"bytes"])
@pytest.mark.parametrize("keyword", ["game", "run", "sketch", "out", "tile_map", "timeout", "min_distance"])
def test_a_value_of_the_wrong_type_gets_a_message_that_names_its_keyword(keyword, value):
    with pytest.raises(pcgrl.InputError, match=keyword.replace("_", ".")):
        pcgrl.generate(**{keyword: value})


def test_a_map_too_small_for_any_playable_level_is_refused_for_its_size():
    with pytest.raises(pcgrl.InputError, match="the map is too small"):
        pcgrl.generate("zelda_ctrl", width=1, height=1)


@pytest.mark.parametrize(
    ("enemies", "asked", "is_named"), [(5, {}, True), (4, {}, False), (5, {"enemies": (2, 5)}, False)]
)
def test_a_miss_names_a_count_that_is_at_the_games_limit(enemies, asked, is_named):
    game = load_game("zelda_ctrl")
    problem, rows = Problem(game, 16, 1), ["@KD".rjust(16 - enemies, ".").rjust(16, "b")]
    misses = Misses(problem, 1)
    misses.add(
        describe_level(game, grid_from_rows(rows, game.characters)), resolve_goal(problem, asked | {"path-length": 9})
    )
    assert ("as many enemies as the game's target allows" in misses.describe()) == is_named
