"""Holding one level to a style's standards, under the pins and the targets of a request."""

import numpy as np

from pcgrl.envs.task import Task
from pcgrl.generation.goal import Goal
from pcgrl.generation.repair import Judge
from pcgrl.generation.sketch import Sketch

# A level that is nearer than this to an example is a copy. A sparse style, such as one that is mostly sky, asks less.
LEAST_NOVELTY = 0.1
# A sketch that has more than this share of its cells drawn decides for itself how full the level is.
MOST_PINNED = 0.25
# However little of some terrain the targets ask for, a level keeps this share of the usual fullness.
LEAST_SHARE = 0.5
# The kinds of metric by which a game may want some tiles out of reach.
REACH_KINDS = ("reach", "in-reach", "round-trip")


class StyleCheck:
    def __init__(self, task: Task) -> None:
        assert task.style
        self._task, self._style = task, task.style
        # The edge is left out, as it is often the same in every level.
        inner = np.concatenate([kinds[1:-1, 1:-1] for kinds in task.style.kinds], axis=None)
        varied = (len(inner) - np.bincount(inner).max()) / task.style.kind_counts.sum()
        self._least_novelty = min(LEAST_NOVELTY, 0.8 * varied)

    def is_novel(self, grid: np.ndarray, pinned: np.ndarray) -> bool:
        novelty = None if pinned.any() else self._style.yardstick.novelty(grid)
        return novelty is None or novelty >= self._least_novelty

    def terrain_fault(self, grid: np.ndarray, kinds: np.ndarray, pinned: np.ndarray, targets: np.ndarray) -> str | None:
        """In words, why no level may have this terrain. `kinds` has the ground under the things of `grid`."""
        style = self._style
        if shortage := self.shortage(grid, kinds, pinned, targets):
            return shortage
        if style.turning.breaks_art(kinds, pinned):
            return "tiles side by side that never are in the examples"
        if not pinned.any() and style.standards.has_gap_in_edge(kinds):
            return "an edge of other tiles than the examples'"
        # Where the examples are in one piece, the search allows no pockets but those that the targets ask for.
        if not style.is_joined and not pinned.any() and style.standards.is_in_pockets(kinds):
            return "floor that is cut into sealed pockets"
        return None

    def shortage(self, grid: np.ndarray, kinds: np.ndarray, pinned: np.ndarray, targets: np.ndarray) -> str | None:
        """As `terrain_fault`, but only what the terrain has too little of."""
        style, game = self._style, self._task.game
        if style.terrain.is_open[kinds].sum() < max(1, len(game.pieces)):
            return "too little floor"
        share = self._share_asked_for(targets)
        if pinned.mean() <= MOST_PINNED and style.standards.is_bare(kinds, self._task.banned_tiles, share):
            return "terrain that is much barer than the examples'"
        grounds = np.bitwise_or.reduce(1 << kinds, axis=None)
        for tile in game.pieces:
            if style.terrain.is_thing[tile] and not grounds & style.grounds[tile] and tile not in grid:
                return f"none of the ground that the {game.tile_names[tile]} stands on"
        return None

    def _share_asked_for(self, targets: np.ndarray) -> float:
        """How much of the examples' terrain the (metrics, 2) targets leave: one house needs fewer roads than three."""
        style, game, share = self._style, self._task.game, 1.0
        for metric, (_, most) in zip(game.metrics, targets.tolist(), strict=True):
            tiles = [game.tile_names.index(name) for name in metric.tile_roles().counted]
            usual = style.tile_counts[tiles].sum() * self._task.area / style.tile_counts.sum()
            if usual and not style.terrain.is_thing[tiles].any():
                share = min(share, most / usual)
        return max(LEAST_SHARE, share)

    def barred_tiles(self, grid: np.ndarray, pinned: np.ndarray, goal: Goal) -> np.ndarray:
        """As `Standards.barred_tiles`. What the goal wants out of reach may be."""
        game = self._task.game
        anywhere = [
            game.tile_names.index(name)
            for metric in game.metrics
            if metric.kind in REACH_KINDS and goal.ranges[metric.name][1] < 100
            for key, name in metric.named_tiles()
            if key == "tiles"
        ]
        return self._style.standards.barred_tiles(grid, pinned, anywhere)

    def has_barred_tile(self, grid: np.ndarray, pinned: np.ndarray, goal: Goal) -> bool:
        return bool((self.barred_tiles(grid, pinned, goal) >> grid & 1).any())

    def for_repairs(self, sketch: Sketch, goal: Goal, accept: Judge) -> Judge:
        """`accept`, but only for repairs that break no art that the sketch has whole, and add no barred tile."""
        terrain, turning = self._style.terrain, self._style.turning

        def judge(grid: np.ndarray) -> bool:
            kept = sketch.drawn & ~sketch.differs_from(grid)
            is_spoilt = turning.breaks_art(terrain.of(grid), kept) or self.has_barred_tile(grid, kept, goal)
            return not is_spoilt and accept(grid)

        return judge
