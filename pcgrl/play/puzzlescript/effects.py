"""What a plain rule tests and writes, in each layer of each of its cells."""

from collections.abc import Sequence
from typing import NamedTuple

from pcgrl.levels.formats.puzzlescript.source import Line
from pcgrl.play.puzzlescript.objects import Cast
from pcgrl.play.puzzlescript.rule_reader import DIRECTIONS, ELLIPSIS, Cell, Rule

MOVES = (*DIRECTIONS, "action")
KEEP, NOTHING = -2, -1
"""In place of an object's or a movement's index."""


class Test(NamedTuple):
    layer: int
    is_of_movement: bool
    members: frozenset[int]
    """The indices of objects, or of MOVES."""
    is_wanted: bool
    """Whether the layer must have one of them, or else none."""


class Write(NamedTuple):
    layer: int
    new_object: int
    removed_objects: frozenset[int]
    """With KEEP: those that are removed nonetheless."""
    new_movement: int
    removed_movement: int
    """With KEEP: the one that is removed nonetheless, or NOTHING."""


class PlainCell(NamedTuple):
    tests: list[Test]
    writes: list[Write]


class PlainRule(NamedTuple):
    source: Rule
    """It has one direction."""
    patterns: list[list[PlainCell | None]]
    """None is an ellipsis."""


class _Layer(NamedTuple):
    """What one side of a rule has in one layer of a cell."""

    objects: frozenset[int]
    movement: str


def plain_rules(expanded: Sequence[Rule], cast: Cast) -> list[PlainRule]:
    """Rules that can never match, such as one that needs two objects of a layer in one cell, are left out."""
    rules = []
    for rule in expanded:
        cells = [cell for pattern in rule.left for cell in pattern if cell != ELLIPSIS]
        if not all(_can_match(cell, cast) for cell in cells):
            continue
        patterns = [
            [None if cell == ELLIPSIS else _plain_cell(rule, row, column, cast) for column, cell in enumerate(pattern)]
            for row, pattern in enumerate(rule.left)
        ]
        rules.append(PlainRule(rule, patterns))
    kept = {rule.source.line for rule in rules}
    for line in dict.fromkeys(rule.line for rule in expanded if rule.line not in kept):
        cause = "two objects of one layer in a cell, or one that it rules out with `no`"
        cast.warnings.append(line.warning(f"the rule needs {cause}, so it never applies."))
    return rules


def _can_match(cell: Cell, cast: Cast) -> bool:
    present, absent = _by_layer(cell, cast), _absent(cell, cast)
    return present is not None and all(each.objects - absent.get(layer, set()) for layer, each in present.items())


def _by_layer(cell: Cell, cast: Cast) -> dict[int, _Layer] | None:
    """What the cell has, leaving out `no`. None if that needs two objects in one layer."""
    layers: dict[int, _Layer] = {}
    for term in cell:
        if term.prefix != "no":
            objects = cast.meanings[term.name].objects
            if cast.layers[objects[0]] in layers:
                return None
            layers[cast.layers[objects[0]]] = _Layer(frozenset(objects), term.prefix)
    return layers


def _absent(cell: Cell, cast: Cast) -> dict[int, frozenset[int]]:
    """By layer: the objects that follow `no`."""
    objects = [index for term in cell if term.prefix == "no" for index in cast.meanings[term.name].objects]
    return {layer: frozenset(one for one in objects if cast.layers[one] == layer) for layer in cast.layers_of(objects)}


def _plain_cell(rule: Rule, row: int, column: int, cast: Cast) -> PlainCell:
    before = _by_layer(rule.left[row][column], cast) or {}
    tests = [Test(layer, False, objects, False) for layer, objects in _absent(rule.left[row][column], cast).items()]
    for layer, (objects, movement) in before.items():
        tests.append(Test(layer, False, objects, True))
        if movement == "stationary":
            tests.append(Test(layer, True, frozenset(range(len(MOVES))), False))
        elif movement:
            tests.append(Test(layer, True, frozenset([MOVES.index(movement)]), True))
    if not rule.right:
        return PlainCell(tests, [])
    after, removed = _by_layer(rule.right[row][column], cast), _absent(rule.right[row][column], cast)
    if after is None:
        raise _overlap(rule.line, rule.right[row][column])
    # An earlier pattern may have changed this very cell, so only the first can leave out what is there already.
    is_as_matched = row == 0 and not rule.is_rigid
    writes = [
        _write(layer, before.get(layer), after.get(layer), removed.get(layer, frozenset()), is_as_matched)
        for layer in sorted({*before, *after, *removed})
    ]
    return PlainCell(tests, [write for write in writes if write[1:] != (KEEP, frozenset(), KEEP, NOTHING)])


def _overlap(line: Line, cell: Cell) -> Exception:
    names = " and ".join(term.name for term in cell if term.prefix != "no")
    return line.mistake(f"the right side puts {names} into one cell, where two of them share a layer.")


def _write(
    layer: int, before: _Layer | None, after: _Layer | None, removed: frozenset[int], is_as_matched: bool
) -> Write:
    """A rule changes only what it mentions: an object that replaces another keeps its movement."""
    if after is None:
        return (
            Write(layer, NOTHING, frozenset(), NOTHING, NOTHING)
            if before
            else Write(layer, KEEP, removed, KEEP, NOTHING)
        )
    new_object = min(after.objects) if len(after.objects) == 1 else KEEP
    removed = removed if new_object == KEEP else frozenset()
    if is_as_matched and before and before.objects == after.objects:
        new_object = KEEP
    old_movement = before.movement if before else ""
    if is_as_matched and after.movement == old_movement:
        return Write(layer, new_object, removed, KEEP, NOTHING)
    if after.movement:
        return Write(layer, new_object, removed, _index_of(after.movement), NOTHING)
    return Write(layer, new_object, removed, KEEP, _index_of(old_movement))


def _index_of(movement: str) -> int:
    return MOVES.index(movement) if movement in MOVES else NOTHING
