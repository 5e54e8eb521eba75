"""Expanding a written rule into plain ones, each of which has one direction and leaves nothing open.

    [ > Player | Crate ] -> [ > Player | > Crate ]

becomes four, such as `down [ down Player | Crate ] -> ...`. Their order matters, so it is PuzzleScript's own.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, product
from math import prod
from typing import NamedTuple

from pcgrl.play.puzzlescript.objects import Cast, Meaning
from pcgrl.play.puzzlescript.rule_reader import AXES, DIRECTIONS, ELLIPSIS, RELATIVE, Cell, Pattern, Rule, Term

MOST_PLAIN_RULES = 50_000

# By a rule's direction: what ^, v, <, >, parallel and perpendicular mean. The last two stay apart from `horizontal`
# and `vertical`, since a word on the right takes its meaning only from the same word on the left.
_ABSOLUTE = {
    "up": ("left", "right", "down", "up", "parallel vertical", "perpendicular horizontal"),
    "down": ("right", "left", "up", "down", "parallel vertical", "perpendicular horizontal"),
    "left": ("down", "up", "right", "left", "parallel horizontal", "perpendicular vertical"),
    "right": ("up", "down", "left", "right", "parallel horizontal", "perpendicular vertical"),
}
_CHOICES = AXES | {"moving": (*DIRECTIONS, "action")}
_CHOICES |= {f"{relation} {axis}": AXES[axis] for relation in RELATIVE[-2:] for axis in ("horizontal", "vertical")}
_OPPOSITE = {"up": "down", "left": "right"}

Place = tuple[int, int]
"""The number of a pattern in its side, and of a cell in that."""


class _Choice(NamedTuple):
    """A term on the left that has to be tried in each of several ways."""

    place: Place
    term: Term
    options: Sequence[str]


def expand_rules(rules: Sequence[Rule], cast: Cast) -> list[Rule]:
    """The plain rules. Each has one direction, no aggregate, and only properties that lie in one layer and stay."""
    turned = [list(_in_each_direction(_in_objects(rule, cast))) for rule in rules]
    count = 0
    for rule in chain.from_iterable(turned):
        count += prod(len(choice.options) for choice in (*_movement_choices(rule), *_object_choices(rule, cast)))
        if count > MOST_PLAIN_RULES:
            raise rule.line.mistake(f"with this one, the rules expand to more than {MOST_PLAIN_RULES:,}, the limit.")
    plain: list[Rule] = []
    for directions in turned:
        moved = (each for rule in directions for each in _choose_movements(rule))
        found = [_stop_new_objects(each, cast) for rule in moved for each in _choose_objects(rule, cast)]
        # Of equal rules, the last is kept.
        keys = {(one.directions, one.left, one.right): one for one in reversed(found)}
        plain.extend(reversed(keys.values()))
    return plain


def _cells(side: Sequence[Pattern]) -> Iterator[tuple[Place, Cell]]:
    for row, pattern in enumerate(side):
        for column, cell in enumerate(pattern):
            if cell != ELLIPSIS:
                yield (row, column), cell


def _mapped(side: Sequence[Pattern], change: Callable[[Place, Term], Sequence[Term]]) -> tuple[Pattern, ...]:
    """The side with each term replaced by any number of others."""
    return tuple(
        tuple(
            cell if cell == ELLIPSIS else tuple(new for term in cell for new in change((row, column), term))
            for column, cell in enumerate(pattern)
        )
        for row, pattern in enumerate(side)
    )


def _in_objects(rule: Rule, cast: Cast) -> Rule:
    """Aggregates become their objects, and synonyms the names of theirs."""

    def change(_place: Place, term: Term) -> list[Term]:
        meaning = cast.meanings[term.name]
        if meaning.joined_by == "and" and term.prefix == "no":
            raise rule.line.mistake(f"{term.name} is defined with `and`, so it cannot follow `no`.")
        if meaning.joined_by == "or":
            return [term]
        return [Term(term.prefix, cast.objects[index].name) for index in meaning.objects]

    return rule._replace(left=_mapped(rule.left, change), right=_mapped(rule.right, change))


def _in_each_direction(rule: Rule) -> Iterator[Rule]:
    """A rule that reads up or left is written backwards, to read down or right, unless it has an ellipsis."""
    is_relative = any(term.prefix in RELATIVE for _, cell in _cells(rule.left + rule.right) for term in cell)
    has_direction = is_relative or any(len(pattern) > 1 for pattern in rule.left)
    for direction in rule.directions if has_direction else rule.directions[:1]:
        absolute = dict(zip(RELATIVE, _ABSOLUTE[direction], strict=True))

        def change(_place: Place, term: Term, absolute: Mapping[str, str] = absolute) -> list[Term]:
            return [Term(absolute.get(term.prefix, term.prefix), term.name)]

        left, right = _mapped(rule.left, change), _mapped(rule.right, change)
        if direction in _OPPOSITE and not any(ELLIPSIS in pattern for pattern in left):
            left, right = (tuple(pattern[::-1] for pattern in side) for side in (left, right))
            yield rule._replace(directions=(_OPPOSITE[direction],), left=left, right=right)
        else:
            yield rule._replace(directions=(direction,), left=left, right=right)


def _movement_choices(rule: Rule) -> list[_Choice]:
    return [
        _Choice(place, term, _CHOICES[term.prefix])
        for place, cell in reversed(list(_cells(rule.left)))
        for term in dict.fromkeys(cell)
        if term.prefix in _CHOICES
    ]


def _choose_movements(rule: Rule) -> Iterator[Rule]:
    """One rule for each way to read words such as `moving`."""
    choices = _movement_choices(rule)

    def source_of(place: Place, term: Term) -> int:
        """A word on the right follows the same term in its cell, or else the only such term, or the only such word."""
        same_word = [at for at, choice in enumerate(choices) if choice.term.prefix == term.prefix]
        same_term = [at for at in same_word if choices[at].term == term]
        same_cell = [at for at in same_term if choices[at].place == place]
        for found in (same_cell, same_term, same_word):
            if len(found) == 1:
                return found[0]
        word = term.prefix.split()[0]
        raise rule.line.mistake(f"`{word} {term.name}` on the right needs just one `{word}` on the left to follow.")

    for picked in product(*(choice.options for choice in choices)):

        def change(place: Place, term: Term, picked: Sequence[str] = picked) -> list[Term]:
            return [Term(picked[source_of(place, term)], term.name) if term.prefix in _CHOICES else term]

        yield rule._replace(left=_mapped(rule.left, change), right=_mapped(rule.right, change))


def _properties(cell: Cell, cast: Cast) -> list[str]:
    return [term.name for term in cell if term.prefix != "no" and cast.meanings[term.name].joined_by]


def _moved_properties(rule: Rule, cast: Cast) -> set[str]:
    """Those that the right side has in a cell where the left does not."""
    left = {place: _properties(cell, cast) for place, cell in _cells(rule.left)}
    return {name for place, cell in _cells(rule.right) for name in _properties(cell, cast) if name not in left[place]}


def _object_choices(rule: Rule, cast: Cast) -> list[_Choice]:
    moved = _moved_properties(rule, cast)
    return [
        _Choice(place, Term("", name), [cast.objects[index].name for index in cast.meanings[name].objects])
        for place, cell in _cells(rule.left)
        for name in dict.fromkeys(_properties(cell, cast))
        if name in moved or len(cast.layers_of(cast.meanings[name].objects)) > 1
    ]


def _choose_objects(rule: Rule, cast: Cast) -> Iterator[Rule]:
    """One rule for each object of a property that spans layers, or that the rule puts in another cell."""
    choices = _object_choices(rule, cast)
    open_names = _moved_properties(rule, cast) | {choice.term.name for choice in choices}

    def source_of(place: Place, name: str) -> int:
        same_name = [at for at, choice in enumerate(choices) if choice.term.name == name]
        for found in ([at for at in same_name if choices[at].place == place], same_name):
            if len(found) == 1:
                return found[0]
        raise rule.line.mistake(f"{name} on the right could be any of its objects. Name it once on the left too.")

    for picked in product(*(choice.options for choice in choices)):

        def change(place: Place, term: Term, picked: Sequence[str] = picked) -> list[Term]:
            is_open = term.prefix != "no" and term.name in open_names
            return [Term(term.prefix, picked[source_of(place, term.name)]) if is_open else term]

        yield rule._replace(left=_mapped(rule.left, change), right=_mapped(rule.right, change))


def _stop_new_objects(rule: Rule, cast: Cast) -> Rule:
    """An object that appears in a layer which its cell on the left does not mention is stationary."""
    if rule.is_late:
        return rule
    left = dict(_cells(rule.left))

    def change(place: Place, term: Term) -> list[Term]:
        meaning: Meaning = cast.meanings[term.name]
        mentioned = cast.layers_of([index for old in left[place] for index in cast.meanings[old.name].objects])
        is_new = not term.prefix and not meaning.joined_by and cast.layers[meaning.objects[0]] not in mentioned
        return [Term("stationary", term.name) if is_new else term]

    return rule._replace(right=_mapped(rule.right, change))
