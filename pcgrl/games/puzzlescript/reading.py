"""Reading a PuzzleScript file, by itself or for a game file that names it."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from pcgrl.errors import InputError
from pcgrl.files import MAX_TABLE_BYTES, is_file, read_as_saved
from pcgrl.games.game_file import MAX_TILES
from pcgrl.games.puzzlescript.derivation import Table, fitting_levels, game_table
from pcgrl.games.puzzlescript.key import ScriptKey, askable_metrics
from pcgrl.levels.formats.stored import listed
from pcgrl.levels.level import SavedText
from pcgrl.levels.terminal import printable
from pcgrl.play.puzzlescript.script import Script, read_script
from pcgrl.validation import warn_once

MOST_WARNINGS = 5
_FROM_THE_SCRIPT = ("tiles", "stacks", "play", "blank")


def open_script(path: Path) -> tuple[Script, SavedText]:
    """It warns of whatever is odd in the file."""
    # A game file may name any path, and reading a pipe or a device could wait for ever.
    if not is_file(path):
        raise InputError(f"There is no PuzzleScript file {str(path)[:300]!r}.")
    saved = SavedText(*read_as_saved(path, MAX_TABLE_BYTES))
    try:
        script = read_script(saved.text)
    except InputError as error:
        raise _in_file(path, error) from None
    warnings = script.cast.warnings
    for warning in warnings[:MOST_WARNINGS]:
        warn_once(printable(f"{path}, {warning}"))
    if len(warnings) > MOST_WARNINGS:
        warn_once(f"{path} has {len(warnings) - MOST_WARNINGS} more such oddities.")
    return script, saved


def with_script(table: Table, path: Path, source: object) -> Table:
    """A game file's table, on top of what follows from the script that it names.

    A metric with the name of one of the script's adds to its keys, and any other is added before the solution's length.
    """
    if taken := [key for key in _FROM_THE_SCRIPT if key in table]:
        raise InputError(f"{source}: {taken[0]}: a PuzzleScript game gives this itself, so leave it out.")
    script, saved = open_script(path)
    fitting = fitting_levels(script, script.levels)
    try:
        derived = _derived(saved)
    except InputError as error:
        raise _in_file(path, error) from None
    if left_out := [level.lines[0].number for level in script.levels if level not in fitting]:
        lines = listed(left_out, 8)
        warn_once(f"A game may have {MAX_TILES} tiles, so nothing is learnt from the levels of {path} at line {lines}.")
    own = table.get("metrics", [])
    if isinstance(own, list) and all(
        isinstance(metric, dict) and isinstance(metric.get("name"), str) for metric in own
    ):
        own = _merged(derived["metrics"], _with_kinds(own, derived))
    return derived | table | {"puzzlescript": derived["puzzlescript"], "metrics": own}


@lru_cache(maxsize=8)
def _derived(saved: SavedText) -> Table:
    """One command may load its game several times, and this solves levels."""
    script = read_script(saved.text)
    return game_table(script, saved, fitting_levels(script, script.levels))


def _with_kinds(own: list[Any], derived: Table) -> list[Table]:
    """A metric with no kind may be one of those that are there to ask for, such as `soft-locks`."""
    rules = ScriptKey(**derived["puzzlescript"]).rules([])
    taken = {metric["name"] for metric in derived["metrics"]}
    askable = {metric["name"]: metric for metric in askable_metrics(rules) if metric["name"] not in taken}
    return [metric if "kind" in metric else askable.get(metric["name"], {}) | metric for metric in own]


def _merged(derived: list[Table], own: list[Any]) -> list[Table]:
    names = [metric["name"] for metric in derived]
    changed = [metric | next((each for each in own if each["name"] == metric["name"]), {}) for metric in derived]
    return [*changed[:-1], *(metric for metric in own if metric["name"] not in names), changed[-1]]


def _in_file(path: Path, error: InputError) -> InputError:
    return InputError(printable(f"{path}{', ' if str(error).startswith('line ') else ': '}{error}"))
