"""Which generator a request for levels means."""

import logging
from pathlib import Path

from pcgrl.errors import InputError
from pcgrl.files import PathLike, as_path
from pcgrl.games.catalog import GameLike, load_game
from pcgrl.games.game import Game
from pcgrl.generation.basis import Basis
from pcgrl.runs.lookup import game_mismatch, newest_run
from pcgrl.runs.run import Run, load
from pcgrl.runs.shipped import shipped_generator
from pcgrl.search.problem import refuse_simulator

log = logging.getLogger("pcgrl")


def choose_basis(game: GameLike | None, run: Run | PathLike | None, best: bool, searches: bool = False) -> Basis:
    """Without a run: the shipped generator, or else the game's newest run, or else the search.

    With `searches`, only a run that is given can be of use.
    """
    if game is not None:
        as_path(game, "game")
    if isinstance(run, Run):
        if game is not None and (mismatch := game_mismatch(run.task.game, game)):
            raise InputError(f"The run {run.path} has {mismatch}.")
        return Basis.of_run(run)
    if run is None and game is not None:
        refuse_simulator(spec := load_game(game))
        if searches:
            return Basis.of_game(spec)
        run = run_for(game, spec)
        if run is None:
            log.info("No run fits %s, so search makes the levels.", game)
            return Basis.of_game(spec)
    return Basis.of_run(load(run, game=game, best=best, device="cpu"))


def run_for(game: GameLike, spec: Game) -> Path | None:
    """The folder of the game's shipped generator, or else of its newest run."""
    if shipped := shipped_generator(spec):
        return shipped
    if found := newest_run({"game": game}):
        return found.output
    if found := newest_run({"game": spec.name}):
        log.warning("Passing over %s, which has %s.", found.output, game_mismatch(found.spec.game, game))
    return None
