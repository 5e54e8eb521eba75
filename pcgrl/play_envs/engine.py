"""Episodes of play in many envs at once. Gymnasium's interfaces and SB3's are thin adapters over this."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from pcgrl.envs.engine import MAX_BYTES
from pcgrl.envs.resets import rows_of
from pcgrl.errors import InputError
from pcgrl.eval.level_sources import read_levels
from pcgrl.games.catalog import load_game
from pcgrl.games.checks import check_size
from pcgrl.generation.faults import faults_of
from pcgrl.generation.order import open_request
from pcgrl.levels.level import Level, grid_from_rows, rows_from_grid
from pcgrl.metrics.targets import Target, parse_targets
from pcgrl.play.status import LOST, PLAYING, WON
from pcgrl.play_envs.episodes import DRAW, LEAVE, NOT_SOLVED_YET, UNKNOWN_MOVES, LevelPool, PlayTable, advance
from pcgrl.play_envs.generator import LevelGenerator, is_generator
from pcgrl.play_envs.machines.machine import START, TILE_BITS, Board, marked
from pcgrl.play_envs.settings import PlaySettings
from pcgrl.play_envs.ways import fewest_moves_metric, machine_of
from pcgrl.python_terms import for_python_callers
from pcgrl.runtime.jit import Bound
from pcgrl.search.array_measurement import with_only
from pcgrl.search.batch import spawn_streams
from pcgrl.search.measurement import describe_level

NO_ID = -1
"""The id of a level that `reset` was given."""


class PlayEngine:
    """`size` envs. Methods take `which`, an array of their numbers. `table` has what callers read."""

    @for_python_callers
    def __init__(self, keywords: Mapping[str, Any], size: int) -> None:
        settings = PlaySettings.parse(keywords)
        self.size, self.game, self._solver_budget = size, load_game(settings.game), settings.solver_budget
        self.machine, self._generator, given = machine_of(self.game), None, []
        if is_generator(settings.levels):
            terms = settings.like, settings.tile_map, settings.width, settings.height
            self._generator = LevelGenerator(open_request(settings.game, settings.levels, False, *terms, None, None))
            # A run has its own copy of the game.
            self.game, self.machine = self._generator.game, machine_of(self._generator.game)
            self.width, self.height = self._generator.request.width, self._generator.request.height
        else:
            if settings.like is not None:
                raise InputError("--like is for generated levels, and this env was given its levels.")
            given = read_levels(settings.levels, "levels", self.game, settings.tile_map)
            self.height, self.width = np.max([level.grid.shape for level in given], axis=0).tolist()
            self.width, self.height = max(self.width, settings.width or 0), max(self.height, settings.height or 0)
        check_size(self.game, self.width, self.height)
        self._metric = fewest_moves_metric(self.game)
        self._solving = with_only(self.game, [self._metric]) if self._metric else None
        self.table, self._boards = self._new_table(settings), dict[tuple[int, int], Board]()
        self._calls = np.zeros((self.width + 1, self.height + 1), np.int64)
        self._pool = LevelPool.of([self._playable(one.grid, one.place) for one in given], self.width, self.height)
        self.targets: list[dict[str, Target]] = [{}] * size
        """Those of each env's next level."""
        if self._generator or settings.targets is not None:
            self.set_targets(dict.fromkeys(range(size), settings.targets))

    @property
    def terminated(self) -> np.ndarray:
        return self.table.statuses != PLAYING

    def info(self) -> dict[str, np.ndarray]:
        table = self.table
        return {
            "is_success": table.statuses == WON,
            "fewest_moves": table.fewest_moves.copy(),
            "steps": table.steps.copy(),
            "level_id": table.level_ids.copy(),
        }

    def rows(self, env: int) -> list[str]:
        """The level as it started."""
        return rows_from_grid(self._grid(env) & TILE_BITS, self.game.legend.characters)

    def planes(self, env: int) -> np.ndarray:
        """The env's observation, without what pads it to the largest level."""
        rows, columns = self.table.sizes[env, ::-1] + self.machine.margin
        return self.table.planes[env, :rows, :columns]

    @for_python_callers
    def set_targets(self, by_env: Mapping[int, Any]) -> None:
        """For the levels of later episodes. Nothing changes if any of them is refused."""
        if self._generator is None:
            raise InputError("Targets are for generated levels, and this env was given its levels.")
        parsed = {env: parse_targets(targets or {}) for env, targets in by_env.items()}
        for targets in parsed.values():
            self._generator.job(targets)
        for env, targets in parsed.items():
            self.targets[env] = targets

    def checked_level(self, level: Any) -> np.ndarray:
        """The grid for `start`, of a level that is given as rows, as tile ids or as a `Level`."""
        legend = self.game.legend
        grid = grid_from_rows(rows_of(level, legend.tile_names, legend.characters), legend.characters)
        if grid.shape[1] > self.width or grid.shape[0] > self.height:
            raise InputError(
                f"The level is {grid.shape[1]}x{grid.shape[0]}, but the env holds up to {self.width}x{self.height}. "
                "Make it with a larger width and height."
            )
        return self._playable(grid, "The level")

    def start(self, which: np.ndarray, given: Mapping[int, np.ndarray] | None = None) -> None:
        """Begin new episodes, on the grids that are `given` by env, and else on the next levels."""
        self.table.moves[:] = LEAVE
        self._advance(which, given or {})

    def step(self, actions: Any, restarting: np.ndarray | Sequence[int] = ()) -> None:
        """The envs that are `restarting` ignore their actions, and begin new episodes."""
        actions, count = np.asarray(actions), len(self.machine.action_names)
        if actions.shape != (self.size,) or actions.dtype.kind not in "iu":
            raise InputError(
                f"Expected whole-number actions of shape {(self.size,)}, not {actions.dtype} of shape {actions.shape}."
            )
        self.table.moves[:] = actions
        # Without its sign, a negative number is a huge one.
        if np.count_nonzero(self.table.moves.view(np.uint64) >= count):
            raise InputError(f"Actions must be from 0 to {count - 1}.")
        self._advance(np.asarray(restarting, np.int64), {})

    def _advance(self, starting: np.ndarray, given: Mapping[int, np.ndarray]) -> None:
        table = self.table
        table.moves[starting] = DRAW
        # All are made before any is put in, so that a failure leaves every env as it was.
        made = {env: self._generated(env) for env in starting.tolist() if env not in given} if self._generator else {}
        made |= {env: (grid, NO_ID, NOT_SOLVED_YET) for env, grid in given.items()}
        for env, (grid, level_id, fewest) in made.items():
            table.grids[env, : grid.shape[0], : grid.shape[1]], table.sizes[env] = grid, grid.shape[::-1]
            table.moves[env], table.level_ids[env], table.fewest_moves[env] = START, level_id, fewest
        self._call()
        for env in np.flatnonzero(table.fewest_moves == NOT_SOLVED_YET).tolist() if len(starting) else ():
            table.fewest_moves[env] = self._fewest_moves(self._grid(env) & TILE_BITS)
            if self._generator is None and table.level_ids[env] != NO_ID:
                self._pool.fewest_moves[table.level_ids[env]] = table.fewest_moves[env]

    def _generated(self, env: int) -> tuple[np.ndarray, int, int]:
        """A level, its seed, and its fewest moves if verifying it has found those."""
        assert self._generator
        seed, self.table.streams[env] = spawn_streams(int(self.table.streams[env]), 2).tolist()
        grid, metrics = self._generator.level(seed >> 16, self.targets[env])
        return self._playable(grid, "A generated level"), seed >> 16, metrics.get(self._metric or "") or NOT_SOLVED_YET

    def _playable(self, grid: np.ndarray, place: str) -> np.ndarray:
        """The grid as the machine takes it. Raises InputError if the game is over before its first move."""
        height, width = grid.shape
        taken = marked(grid, self._solved(grid).path) if self.machine.needs_path else grid
        if (width, height) not in self._trials:
            grids, planes = np.zeros((1, height, width), np.uint8), np.zeros_like(self.table.planes[:1])
            self._trials[width, height] = grids, self.machine.board(width, height, grids, planes)
            self._board(width, height)
        grids, board = self._trials[width, height]
        grids[0] = taken
        if (status := board.play()) == PLAYING:
            return taken
        faults = faults_of(self.game, describe_level(self.game, grid))
        cause = "; ".join(faults) or f"it is {'won' if status == WON else 'lost'} before the first move"
        if self.machine.needs_path and np.array_equal(taken, grid):
            cause = "it has no path to walk"
        raise InputError(f"{place} cannot be played: {cause}.")

    def _fewest_moves(self, grid: np.ndarray) -> int:
        return (self._metric and self._solved(grid).metrics[self._metric]) or UNKNOWN_MOVES

    def _solved(self, grid: np.ndarray) -> Level:
        assert self._solving
        return describe_level(self._solving, grid, solver_budgets=[self._solver_budget])

    def _grid(self, env: int) -> np.ndarray:
        width, height = self.table.sizes[env]
        return self.table.grids[env, :height, :width]

    def _board(self, width: int, height: int) -> Board:
        if (width, height) not in self._boards:
            self._boards[width, height] = board = self.machine.board(width, height, self.table.grids, self.table.planes)
            self._calls[width, height] = board.play.address
        return self._boards[width, height]

    @cached_property
    def _trials(self) -> dict[tuple[int, int], tuple[np.ndarray, Board]]:
        """By size: a grid, and a board of one env on which it is tried."""
        return {}

    @cached_property
    def _call(self) -> Bound:
        return advance.bind(self.table, self._pool, self._calls)

    def _new_table(self, settings: PlaySettings) -> PlayTable:
        size, (rows, columns) = self.size, np.add((self.height, self.width), self.machine.margin).tolist()
        shape = (rows, columns, len(self.machine.plane_names))
        if size < 1 or size * rows * columns * (shape[2] + 32) > MAX_BYTES:
            raise InputError(
                f"Cannot hold {size} levels of {self.width}x{self.height} at once: "
                f"there must be at least one, in at most {MAX_BYTES >> 30} GB."
            )
        return PlayTable(
            moves=np.zeros(size, np.int64),
            streams=spawn_streams(None, size),
            grids=np.zeros((size, self.height, self.width), np.uint8),
            sizes=np.full((size, 2), (self.width, self.height), np.int64),
            level_ids=np.full(size, NO_ID, np.int64),
            fewest_moves=np.full(size, UNKNOWN_MOVES, np.int64),
            steps=np.zeros(size, np.int64),
            # Until it is reset, an env has no game in play.
            statuses=np.full(size, LOST, np.int64),
            rewards=np.zeros(size),
            truncated=np.zeros(size, bool),
            planes=np.zeros((size, *shape), np.uint8),
            max_steps=settings.max_steps or 0,
            step_cap=settings.max_episode_steps,
        )

    def __getstate__(self) -> dict[str, Any]:
        """Of a board only its states, since addresses mean nothing in a copy."""
        own = {name: value for name, value in vars(self).items() if name not in ("_call", "_trials")}
        return own | {"_boards": {size: board.states for size, board in self._boards.items()}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _boards={})
        for size, states in state["_boards"].items():
            self._board(*size).states[:] = states
