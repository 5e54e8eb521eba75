"""How the machine numbers a game's tiles, counters and cells, for one size of map."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from pcgrl.play.rules import machine
from pcgrl.play.rules.machine import Board, RulesProgram
from pcgrl.play.rules.mechanics import Mechanics
from pcgrl.play.rules.syntax import Effect, Holds
from pcgrl.play.survey import NEVER


class Encoding:
    """Each tile is a bit, and each counter a field of bits. Cells are numbered row by row, with a margin."""

    def __init__(self, mechanics: Mechanics, width: int, height: int) -> None:
        self.mechanics, self.width, self.height = mechanics, width, height
        book = mechanics.book
        parts = [part for rule in book.rules for part in (*rule.conditions, *rule.effects)]
        parts += [condition for end in (*book.lose, *book.win) for condition in end]
        places = [part.place for part in parts if isinstance(part, Holds | Effect)]
        # The margin is twice as wide as any rule looks, since a pushed object goes as far again.
        self.margin = 2 * max(1, *(max(abs(x), abs(y)) + abs(ahead) for x, y, ahead in places))
        self.stride = width + self.margin
        self.size = (height + 2 * self.margin) * self.stride + self.margin
        self.tiles = [name for name, parts in mechanics.parts.items() if parts[0] == name]
        self.shifts, shift = dict[str, int](), 0
        for name, counter in mechanics.play.counters.items():
            self.shifts[name], shift = shift, shift + counter.highest.bit_length()

    def bits(self, names: Iterable[str]) -> int:
        """The bits of these tiles. The player is no tile once play starts, and has no bit."""
        return sum({1 << self.tiles.index(name) for name in names if name != self.mechanics.play.player})

    def bits_by_tile(self, tile_names: Sequence[str], replaced: Collection[str] = (), by: str = "") -> np.ndarray:
        """(tiles,): what a cell of each tile holds in play. The tiles `replaced` become `by`, or else are removed."""
        mechanics, cells = self.mechanics, []
        for tile in tile_names:
            parts = [name for name in mechanics.parts[tile] if name not in replaced]
            if by and len(parts) < len(mechanics.parts[tile]):
                parts = list(mechanics.parts[by])
            has_ground = not {mechanics.play.player, *mechanics.play.objects}.issuperset(parts)
            cells.append(self.bits(parts if has_ground else [*parts, mechanics.floor]))
        return np.array(cells, np.int64)

    def cell_at(self, x: int, y: int) -> int:
        return (y + self.margin) * self.stride + x + self.margin

    def place_of(self, cell: int) -> tuple[int, int]:
        y, x = divmod(int(cell) - self.cell_at(0, 0), self.stride)
        return x, y

    def inside(self, by_cell: np.ndarray) -> np.ndarray:
        """A (height, width) view of an array by cell, without the margin."""
        return by_cell[self.cell_at(0, 0) :][: self.height * self.stride].reshape(self.height, -1)[:, : self.width]

    def counter_field(self, name: str) -> tuple[int, int]:
        """The counter's shift and mask."""
        return self.shifts[name], (1 << self.mechanics.play.counters[name].highest.bit_length()) - 1

    @property
    def first_counters(self) -> int:
        return sum(counter.start << self.shifts[name] for name, counter in self.mechanics.play.counters.items())

    def make_board(self, program: RulesProgram, poll: np.ndarray) -> Board:
        start = np.full(self.size, machine.OUTSIDE | self.bits(self.mechanics.play.walls[:1]), np.int64)
        return Board(
            cells=start.copy(),
            start=start,
            dead_cells=np.zeros(self.size, np.int64),
            reached=np.full(self.size, NEVER, np.int64),
            registers=np.zeros(machine.REGISTER_COUNT, np.int64),
            tallies=np.zeros(len(program.censuses), np.int64),
            log=np.zeros((self.size, 2), np.int64),
            is_logged=np.zeros(self.size, bool),
            trail=np.zeros(4 * self.size, np.int32),
            gathered=np.zeros(self.size, np.int32),
            haunts=np.zeros(-(-self.size // 64), np.uint64),
            poll=poll,
        )
