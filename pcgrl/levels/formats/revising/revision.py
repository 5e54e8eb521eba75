"""What every format's reviser is given."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pcgrl.levels.formats.level_file import LevelFile
from pcgrl.levels.formats.stored import StoredLevel
from pcgrl.levels.level import Legend, Level

_LIST_OF_NUMBERS = re.compile(r"\[\n\s*(-?[0-9.]+(?:,\n\s*-?[0-9.]+)*)\n\s*\]")


@dataclass(frozen=True, eq=False)
class Original:
    """A file, and all the levels that were read from it."""

    file: LevelFile
    levels: Sequence[StoredLevel]


class Entry(NamedTuple):
    """A level that the revised file is to hold."""

    rows: list[str]
    title: str = ""
    original: Original | None = None
    """The file that it came from, which need not be the one that is revised."""
    place: int = 0
    """Its index among that file's levels."""

    @property
    def stored(self) -> StoredLevel | None:
        return self.original.levels[self.place] if self.original else None

    @property
    def is_edited(self) -> bool:
        return self.stored is None or self.stored.rows != self.rows


class Revision(NamedTuple):
    original: Original
    entries: Sequence[Entry]
    legend: Legend
    measure: Callable[[list[str]], Level]
    """For files that record a level's metrics, which an edit makes stale."""

    @property
    def changes_nothing(self) -> bool:
        places = [entry.place for entry in self.entries if entry.original is self.original and not entry.is_edited]
        return len(places) == len(self.entries) and places == list(range(len(self.original.levels)))

    def has_own_text(self, entry: Entry) -> bool:
        """Whether the level comes from a file of this format, so that it can bring its notes along."""
        if entry.original is None:
            return False
        own, other = (each.file.format_for(self.legend, self.legend.blank) for each in (self.original, entry.original))
        return own.parse is other.parse


def json_like(model: str, value: Any) -> str:
    """JSON that is indented as the text `model` is, with each list of numbers on one line."""
    end = model[len(model.rstrip()) :]
    if not (indented := re.search(r"\n([ \t]+)\S", model)):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":")) + end
    text = json.dumps(value, ensure_ascii=False, indent=indented[1])
    return _LIST_OF_NUMBERS.sub(lambda found: f"[{' '.join(found[1].split())}]", text) + end
