"""Turning a script's plain rules into a `Program`, for one size of level."""

from collections.abc import Collection, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from pcgrl.errors import InputError
from pcgrl.play.puzzlescript import program as form
from pcgrl.play.puzzlescript.board import COMMANDS, INSIDE, Board
from pcgrl.play.puzzlescript.effects import KEEP, MOVES, NOTHING, PlainCell, PlainRule, Write
from pcgrl.play.puzzlescript.objects import Meaning
from pcgrl.play.puzzlescript.program import Program, Scratch
from pcgrl.play.puzzlescript.script import Script

MOST_MATCHES = 1 << 20
MOST_PLANE_BYTES = 100_000_000
_ALL_ONES = (1 << 64) - 1


class Assembler:
    """Makes the `program` and its memory. `without_lines` are the lines of rules to leave out.

    The solver never presses the restart key. So unless `has_restart_key`, checkpoints count only if a rule restarts.
    """

    def __init__(
        self, script: Script, width: int, height: int, without_lines: Collection[int], has_restart_key: bool
    ) -> None:
        self._can_restart = has_restart_key or "restart" in script.commands
        self.script, self.width, self.height = script, width, height
        self.size, self.words = width * (height + 1), -(-width * (height + 1) // 64)
        self.layer_shift = (script.cast.layer_count - 1).bit_length()
        self._steps = dict(zip(MOVES, (-1, 1, -height - 1, height + 1, 0), strict=True))
        self._first_movement = len(script.cast.objects) + 1
        self._planes: dict[frozenset[int], int] = {}
        names = ("tests", "writes", "segments", "patterns", "needs", "rules", "groups", "sets", "members")
        self._rows: dict[str, list[Any]] = {name: [] for name in names}
        self._most_matches, self._movement_planes = 1, set[int]()
        self._rules = [rule for rule in script.rules if rule.source.line.number not in without_lines]
        self.program = self._assemble()

    def cell_at(self, x: Any, y: Any) -> Any:
        return x * (self.height + 1) + y

    def by_place(self, by_cell: np.ndarray) -> np.ndarray:
        """A (height, width, ...) view of an array by cell."""
        return by_cell.reshape(self.width, self.height + 1, *by_cell.shape[1:])[:, :-1].swapaxes(0, 1)

    def make_board(self, poll: np.ndarray) -> Board:
        """An empty board."""
        slot_count, plane_count = self.size << self.layer_shift, INSIDE + len(self._planes) + 3
        if plane_count * self.words * 8 > MOST_PLANE_BYTES:
            raise InputError(
                f"The game's rules test too many sets of objects for a level of {self.width}x{self.height}."
            )
        stored = slot_count * (2 if self._can_restart else 1)
        planes_of: list[list[int]] = [[] for _ in self.program.neighbours]
        for values, plane in self._planes.items():
            for value in values:
                planes_of[value].append(plane)
        planes, counts = np.zeros((plane_count, self.words), np.uint64), np.zeros(plane_count, np.int32)
        is_inside = np.isin(np.arange(64 * self.words), self.program.cell_by_rank)
        planes[INSIDE], counts[INSIDE] = np.packbits(is_inside, bitorder="little").view(np.uint64), is_inside.sum()
        return Board(
            cells=np.zeros(stored, np.uint16),
            start=np.zeros(stored, np.uint16),
            log=np.zeros((stored, 2), np.uint32),
            is_logged=np.zeros(stored, bool),
            registers=np.zeros(COMMANDS + 1, np.int64),
            tallies=np.zeros(0, np.int64),
            poll=poll,
            turn_log=np.zeros((stored, 2), np.uint32),
            is_turn_logged=np.zeros(stored, bool),
            movements=np.zeros(slot_count, np.uint16),
            moving=np.zeros(-(-slot_count // 64), np.uint64),
            planes=planes.ravel(),
            counts=counts,
            first_plane=np.cumsum([0, *map(len, planes_of)], dtype=np.int32),
            planes_of=np.array([plane for own in planes_of for plane in own], np.uint32),
            words=self.words,
            size=self.size,
            layer_shift=self.layer_shift,
            slot_count=slot_count,
        )

    def make_scratch(self) -> Scratch:
        slot_count = self.size << self.layer_shift if self.program.has_rigid_rules else 0
        most_patterns = max((len(rule.patterns) for rule in self._rules), default=1)
        return Scratch(
            starts=np.zeros(self.size, np.int32),
            ranked=np.zeros(self.words, np.uint64),
            matches=np.zeros((min(self._most_matches, MOST_MATCHES), 3), np.int32),
            match_ends=np.zeros(most_patterns, np.int64),
            picks=np.zeros(most_patterns, np.int64),
            players=np.zeros(self.words, np.uint64),
            rigid_groups=np.zeros(slot_count, np.uint32),
            is_rigid=np.zeros(-(-slot_count // 64), np.uint64),
            is_banned=np.zeros(len(self.program.groups), bool),
        )

    def _assemble(self) -> Program:
        script, rows, player = self.script, self._rows, self.script.cast.meanings["player"]
        self._add_set(player)
        wins = [
            (("no", "some", "all").index(one.quantifier), self._add_set(one.subject), self._add_set(one.on))
            for one in script.wins
        ]
        self._add_groups([rule for rule in self._rules if not rule.source.is_late])
        first_late_group = len(rows["groups"])
        self._add_groups([rule for rule in self._rules if rule.source.is_late])
        ys, xs = np.divmod(np.arange(self.width * self.height), self.width)
        cell_by_rank, reading_rank = self.cell_at(xs, ys).astype(np.uint32), np.zeros(self.size, np.uint32)
        reading_rank[cell_by_rank] = np.arange(len(cell_by_rank))
        neighbours = [0] * self._first_movement + [*self._steps.values()] * script.cast.layer_count
        return Program(
            tests=np.array(rows["tests"], form.TEST),
            writes=np.array(rows["writes"], form.WRITE),
            segments=np.array(rows["segments"], form.SEGMENT),
            patterns=np.array(rows["patterns"], form.PATTERN),
            needs=np.array(rows["needs"], np.uint32),
            rules=np.array(rows["rules"], form.RULE),
            groups=np.array(rows["groups"], form.GROUP),
            first_late_group=first_late_group,
            sets=np.array(rows["sets"], form.OBJECT_SET),
            members=np.array(rows["members"], np.uint32),
            wins=np.array(wins, form.WIN_CONDITION),
            player_layers=np.array(script.cast.layers_of(player.objects), np.uint32),
            is_player=np.isin(np.arange(self._first_movement) - 1, player.objects),
            first_movement=self._first_movement,
            neighbours=np.array(neighbours, np.int32),
            reading_rank=reading_rank,
            cell_by_rank=cell_by_rank,
            has_rigid_rules=any(rule.source.is_rigid for rule in self._rules),
            requires_movement="require_player_movement" in script.options,
            runs_rules_on_start="run_rules_on_level_start" in script.options,
            keeps_checkpoints=self._can_restart,
            turn_work=2 * len(rows["rules"]) + 50,
        )

    def _plane(self, values: Collection[int]) -> int:
        return self._planes.setdefault(frozenset(values), INSIDE + 1 + len(self._planes))

    def _movement(self, layer: int, move: int) -> int:
        return self._first_movement + len(MOVES) * layer + move

    def _add_set(self, meaning: Meaning | None) -> int:
        """None is the set of all cells."""
        cast, members = self.script.cast, self._rows["members"]
        first = len(members)
        if meaning is None:
            members.append(INSIDE)
        elif meaning.joined_by == "and":
            members.extend(self._plane([index + 1]) for index in meaning.objects)
        else:
            for layer in cast.layers_of(meaning.objects):
                members.append(self._plane([index + 1 for index in meaning.objects if cast.layers[index] == layer]))
        self._rows["sets"].append((first, len(members), meaning is not None and meaning.joined_by == "and"))
        return len(self._rows["sets"]) - 1

    def _add_groups(self, rules: Sequence[PlainRule]) -> None:
        """The last group in a loop leads back to the first."""
        groups, rows = self._rows["groups"], self._rows["rules"]
        members = [list(group) for _, group in groupby(rules, lambda rule: rule.source.group)]
        lines, loops_to = [group[0].source.line.number for group in members], {}
        for start, end in self.script.loops:
            if inside := [index for index, line in enumerate(lines) if start < line < end]:
                loops_to[inside[-1]] = len(groups) + inside[0]
        for index, group in enumerate(members):
            first = len(rows)
            for rule in group:
                self._add_rule(rule, len(groups))
            groups.append((first, len(rows), lines[index], loops_to.get(index, form.NO_LOOP)))

    def _add_rule(self, rule: PlainRule, group: int) -> None:
        rows, step = self._rows, self._steps[rule.source.directions[0]]
        side = self.width if abs(step) > 1 else self.height
        if any(len(pattern) - pattern.count(None) > side for pattern in rule.patterns):
            return
        first_test, first_write, first_pattern = len(rows["tests"]), len(rows["writes"]), len(rows["patterns"])
        for pattern in rule.patterns:
            first = len(rows["segments"])
            for is_ellipsis, cells in groupby(pattern, lambda cell: cell is None):
                if not is_ellipsis:
                    self._add_segment([cell for cell in cells if cell], step)
            rows["patterns"].append((first, len(rows["segments"])))
        matches = sum(self.size * side ** pattern.count(None) for pattern in rule.patterns)
        self._most_matches = max(self._most_matches, matches)
        # Movements are the rarest, so they are asked for first.
        needs = {plane for plane, _, _, inversion in rows["tests"][first_test:] if not inversion} - {INSIDE}
        first_need = len(rows["needs"])
        rows["needs"].extend(sorted(needs, key=lambda plane: plane not in self._movement_planes))
        commands = sum(form.COMMAND_BITS.get(command, 0) for command in rule.source.commands)
        ranges = first_need, len(rows["needs"]), first_pattern, len(rows["patterns"])
        has_writes = len(rows["writes"]) > first_write
        if has_writes or commands:
            rigid_group, line = (group + 1) * rule.source.is_rigid, rule.source.line.number
            rows["rules"].append((*ranges, commands, form.CHANGES, rigid_group, abs(step) > 1, has_writes, step, line))

    def _add_segment(self, cells: Sequence[PlainCell], step: int) -> None:
        rows, first_write = self._rows, len(self._rows["writes"])
        wanted, unwanted = list[tuple[int, int]](), list[tuple[int, int]]()
        for index, cell in enumerate(cells):
            if not any(test.is_wanted for test in cell.tests):
                wanted.append((INSIDE, index * step))
            for layer, is_of_movement, members, is_wanted in cell.tests:
                plane = self._plane([self._movement(layer, one) if is_of_movement else one + 1 for one in members])
                if is_of_movement:
                    self._movement_planes.add(plane)
                (wanted if is_wanted else unwanted).append((plane, index * step))
            rows["writes"].extend(self._write_row(write, index * step) for write in cell.writes)
        first = len(rows["tests"])
        for inversion, tests in ((0, wanted), (_ALL_ONES, unwanted)):
            rows["tests"].extend((plane, at, 64 * self.words * plane + at, inversion) for plane, at in tests)
        ranges = first, first + len(wanted), len(rows["tests"]), first_write, len(rows["writes"])
        rows["segments"].append((*ranges, (len(cells) - 1) * step))

    def _write_row(self, write: Write, offset: int) -> tuple[int, ...]:
        def movement(move: int) -> int:
            return form.KEPT if move == KEEP else 0 if move == NOTHING else self._movement(write.layer, move)

        return (
            self._plane([index + 1 for index in write.removed_objects]) if write.removed_objects else 0,
            movement(write.removed_movement),
            (offset << self.layer_shift) + write.layer,
            form.KEPT if write.new_object == KEEP else write.new_object + 1,
            movement(write.new_movement),
        )
