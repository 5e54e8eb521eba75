"""Turns a game's rules into the machine's instructions, for one size of map."""

from collections.abc import Callable, Sequence

import numpy as np

from pcgrl.play.rules import machine
from pcgrl.play.rules.encoding import Encoding
from pcgrl.play.rules.machine import ELSE, RulesProgram
from pcgrl.play.rules.reader import DIRECTIONS
from pcgrl.play.rules.syntax import Census, Compare, Condition, Effect, Holds, Place, Rule, Rulebook
from pcgrl.play.status import LOST, PLAYING, WON
from pcgrl.play.survey import NEVER

# Instructions that jump, and whose destination, in ELSE, is not yet known.
OpenJumps = list[list[int]]
# How a replay watches an effect of a rule: with MAP_CHANGE, BEFORE or ALWAYS of `machine`, or not at all.
Watching = Callable[[Rule, Effect], int | None]


def assemble(
    encoding: Encoding, book: Rulebook, moves: Sequence[str], watching: Watching | None = None
) -> RulesProgram:
    """Each move gets its own copy of the rules that are for it."""
    play, assembler, entries = encoding.mechanics.play, _Assembler(encoding, watching), []
    for move in (*moves, None):
        entries.append(len(assembler.code))
        assembler.add_turn(book, move)
    return RulesProgram(
        code=np.array(assembler.code, np.int64),
        entries=np.array(entries, np.int64),
        facings=np.array([x + y * encoding.stride for x, y in (*map(play.direction_of, moves), (0, 0))], np.int64),
        censuses=np.array(assembler.censuses, np.int64).reshape(-1, 3),
        objects=encoding.bits(play.objects),
        blocking=encoding.bits([*play.objects, *play.walls]) | machine.OUTSIDE,
        floor=encoding.bits([encoding.mechanics.floor]),
        swept=encoding.bits(name for rule in book.rules for name in rule.each),
    )


class _Assembler:
    def __init__(self, encoding: Encoding, watching: Watching | None) -> None:
        self._encoding, self._play, self._watching = encoding, encoding.mechanics.play, watching
        self.code: list[list[int]] = []
        self.censuses: list[tuple[int, int, bool]] = []

    def add_turn(self, book: Rulebook, move: str | None) -> None:
        """Add the rules for a move, and then the verdict, which tests for a loss or a win. With None, only that."""
        to_verdict: OpenJumps = []
        past_chain: OpenJumps = []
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
        for status, ends in ((LOST, book.lose), (WON, book.win)):
            for conditions in ends:
                failed = [*map(self._add_test, conditions)]
                self._add(machine.END, first=status)
                self._land(failed)
        self._add(machine.END, first=PLAYING)

    def _add_rule(self, rule: Rule, to_verdict: OpenJumps) -> OpenJumps:
        """Returns the jumps that are taken if the rule does not apply."""
        if rule.repeats:
            self._add(machine.LOOP)
        if has_own_facing := self._encoding.mechanics.has_own_facing(rule):
            self._add(machine.KEEP_FACING)
        top = len(self.code)
        if rule.each:
            self._add(machine.GATHER, first=self._encoding.bits(rule.each))
            if has_own_facing:
                self._add(machine.RESTORE_FACING)
            done = self._add(machine.NEXT_CELL, first=self._encoding.bits(rule.each))
            self._add_taking_of_facing(rule)
        failed = [*map(self._add_test, rule.conditions)]
        for effect in rule.effects:
            moment = self._watching(rule, effect) if self._watching else None
            if moment is not None:
                self._add(machine.WATCH, first=moment)
            self._add_effect(rule, effect, to_verdict)
            if moment in (machine.MAP_CHANGE, machine.BEFORE):
                self._add(machine.WATCH, first=machine.AFTER if moment == machine.BEFORE else moment)
        if rule.each:
            for jump in (*failed, self._add(machine.JUMP)):
                jump[ELSE] = top + 1
            self._land([done])
            failed = []
        if rule.repeats:
            self._add(machine.REPEAT, first=rule.number)[ELSE] = top
        return failed

    def _facing_tiles(self, rule: Rule) -> list[tuple[int, str, list[str]]]:
        """For each tile of the things that the rule may turn: its direction's offset, itself, and its thing's tiles."""
        return [
            (self._offsets(Place(*DIRECTIONS[way], 0))[0], tile, list(tiles.values()))
            for tiles in self._play.facing.values()
            if not rule.each.isdisjoint(tiles.values())
            for way, tile in tiles.items()
        ]

    def _add_taking_of_facing(self, rule: Rule) -> None:
        for offset, tile, _ in self._facing_tiles(rule):
            is_other = self._add(machine.HOLDS, first=self._encoding.bits([tile]))
            self._add(machine.FACE, offset)
            self._land([is_other])

    def _add_turning(self, rule: Rule, effect: Effect) -> None:
        """Change the facing, and with it the tile of a thing that faces."""
        bits, stride = self._encoding.bits, self._encoding.stride
        if effect.verb == "face":
            self._add(machine.FACE, *self._offsets(effect.place))
        elif effect.verb == "rotate":
            self._add(machine.ROTATE, first=effect.number * stride)
        else:
            self._add(machine.FACE_PLAYER, first=stride, second=effect.verb == "go toward")
        for offset, tile, tiles in self._facing_tiles(rule):
            self._add(machine.TURN_OBJECT, offset, 0, bits([tile]), bits(tiles))

    def _add_test(self, condition: Condition) -> list[int]:
        bits = self._encoding.bits
        if isinstance(condition, Holds):
            operation = machine.HOLDS_OR_PLAYER if self._play.player in condition.names else machine.HOLDS
            return self._add(operation, *self._offsets(condition.place), bits(condition.names), condition.is_negated)
        if isinstance(condition, Census):
            if (census := (bits(condition.names), bits(condition.others), condition.has_other)) not in self.censuses:
                self.censuses.append(census)
            return self._add(machine.CENSUS, first=self.censuses.index(census), second=condition.some)
        operation = machine.COUNTER_IS_NOT if condition.sign == "!=" else machine.COUNTER_IN
        return self._add(operation, *self._encoding.counter_field(condition.counter), *_range_of(condition))

    def _add_effect(self, rule: Rule, effect: Effect, to_verdict: OpenJumps) -> None:
        bits, verb, place = self._encoding.bits, effect.verb, self._offsets(effect.place)
        if verb == "count":
            number = -effect.number if effect.sign == "-=" else effect.number
            most = self._play.counters[effect.target].highest
            instruction = self._add(machine.COUNT, *self._encoding.counter_field(effect.target), number, most)
            instruction[ELSE] = effect.sign != "="
        elif verb == "becomes":
            objects = bits(self._play.objects)
            replaced = objects if effect.target in self._play.objects else ~objects
            self._add(machine.PUT, *place, bits([effect.target]), replaced)
        elif verb in ("every", "swap"):
            swapped_back = bits(effect.names) if verb == "swap" else 0
            self._add(machine.REPLACE_ALL, swapped_back, 0, bits(effect.names), bits([effect.target]))
        elif verb == "go to next":
            self._add(machine.GO_TO_NEXT, first=bits(effect.names), second=bool(rule.each))
        elif verb in ("face", "face toward", "rotate", "go toward"):
            self._add_turning(rule, effect)
            if verb == "go toward":
                self._add(machine.GO_OBJECT, *place)
        elif verb in ("again", "stop"):
            if verb == "again":
                if self._encoding.mechanics.has_own_facing(rule):
                    self._add(machine.RESTORE_FACING)
                self._add(machine.AGAIN, first=rule.number)
            to_verdict.append(self._add(machine.JUMP))
        else:
            going = machine.GO_OBJECT if rule.each else machine.GO
            self._add({"go": going, "push": machine.PUSH, "clear": machine.CLEAR}[verb], *place)

    def _offsets(self, place: Place) -> tuple[int, int]:
        return place.x + place.y * self._encoding.stride, place.ahead

    def _add(self, operation: int, offset: int = 0, ahead: int = 0, first: int = 0, second: int = 0) -> list[int]:
        self.code.append([operation, offset, ahead, first, second, 0])
        return self.code[-1]

    def _land(self, jumps: OpenJumps) -> None:
        """Make the jumps lead to the next instruction that is added."""
        while jumps:
            jumps.pop()[ELSE] = len(self.code)


def _range_of(comparison: Compare) -> tuple[int, int]:
    number, sign = comparison.number, comparison.sign
    low = 0 if sign[0] == "<" else number + (sign == ">")
    return low, NEVER if sign[0] == ">" else number - (sign == "<")
