"""The `[play]` table of a game file: how its levels are played."""

import string
from collections.abc import Collection, Mapping, Sequence
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, Field

from pcgrl.errors import InputError
from pcgrl.play.rules.reader import DIRECTIONS, RESERVED, RuleParser, Vocabulary
from pcgrl.play.rules.syntax import Condition, Rule, Rulebook
from pcgrl.validation import Name, StrictModel, known_names, naming_key

COUNTER_BITS, USUAL_MOST = 24, 15

Text = Annotated[str, Field(min_length=1, max_length=400)]


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _starting_at(value: Any) -> Any:
    return {"start": value} if isinstance(value, int) else value


class Counter(StrictModel):
    start: int = Field(0, ge=0)
    most: int | None = Field(None, ge=1)

    @property
    def highest(self) -> int:
        return self.most or max(USUAL_MOST, self.start)


class Play(StrictModel):
    player: str
    walls: Annotated[list[str], BeforeValidator(_listed)] = Field(min_length=1)
    """Nothing goes or is pushed into these. The outside is the first of them."""
    objects: Annotated[list[str], BeforeValidator(_listed)] = Field(default_factory=list)
    """These lie on the ground, can be moved, and are in the way as walls are."""
    facing: dict[Name, dict[Literal["left", "right", "up", "down"], str]] = Field(default_factory=dict, max_length=12)
    """By the name of each thing that faces: the object that it is while it faces each way."""
    floor: str | None = None
    exactly_one: Annotated[list[str], BeforeValidator(_listed)] = Field(default_factory=list)
    """A level without one of each of these, and one player, cannot be played at all."""
    side_view: bool = False
    moves: list[Name] = Field(default_factory=lambda: list(DIRECTIONS), min_length=1, max_length=12)
    counters: dict[Name, Annotated[Counter, BeforeValidator(_starting_at)]] = Field(default_factory=dict, max_length=12)
    rules: list[Text] = Field(min_length=1, max_length=100)
    win: Annotated[list[Text], BeforeValidator(_listed)] = Field(default_factory=list, max_length=16)
    lose: Annotated[list[Text], BeforeValidator(_listed)] = Field(default_factory=list, max_length=16)

    @property
    def facing_groups(self) -> dict[str, list[str]]:
        """In rules, the name of a thing that faces stands for all its tiles."""
        return {name: list(tiles.values()) for name, tiles in self.facing.items()}

    def direction_of(self, move: str) -> tuple[int, int]:
        """The direction that ends a move's name, as in left or jump-left. Any other move has (0, 0)."""
        return DIRECTIONS.get(move.rpartition("-")[2], (0, 0))

    @property
    def letters(self) -> str:
        """How a solution spells each move: l r u d, a full stop to wait, and else the first letter that is free."""
        letters = {move: "." if move == "wait" else move[0] for move in self.moves if move in (*DIRECTIONS, "wait")}
        for move in self.moves:
            last = move.rpartition("-")[2]
            wanted = move.replace("-", "") + string.ascii_letters
            if last in DIRECTIONS:
                wanted = last[0].upper() + wanted
            letters.setdefault(move, next(one for one in wanted if one not in (*letters.values(), *"lrud")))
        return "".join(letters[move] for move in self.moves)

    def named(self, number: int) -> str:
        """A rule as messages quote it."""
        return f'rule {number}, "{" ".join(self.rules[number - 1].split())}"'


class Mechanics(NamedTuple):
    """A game's `[play]`, checked against its tiles, with its rules parsed."""

    play: Play
    book: Rulebook
    floor: str
    parts: Mapping[str, tuple[str, ...]]
    """By each tile and stack: the tiles in its cell."""

    @property
    def singles(self) -> list[str]:
        """The tiles of which a level needs exactly one. The player comes first."""
        return list(dict.fromkeys([self.play.player, *self.play.exactly_one]))

    def without_rules(self, numbers: Collection[int]) -> "Mechanics":
        """Those rules are for no move, so an `else` after one still belongs to its chain."""
        rules = [rule._replace(moves=frozenset([""])) if rule.number in numbers else rule for rule in self.book.rules]
        return self._replace(book=self.book._replace(rules=tuple(rules)))

    def has_own_facing(self, rule: Rule) -> bool:
        """Whether `ahead` is where each thing faces, and not the move's direction."""
        is_toward = any(effect.verb.endswith("toward") for effect in rule.effects)
        return is_toward or any(not rule.each.isdisjoint(tiles) for tiles in self.play.facing_groups.values())

    def tiles_with(self, name: str, tile_names: Sequence[str]) -> list[str]:
        """Those of `tile_names` that are this tile, or a stack with it."""
        return [tile for tile in tile_names if tile == name or ("-on-" in tile and name in self.parts[tile])]


def read_play(
    play: Play, tiles: Sequence[str], groups: Mapping[str, Sequence[str]], stacks: Mapping[str, tuple[str, str]]
) -> Mechanics:
    """Parse the table, or raise InputError, starting with the key at fault. `stacks` has each top and bottom."""
    roles: dict[str, list[str]] = {
        "player": [play.player],
        "walls": play.walls,
        "objects": play.objects,
        "floor": [play.floor] if play.floor else [],
    }
    for key, names in (roles | {"exactly_one": play.exactly_one}).items():
        with naming_key(key):
            known_names("tile", names, tiles)
    taken = [name for names in roles.values() for name in dict.fromkeys(names)]
    if twice := [name for name in taken if taken.count(name) > 1]:
        first, second, *_ = (key for key, names in roles.items() if twice[0] in names)
        raise InputError(f"{second}: {twice[0]} is in `{first}` too. A tile has one of these parts.")
    if (floor := play.floor or next((name for name in tiles if name not in taken), None)) is None:
        raise InputError("floor: every tile is a wall, an object or the player, so there is nothing to stand on.")
    for name, (top, bottom) in stacks.items():
        if top not in (play.player, *play.objects) or bottom in (play.player, *play.objects, *play.walls):
            raise InputError(f"objects: the stack {name} needs the player or an object on top, and open ground below.")
    if len(set(play.moves)) < len(play.moves):
        raise InputError("moves: one is listed twice.")
    _check_counters(play.counters)

    by_name = {"player": [play.player]} | {name: [name] for name in tiles} | dict(groups)
    _check_facing(play, tiles, by_name)
    by_name |= play.facing_groups
    highest = {name: counter.highest for name, counter in play.counters.items()}
    known = Vocabulary(by_name, play.moves, highest, play.objects, play.player)
    book = Rulebook(_read_rules(play, known), *(_read_ends(key, getattr(play, key), known) for key in ("lose", "win")))
    parts = {name: (name, floor) if name in (play.player, *play.objects) else (name,) for name in tiles}
    return Mechanics(play, book, floor, parts | dict(stacks))


def _check_counters(counters: Mapping[str, Counter]) -> None:
    for name, counter in counters.items():
        if name in RESERVED or name[0].isdigit():
            raise InputError(f"counters: `{name}` would be read as a word of the rules. Choose another name.")
        if counter.start > counter.highest:
            raise InputError(f"counters.{name}: it starts at {counter.start}, above its `most` of {counter.highest}.")
    if (bits := sum(counter.highest.bit_length() for counter in counters.values())) > COUNTER_BITS:
        raise InputError(
            f"counters: together they take {bits} bits, and the limit is {COUNTER_BITS}. Lower each `most`."
        )


def _check_facing(play: Play, tiles: Sequence[str], by_name: Mapping[str, Sequence[str]]) -> None:
    every = [tile for own in play.facing_groups.values() for tile in own]
    for name, own in play.facing_groups.items():
        with naming_key(f"facing.{name}"):
            known_names("tile", own, tiles)
            if len(own) < 2:
                raise InputError('give a tile for two directions or more, as in { left = "...", right = "..." }.')
            if twice := [tile for tile in own if every.count(tile) > 1]:
                raise InputError(f"{twice[0]} is given twice. Each direction needs a tile of its own.")
            if ground := [tile for tile in own if tile not in play.objects]:
                raise InputError(f"only an object can face, so add {ground[0]} to `objects`.")
            if set(by_name.get(name, own)) != set(own):
                raise InputError(f"{name} already stands for other tiles. Choose another name.")


def _read_rules(play: Play, known: Vocabulary) -> tuple[Rule, ...]:
    rules: list[Rule] = []
    for number, text in enumerate(play.rules, 1):
        with naming_key(f"rules: {play.named(number)}"):
            rule = RuleParser(text, known).rule(number)
            before = rules[-1] if rules else None
            if rule.is_else and not (before and (before.conditions or before.moves) and not before.each):
                raise InputError("`else` has to follow a rule with `if` or `on`, and without `for each`.")
            if rule.is_else and before and before.repeats:
                raise InputError("`else` cannot follow `while`.")
            if rule.each and not rule.each <= set(play.objects) and any(one.verb[:2] == "go" for one in rule.effects):
                raise InputError("after `for each`, `go` moves that tile, so it has to be one of the `objects`.")
        rules.append(rule)
    if not any(effect.verb[:2] == "go" for rule in rules if not rule.each for effect in rule.effects):
        raise InputError('rules: none moves the player. Add one such as "go ahead".')
    return tuple(rules)


def _read_ends(key: str, texts: Sequence[str], known: Vocabulary) -> tuple[tuple[Condition, ...], ...]:
    ends = []
    for text in texts:
        with naming_key(f'{key}: "{text}"'):
            ends.append(RuleParser(text, known).conditions())
            if any(getattr(condition, "place", (0, 0, 0))[2] for condition in ends[-1]):
                raise InputError("it is judged between moves, when nothing is ahead or behind.")
    return tuple(ends)
