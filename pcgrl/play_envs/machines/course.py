"""Playing a platformer. An observation takes in the sky, and the ground that is added on both sides of the level."""

from typing import NamedTuple

import numpy as np

from pcgrl.games.game import Game
from pcgrl.grid.bitboard import Layout, cell_at, clear, flip, make_layout
from pcgrl.metrics.machines import CourseRules
from pcgrl.play.platformer.physics import (
    PADDING,
    START_X,
    CourseMap,
    PlayerState,
    can_use_jump,
    fill_course_map,
    make_course_map,
    start_y,
    step_in_play,
)
from pcgrl.play.status import PLAYING
from pcgrl.play_envs.machines.machine import START, Board, Machine
from pcgrl.runtime.jit import entry_point, int64, kernel

# A state is a `PlayerState`, and then the cells of the level's `CourseMap`.
_FIRST_CELL = 4
_ACTION_NAMES = {".": "wait", "r": "right", "j": "jump", "J": "jump-right", "l": "left", "L": "jump-left"}


class _Tiles(NamedTuple):
    layout: Layout
    kinds: np.ndarray
    """(3, tiles): whether each is a wall, is deadly, and is one-way."""
    boards: np.ndarray
    """Scratch: a bitboard for each of those."""
    planes: np.ndarray
    """(tiles,): a bit for each plane that shows it."""
    wall_plane: int
    player_plane: int
    """The planes of the lift and of the drift follow it."""


class CourseMachine(Machine):
    def __init__(self, game: Game, rules: CourseRules) -> None:
        super().__init__(game)
        self._rules, physics = rules, rules.physics
        self.action_names = [_ACTION_NAMES[letter] for letter in physics.letters]
        self.plane_names, self.player_plane = [*game.tile_names, "player position", "lift", "drift"], len(game.tiles)
        self.highest = [1] * (len(game.tiles) + 1) + [physics.jump_height + physics.hang, physics.jump_reach + 1]
        self.margin = make_course_map(make_layout(1, 1), physics).sky_rows, 2 * PADDING

    def board(self, width: int, height: int, grids: np.ndarray, planes: np.ndarray) -> Board:
        kinds, layout, names = self._rules[1:], make_layout(width, height), self.game.tile_names
        tiles = _Tiles(
            layout=layout,
            kinds=np.array([np.isin(self.game.legend.tile_names, kind) for kind in kinds]),
            boards=np.zeros((3, layout.words), np.uint64),
            planes=np.array([sum(1 << names.index(name) for name in parts) for parts in self.planes_of_tiles()]),
            wall_plane=names.index(self._rules.walls[0]) if self._rules.walls else 0,
            player_plane=len(names),
        )
        terrain = make_course_map(layout, self._rules.physics)
        states = np.zeros((len(grids), _FIRST_CELL + terrain.cells.size), np.int16)
        return Board(_play.bind(0, START, terrain, terrain.cells.ravel(), tiles, states, grids, planes), states)


@kernel
def _put_level(terrain: CourseMap, tiles: _Tiles, grid: np.ndarray, planes: np.ndarray) -> None:
    """Fill the course map, and the planes that no move changes."""
    boards, sky_rows = tiles.boards, terrain.sky_rows
    clear(boards)
    clear(planes)
    for y in range(terrain.height):
        for x in range(terrain.width):
            for kind in range(len(boards)):
                if tiles.kinds[kind, grid[y, x]]:
                    flip(boards[kind], cell_at(tiles.layout, x, y))
            for plane in range(tiles.player_plane):
                planes[y + sky_rows, x + PADDING, plane] = tiles.planes[grid[y, x]] >> plane & 1
    fill_course_map(terrain, tiles.layout, boards[0], boards[1], boards[2])
    for x in range(-PADDING, terrain.width + PADDING):
        for y in range(0 if 0 <= x < terrain.width else terrain.height):
            is_ground = can_use_jump(terrain, PlayerState(x, y - 1, int64(0), int64(0)))
            planes[y + sky_rows, x + PADDING, tiles.wall_plane] = is_ground


@entry_point
def _play(
    env: int,
    move: int,
    terrain: CourseMap,
    cells: np.ndarray,
    tiles: _Tiles,
    states: np.ndarray,
    grids: np.ndarray,
    planes: np.ndarray,
) -> int:
    """`cells` is a flat view of the terrain's."""
    state, seen, status = states[env], planes[env], int64(PLAYING)
    player = PlayerState(int64(state[0]), int64(state[1]), int64(state[2]), int64(state[3]))
    if move == START:
        _put_level(terrain, tiles, grids[env], seen)
        for cell in range(len(cells)):
            state[_FIRST_CELL + cell] = cells[cell]
        player = PlayerState(
            int64(START_X), start_y(tiles.layout, tiles.boards[0], terrain.physics, True), int64(0), int64(0)
        )
    else:
        for cell in range(len(cells)):
            cells[cell] = state[_FIRST_CELL + cell]
        for offset in range(3):
            seen[player.y + terrain.sky_rows, player.x + PADDING, tiles.player_plane + offset] = 0
        status, player = step_in_play(terrain, player, move)
    state[0], state[1], state[2], state[3] = player
    there, first = seen[player.y + terrain.sky_rows, player.x + PADDING], tiles.player_plane
    there[first], there[first + 1], there[first + 2] = 1, player.lift, player.drift
    return status
