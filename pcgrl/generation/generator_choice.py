"""Which game and generator a request for levels means."""

import logging
from collections.abc import Collection, Sequence
from contextlib import suppress

from pcgrl.envs.engine import refuse_simulator
from pcgrl.errors import InputError
from pcgrl.files import PathLike, as_path
from pcgrl.games.catalog import GameLike, load_game
from pcgrl.games.game import Game
from pcgrl.games.identification import GameInDoubt, shared_game
from pcgrl.generation.sketch import Sketch
from pcgrl.levels.formats import LevelFile, TileMap
from pcgrl.runs.lookup import SHOWCASE_GAME, find_source, game_mismatch, newest_run
from pcgrl.runs.run import Run, load, open_without_weights
from pcgrl.runs.shipped import shipped_generator
from pcgrl.styles.examples import Examples, files_of, is_named

log = logging.getLogger("pcgrl")


def game_of(
    sketch: LevelFile | Sequence[str] | None,
    furnish: bool = False,
    examples: Examples | None = None,
    tile_map: TileMap | None = None,
) -> str:
    """The game that the sketch tells, or else the examples, or else the default one if they all fit that."""
    sources = [] if sketch is None else [sketch]
    if sources and examples:
        with suppress(GameInDoubt):
            return shared_game(sources, sketch=True, needs_pieces=not furnish)
    for given in examples or ():
        if not isinstance(given, str):
            sources.append(given)
        elif not is_named(given):
            sources += [LevelFile(path, tile_map) for path in files_of(given, None, tile_map)]
    if not sources:
        # This spares reading every built-in game.
        return SHOWCASE_GAME
    return shared_game(sources, default=SHOWCASE_GAME, sketch=sketch is not None, needs_pieces=not furnish)


def choose_generator(game: GameLike | None, run: Run | PathLike | None, best: bool, searches: bool = False) -> Run:
    """Without a run: the shipped generator, or else the game's newest run, or else the search.

    With `searches`, only a run that is given can be of use.
    """
    if game is not None:
        as_path(game, "game")
    if isinstance(run, Run):
        if game is not None and (mismatch := game_mismatch(run.task.game, game)):
            raise InputError(f"The run {run.path} has {mismatch}.")
        return run
    if run is None and game is not None:
        refuse_simulator(spec := load_game(game))
        if searches:
            source = find_source(None, "search", {"game": game})
            return open_without_weights(source.output, source.spec.settings, source.spec.task, "search")
        run = shipped_generator(spec)
        if run is None and (found := newest_run({"game": game})):
            run = found.output
        elif run is None and (found := newest_run({"game": spec.name})):
            log.warning("Passing over %s, which has %s.", found.output, game_mismatch(found.spec.game, game))
    if run is None:
        log.info("No run fits %s, so search makes the levels.", game)
    return load(run, game=game, best=best, agent="policy" if run else "search", device="cpu")


def game_for(run: Run, asked: Collection[str], sketch: Sketch | None) -> Game:
    """The game as a request edits it: with the optional metrics asked for, and with stacks if they may be placed."""
    game = (sketch.game if sketch else run.task.game).measuring(asked, observed=False)
    return game.with_stacks() if is_for_setter(run, game, asked) and not sketch else game


def is_for_setter(run: Run, game: Game, asked: Collection[str]) -> bool:
    """Whether a measure of a puzzle's solution is asked for that the run's agent never learnt, so it cannot help."""
    learnt = {*run.task.controls, *run.settings.targets} if run.agent.takes_actions else set()
    return any(metric.puzzle_measure and metric.name in set(asked) - learnt for metric in game.metrics)
