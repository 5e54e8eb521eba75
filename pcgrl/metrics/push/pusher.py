"""The `Player` of a Sokoban puzzle."""

from collections.abc import Sequence

from pcgrl.levels.cells import Cell, cells_of
from pcgrl.metrics.playing import STEPS, Ending, Move, PlayedLevel, Player, Scene, stepped

_Position = tuple[Cell, frozenset[Cell]]


class Pusher(Player[_Position]):
    def __init__(
        self, level: PlayedLevel, player: list[str], crates: list[str], goals: list[str], walls: list[str]
    ) -> None:
        super().__init__(level)
        self._player, self._crates, self._goal_names = player, crates, goals
        self._floor, self._goals = set(cells_of(~level.holding(walls))), frozenset(cells_of(level.holding(goals)))
        self._bare = level.without(player + crates)
        self._bare[level.holding(goals) & level.holding(player + crates)] = level.first_of(goals)
        self.start = cells_of(level.holding(player))[0], frozenset(cells_of(level.holding(crates)))
        self.tile = level.first_of(player)
        self.soft_lock_words = f"A {crates[0]} that is pushed onto a marked cell can never reach a {goals[0]}."

    def after(self, state: _Position, move: Move) -> _Position | None:
        to, crates = stepped(state[0], move), state[1]
        if to not in crates:
            return (to, crates) if to in self._floor else None
        beyond = stepped(to, move)
        return (to, crates ^ {to, beyond}) if beyond in self._floor and beyond not in crates else None

    def ending(self, state: _Position) -> Ending | None:
        return "won" if state[1] == self._goals else None

    def scene(self, state: _Position) -> Scene:
        tiles, crate = self._bare.copy(), self._crates[0]
        for x, y in state[1]:
            tiles[y, x] = self.level.first_of(self._tiles_at((x, y), self._crates) or self._crates)
        left = len(state[1] - self._goals)
        noun = crate if left == 1 else f"{crate}s"
        return Scene(tiles, f"Push {left} {noun} onto a {self._goal_names[0]}")

    def can_win(self, state: _Position) -> bool | None:
        tiles = self._bare.copy()
        for (x, y), names in [(state[0], self._player), *((crate, self._crates) for crate in state[1])]:
            if not (fitting := self._tiles_at((x, y), names)):
                # The game has no tile for this on a goal, so the position is no level that its solver could read.
                return super().can_win(state)
            tiles[y, x] = self.level.first_of(fitting)
        return self.level.is_solvable(tiles)

    def soft_locks(self) -> list[Cell]:
        """Where a lone crate can be pushed to, but not onward to a goal."""
        pushed_to = self._spread(self.start[1], is_pulled=False)
        return sorted(pushed_to - self._spread(self._goals, is_pulled=True))

    def _spread(self, cells: frozenset[Cell], is_pulled: bool) -> set[Cell]:
        """The cells to which a lone crate can be pushed, or pulled, from these."""
        seen, queue = set(cells), list(cells)
        for x, y in queue:
            for across, down in STEPS.values():
                reach = 2 if is_pulled else -1
                to, player = (x + across, y + down), (x + reach * across, y + reach * down)
                if to not in seen and {to, player} <= self._floor:
                    seen.add(to)
                    queue.append(to)
        return seen

    def _tiles_at(self, cell: Cell, names: Sequence[str]) -> list[str]:
        """The tiles among `names` that suit the cell: stacks on a goal if it is a goal, and else plain ones."""
        return [name for name in names if (name in self._goal_names) == (cell in self._goals)]
