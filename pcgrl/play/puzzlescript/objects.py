"""The sections that say what a game is made of: OBJECTS, LEGEND and COLLISIONLAYERS."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from pcgrl.errors import InputError, unknown_name
from pcgrl.levels.formats.puzzlescript.source import Line, fold

MOST_OBJECTS, MOST_LAYERS = 2000, 256
SPRITE_SIDE = 5

_SPRITE_ROW = re.compile(r"[.0-9]+")
_DEFINITION = re.compile(r"(\S+?)\s*=\s*(.*)")


class Object(NamedTuple):
    name: str
    line: Line
    colours: list[str]
    sprite: list[str]
    """Rows of digits, which pick colours, and dots for none. With no rows it is a square of the first colour."""


class Meaning(NamedTuple):
    """What a name stands for: one object, any of several (a *property*), or all of several (an *aggregate*)."""

    objects: tuple[int, ...]
    joined_by: Literal["", "or", "and"] = ""


class Cast(NamedTuple):
    """A game's objects, which are known by their index, and its names for them."""

    objects: list[Object]
    meanings: dict[str, Meaning]
    layers: list[int]
    """Each object's collision layer."""
    warnings: list[str]
    """What is odd in the whole file, but has one clear reading."""

    @property
    def layer_count(self) -> int:
        return max(self.layers) + 1

    def meaning_of(self, name: str, line: Line) -> Meaning:
        if name not in self.meanings:
            suggestion = str(unknown_name("name", name[:40], self.meanings)).partition(" Choose from")[0]
            raise line.mistake(f"{suggestion[0].lower()}{suggestion[1:]} Define it in OBJECTS or LEGEND.")
        return self.meanings[name]

    def layers_of(self, objects: Sequence[int]) -> list[int]:
        return list(dict.fromkeys(self.layers[index] for index in objects))


def read_cast(sections: dict[str, list[Line]], warnings: list[str]) -> Cast:
    cast = Cast([], {}, [], warnings)
    _read_objects(sections.get("objects", []), cast)
    for line in sections.get("legend", []):
        if line.text:
            _read_definition(line, cast)
    _read_layers([line for line in sections.get("collisionlayers", []) if line.text], cast)
    for name in ("background", "player"):
        if name not in cast.meanings:
            raise InputError(f"nothing in OBJECTS or LEGEND is called {name.title()}, and every game needs that.")
    if cast.meanings["background"].joined_by == "and":
        raise InputError("Background is defined with `and`. It has to be one object, or several joined by `or`.")
    return cast


def _define(name: str, meaning: Meaning, line: Line, cast: Cast) -> None:
    if cast.meanings.get(name, meaning) != meaning:
        raise line.mistake(f"{name[:40]!r} is defined already, as something else.")
    if name in cast.meanings:
        cast.warnings.append(line.warning(f"{name[:40]!r} is defined already."))
    cast.meanings[name] = meaning


def _read_objects(lines: Sequence[Line], cast: Cast) -> None:
    """An object is a line of names, a line of colours, and perhaps a sprite. A blank line need not part them."""
    current: Object | None = None
    for line in lines:
        if not line.text:
            current = None
        elif current and not current.colours:
            current.colours.extend(re.findall(r"#?[^\s#]+", fold(line.text)))
        elif current and len(current.sprite) < SPRITE_SIDE and _SPRITE_ROW.fullmatch(line.text):
            current.sprite.append(line.text)
        elif re.match(r"\w+(\s|$)", line.text) and not _SPRITE_ROW.fullmatch(
            line.text[:SPRITE_SIDE].ljust(SPRITE_SIDE)
        ):
            current = _new_object(line, cast)
        else:
            cast.warnings.append(line.warning("this is no object's name, and no row of a sprite, so it is ignored."))
    for one in cast.objects:
        if not one.colours:
            raise one.line.mistake(f"{one.name} has no colours. Give them on the next line.")
        if one.sprite and [len(row) for row in one.sprite] != [SPRITE_SIDE] * SPRITE_SIDE:
            cast.warnings.append(one.line.warning(f"{one.name}'s sprite should be {SPRITE_SIDE} wide and high."))
        if any(int(digit) >= len(one.colours) for row in one.sprite for digit in row if digit != "."):
            cast.warnings.append(one.line.warning(f"{one.name}'s sprite uses more colours than it has."))


def _new_object(line: Line, cast: Cast) -> Object:
    name, *aliases = fold(line.text).split()
    if len(cast.objects) == MOST_OBJECTS:
        raise line.mistake(f"a game may have up to {MOST_OBJECTS:,} objects.")
    for each in (name, *aliases):
        _define(each, Meaning((len(cast.objects),)), line, cast)
    cast.objects.append(Object(name, line, [], []))
    return cast.objects[-1]


def _read_definition(line: Line, cast: Cast) -> None:
    match = _DEFINITION.fullmatch(fold(line.text))
    words = match[2].split() if match else []
    joiners = set(words[1::2])
    if not match or len(words) % 2 == 0 or not joiners <= {"and", "or"}:
        raise line.mistake("write a definition as `A = B`, `A = B and C` or `A = B or C`.")
    parts = [cast.meaning_of(word, line) for word in words[::2]]
    kinds = (joiners | {part.joined_by for part in parts}) - {""}
    if len(kinds) > 1:
        raise line.mistake("a definition cannot mix `and` with `or`, not even through another name.")
    objects = tuple(dict.fromkeys(index for part in parts for index in part.objects))
    _define(match[1], Meaning(objects, "or" if "or" in kinds else "and" if kinds else ""), line, cast)


def _read_layers(lines: Sequence[Line], cast: Cast) -> None:
    if len(lines) > MOST_LAYERS:
        raise lines[MOST_LAYERS].mistake(f"a game may have up to {MOST_LAYERS} collision layers.")
    listed: dict[int, int] = {}
    for number, line in enumerate(lines):
        for name in fold(line.text).replace(",", " ").split():
            meaning = cast.meaning_of(name, line)
            if meaning.joined_by == "and":
                raise line.mistake(f"{name} is defined with `and`, so its objects cannot share a layer.")
            for index in (index for index in meaning.objects if listed.get(index, number) != number):
                cast.warnings.append(
                    line.warning(f"{cast.objects[index].name} is in an earlier layer too. This one counts.")
                )
            listed |= dict.fromkeys(meaning.objects, number)
    used = sorted(set(listed.values()))
    for index, one in enumerate(cast.objects):
        if index not in listed:
            raise one.line.mistake(f"{one.name} is in no layer. Add it to COLLISIONLAYERS.")
        cast.layers.append(used.index(listed[index]))
