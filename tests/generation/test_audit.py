import json
from pathlib import Path

import numpy as np
import pytest

import pcgrl

SHORT, LONG = ["#####", "#@$.#", "#####"], ["######", "#@ $.#", "#  ###", "######"]
LONGER = ["#######", "#@  $.#", "#######"]
WON, STUCK = ["####", "#@*#", "####"], ["#####", "#$@.#", "#####"]


def write(levels, suffix=".xsb"):
    Path("pack").mkdir()
    for name, rows in levels.items():
        Path("pack", name + suffix).write_text("\n".join(rows) + "\n")


def turned(rows, turns=1):
    return ["".join(row) for row in np.rot90([list(row) for row in rows], turns)]


def padded(rows, tile):
    return [tile * (len(rows[0]) + 3), *(f"{tile}{row}{tile * 2}" for row in rows)]


def test_a_folder_ends_with_one_table(cli):
    write({"1": LONG, "2": WON, "3": STUCK, "4": SHORT, "5": turned(LONG), "10": padded(LONG, "#")})
    status, _, err = cli("check", "pack")
    assert status == 1
    assert err.replace("\\", "/").splitlines()[-6:] == [
        "Audit         Levels  Which",
        "broken        1       pack/3.xsb:1  1 crate tile can never be pushed to any target",
        "already won   1       pack/2.xsb:1  it starts solved",
        "repeats       2       pack/5.xsb:1  it is pack/1.xsb:1, turned or mirrored",
        "                      pack/10.xsb:1  it is the same as pack/1.xsb:1, but for its padding",
        "out of order  1       pack/4.xsb:1  sol-length falls to 1, from 2 in pack/1.xsb:1",
    ]


@pytest.mark.parametrize(
    ("levels", "fails_by"),
    [
        ([SHORT, LONG, LONGER], set()),
        ([SHORT, [row[::-1] for row in SHORT], LONG], {"--distinct"}),
        ([SHORT, LONGER, LONG], {"--order"}),
        ([SHORT, LONG, SHORT], {"--distinct", "--order"}),
        ([SHORT, LONG, WON, LONGER], set()),
    ],
)
def test_repeats_and_falls_fail_only_where_they_are_forbidden(cli, levels, fails_by):
    write({f"level{8 + at}": rows for at, rows in enumerate(levels)})
    assert cli("check", "pack")[0] == 0
    assert cli("check", "pack", "--distinct")[0] == ("--distinct" in fails_by)
    assert cli("check", "pack", "--order", "sol-length")[0] == ("--order" in fails_by)
    assert all(level.passed for level in pcgrl.check("pack", distinct=True, order="sol-length")) == (not fails_by)


ZELDA = ["@.K", "#.#", "D.b"]


@pytest.mark.parametrize(
    ("game", "first", "second", "is_repeat"),
    [
        *(("zelda_ctrl", ZELDA, turned(padded(ZELDA, "#"), turns), True) for turns in range(4)),
        ("zelda_ctrl", ZELDA, padded(padded(ZELDA, "#"), "."), True),
        ("zelda_ctrl", ZELDA, padded(ZELDA, "."), False),
        ("zelda_ctrl", ZELDA, ["@.K", "#.#", "Db."], False),
        ("binary_ctrl", ["..#", "#.#"], ["..#.", "#.##"], False),
        ("binary_ctrl", ["..#", "#.#"], ["..", ".#"], True),
        ("smb_ctrl", ["----", "X-XX", "X-XX"], ["----", "----", "X-XX", "X-XX"], True),
        ("smb_ctrl", ["----", "X-XX", "X-XX"], ["-----", "X-XXX", "X-XXX"], False),
    ],
)
def test_what_is_padding(game, first, second, is_repeat):
    write({"a": first, "b": second}, ".txt")
    assert ["repeats" in level.audit for level in pcgrl.check("pack", game=game)] == [False, is_repeat]


def test_each_game_has_its_own_order(cli):
    write({"a": LONGER, "c": [*LONGER[:2], "#  ####", "#######"]})
    Path("pack/b.txt").write_text("; pcgrl game: zelda_ctrl\n@KD\n")
    assert [level.audit for level in pcgrl.check("pack")] == [{}] * 3
    status, _, err = cli("check", "pack", "--order", "sol-length")
    assert status == 2 and "Unknown zelda_ctrl metric 'sol-length'" in err


def test_a_repeat_is_still_on_target(cli):
    write({"a": SHORT, "b": SHORT})
    status, out, err = cli("check", "pack", "--distinct", "--target", "crate=1", "--json")
    record = json.loads(out.splitlines()[1])
    assert status == 1 and "2 of 2 playable, 2 on target." in err
    assert not record["passed"] and record["problems"] == [record["audit"]["repeats"]]


def test_a_long_list_is_cut_and_counted(cli):
    Path("many.xsb").write_text("\n\n".join(["\n".join(SHORT)] * 26))
    err = cli("check", "many.xsb")[2]
    assert "repeats       25 " in err and err.count("it is the same as") == 20 and "and 5 more" in err
