"""A level being played. The page sends every move so far, and is told what to draw."""

from typing import Any

import numpy as np

from pcgrl.errors import InputError
from pcgrl.games.game import Game
from pcgrl.generation.faults import faults_of
from pcgrl.levels.level import grid_from_rows, rows_from_grid
from pcgrl.metrics.metric import Metric
from pcgrl.search.play import player_of
from pcgrl.studio.art import SpriteTable
from pcgrl.studio.gallery import measured
from pcgrl.studio.goals import MAX_STUDIO_BUDGET
from pcgrl.studio.messages import PlayRequest, check_size


def can_be_played(game: Game) -> bool:
    """Whether the metric whose solution is shown, or else any metric, has a `Player`."""
    asked = game.metrics if game.solution_metric is None else [game.metrics[game.solution_metric]]
    return any(type(metric).make_player is not Metric.make_player for metric in asked)


class Playthrough:
    """It keeps the states of the last moves that it was sent, so that one more costs one step."""

    def __init__(self, game: Game, rows: list[str]) -> None:
        check_size(rows)
        player = player_of(game, grid_from_rows(rows, game.legend.characters), MAX_STUDIO_BUDGET)
        if player is None:
            faults = "".join(f" {fault[0].upper()}{fault[1:]}." for fault in faults_of(game, measured(game, rows)))
            raise InputError(f"This level cannot be played.{faults or ' It lacks a piece, or has one too many.'}")
        self.game, self.rows, self._player = game, rows, player
        self._moves, self._states = list[int](), [player.start]
        self._drawn: np.ndarray | None = None

    def rules(self) -> dict[str, Any]:
        player, moves, shown = self._player, list(self._player.moves), self.game.solution_metric
        return {
            "moves": [{"name": move.name, "keys": move.keys} for move in moves],
            "solution": [moves.index(move) for move in player.solution()] if player.level.solution.path else None,
            "isShortest": shown is not None and player.is_solution_shortest,
            "hero": None if player.tile is None else self.game.legend.characters[player.tile],
            "isHeroInScene": player.is_in_scene,
            "height": player.height,
        }

    def scene(self, asked: PlayRequest, art: SpriteTable) -> dict[str, Any]:
        """What to draw after the moves. `taken` counts the moves up to the first that is blocked or changes nothing."""
        state, legend = self._follow(asked.moves), self.game.legend
        scene = self._player.scene(state)
        is_same, self._drawn = self._drawn is not None and np.array_equal(self._drawn, scene.tiles), scene.tiles
        tiles: dict[str, Any] = {}
        # Most moves change no tile, and a platformer's map is large.
        if scene.pictures or not (is_same and asked.moves):
            layers = art.picture_layers(scene.pictures) if scene.pictures else art.layers(scene.tiles, legend)
            tiles = {"rows": rows_from_grid(scene.tiles, legend.characters), "layers": layers}
        return tiles | {
            "taken": len(self._moves),
            "at": list(map(int, self._player.place(state))),
            "ending": self._player.ending(state),
            "quest": scene.quest,
            "counters": {name: int(count) for name, count in scene.counters.items()},
            "goal": scene.goal,
        }

    def outlook(self, asked: PlayRequest) -> dict[str, Any]:
        answer: dict[str, Any] = {"canWin": self._player.can_win(self._follow(asked.moves))}
        if asked.soft_locks:
            answer |= {"softLocks": self._player.soft_locks(), "softLockWords": self._player.soft_lock_words}
        return answer

    def _follow(self, moves: list[int]) -> Any:
        """The state after these moves. Only those that differ from the last call's are played."""
        player, pairs = self._player, enumerate(zip(moves, self._moves, strict=False))
        shared = next((at for at, (new, old) in pairs if new != old), min(len(moves), len(self._moves)))
        del self._moves[shared:], self._states[shared + 1 :]
        for move in moves[shared:]:
            if not 0 <= move < len(player.moves):
                raise InputError("This game has no such move.")
            state = self._states[-1]
            if player.ending(state) or (after := player.after(state, player.moves[move])) in (None, state):
                break
            self._moves.append(move)
            self._states.append(after)
        return self._states[-1]
