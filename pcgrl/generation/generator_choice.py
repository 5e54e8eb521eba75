"""Which game and generator a request for levels means."""

import logging
from collections.abc import Collection, Sequence
from contextlib import suppress

from pcgrl.envs.engine import refuse_simulator
from pcgrl.errors import InputError
from pcgrl.files import PathLike, as_path
from pcgrl.games.catalog import GameLike, builtin_game_names, load_game
from pcgrl.games.game import Game
from pcgrl.generation.sketch import Sketch
from pcgrl.levels.formats import BadFile, LevelFile, TileMap
from pcgrl.levels.formats.stored import SeveralGames
from pcgrl.runs.lookup import SHOWCASE_GAME, find_source, game_mismatch, newest_run
from pcgrl.runs.run import Run, load, open_without_weights
from pcgrl.runs.shipped import shipped_generator
from pcgrl.styles.examples import Examples, files_of, is_named

log = logging.getLogger("pcgrl")


def game_of(sketch: LevelFile | Sequence[str] | None, may_be_bare: bool = False) -> str:
    """A plan or an example `may_be_bare` of pieces. Of the games that it then fits, it has the floor of its own."""
    if sketch is None:
        return SHOWCASE_GAME
    # Of those that fit, the first is taken: the usual game, or else the one with the fewest tiles.
    games = sorted(
        map(load_game, builtin_game_names()),
        key=lambda game: (game.name != SHOWCASE_GAME, bool(game.play), not game.controls, len(game.tiles)),
    )
    legends = [game.legend for game in games]
    if isinstance(sketch, LevelFile):
        try:
            return sketch.identify(legends, sketch=True)[0][0].name
        except SeveralGames:
            for legend in legends if may_be_bare else ():
                with suppress(BadFile):
                    if any(legend.floor in row for row in sketch.levels(legend)[0].rows):
                        return legend.name
            raise
    marks = set().union(*map(str, sketch))
    return next((legend for legend in legends if marks <= {*legend.characters, legend.blank}), legends[0]).name


def game_of_examples(examples: Examples, tile_map: TileMap | None) -> str:
    """That of the first."""
    first = examples[0]
    if not isinstance(first, str):
        return game_of(first)
    return game_of(None if is_named(first) else LevelFile(files_of(first, None, tile_map)[0], tile_map), True)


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
    return any(metric.judges_puzzle and metric.name in set(asked) - learnt for metric in game.metrics)
