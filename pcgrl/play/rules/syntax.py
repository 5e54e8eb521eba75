"""The syntax tree of a game's rules."""

from typing import Literal, NamedTuple

Names = frozenset[str]
"""Tiles, with groups spelled out."""


class Place(NamedTuple):
    """An offset from the player, or from the cell of a `for each`: across, down, and in the move's direction."""

    x: int
    y: int
    ahead: int


class Holds(NamedTuple):
    """A condition on one cell, such as `ahead is not wall`."""

    place: Place
    names: Names
    is_negated: bool


class Compare(NamedTuple):
    """A condition on a counter, such as `keys > 0`."""

    counter: str
    sign: Literal["=", "!=", "<", "<=", ">", ">="]
    number: int


class Census(NamedTuple):
    """A condition on the whole map, such as `some crate is on target`.

    It counts the cells that hold one of `names` and, by `has_other`, do or do not hold one of `others`. It is true if
    there are any or, without `some`, if there are none.
    """

    names: Names
    others: Names
    has_other: bool
    some: bool


Condition = Holds | Compare | Census


Moving = Literal["go", "go to next", "go toward", "face", "face toward", "rotate"]


class Effect(NamedTuple):
    verb: Moving | Literal["push", "clear", "becomes", "every", "swap", "count", "again", "stop"]
    place: Place = Place(0, 0, 0)
    names: Names = frozenset()
    """The tiles that it looks for."""
    target: str = ""
    """The tile that it makes, or the counter that it changes."""
    sign: Literal["=", "+=", "-="] = "="
    number: int = 0
    """What it counts by. To rotate: 1 for clockwise, and -1 for anticlockwise."""


class Rule(NamedTuple):
    number: int
    """Its place in the game file, from 1."""
    is_else: bool
    moves: Names
    """The moves that it applies to. Empty for every move."""
    each: Names
    repeats: bool
    conditions: tuple[Condition, ...]
    effects: tuple[Effect, ...]
    name: str = ""
    """By which metrics know it. The rules of one mechanic may share a name."""


class Rulebook(NamedTuple):
    rules: tuple[Rule, ...]
    lose: tuple[tuple[Condition, ...], ...]
    """The level is lost if all the conditions of any one entry hold. `win` is read likewise."""
    win: tuple[tuple[Condition, ...], ...]
