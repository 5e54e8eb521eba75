"""From a rulebook to the machine's program, for one size of map."""

from collections.abc import Iterable, Sequence

import numpy as np

from pcgrl.grid.polling import new_poll
from pcgrl.metrics.moves import machine
from pcgrl.metrics.moves.machine import ELSE, Board, Program
from pcgrl.metrics.moves.play import Mechanics
from pcgrl.metrics.moves.syntax import Census, Compare, Condition, Effect, Holds, Place, Rule, Rulebook

# The instructions of a program that has not been placed yet, whose ELSE is to be filled in.
Jumps = list[list[int]]


class Frame:
    """How a game's tiles, counters and cells are numbered."""

    def __init__(self, mechanics: Mechanics, width: int, height: int) -> None:
        self.mechanics, self.width, self.height = mechanics, width, height
        book = mechanics.book
        parts = [part for rule in book.rules for part in (*rule.conditions, *rule.effects)]
        parts += [condition for end in (*book.lose, *book.win) for condition in end]
        places = [part.place for part in parts if isinstance(part, Holds | Effect)]
        # What is pushed goes as far again.
        self.margin = 2 * max(1, *(max(abs(x), abs(y)) + abs(ahead) for x, y, ahead in places))
        self.stride = width + self.margin
        self.size = (height + 2 * self.margin) * self.stride + self.margin
        self.tiles = [name for name, parts in mechanics.parts.items() if parts[0] == name]
        self.shifts, shift = dict[str, int](), 0
        for name, counter in mechanics.play.counters.items():
            self.shifts[name], shift = shift, shift + counter.highest.bit_length()

    def bits(self, names: Iterable[str]) -> int:
        """The player is no tile in play, and has none."""
        return sum({1 << self.tiles.index(name) for name in names if name != self.mechanics.play.player})

    def cell_at(self, x: int, y: int) -> int:
        return (y + self.margin) * self.stride + x + self.margin

    def place_of(self, cell: int) -> tuple[int, int]:
        y, x = divmod(int(cell) - self.cell_at(0, 0), self.stride)
        return x, y

    def inside(self, by_cell: np.ndarray) -> np.ndarray:
        """A (height, width) view."""
        return by_cell[self.cell_at(0, 0) :][: self.height * self.stride].reshape(self.height, -1)[:, : self.width]

    def counter_field(self, name: str) -> tuple[int, int]:
        """Its shift and its mask."""
        return self.shifts[name], (1 << self.mechanics.play.counters[name].highest.bit_length()) - 1

    @property
    def first_counters(self) -> int:
        return sum(counter.start << self.shifts[name] for name, counter in self.mechanics.play.counters.items())

    def make_board(self, program: Program) -> Board:
        start = np.full(self.size, machine.OUTSIDE | self.bits(self.mechanics.play.walls[:1]), np.int64)
        return Board(
            cells=start.copy(),
            start=start,
            doomed=np.zeros(self.size, np.int64),
            reached=np.full(self.size, machine.NEVER, np.int64),
            registers=np.zeros(6, np.int64),
            tallies=np.zeros(len(program.censuses), np.int64),
            log=np.zeros((self.size, 2), np.int64),
            is_logged=np.zeros(self.size, bool),
            trail=np.zeros(4 * self.size, np.int32),
            gathered=np.zeros(self.size, np.int32),
            poll=new_poll(),
        )


def assemble(frame: Frame, book: Rulebook, moves: Sequence[str]) -> Program:
    """Each move gets its own copy of the rules that are for it."""
    play, assembler, entries = frame.mechanics.play, _Assembler(frame), []
    for move in (*moves, None):
        entries.append(len(assembler.code))
        assembler.add_turn(book, move)
    return Program(
        code=np.array(assembler.code, np.int64),
        entries=np.array(entries, np.int64),
        facings=np.array([x + y * frame.stride for x, y in (*map(play.direction_of, moves), (0, 0))], np.int64),
        censuses=np.array(assembler.censuses, np.int64).reshape(-1, 3),
        objects=frame.bits(play.objects),
        blocking=frame.bits([*play.objects, *play.walls]) | machine.OUTSIDE,
        floor=frame.bits([frame.mechanics.floor]),
    )


class _Assembler:
    def __init__(self, frame: Frame) -> None:
        self._frame, self._play = frame, frame.mechanics.play
        self.code: list[list[int]] = []
        self.censuses: list[tuple[int, int, bool]] = []

    def add_turn(self, book: Rulebook, move: str | None) -> None:
        """With no move, only the verdict."""
        to_verdict: Jumps = []
        past_chain: Jumps = []
        for index, rule in enumerate(book.rules if move else ()):
            if not rule.is_else:
                self._land(past_chain)
            if not rule.moves or move in rule.moves:
                failed = self._add_rule(rule, to_verdict)
                if any(other.is_else for other in book.rules[index + 1 : index + 2]):
                    past_chain.append(self._add(machine.JUMP))
                self._land(failed)
        self._land(past_chain)
        self._land(to_verdict)
        for status, ends in ((machine.LOST, book.lose), (machine.WON, book.win)):
            for conditions in ends:
                failed = [*map(self._add_test, conditions)]
                self._add(machine.END, first=status)
                self._land(failed)
        self._add(machine.END, first=machine.PLAYING)

    def _add_rule(self, rule: Rule, to_verdict: Jumps) -> Jumps:
        """Returns the jumps that are taken if it does not apply."""
        if rule.repeats:
            self._add(machine.LOOP)
        top = len(self.code)
        if rule.each:
            self._add(machine.GATHER, first=self._frame.bits(rule.each))
            done = self._add(machine.NEXT_CELL, first=self._frame.bits(rule.each))
        failed = [*map(self._add_test, rule.conditions)]
        for effect in rule.effects:
            self._add_effect(rule, effect, to_verdict)
        if rule.each:
            for jump in (*failed, self._add(machine.JUMP)):
                jump[ELSE] = top + 1
            self._land([done])
            failed = []
        if rule.repeats:
            self._add(machine.REPEAT, first=rule.number)[ELSE] = top
        return failed

    def _add_test(self, condition: Condition) -> list[int]:
        bits = self._frame.bits
        if isinstance(condition, Holds):
            operation = machine.HOLDS_OR_PLAYER if self._play.player in condition.names else machine.HOLDS
            return self._add(operation, *self._offsets(condition.place), bits(condition.names), condition.is_negated)
        if isinstance(condition, Census):
            if (census := (bits(condition.names), bits(condition.others), condition.has_other)) not in self.censuses:
                self.censuses.append(census)
            return self._add(machine.CENSUS, first=self.censuses.index(census), second=condition.some)
        operation = machine.COUNTER_IS_NOT if condition.sign == "!=" else machine.COUNTER_IN
        return self._add(operation, *self._frame.counter_field(condition.counter), *_range_of(condition))

    def _add_effect(self, rule: Rule, effect: Effect, to_verdict: Jumps) -> None:
        bits, verb, place = self._frame.bits, effect.verb, self._offsets(effect.place)
        if verb == "count":
            number, most = (
                -effect.number if effect.sign == "-=" else effect.number,
                self._play.counters[effect.target].highest,
            )
            self._add(machine.COUNT, *self._frame.counter_field(effect.target), number, most)[ELSE] = effect.sign != "="
        elif verb == "becomes":
            objects = bits(self._play.objects)
            self._add(
                machine.PUT, *place, bits([effect.target]), objects if effect.target in self._play.objects else ~objects
            )
        elif verb in ("every", "swap"):
            self._add(
                machine.REPLACE_ALL, bits(effect.names) * (verb == "swap"), 0, bits(effect.names), bits([effect.target])
            )
        elif verb == "go to next":
            self._add(machine.GO_TO_NEXT, first=bits(effect.names), second=bool(rule.each))
        elif verb in ("again", "stop"):
            if verb == "again":
                self._add(machine.AGAIN, first=rule.number)
            to_verdict.append(self._add(machine.JUMP))
        else:
            going = machine.GO_OBJECT if rule.each else machine.GO
            self._add({"go": going, "push": machine.PUSH, "clear": machine.CLEAR, "face": machine.FACE}[verb], *place)

    def _offsets(self, place: Place) -> tuple[int, int]:
        return place.x + place.y * self._frame.stride, place.ahead

    def _add(self, operation: int, offset: int = 0, ahead: int = 0, first: int = 0, second: int = 0) -> list[int]:
        self.code.append([operation, offset, ahead, first, second, 0])
        return self.code[-1]

    def _land(self, jumps: Jumps) -> None:
        """They lead to the next instruction."""
        while jumps:
            jumps.pop()[ELSE] = len(self.code)


def _range_of(comparison: Compare) -> tuple[int, int]:
    number, sign = comparison.number, comparison.sign
    low = 0 if sign[0] == "<" else number + (sign == ">")
    return low, machine.NEVER if sign[0] == ">" else number - (sign == "<")
