"""A PuzzleScript file is a game like any other."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import pcgrl
from pcgrl.games.catalog import load_game
from pcgrl.generation.basis import Basis
from pcgrl.levels.level import grid_from_rows
from pcgrl.levels.sprites import sprite
from pcgrl.search.batch import Batch
from pcgrl.search.puzzlescript.copies import example_arrangements, is_no_copy
from pcgrl.studio.art import SpriteTable
from pcgrl.studio.messages import PlayRequest
from pcgrl.studio.playthrough import Playthrough
from pcgrl.styles.terrain import bit_mask
from tests.puzzlescript.games import BRIDGES, PUSH, RULES_LINE, game
from tests.puzzlescript.recorded import replay

KEYS = {"u": "up", "d": "down", "l": "left", "r": "right"}


def written(name="game.txt", **parts):
    Path(name).write_text(game(**parts), encoding="utf-8")
    return name


def test_check_measures_the_games_own_levels():
    levels = "pc.t//message hello//cpt//p.t/..."
    first, second, third = pcgrl.check(written(rules=PUSH, wins="some crate on target", levels=levels))
    assert (first.passed, first.moves, first.metrics["sol-length"], first.title) == (True, "rr", 2, "level 1")
    assert (second.playable, second.problems) == (False, ("no order of moves wins",))
    assert Path("game.txt").read_text().split("\n")[third.line - 1] == "p.t"


def test_a_mistake_names_the_file_and_the_line():
    with pytest.raises(pcgrl.InputError, match=rf"game\.txt, line {RULES_LINE}: `random`"):
        pcgrl.check(written(rules="random [ crate ] -> [ ]"))


def test_a_game_that_cannot_be_won_says_so():
    assert "no win condition" in pcgrl.check(written(levels="p../.../..."))[0].problems[0]
    with pytest.raises(pcgrl.InputError, match=r"no win condition\.$"):
        pcgrl.generate("game.txt")


@pytest.mark.parametrize("command", [pcgrl.check, pcgrl.generate])
def test_a_game_that_is_only_begun_says_what_it_lacks(command):
    sections = "OBJECTS/background ./black/player/white/LEGEND/SOUNDS/COLLISIONLAYERS/background/player/RULES"
    Path("new.txt").write_text(f"{sections}/WINCONDITIONS/LEVELS/.".replace("/", "\n"))
    with pytest.raises(pcgrl.InputError, match=r"new\.txt: a level needs two different tiles"):
        command("new.txt")


def test_soft_locks_and_what_is_needed_are_there_to_ask_for():
    asked = dict.fromkeys(["soft-locks", "needs-crate", "needs-box", f"needs-rule-{RULES_LINE}"], (0, 100))
    (level,) = pcgrl.check(written(rules=PUSH, wins="some crate on target", levels="pct.b"), targets=asked)
    assert [level.metrics[name] for name in asked] == [0, 1, 0, 1]
    (level,) = pcgrl.check(
        written(rules=PUSH, wins="some crate on target", levels=".pc./t..."), targets={"soft-locks": 0}
    )
    # The crate can never leave the top row, where it may lie in four cells, and the player then in any other.
    assert level.metrics["soft-locks"] == 4 * 7
    assert "soft-locks" not in pcgrl.check("game.txt")[0].metrics


@pytest.mark.parametrize(("levels", "is_walk"), [("p.t/.c.", 1), ("pct./wwww", 0)])
def test_won_by_walking(levels, is_walk):
    (level,) = pcgrl.check(written(rules=PUSH, wins="some player on target", levels=levels))
    assert (level.playable, level.metrics["won-by-walking"]) == (True, is_walk)


def test_levels_with_more_tiles_than_a_game_may_have():
    symbols = [chr(0x4E00 + number) for number in range(60)]
    parts = {"objects": "".join(f"a{at} {symbol}\nred\n" for at, symbol in enumerate(symbols)), "wins": "some q"}
    parts["layers"] = ", ".join(f"a{at}" for at in range(60))
    levels = "//".join("pt" + "".join(some) for some in (symbols[:30], symbols[30:]))
    assert [level.moves for level in pcgrl.check(written(**parts, levels=levels))] == ["r", "r"]
    with pytest.raises(pcgrl.InputError, match="48 different tiles"):
        pcgrl.check(written(**parts, levels=f"{levels}//p{''.join(symbols)}"))


def test_the_levels_give_the_tiles_the_size_and_the_targets():
    bridges = load_game(BRIDGES)
    assert dict(zip(bridges.characters, bridges.tile_names, strict=True)) == {
        ".": "background",
        "#": "rock",
        "~": "water",
        "L": "log",
        "P": "player",
        "F": "flag",
    }
    assert [tile.name for tile in bridges.tiles if tile.terrain] == ["background", "rock", "water"]
    assert (bridges.width, bridges.height, bridges.metrics[-1].control_range) == (11, 7, (5, 19))
    assert {metric.name: metric.target for metric in bridges.metrics[:2]} == {"player": 1, "flag": 1}
    flag = np.asarray(sprite(bridges.tiles[bridges.tile_names.index("flag")].look, 10))[::2, ::2]
    assert (flag[0, 0, 3], tuple(flag[0, 1]), tuple(flag[0, 2])) == (
        0,
        (0x3B, 0x2F, 0x2F, 255),
        (0xD6, 0x28, 0x28, 255),
    )


@pytest.mark.parametrize(
    ("encoding", "ending"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("cp1252", "\r\n"), ("utf-16", "\r")]
)
def test_out_is_the_game_with_new_levels_after_it(encoding, ending):
    text = BRIDGES.read_text().replace("The end.", "C'est fini, à bientôt.").replace("~", "é").rstrip()
    Path("my game.txt").write_bytes(own := text.replace("\n", ending).encode(encoding))
    levels = pcgrl.generate("my game.txt", ramp={"sol-length": (8, 12)}, n=3, out="more.txt")

    more = Path("more.txt").read_bytes()
    assert more.startswith(own) and Path("my game.txt").read_bytes() == own
    assert more.decode(encoding).count("\r") == (ending != "\n") * len(more.decode(encoding).splitlines())
    assert [level.metrics["sol-length"] for level in pcgrl.check("more.txt")[5:]] == [8, 10, 12]
    for entry, level in enumerate(levels, 6):
        assert not level.metrics["won-by-walking"]
        # All but the last move leaves the player beside the flag, with a bridge built.
        board = replay(more.decode(encoding), entry, [KEYS[letter] for letter in level.moves[:-1]])
        assert any("bridge" in cell for row in board for cell in row)


def test_levels_are_not_added_inside_a_comment():
    Path("game.txt").write_text(BRIDGES.read_text() + "(never closed\n")
    with pytest.raises(pcgrl.PcgrlError, match="inside a comment"):
        pcgrl.generate("game.txt", out="more.txt")
    assert not Path("more.txt").exists()


@pytest.mark.parametrize(("source", "format"), [("mine.txt", "txt"), (BRIDGES, None), ("binary", None)])
def test_overwrite_never_loses_a_game(source, format):
    Path("mine.txt").write_text(own := BRIDGES.read_text().replace("The end.", "My own words."))
    with pytest.raises(pcgrl.InputError, match="is a PuzzleScript game, which would be lost"):
        pcgrl.generate(source, out="mine.txt", format=format, overwrite=True)
    assert Path("mine.txt").read_text() == own


def test_overwrite_adds_to_the_game_itself_and_replaces_an_untouched_copy():
    shutil.copy(BRIDGES, "mine.txt")
    for out in ("more.txt", "mine.txt", "more.txt"):
        pcgrl.generate("mine.txt", out=out, overwrite=True)
    assert [len(pcgrl.check(name)) for name in ("mine.txt", "more.txt")] == [6, 7]
    with pytest.raises(pcgrl.InputError, match="would be lost"):
        pcgrl.generate(BRIDGES, out="mine.txt", overwrite=True)


def test_out_may_have_a_suffix_that_designers_give_their_games():
    pcgrl.generate(BRIDGES, out="more.puzzlescript")
    assert Path("more.puzzlescript").read_text().startswith(BRIDGES.read_text())


def test_a_sketch_is_drawn_in_the_games_own_symbols():
    Path("game.txt").write_text(BRIDGES.read_text().replace("~", "é").replace("#", "?").replace("?a7", "#a7"), "utf-8")
    Path("sketch.txt").write_text("?????????\n?p__É___?\n?___é___?\n?______f?\n?????????\n", "utf-8")
    pcgrl.generate("game.txt", sketch="sketch.txt", out="more.txt")
    rows = Path("more.txt").read_text("utf-8").split()[-5:]
    assert (rows[0], rows[1][1], rows[1][4], rows[2][4], rows[3][7]) == ("?" * 9, "P", "é", "é", "F")


def test_a_stand_in_is_no_other_symbol_of_the_legend():
    made = load_game(written(legend="é = wall\nA = box", levels="péA"))
    assert made.characters[made.tile_names.index("wall")].lower() not in "pcbwtoqa."


def test_a_copy_is_known_however_it_is_turned_or_shifted():
    own = ["wwwwww", "wpct.w", "w.c.tw", "w....w", "wwwwww"]
    batch = Batch(
        Basis.of_game(load_game(written(rules=PUSH, wins="all crate on target", levels="/".join(own)))).problem
    )
    terms = batch.table, bit_mask(batch.problem.style.terrain.is_entity), example_arrangements(batch.problem.style)
    shifted, other = [*own[:1], own[3], *own[1:3], own[4]], [*own[:2], "w.ct.w", *own[3:]]
    for rows, is_new in ((own, False), ([row[::-1] for row in own], False), (shifted, False), (other, True)):
        batch.grids[0] = grid_from_rows(rows, batch.problem.game.characters)
        assert is_no_copy(0, *terms) == is_new, rows


def test_a_game_file_adds_targets():
    shutil.copy(BRIDGES, "bridges.txt")
    Path("harder.toml").write_text(
        'puzzlescript = "bridges.txt"\nwidth = 9\n'
        'metrics = [{ name = "log", target = 2 },\n'
        '{ name = "rivers", kind = "count", tiles = ["water"], target = [6, 12] }]'
    )
    (level,) = pcgrl.generate("harder.toml")
    assert (len(level.rows[0]), "".join(level.rows).count("L"), level.game) == (9, 2, "harder")
    assert 6 <= "".join(level.rows).count("~") <= 12


def test_check_measures_a_game_files_metrics_in_the_games_own_levels():
    shutil.copy(BRIDGES, "bridges.txt")
    rivers = '{ name = "rivers", kind = "count", tiles = ["water"] }'
    Path("wet.toml").write_text(f'puzzlescript = "bridges.txt"\nmetrics = [{rivers}]')
    levels = pcgrl.check("bridges.txt", game="wet.toml", targets={"rivers": (4, 9)})
    assert [(level.metrics["rivers"], level.passed) for level in levels[:2]] == [(3, False), (4, True)]


def test_a_game_file_may_name_a_metric_that_is_there_to_ask_for():
    shutil.copy(BRIDGES, "bridges.txt")
    metrics = '{ name = "soft-locks", target = [0, 500] }, { name = "needs-log", target = 1 }'
    Path("fair.toml").write_text(f'puzzlescript = "bridges.txt"\nmetrics = [{metrics}]')
    first = pcgrl.check("bridges.txt", game="fair.toml")[0]
    assert (first.metrics["soft-locks"], first.metrics["needs-log"]) == (24, 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('puzzlescript = "none.txt"', "no PuzzleScript file"),
        ('puzzlescript = "bridges.txt"\ntiles = []', "gives this itself"),
        ('puzzlescript = "bridges.txt"\nmetrics = [{ name = "a", kind = "needed", rules = [2] }]', "Line 2 has none"),
    ],
)
def test_a_game_file_that_is_wrong(text, cause):
    shutil.copy(BRIDGES, "bridges.txt")
    Path("game.toml").write_text(text)
    with pytest.raises(pcgrl.InputError, match=cause):
        load_game("game.toml")


@pytest.mark.slow
def test_a_run_holds_its_game_and_resumes_without_the_file():
    shutil.copy(BRIDGES, "bridges.txt")
    terms = {"n_envs": 4, "n_steps": 8, "eval_episodes": 2, "max_steps": 20, "threads": 1, "device": "cpu"}
    pcgrl.train(game="bridges.txt", run="run", frames=64, **terms)
    Path("bridges.txt").unlink()
    pcgrl.train(run="run", frames=128)
    assert json.loads(Path("run/settings.json").read_text())["settings"]["frames"] == 128
    pcgrl.generate(run="run", out="more.txt")
    assert Path("more.txt").read_text().startswith(BRIDGES.read_text())


def test_the_studio_draws_what_only_play_makes():
    bridges, art = load_game(BRIDGES), SpriteTable()
    playthrough = Playthrough(bridges, rows := ["PL~F"])
    assert playthrough.rules()["solution"] == [3, 3, 3]
    scenes = [playthrough.scene(PlayRequest(generator="", rows=rows, moves=[3] * count), art) for count in range(4)]
    assert [scene["ending"] for scene in scenes] == [None, None, None, "won"]
    assert [scene["at"] for scene in scenes] == [[0, 0], [1, 0], [2, 0], [3, 0]]
    # The bridge, and the player on it, are like nothing in the level.
    assert len({scene["layers"][0][2] for scene in scenes}) == 3


def test_the_studio_knows_when_a_level_can_no_longer_be_won():
    playthrough = Playthrough(load_game(BRIDGES), rows := ["....#", "PL.~F", "....#"])
    outlooks = [playthrough.outlook(PlayRequest(generator="", rows=rows, moves=moves)) for moves in ([3], [0, 3, 1])]
    assert [outlook["canWin"] for outlook in outlooks] == [True, False]
