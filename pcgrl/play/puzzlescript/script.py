"""A whole PuzzleScript game, read and checked. A mistake raises InputError, which starts with its line."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pcgrl.levels.formats.puzzlescript.source import PRELUDE, Drawn, Line, drawn_levels, fold, split_sections
from pcgrl.levels.level import MAX_SIDE
from pcgrl.play.puzzlescript.effects import MOVES, PlainRule, plain_rules
from pcgrl.play.puzzlescript.expansion import expand_rules
from pcgrl.play.puzzlescript.objects import Cast, Meaning, read_cast
from pcgrl.play.puzzlescript.rule_reader import DIRECTIONS, Rule, read_rules

QUANTIFIERS = {"no": "no", "some": "some", "any": "some", "all": "all"}


class WinCondition(NamedTuple):
    line: Line
    quantifier: str
    """"no", "some" or "all"."""
    subject: Meaning
    on: Meaning | None


class Script(NamedTuple):
    options: dict[str, str]
    """The prelude: each option's value, which is empty for a switch such as `noaction`."""
    cast: Cast
    written_rules: list[Rule]
    rules: list[PlainRule]
    loops: list[tuple[int, int]]
    """The lines of each `startloop` and its `endloop`."""
    wins: list[WinCondition]
    entries: list[Drawn | None]
    """The LEVELS section, with None for a message."""

    @property
    def levels(self) -> list[Drawn]:
        return [entry for entry in self.entries if entry]

    @property
    def letters(self) -> str:
        """The moves, as a solution spells them. The last is the action key."""
        return "udlr" if "noaction" in self.options else "udlrx"

    @property
    def commands(self) -> set[str]:
        return {command for rule in self.written_rules for command in rule.commands}

    @property
    def can_be_won(self) -> bool:
        return bool(self.wins) or "win" in self.commands

    @property
    def has_fixed_directions(self) -> bool:
        """Whether some rule says up, down, left or right, so that a level plays otherwise once it is turned."""
        for rule in self.written_rules:
            terms = [term for pattern in (*rule.left, *rule.right) for cell in pattern for term in cell]
            if len(set(rule.directions)) % 2 or any(term.prefix in DIRECTIONS for term in terms):
                return True
        return False

    @property
    def moving_objects(self) -> set[int]:
        """The players, and the objects that a rule sets moving or puts in a cell."""
        objects = set(self.cast.meanings["player"].objects)
        for cell in (cell for rule in self.rules for pattern in rule.patterns for cell in pattern if cell):
            for write in cell.writes:
                tested = [test for test in cell.tests if test.layer == write.layer and not test.is_of_movement]
                matched = {one for test in tested if test.is_wanted for one in test.members}
                if write.new_movement >= 0:
                    objects |= matched
                if write.new_object >= 0 and matched != {write.new_object}:
                    objects.add(write.new_object)
        return objects

    @property
    def idle_moves(self) -> list[int]:
        """The action key, if it can change nothing: no rule applies, or the turn is cancelled as no player moved."""
        action, players = MOVES.index("action"), self.cast.layers_of(self.cast.meanings["player"].objects)
        for rule in self.rules:
            cells = [cell for pattern in rule.patterns for cell in pattern if cell]
            tests = (test for cell in cells for test in cell.tests)
            if any(test.is_of_movement and test.is_wanted and action not in test.members for test in tests):
                continue
            may_move = any(write.layer in players or write.new_movement >= 0 for cell in cells for write in cell.writes)
            if may_move or "require_player_movement" not in self.options:
                return []
        return [action]

    def layered(self, objects: Iterable[int]) -> np.ndarray:
        """(layers,): a cell with these objects. Each layer has an object's index plus 1, or 0."""
        cell = np.zeros(self.cast.layer_count, np.uint16)
        for index in objects:
            cell[self.cast.layers[index]] = index + 1
        return cell


@lru_cache(maxsize=8)
def read_script(text: str) -> Script:
    warnings: list[str] = []
    sections = split_sections(text, warnings)
    options, cast = _read_prelude(sections[PRELUDE]), read_cast(sections, warnings)
    written, loops = read_rules(sections.get("rules", []), cast)
    wins = [_read_win_condition(line, cast) for line in sections.get("winconditions", []) if line.text]
    entries = list(drawn_levels(sections.get("levels", [])))
    for level in filter(None, entries):
        _check_level(level, cast)
    return Script(options, cast, written, plain_rules(expand_rules(written, cast), cast), loops, wins, entries)


def _read_prelude(lines: Sequence[Line]) -> dict[str, str]:
    options = {}
    for line in (line for line in lines if line.text):
        name, *value = line.text.split(maxsplit=1)
        if fold(name) == "realtime_interval":
            raise line.mistake("`realtime_interval` makes play depend on the clock, so a level has no sure solution.")
        if fold(name) not in _OPTIONS:
            raise line.mistake(f"{name[:40]!r} is no option of the prelude. Put a remark in round brackets.")
        options[fold(name)] = "".join(value)
    return options


# fmt: off
_OPTIONS = (
    "again_interval", "author", "background_color", "color_palette", "debug", "flickscreen", "homepage",
    "key_repeat_interval", "noaction", "norepeat_action", "norestart", "noundo", "require_player_movement",
    "run_rules_on_level_start", "scanline", "text_color", "throttle_movement", "title", "verbose_logging", "youtube",
    "zoomscreen",
)
# fmt: on


def _read_win_condition(line: Line, cast: Cast) -> WinCondition:
    words = fold(line.text).split()
    if words[0] not in QUANTIFIERS or not (len(words) == 2 or (len(words) == 4 and words[2] == "on")):
        raise line.mistake("write a win condition as `no A`, `some A`, `no A on B`, `some A on B` or `all A on B`.")
    on = cast.meaning_of(words[3], line) if len(words) == 4 else None
    return WinCondition(line, QUANTIFIERS[words[0]], cast.meaning_of(words[1], line), on)


def _check_level(level: Drawn, cast: Cast) -> None:
    if len(level.lines) > MAX_SIDE or max(len(line.text) for line in level.lines) > MAX_SIDE:
        raise level.lines[0].mistake(f"a level may be up to {MAX_SIDE} cells wide and high.")
    for line in level.lines:
        for symbol in dict.fromkeys(fold(line.text)):
            if (meaning := cast.meanings.get(symbol)) is None:
                raise line.mistake(f"the level has {symbol!r}, which LEGEND does not define.")
            if meaning.joined_by == "or":
                raise line.mistake(f"{symbol!r} is defined with `or`, so a level cannot have it.")
            if len(cast.layers_of(meaning.objects)) < len(meaning.objects):
                raise line.mistake(f"{symbol!r} puts two objects of one layer into the same cell.")
