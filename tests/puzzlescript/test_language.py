"""Each part of the language, against what the manual says that it does."""

from contextlib import suppress

import pytest

from pcgrl.errors import InputError
from pcgrl.play.puzzlescript.board import WORK_LEFT
from pcgrl.play.puzzlescript.machine import MOST_WORK
from pcgrl.play.puzzlescript.script import read_script
from pcgrl.play.solver import OUT_OF_MEMORY
from tests.puzzlescript.games import PUSH, game, play
from tests.puzzlescript.random_games import random_game
from tests.puzzlescript.recorded import names_in, solver_for

CHAIN = "[ > crate | crate ] -> [ > crate | > crate ]"
STICK = "[ moving crate | crate ] -> [ moving crate | moving crate ]"
FALL = "down [ stationary crate ] -> [ down crate ] again"


@pytest.mark.parametrize(
    ("rules", "levels", "moves", "after"),
    [
        ("", "pc.", "r", "pc."),
        ("", "pt.", "rlul", "pt."),
        ("", "pp./p.w", "rr", ".pp/.pw"),
        (PUSH, "pct", "rr", ".po"),
        (PUSH, "pcc.", "r", "pcc."),
        (f"{CHAIN}\n{PUSH}", "pcc.", "r", "pcc."),
        (f"{CHAIN}\n+ {PUSH}", "pcc.", "r", ".pcc"),
        (f"startloop\n{CHAIN}\n{PUSH}\nendloop", "pcc.", "r", ".pcc"),
        (f"horizontal {PUSH}", "p/c/.", "d", "p/c/."),
        ("[ < player | crate ] -> [ < player | < crate ]", ".pc", "l", "pc."),
        ("[ ^ player | crate ] -> [ ^ player | wall ]", ".../cpc", "u", ".p./c.w"),
        ("[ perpendicular player | crate ] -> [ player | perpendicular crate ]", "../pc", "u", ".c/p."),
        ("[ > player | pushable ] -> [ > player | > pushable ]", "pb./c../...", "rld", "..b/p../c.."),
        ("[ > player | pushable ] -> [ pushable | player ]", "pb", "r", "bp"),
        ("[ player | thing ] -> [ player | ]", "tpo", "x", ".p."),
        ("late [ o ] -> [ box ]", "poc", "x", "pbc"),
        ("late [ crate no target ] -> [ ]", "poc", "x", "po."),
        ("[ action player | ] -> [ player | no pushable ]", "bpw", "x", ".pw"),
        ("[ > player | ... | crate ] -> [ | ... | player ]", "p.c.c", "r", "..p.c"),
        ("[ action player | ... | crate | ... | box ] -> [ player | ... | | ... | ]", "p.c.bb", "x", "p....b"),
        ("[ moving player ] [ crate ] -> [ moving player ] [ moving crate ]", "p./c.", "r", ".p/.c"),
        ("[ > player ] -> [ > box ]", "p.", "r", ".b"),
        ("[ > player ] -> [ player ]", "p.", "r", "p."),
        ("late right [ player | crate ] -> [ player | box ]", "p.c", "r", ".pb"),
        (f"{PUSH}\n+ {STICK}", "pc./.cw", "r", ".pc/.cw"),
        (f"rigid {PUSH}\n+ rigid {STICK}", "pc./.cw", "r", "pc./.cw"),
        (f"rigid {PUSH}\n+ rigid {STICK}", "pc./.c.", "r", ".pc/..c"),
        (FALL, "pc/../../..", "x", "p./../../.c"),
        (FALL.removesuffix(" again"), "pc/../..", "x", "p./.c/.."),
        ("[ crate ] -> [ box ]\nlate [ player target ] -> cancel", "ptc", "r", "ptc"),
        ("late [ player target ] -> restart", "p.t", "rr", "p.t"),
        ("late [ player target ] -> checkpoint", "pt..", "rrrR", ".q.."),
        ("late [ player target ] -> checkpoint\nlate [ player | wall ] -> restart", "pt..w", "rrr", ".q..w"),
        ("late [ player target ] -> win", "pt", "r", ".q!"),
        ("late [ player target ] -> win cancel", "pt", "r", "pt"),
        ("[ crate ] -> [ box ] message Well :( (done\n[ wall ] -> [ ]", "pcw", "x", "pb."),
    ],
)
def test_rules(rules, levels, moves, after):
    assert play(moves, rules=rules, levels=levels) == after


@pytest.mark.parametrize("prelude", ["", "run_rules_on_level_start"])
def test_a_start_that_meets_the_conditions_wins_after_a_rules_restart_but_not_the_players(prelude):
    parts = {"rules": "late [ player target ] -> restart", "levels": "pt", "wins": "no crate", "prelude": prelude}
    assert (play("r", **parts), play("R", **parts)) == ("pt!", "pt")


@pytest.mark.parametrize(
    ("wins", "levels", "is_won"),
    [
        ("no crate", "pt", True),
        ("no crate", "pc", False),
        ("some crate", "pc", True),
        ("some crate on target", "poc", True),
        ("some crate on target", "ptc", False),
        ("no crate on target", "ptc", True),
        ("all crate on target", "poc", False),
        ("all target on crate", "poc", True),
        ("all crate on target", "p.", True),
        ("some o", "ptc", False),
        ("no thing", "pt", False),
        ("some crate\nno box", "pcb", False),
        ("", "p.", False),
    ],
)
def test_win_conditions(wins, levels, is_won):
    assert play("x", wins=wins, levels=levels).endswith("!") == is_won


def test_the_preludes_options():
    mark = "[ crate ] -> [ box ]"
    assert play("l", rules=mark, levels="pc", prelude="require_player_movement") == "pc"
    assert play("", rules=mark, levels="pc", prelude="run_rules_on_level_start") == "pb"
    assert play("", rules=mark, levels="pc") == "pc"
    assert read_script(game(prelude="noaction")).letters == "udlr"


def test_a_cell_with_no_background_gets_the_levels_own():
    text = game(objects="grass g\ngreen\nsand s\nyellow", legend="background = grass or sand", levels="ps/sg")
    script = read_script(text.replace("background .\nblack\n", ""))
    solver, grid = solver_for(script, script.levels[0])
    names = [script.cast.objects[value - 1].name for value in solver.layers_in(solver.start(grid))[..., 0].ravel()]
    assert names == ["sand", "sand", "sand", "grass"]


def test_a_group_that_loops_is_stopped_and_play_goes_on():
    assert play("r", rules="[ crate ] -> [ box ]\n+ [ box ] -> [ crate ]", levels="p.c") == ".pc"


def test_again_that_never_ends_loses_the_level():
    flip = "[ crate ] -> [ wall ]\n[ box ] -> [ crate ] again\n[ wall ] -> [ box ] again"
    assert play("x", rules=flip, levels="pc").endswith("?")


def test_a_move_that_would_take_very_long_has_no_known_result():
    rules = "[ ] [ ] [ ] [ ] [ ] [ crate ] -> [ ] [ ] [ ] [ ] [ ] [ box ]"
    assert play("x", rules=rules, levels="/".join(["pc" + "." * 18] * 20)).endswith("unknown")


def test_looking_for_matches_stops_once_a_move_has_taken_too_long():
    script = read_script(game(rules="[ crate | ... | crate | ... | box ] -> win", levels="pb" + "c" * 254 + "/c" * 127))
    solver, grid = solver_for(script, script.levels[0])
    position = solver.after(solver.start(grid), 0)
    assert position.status == OUT_OF_MEMORY
    # Looking on to the end would take many times the limit.
    assert solver.machine.board.registers[WORK_LEFT] > -MOST_WORK // 100


@pytest.mark.parametrize("mode", ["shortest", "exhaustive", "guided"])
def test_each_search_finds_a_solution_that_wins(mode):
    parts = {"rules": PUSH, "wins": "all crate on target", "levels": "p..../.c.c./..t.t", "prelude": "noaction"}
    script = read_script(game(**parts))
    solver, grid = solver_for(script, script.levels[0], mode, 10_000)
    solver.solve(grid)
    assert play(solver.solution, **parts).endswith("!")
    if mode != "guided":
        assert len(solver.solution) == fewest_moves_by_playing(script)


def fewest_moves_by_playing(script):
    solver, grid = solver_for(script, script.levels[0])
    layer = seen = {solver.start(grid)}
    for moves in range(1, 100):
        layer = {solver.after(position, move) for position in layer for move in range(4)} - seen
        if any(position.status for position in layer):
            return moves
        seen = seen | layer
    return None


def test_the_guided_search_solves_what_is_out_of_the_shortest_ones_reach():
    room = "p" + "." * 11 + "/" + ".c.c.c.c.c../" + "............/" * 6 + ".t.t.t.t.t.."
    parts = {"rules": PUSH, "wins": "all crate on target", "levels": room}
    script = read_script(game(**parts))
    (shortest, grid), (guided, _) = (
        solver_for(script, script.levels[0], mode, 50_000) for mode in ("shortest", "guided")
    )
    shortest.solve(grid)
    guided.solve(grid)
    assert not (shortest.is_won or shortest.is_complete)
    assert play(guided.solution, **parts).endswith("!")


def test_a_move_that_is_taken_to_be_idle_changes_nothing():
    idle = 0
    for seed in range(400):
        with suppress(InputError):
            script = read_script(random_game(seed))
            solver, grid = solver_for(script, script.levels[0])
            start = solver.start(grid)
            has_player = any("player" in cell for row in names_in(solver, start) for cell in row)
            for move in script.idle_moves if has_player else ():
                assert solver.after(start, move).slots == start.slots, seed
                idle += 1
    assert idle > 20
