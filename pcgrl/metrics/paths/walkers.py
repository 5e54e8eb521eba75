"""The `Player` of each kind of metric that walks from cell to cell."""

from collections.abc import Sequence
from dataclasses import replace

from pcgrl.levels.cells import Cell, cells_of
from pcgrl.metrics.judged_level import any_of
from pcgrl.metrics.playing import Ending, Move, PlayedLevel, Player, Scene, stepped

_OnLeg = tuple[Cell, int]
_WithKeys = tuple[Cell, int, frozenset[str]]
_Holding = tuple[Cell, frozenset[Cell]]


class RouteWalker(Player[_OnLeg]):
    """Walks through the stops in order. Each leg has its own walls, and may end on one."""

    def __init__(self, level: PlayedLevel, stops: Sequence[str], walls: Sequence[Sequence[str]]) -> None:
        super().__init__(level)
        self._names, self._walls = stops[1:], walls
        start, *self._stops = (cells_of(level.holding([stop]))[0] for stop in stops)
        self._floors = [set(cells_of(~level.holding(names))) for names in walls]
        self.start, self.tile = (start, 0), level.first_of(stops)

    def after(self, state: _OnLeg, move: Move) -> _OnLeg | None:
        to, leg = stepped(state[0], move), state[1]
        return (to, leg + 1) if to == self._stops[leg] else (to, leg) if to in self._floors[leg] else None

    def ending(self, state: _OnLeg) -> Ending | None:
        return "won" if state[1] == len(self._stops) else None

    def scene(self, state: _OnLeg) -> Scene:
        leg, last = state[1], len(self._stops) - 1
        # A stop that will bar the way, or must be come back to, stays in sight.
        ahead = {*self._names[min(leg, last) :], *(name for names in self._walls[leg:] for name in names)}
        passed = {self.level.tile_names[self.tile or 0], *self._names[:leg]} - ahead
        return Scene(self.level.without(list(passed)), f"Reach the {self._names[min(leg, last)]}")


class KeyWalker(Player[_WithKeys]):
    """As `RouteWalker`, and picks up any key that it steps on, which opens its gate."""

    def __init__(
        self, level: PlayedLevel, stops: Sequence[str], walls: Sequence[Sequence[str]], locks: Sequence[tuple[str, str]]
    ) -> None:
        super().__init__(level)
        self._route, self._key_of = RouteWalker(level, stops, walls), {gate: key for key, gate in locks}
        self.start, self.tile = (*self._route.start, frozenset()), self._route.tile

    def after(self, state: _WithKeys, move: Move) -> _WithKeys | None:
        if (moved := self._route.after(state[:2], move)) is None:
            return None
        tile, held = self.level.tile_names[self.level.tiles[moved[0][::-1]]], state[2]
        if tile in self._key_of and self._key_of[tile] not in held:
            return None
        return *moved, held | {tile} if tile in self._key_of.values() else held

    def ending(self, state: _WithKeys) -> Ending | None:
        return self._route.ending(state[:2])

    def scene(self, state: _WithKeys) -> Scene:
        scene = self._route.scene(state[:2])
        opened = [gate for gate, key in self._key_of.items() if key in state[2]]
        scene.tiles[self.level.holding([*state[2], *opened])] = self.level.floor
        return replace(scene, counters={key: int(key in state[2]) for key in self._key_of.values()})


class MazeWalker(Player[Cell]):
    """A maze that has no player is walked between the ends of its longest path."""

    def __init__(self, level: PlayedLevel, walls: Sequence[str]) -> None:
        super().__init__(level)
        self._floor = set(cells_of(~level.holding(walls)))
        self.start, self._goal = level.solution.path[0], level.solution.path[-1]

    def after(self, state: Cell, move: Move) -> Cell | None:
        return to if (to := stepped(state, move)) in self._floor else None

    def ending(self, state: Cell) -> Ending | None:
        return "won" if state == self._goal else None

    def place(self, state: Cell) -> Cell:
        return state

    def scene(self, state: Cell) -> Scene:
        return Scene(self.level.tiles, "Reach the green square", goal=self._goal)


class Collector(Player[_Holding]):
    """Walks freely from the source, and wins with one of the sought tiles, or with all of them."""

    def __init__(
        self, level: PlayedLevel, source: str, sought: Sequence[str], walls: Sequence[str], needs_all: bool
    ) -> None:
        super().__init__(level)
        self._source, self._name, self._needs_all = source, any_of(sought), needs_all
        self._floor, self._sought = set(cells_of(~level.holding(walls))), frozenset(cells_of(level.holding(sought)))
        (start,) = cells_of(level.holding([source]))
        self.start, self.tile = (start, self._sought - {start}), level.first_of([source])

    def after(self, state: _Holding, move: Move) -> _Holding | None:
        to, left = stepped(state[0], move), state[1]
        return (to, left - {to} if to in left else left) if to in self._floor else None

    def ending(self, state: _Holding) -> Ending | None:
        return "won" if (not state[1] if self._needs_all else state[1] != self._sought) else None

    def scene(self, state: _Holding) -> Scene:
        tiles = self.level.without([self._source])
        for x, y in self._sought - state[1]:
            tiles[y, x] = self.level.floor
        if self._needs_all:
            return Scene(tiles, f"Reach every {self._name}", {"left": len(state[1])})
        return Scene(tiles, f"Reach any {self._name}")

    # Every step can be walked back, so each state is as good as the start.

    def can_win(self, state: _Holding) -> bool | None:
        return self.level.is_solvable(self.level.tiles)

    def soft_locks(self) -> list[Cell]:
        return []
