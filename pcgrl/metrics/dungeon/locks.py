"""The kinds of metric for a key and the gate that it opens."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, PrivateAttr

from pcgrl.errors import InputError
from pcgrl.grid.bitboard import NO_CELL, copy, first_cell, flip, has, neighbour_offsets
from pcgrl.grid.flood import FARTHEST, NEAREST, NO_LIMIT, REMAINING, SPARE, flood, spread
from pcgrl.metrics.dungeon.quest import MAX_LOCKS, Quest, quest_of
from pcgrl.metrics.formula import Formula, Span
from pcgrl.metrics.judged_level import JudgedLevel
from pcgrl.metrics.kernels import KernelContext, MetricKernels
from pcgrl.metrics.metric import GameRules, KeyAndGate, Metric, TileRoles, Tiles
from pcgrl.metrics.probe import SOLVED, UNSOLVED, Probe, Reading, only_cell
from pcgrl.play.rules.mechanics import Mechanics, Play
from pcgrl.runtime.jit import kernel
from pcgrl.validation import known_names, naming_key

KEY, GATE = range(2)


class _Locks(NamedTuple):
    floor: int
    stops: np.ndarray
    locks: np.ndarray
    """(locks, 2). All these are layers."""
    own: int


@kernel
def _is_at_hand(level: Probe, cell: int) -> bool:
    """Whether the walk so far has entered this cell, or one beside it."""
    floor, unseen = level.work[SPARE], level.work[REMAINING]
    is_at_hand = has(floor, cell) and not has(unseen, cell)
    for offset in neighbour_offsets(level.layout):
        is_at_hand |= has(floor, cell + offset) and not has(unseen, cell + offset)
    return is_at_hand


@kernel
def _walk_on(level: Probe, locks: _Locks, withheld: int) -> bool:
    """Open every gate that can be, but for that of one lock. Returns whether all the stops are then in reach."""
    floor, unseen, has_opened = level.work[SPARE], level.work[REMAINING], True
    while has_opened:
        has_opened = False
        for lock in range(len(locks.locks)):
            key, gate = only_cell(level, locks.locks[lock, KEY]), only_cell(level, locks.locks[lock, GATE])
            if lock != withheld and not has(floor, gate) and _is_at_hand(level, key) and _is_at_hand(level, gate):
                flip(floor, gate)
                spread(level.layout, unseen, gate, floor, NO_LIMIT, FARTHEST, level.work, None)
                has_opened = True
    for stop in locks.stops:
        cell = first_cell(level.boards[stop])
        for lock in range(len(locks.locks)):
            if stop == locks.locks[lock, GATE] and not has(floor, cell):
                return False
        if not _is_at_hand(level, cell):
            return False
    return True


@kernel
def _is_needed(level: Probe, locks: _Locks, _before: Reading) -> Reading:
    is_whole = True
    for stop in locks.stops:
        is_whole &= level.counts[stop] == 1
    for lock in range(len(locks.locks)):
        is_whole &= level.counts[locks.locks[lock, KEY]] == 1 and level.counts[locks.locks[lock, GATE]] == 1
    if not is_whole:
        return Reading(0, UNSOLVED)
    floor, unseen, start = level.work[SPARE], level.work[REMAINING], first_cell(level.boards[locks.stops[0]])
    copy(level.boards[locks.floor], floor)
    copy(floor, unseen)
    if not has(floor, start):
        flip(floor, start)
    spread(level.layout, unseen, start, floor, NO_LIMIT, FARTHEST, level.work, None)
    if _walk_on(level, locks, locks.own):
        return Reading(0, SOLVED)
    return Reading(1, SOLVED) if _walk_on(level, locks, len(locks.locks)) else Reading(0, UNSOLVED)


@kernel
def _least_distance(level: Probe, locks: _Locks, _before: Reading) -> Reading:
    least = NO_LIMIT
    for lock in range(len(locks.locks)):
        key, gates = only_cell(level, locks.locks[lock, KEY]), level.boards[locks.locks[lock, GATE]]
        if key == NO_CELL:
            return Reading(0, UNSOLVED)
        least = min(least, flood(level.layout, level.boards[locks.floor], key, gates, NO_LIMIT, NEAREST, level.work)[0])
    return Reading(least, SOLVED) if least >= 0 else Reading(0, UNSOLVED)


def _layers(context: KernelContext, locks: Sequence[KeyAndGate]) -> np.ndarray:
    return np.array([[context.layer([tile]) for tile in lock] for lock in locks], np.int64)


class _OfLocks(Metric):
    _quest: Quest = PrivateAttr(Quest([], [], []))

    def take_rules(self, rules: "GameRules | None", metrics: Sequence[Metric]) -> None:
        if rules and not isinstance(rules, Mechanics):
            raise InputError(f"kind: {self.kind} is not for PuzzleScript games. There, `needed` asks for a key.")
        self._quest = quest_of(metrics, rules.play if rules else None)
        if not self._quest.stops:
            raise InputError(f"kind: {self.kind} needs a `route` metric or a [play] table, which says where play ends.")

    def with_stacks(self, widened: Callable[[list[str]], list[str]]) -> Self:
        copied = super().with_stacks(widened)
        copied._quest = self._quest._replace(walls=widened(self._quest.walls))
        return copied


class Lock(_OfLocks):
    """Makes the `key` open the `gate`. It is 1 if the level can be won, but not without that key.

    Its `target` and `playable` are 1 by default, and it asks for one key and one gate. A game may have 8 locks.
    """

    gives_way_to_examples = False

    kind: Literal["lock"]
    key: str
    gate: str
    target: Formula | Span | None = 1
    playable: Annotated[int, Field(ge=0)] | Literal["solved"] | Span | None = 1

    _needed: Metric | None = PrivateAttr(None)
    """What measures it in a game with rules of its own."""
    _solution: str = PrivateAttr("")

    @property
    def can_be_unknown(self) -> bool:  # type: ignore[override]
        return self._needed is not None

    def named_tiles(self) -> Iterable[tuple[str, str]]:
        return [("key", self.key), ("gate", self.gate)]

    def tile_roles(self) -> TileRoles:
        single = [] if self._needed else [self.key, self.gate]
        return TileRoles(needed=[self.key], single=single, locks=[KeyAndGate(self.key, self.gate)])

    def takes_for_outside(self, tile: str) -> bool:
        return self._needed.takes_for_outside(tile) if self._needed else tile in self._quest.walls

    def take_rules(self, rules: "GameRules | None", metrics: Sequence[Metric]) -> None:
        super().take_rules(rules, metrics)
        locks = [metric for metric in metrics if isinstance(metric, Lock)]
        if all(lock.name != self.name for lock in locks):
            raise InputError("kind: a lock holds for every level, so put it in `metrics`.")
        if len(locks) > MAX_LOCKS:
            raise InputError(f"kind: a game may have {MAX_LOCKS} locks, and this has {len(locks)}.")
        if self.gate in (self._quest.stops[0], *(lock.key for lock in locks)):
            raise InputError(f"gate: {self.gate!r} is a key or the player too. A gate needs a tile of its own.")
        if self.key in (self._quest.stops[0], *self._quest.walls):
            raise InputError(f"key: {self.key!r} is a wall or the player, so it could not be picked up.")
        if sum(lock.gate == self.gate for lock in locks) > 1:
            raise InputError(f"gate: {self.gate!r} is in two locks. Give each lock a gate of its own.")
        solutions = [metric.name for metric in metrics if metric.solution_is and metric.playable == "solved"]
        self._solution = solutions[0] if solutions else ""
        if rules:
            # Imported only here, since it brings the solver.
            from pcgrl.metrics.moves.kinds import Needed

            if isinstance(rules, Mechanics) and not rules.book.win:
                raise InputError("kind: lock needs `win` in the [play] table.")
            self._needed = Needed.parse({"name": self.name, "kind": "needed", "tiles": [self.key]})
            self._needed.take_rules(rules, metrics)

    def ceiling(self, area: int) -> int:
        return 1

    def kernels(self, context: KernelContext) -> MetricKernels:
        if self._needed:
            return self._needed.kernels(context)
        stops, walls, locks = self._quest
        floor = context.floor([*walls, *(lock.gate for lock in locks)])
        # A key or a gate is no goal in itself, though a route may list it.
        goals = [stop for stop in stops[:-1] if all(stop not in lock for lock in locks)] + stops[-1:]
        layers = np.array([context.layer([stop]) for stop in goals], np.int64)
        own = [lock.gate for lock in locks].index(self.gate)
        return MetricKernels(_is_needed, _Locks(floor, layers, _layers(context, locks), own))

    def faults(self, value: int, level: JudgedLevel) -> list[str]:
        if value or not super().faults(value, level):
            return super().faults(value, level)
        singles = [] if self._needed else [tile for lock in self._quest.locks for tile in lock]
        if miscounts := [fault for tile in singles for fault in level.miscounts([tile], 1)]:
            return miscounts
        if not (self._solution and level.is_solved):
            return [f"it can be won without the {self.key}, or not at all"]
        # The metric of the solution says why a level cannot be won.
        return [f"it can be won without the {self.key}"] if level.is_solved(self._solution) else []


class KeyDistance(_OfLocks):
    """The fewest steps from a key to its gate, with every gate open, else 0.

    It is the least over these `keys`, or by default over all that the game's locks have.
    """

    kind: Literal["key-distance"]
    keys: Tiles = Field(default_factory=list)

    def take_rules(self, rules: "GameRules | None", metrics: Sequence[Metric]) -> None:
        super().take_rules(rules, metrics)
        if not self._quest.locks:
            raise InputError("kind: key-distance needs a `lock` metric, which says which gate a key opens.")
        with naming_key("keys"):
            known_names("key", self.keys, [lock.key for lock in self._quest.locks])

    def takes_for_outside(self, tile: str) -> bool:
        return tile in self._quest.walls

    def kernels(self, context: KernelContext) -> MetricKernels:
        locks = [lock for lock in self._quest.locks if lock.key in self.keys or not self.keys]
        arguments = _Locks(context.floor(self._quest.walls), np.zeros(0, np.int64), _layers(context, locks), 0)
        return MetricKernels(_least_distance, arguments)


def with_locks(rules: Mechanics, locks: Sequence[KeyAndGate], groups: Mapping[str, Sequence[str]]) -> Play:
    """The `[play]` table with a wall and rules for each lock, unless a rule of its own names the gate."""
    play = rules.play
    named = {name for word in re.findall(r"[\w-]+", " ".join(play.rules)) for name in groups.get(word, [word])}
    locks = [lock for lock in locks if lock.gate not in (*named, *play.objects)]
    opens = [f"if here is {key}: every {gate} becomes {rules.floor}" for key, gate in locks]
    takes = [f"if here is {key}: clear here" for key in dict.fromkeys(lock.key for lock in locks)]
    walls = list(dict.fromkeys([*play.walls, *(lock.gate for lock in locks)]))
    return play.model_copy(update={"walls": walls, "rules": [*play.rules, *opens, *takes]})
