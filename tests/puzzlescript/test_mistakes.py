"""A mistake gets its line and its cause, an oddity gets a warning, and no text does anything worse."""

import random
import re

import pytest

from pcgrl.errors import InputError
from pcgrl.play.puzzlescript.script import read_script
from tests.puzzlescript.games import BRIDGES, PUSH, RULES_LINE, game, play
from tests.puzzlescript.random_games import random_game
from tests.puzzlescript.recorded import solver_for


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("random [ crate ] -> [ ]", "chance"),
        ("[ crate ] -> [ randomdir crate ]", "chance"),
        ("[ crate ] [ box ]", "needs one `->`"),
        ("[ crat ] -> [ ]", "Did you mean 'crate'"),
        ("[ crate | ] -> [ ]", "same number of cells"),
        ("[ crate -> [ ]", "never closed"),
        ("[ crate > ] -> [ ]", "needs an object"),
        ("[ > no crate ] -> [ ]", "one word"),
        ("[ ... | crate ] -> [ ... | ]", "on each side"),
        ("[ p | ... | c ] -> [ p | | c ]", "same place"),
        ("[ crate ] -> [ pushable ]", "any of its objects"),
        ("[ crate ] -> [ moving crate ]", "needs just one `moving`"),
        ("[ crate ] -> [ crate box ]", "share a layer"),
        ("[ no o ] -> [ ]", "cannot follow `no`"),
        ("late [ > crate ] -> [ ]", "cannot name a movement"),
        ("sideways [ crate ] -> [ ]", "'sideways'"),
        ("[ crate ] -> explode", "is no command"),
        ("+ [ crate ] -> [ ]", "this is the first"),
        ("startloop", "no `endloop`"),
        ("endloop", "no `startloop`"),
        (f"{'[ thing ] ' * 20} -> win", "expand to more than 50,000"),
        (f"{'[ moving crate ] ' * 20} -> win", "expand to more than 50,000"),
        (f"{'[ moving thing ] ' * 6} -> win", "expand to more than 50,000"),
    ],
)
def test_a_mistake_in_a_rule(rule, cause):
    with pytest.raises(InputError, match=rf"^line {RULES_LINE}: .*{re.escape(cause)}"):
        read_script(game(rule))


@pytest.mark.parametrize(
    ("parts", "marked", "cause"),
    [
        ({"prelude": "realtime_interval 0.1"}, "realtime", "the clock"),
        ({"prelude": "case_sensitive"}, "case_", "no option"),
        ({"objects": "ghost\nred"}, "ghost", "in no layer"),
        ({"objects": "crate\nred"}, None, "defined already"),
        ({"legend": "x = crate or o"}, "x =", "cannot mix"),
        ({"legend": "x = crate box"}, "x =", "write a definition"),
        ({"legend": "x = crate and box", "levels": "px"}, "px", "two objects of one layer"),
        ({"legend": "x = pushable", "levels": "px"}, "px", "defined with `or`"),
        ({"levels": "p./z."}, "z.", "'z'"),
        ({"levels": "p" * 257}, "ppp", "up to 256"),
        ({"wins": "all crate in target"}, "all crate", "write a win condition"),
        ({"objects": "".join(f"a{number}\nred\n" for number in range(2000))}, "a1994", "2,000 objects"),
        ({"layers": "target\n" * 300}, None, "256 collision layers"),
    ],
)
def test_a_mistake_elsewhere(parts, marked, cause):
    lines = game(**parts).split("\n")
    with pytest.raises(InputError, match=rf"^line \d+: .*{re.escape(cause)}") as error:
        read_script(game(**parts))
    if marked:
        assert lines[int(re.search(r"\d+", str(error.value))[0]) - 1].startswith(marked)


def test_a_missing_heading():
    with pytest.raises(InputError, match="SOUNDS has to come before COLLISIONLAYERS"):
        read_script(game().replace("SOUNDS", ""))


@pytest.mark.parametrize(
    ("parts", "oddity"),
    [
        ({"rules": f"{PUSH} )"}, "closes no comment"),
        ({"rules": f"{PUSH} (why) win"}, "ends at its first comment"),
        ({"rules": PUSH.replace("->", "-> up")}, "`up` means nothing"),
        ({"rules": f"{PUSH}\n[ crate box ] -> win"}, "never applies"),
        ({"rules": f"{PUSH}\n[ pushable no crate no box ] -> [ pushable crate ]"}, "never applies"),
        ({"rules": f"{PUSH}\n[ crate ] ->"}, "does nothing"),
        ({"rules": PUSH, "legend": "c = crate"}, "defined already"),
        ({"rules": PUSH, "layers": "target"}, "an earlier layer"),
        ({"rules": PUSH, "objects": "00\n01"}, "5 wide"),
        ({"rules": PUSH, "levels": "pc./(/w"}, "never closed"),
    ],
)
def test_an_oddity_is_warned_of_and_the_game_plays(parts, oddity):
    parts = {"levels": "pc."} | parts
    assert any(oddity in warning for warning in read_script(game(**parts)).cast.warnings)
    assert play("r", **parts) == ".pc"


def test_comments_ornaments_case_and_short_rows():
    assert play("r", rules=f"=====\n({PUSH}\n(nested))\n{PUSH.upper()}", levels="PC.(c)/(a remark)/===/w") == ".pc/www"


def test_no_damage_to_a_file_does_worse_than_a_message():
    chooser, outcomes = random.Random(0), set()
    scraps = [*"[]|()>.+=,\n\t é0", "->", "...", " no ", "late ", "message", "RULES\n", " and ", " or ", "\n\n", "İ"]
    for seed in range(600):
        text = BRIDGES.read_text() if seed % 2 else random_game(seed)
        for _ in range(chooser.randint(1, 3)):
            at, length = chooser.randrange(len(text)), chooser.choice([0, 1, 5, 40])
            text = text[:at] + chooser.choice([*scraps, "", text[at // 2 : at // 2 + length]]) + text[at + length :]
        try:
            script = read_script(text)
        except InputError:
            outcomes.add("refused")
            continue
        for level in script.levels[:1]:
            solver, grid = solver_for(script, level, "exhaustive", 20)
            solver.solve(grid)
            outcomes.add("played")
    assert outcomes == {"refused", "played"}
