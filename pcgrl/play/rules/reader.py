"""Reading one rule, or one list of conditions, from its text.

rule        ["[" NAME "]"] [else] [on MOVES] [for each TILES] [if|while conditions] : effect, effect ...
conditions  condition and condition ...
"""

import re
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Any, NamedTuple

from pcgrl.errors import InputError
from pcgrl.play.rules.syntax import Census, Compare, Condition, Effect, Holds, Names, Place, Rule

MAX_OFFSET, LARGEST_NUMBER = 4, 1 << 24
DIRECTIONS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
PLACES = {"here": (0, 0, 0), "ahead": (0, 0, 1), "beyond": (0, 0, 2), "behind": (0, 0, -1)}
PLACES |= {"above": (0, -1, 0), "below": (0, 1, 0)} | {name: (*step, 0) for name, step in DIRECTIONS.items()}
_ROTATIONS = {"clockwise": 1, "anticlockwise": -1}
_QUANTIFIERS = ("no", "some", "every")
_VERBS = ("go", "push", "clear", "every", "swap", "face", "again", "stop")
_SIGNS = ("=", "==", "!=", "<", "<=", ">", ">=", "+=", "-=")
_OPENERS = ("else", "on", "for", "if", "while")
RESERVED = frozenset({*PLACES, *_QUANTIFIERS, *_VERBS, *_OPENERS, "not", "and", "or", "nor"})
"""No counter may have these names. Tiles may, since one is only ever read where a tile is due."""
_WORD = re.compile(r"\w+(?:-+\w+)*|[-+<>!=]=|\S")


class Vocabulary(NamedTuple):
    tiles: Mapping[str, Collection[str]]
    """By the name of each tile and group."""
    moves: Collection[str]
    counters: Mapping[str, int]
    """By name: the highest value that each can have."""
    objects: Collection[str]
    player: str


class RuleParser:
    """A recursive-descent parser. It raises InputError, saying what it expected and what it found."""

    def __init__(self, text: str, known: Vocabulary) -> None:
        self._words, self._at, self._known = _WORD.findall(text), 0, known
        self._is_ending = False

    def rule(self, number: int) -> Rule:
        name, first_word = self._name(), self._at
        is_else, moves, each = self._takes("else"), Names(), Names()
        if self._takes("on"):
            moves = frozenset(self._list("a move", self._known.moves))
            self._takes(",")
        if self._takes("for"):
            self._expect("each")
            each = self._map_tiles("for each")
            self._takes(",")
        repeats = self._takes("while")
        conditions = self._conditions() if repeats or self._takes("if") else ()
        if self._at > first_word:
            self._expect(*((":", "and") if conditions else (":",)))
        effects = [self._effect()]
        while self._takes(",", "and"):
            effects.append(self._effect())
        self._end("a comma")
        if early := [effect.verb for effect in effects[:-1] if effect.verb in ("again", "stop")]:
            raise InputError(f"nothing happens after `{early[0]}`, so write it last.")
        if not each and any(effect.verb.endswith("toward") for effect in effects):
            raise InputError("`toward` needs `for each`, which says what goes or faces toward the player.")
        return Rule(number, is_else, moves, each, repeats, conditions, tuple(effects), name)

    def conditions(self) -> tuple[Condition, ...]:
        self._is_ending = True
        conditions = self._conditions()
        self._end("`and`")
        return conditions

    def _name(self) -> str:
        if not self._takes("["):
            return ""
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,29}", name := self._next):
            raise self._expected("a name of up to 30 letters, digits and dashes, which starts with a letter,", ())
        self._at += 1
        self._expect("]")
        return name

    def _conditions(self) -> tuple[Condition, ...]:
        found = [self._condition()]
        while self._takes("and"):
            found.append(self._condition())
        if self._next == "or":
            raise self._or_between_conditions()
        return tuple(found)

    def _condition(self) -> Condition:
        if self._next in PLACES:
            place = self._place()
            self._expect("is")
            is_negated = self._takes("not")
            return Holds(place, self._tiles(), is_negated)
        if self._next == "not":
            raise InputError("`not` comes after `is`, as in `here is not lava or water`.")
        word = self._expect(
            *PLACES, *_QUANTIFIERS, *self._known.counters, what="a place such as `ahead`, a counter, no, some or every"
        )
        if word not in _QUANTIFIERS:
            sign: Any = self._expect("=", "==", "!=", "<", "<=", ">", ">=")
            return Compare(word, "=" if sign == "==" else sign, self._value_of(word))
        names = self._map_tiles(word)
        self._expect("is")
        relations = ("on", "under") if word == "every" else ("on", "under", "left")
        if self._expect(*relations) == "left":
            return Census(names, names, True, word == "some")
        return Census(names, self._map_tiles(word), word != "every", word == "some")

    def _effect(self) -> Effect:
        if self._next in PLACES:
            place = self._place()
            self._expect("becomes")
            return Effect("becomes", place, target=self._one_tile())
        what = f"an effect ({', '.join(_VERBS)}, a place that `becomes`, or a counter)"
        word: Any = self._expect(*_VERBS, *self._known.counters, what=what)
        if word in self._known.counters:
            sign: Any = self._expect("=", "+=", "-=")
            return Effect(
                "count", target=word, sign=sign, number=self._value_of(word) if sign == "=" else self._number()
            )
        if word in ("every", "swap"):
            names = self._map_tiles(word) if word == "every" else frozenset([self._one_tile()])
            self._expect("becomes" if word == "every" else "and")
            target = self._one_tile()
            if len({name in self._known.objects for name in (*names, target)}) > 1:
                raise InputError(
                    f"`{word}` turns objects into objects, and ground into ground, but not one into the other."
                )
            return Effect(word, names=names, target=target)
        if word in ("go", "face") and self._takes("toward", "towards"):
            self._expect(*dict.fromkeys(["player", self._known.player]))
            return Effect("go toward" if word == "go" else "face toward", Place(*PLACES["ahead"]))
        if word == "face":
            way = self._expect(*DIRECTIONS, "behind", *_ROTATIONS, "toward")
            return Effect("rotate", number=_ROTATIONS[way]) if way in _ROTATIONS else Effect(word, Place(*PLACES[way]))
        if word == "go" and self._takes("to"):
            self._expect("next")
            return Effect("go to next", names=self._map_tiles("go to next"))
        if word in ("again", "stop"):
            return Effect(word)
        place = self._place()
        if word != "clear" and place == (0, 0, 0):
            raise InputError(f"`{word}` needs a place other than here.")
        return Effect(word, place)

    def _place(self) -> Place:
        """Several words of place add up, as in `below ahead`."""
        steps = [PLACES[self._expect(*PLACES, what=f"a place ({', '.join(PLACES)})")]]
        while self._next in PLACES:
            steps.append(PLACES[self._expect(*PLACES)])
        place = Place(*map(sum, zip(*steps, strict=True)))
        if max(abs(place.x), abs(place.y)) + abs(place.ahead) > MAX_OFFSET:
            raise InputError(f"a place may be {MAX_OFFSET} cells away at most.")
        return place

    def _tiles(self) -> Names:
        return frozenset(tile for name in self._list("a tile", self._known.tiles) for tile in self._known.tiles[name])

    def _map_tiles(self, after: str) -> Names:
        """Tiles that stay on the map in play, which rules out the player."""
        if self._known.player in (names := self._tiles()):
            raise InputError(f"the {self._known.player} is no tile once play starts, so it cannot follow `{after}`.")
        return names

    def _one_tile(self) -> str:
        tiles = [name for name, members in self._known.tiles.items() if list(members) == [name]]
        if (name := self._expect(*tiles, what="one tile")) == self._known.player:
            raise InputError(f"nothing can become the {name}. Use `go`.")
        return name

    def _list(self, what: str, names: Collection[str]) -> list[str]:
        found = [self._expect(*names, what=what)]
        while self._takes("or", "nor"):
            starts_condition = self._next in (*PLACES, *_QUANTIFIERS, *self._known.counters)
            if self._next not in names and what == "a tile" and starts_condition:
                raise self._or_between_conditions()
            found.append(self._expect(*names, what=what))
        return found

    def _value_of(self, counter: str) -> int:
        if (number := self._number()) > (most := self._known.counters[counter]):
            raise InputError(f"{counter} is never above {most}. Give it a higher `most` in `counters`.")
        return number

    def _number(self) -> int:
        if not (
            self._next.isascii() and self._next.isdecimal() and len(self._next) < 9 and int(self._next) < LARGEST_NUMBER
        ):
            raise self._expected(f"a whole number below {LARGEST_NUMBER:,}", ())
        self._at += 1
        return int(self._words[self._at - 1])

    @property
    def _next(self) -> str:
        return self._words[self._at] if self._at < len(self._words) else ""

    def _takes(self, *words: str) -> bool:
        found = self._next in words
        self._at += found
        return found

    def _expect(self, *words: str, what: str = "") -> str:
        if not self._takes(*words):
            raise self._expected(what or " or ".join(f"`{word}`" for word in words), words)
        return self._words[self._at - 1]

    def _end(self, otherwise: str) -> None:
        if self._next:
            raise self._expected(f"{otherwise} or the end", ())

    def _or_between_conditions(self) -> InputError:
        advice = 'Give a list, as in ["...", "..."]' if self._is_ending else "Write the other case as an `else if` rule"
        return InputError(f"`or` joins tiles, and not conditions. {advice}.")

    def _expected(self, what: str, words: Collection[str]) -> InputError:
        after = f"after `{self._words[self._at - 1]}`" if self._at else "first"
        message = f"{what} should come {after}, not {f'`{self._next:.40}`' if self._next else 'the end'}."
        nearest = get_close_matches(self._next.lower(), [*words] if self._at else [*words, *_OPENERS], n=1)
        if "counter" in what and self._words[self._at + 1 : self._at + 2] in ([sign] for sign in _SIGNS):
            known = f"has {', '.join(self._known.counters)}" if self._known.counters else "is not given"
            return InputError(f"`{self._next:.40}` is no counter. `counters` {known}.")
        if self._next in ("win", "lose"):
            return InputError(f"{message} Say what wins and loses in the keys `win` and `lose`.")
        if what == "a move":
            return InputError(f"{message} `moves` has {', '.join(words)}. Add any other there.")
        if nearest:
            return InputError(f"{message} Did you mean `{nearest[0]}`?")
        if what in ("a tile", "one tile"):
            return InputError(f"{message} Choose from: {', '.join(words)}.")
        return InputError(message)
