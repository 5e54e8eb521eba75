"""The RULES section, as it is written. `expansion` then turns each rule into those that the machine runs."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from pcgrl.levels.formats.puzzlescript.source import Line, fold
from pcgrl.play.puzzlescript.objects import Cast

DIRECTIONS = ("up", "down", "left", "right")
AXES = {"horizontal": ("left", "right"), "vertical": ("up", "down"), "orthogonal": DIRECTIONS}
RELATIVE = ("^", "v", "<", ">", "parallel", "perpendicular")
MOVEMENTS = (*DIRECTIONS, *AXES, *RELATIVE, "action", "moving", "stationary")
COMMANDS = ("again", "cancel", "checkpoint", "restart", "win", "message", *(f"sfx{bank}" for bank in range(11)))
MOST_ELLIPSES = 2

_TOKEN = re.compile(r"^\+|->|[\[\]|]|(?:(?!->)[^\s\[\]|])+")


class Term(NamedTuple):
    """One entry of a cell, such as `> Player` or `no Wall`."""

    prefix: str
    """One of MOVEMENTS, "no", or empty."""
    name: str


Cell = tuple[Term, ...]
Pattern = tuple[Cell, ...]
ELLIPSIS: Cell = (Term("", "..."),)


class Rule(NamedTuple):
    line: Line
    group: int
    """The line of the first rule in its group."""
    directions: tuple[str, ...]
    is_late: bool
    is_rigid: bool
    left: tuple[Pattern, ...]
    right: tuple[Pattern, ...]
    """Empty if the rule has only commands."""
    commands: frozenset[str]


def read_rules(lines: Sequence[Line], cast: Cast) -> tuple[list[Rule], list[tuple[int, int]]]:
    """The rules, and the lines of each `startloop` and its `endloop`."""
    rules: list[Rule] = []
    loops, opened = [], None
    for line in (line for line in lines if line.text):
        tokens = _TOKEN.findall(fold(line.text))
        if tokens[0] == "startloop":
            if opened:
                raise line.mistake(f"the loop from line {opened.number} is still open, and loops cannot nest.")
            opened = line
        elif tokens[0] == "endloop":
            if not opened:
                raise line.mistake("this `endloop` has no `startloop` before it.")
            loops.append((opened.number, line.number))
            opened = None
        elif tokens[0] != "+":
            rules.append(_read_rule(line, line.number, tokens, cast))
        elif rules:
            rules.append(_read_rule(line, rules[-1].group, tokens[1:], cast))
        else:
            raise line.mistake("`+` joins a rule to the one before it, and this is the first.")
    if opened:
        raise opened.mistake("this `startloop` has no `endloop` after it.")
    return rules, loops


def _read_rule(line: Line, group: int, tokens: list[str], cast: Cast) -> Rule:
    if "message" in tokens:
        tokens = tokens[: tokens.index("message") + 1]
    if chance := [token for token in tokens if token in ("random", "randomdir")]:
        raise line.mistake(f"`{chance[0]}` makes play depend on chance, so a level has no sure solution.")
    if tokens.count("->") != 1:
        raise line.mistake("a rule needs one `->`, between what it looks for and what it does.")
    arrow = tokens.index("->")
    if "[" not in tokens[:arrow]:
        raise line.mistake("a rule needs a pattern in square brackets before its `->`.")
    prefixes = tokens[: tokens.index("[")]
    for word in prefixes:
        if word not in (*DIRECTIONS, *AXES, "late", "rigid"):
            raise line.mistake(
                f"before its first `[` a rule may have directions, `late` and `rigid`, not {word!r:.40}."
            )
    directions = [each for word in prefixes for each in AXES.get(word, [word]) if each in DIRECTIONS]
    left, commands = _read_side(line, tokens[len(prefixes) : arrow], cast)
    if commands:
        raise line.mistake(f"`{commands[0]}` is a command, so it goes after the `->`.")
    right, commands = _read_side(line, tokens[arrow + 1 :], cast)
    is_late, is_rigid = "late" in prefixes, "rigid" in prefixes
    rule = Rule(line, group, tuple(directions or DIRECTIONS), is_late, is_rigid, left, right, frozenset(commands))
    if not right and not commands:
        cast.warnings.append(line.warning("there is nothing after the `->`, so the rule does nothing."))
    _check_shape(rule)
    return rule


def _read_side(line: Line, tokens: Sequence[str], cast: Cast) -> tuple[tuple[Pattern, ...], list[str]]:
    """Its patterns and its commands."""
    patterns, commands, prefix = [], [], ""
    cells: list[list[Term]] = []
    for token in tokens:
        if token in COMMANDS and not (cells and token in cast.meanings):
            commands.append(token)
        elif token == "[" and cells in ([], [[]]):
            cells = [[]]
        elif token == "[":
            raise line.mistake("a `[` opens before the last one is closed.")
        elif not cells and token not in (*MOVEMENTS, "|", "]", "...") and token not in cast.meanings:
            raise line.mistake(f"{token[:40]!r} is outside the square brackets, and is no command.")
        elif not cells or (token in ("late", "rigid") and token not in cast.meanings):
            cast.warnings.append(line.warning(f"`{token}` means nothing in this place, and is ignored."))
        elif prefix and token in ("|", "]", "..."):
            raise line.mistake(f"`{prefix}` needs an object after it.")
        elif token == "|":
            cells.append([])
        elif token == "]":
            # Two ellipses in a row are one.
            patterns.append(
                tuple(tuple(cell) for at, cell in enumerate(cells) if cells[at : at + 2] != [[*ELLIPSIS]] * 2)
            )
            cells = []
        elif token in (*MOVEMENTS, "no"):
            if prefix:
                raise line.mistake(f"an object takes one word before it, not both `{prefix}` and `{token}`.")
            prefix = token
        else:
            if token != "...":
                cast.meaning_of(token, line)
            cells[-1].append(Term(prefix, token))
            prefix = ""
    if cells not in ([], [[]]):
        raise line.mistake("a `[` is never closed.")
    return tuple(patterns), commands


def _check_shape(rule: Rule) -> None:
    mistake = rule.line.mistake
    if rule.right and [len(pattern) for pattern in rule.left] != [len(pattern) for pattern in rule.right]:
        raise mistake("the two sides need the same number of patterns, each with the same number of cells.")
    for pattern in (*rule.left, *rule.right):
        gaps = [index for index, cell in enumerate(pattern) if ELLIPSIS[0] in cell]
        if any(pattern[index] != ELLIPSIS for index in gaps):
            raise mistake("`...` has to be alone in its cell.")
        if any(index in (0, len(pattern) - 1) for index in gaps):
            raise mistake("`...` needs an ordinary cell on each side.")
        if len(gaps) > MOST_ELLIPSES:
            raise mistake(f"a pattern may have `...` up to {MOST_ELLIPSES} times.")
        if rule.is_late and any(term.prefix in MOVEMENTS for cell in pattern for term in cell):
            raise mistake("a late rule runs after everything has moved, so it cannot name a movement.")
    for left, right in zip(rule.left, rule.right, strict=False):
        if [cell == ELLIPSIS for cell in left] != [cell == ELLIPSIS for cell in right]:
            raise mistake("`...` has to be in the same place on both sides.")
    if rule.is_late and rule.is_rigid:
        raise mistake("a late rule moves nothing, so it cannot be rigid.")
