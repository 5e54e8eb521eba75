"""A PuzzleScript file's own levels, each with a game that can measure it."""

from collections.abc import Iterator

from pcgrl.games.catalog import game_from, name_for
from pcgrl.games.game import Game
from pcgrl.games.game_file import MAX_TILES
from pcgrl.levels.formats import BadFile, LevelFile, StoredLevel
from pcgrl.levels.formats.puzzlescript.entries import stored_level
from pcgrl.levels.formats.stored import listed
from pcgrl.validation import naming_key


def own_levels(file: LevelFile, given: Game | None = None) -> Iterator[tuple[Game, StoredLevel]]:
    """`given` is the file's game, if that is loaded already. A game file may have added metrics to it.

    A level with tiles that the file's game had no room for gets a game of its own. One with more than any game may
    have raises BadFile, once all the others have been given.
    """
    # Imported only here, so that checking other files need not load the language.
    from pcgrl.games.puzzlescript.derivation import fitting_levels, game_table
    from pcgrl.games.puzzlescript.reading import open_script

    (script, saved), name, too_rich = open_script(file.path), name_for(file.path), []
    if not script.levels:
        raise BadFile(file.path, None, "the game has no mistake, and no level.")
    fitting = fitting_levels(script, script.levels)
    # By the line of the first level that each was made from.
    games = {fitting[0].lines[0].number: given} if given else {}
    for number, level in enumerate(script.levels, 1):
        if not (together := fitting if level in fitting else fitting_levels(script, [level])):
            too_rich.append(level.lines[0].number)
            continue
        if (key := together[0].lines[0].number) not in games:
            with naming_key(f"{file.path}: ", ""):
                table = game_table(script, saved, together, learns=False)
            games[key] = game_from({"name": name} | table, str(file.path))
        yield games[key], stored_level(level, number, file.path, games[key].legend)
    if too_rich:
        cause = f"a level may have {MAX_TILES} different tiles, so that at line {listed(too_rich, 8)} was not checked."
        raise BadFile(file.path, None, cause)
