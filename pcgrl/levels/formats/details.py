"""Details files: JSON Lines that `generate` puts beside levels whose format has no room for game and metrics."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from pcgrl.errors import InputError
from pcgrl.files import read_text
from pcgrl.levels.formats.jsonl import JSONL, Record, records_in
from pcgrl.levels.formats.level_writer import DETAILS

MOST_EDITED = 0.2
"""The share of a level's cells that may have changed, for it still to count as the level of its record."""


class Details:
    """A details file. It may be stale, or lie beside other levels, so it is trusted only for levels that it records."""

    def __init__(self, path: Path, records: Sequence[Record]) -> None:
        self.path = path
        self.games = list(dict.fromkeys(record.game for record in records if record.game))
        self._exact = {(record.game, *record.rows) for record in records}
        self._texts: dict[tuple[str | None, int, int], list[str]] = defaultdict(list)
        for record in records:
            text = "".join(record.rows)
            self._texts[record.game, len(record.rows), len(text)].append(text)

    def has(self, game: str, rows: Sequence[str]) -> bool:
        """Whether this is one of the game's recorded levels, as it was or edited."""
        return self.share_edited(game, rows) <= MOST_EDITED

    def share_edited(self, game: str, rows: Sequence[str]) -> float:
        """The share of a level's cells that differ from the nearest of the game's recorded levels."""
        if (game, *rows) in self._exact:
            return 0
        cells = _codes("".join(rows))
        recorded = _codes("".join(self._texts.get((game, len(rows), len(cells)), ()))).reshape(-1, len(cells))
        return float((recorded != cells).mean(axis=1).min(initial=1))


def _codes(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("ascii", "replace"), np.uint8)


def details_beside(path: Path) -> Details | None:
    """A level file's own `<name>_details.jsonl`, or else its folder's."""
    return read_details(path.parent / f"{path.stem}_{DETAILS}") or read_details(path.parent / DETAILS)


def read_details(path: Path) -> Details | None:
    """Read a details file. Returns None unless it holds records of levels that pcgrl wrote."""
    try:
        status = path.stat()
        return _read(path, status.st_ino, status.st_mtime_ns, status.st_size) if path.is_file() else None
    except OSError:
        return None


@lru_cache(maxsize=4)
def _read(path: Path, *_version: int) -> Details | None:
    """The result is cached by the file's version, since every level file of a folder asks for the same details."""
    try:
        records = records_in(path, read_text(path, JSONL.max_bytes))
    except InputError:
        return None
    are_ours = all(record.game and record.is_measured and not record.grid for record in records)
    return Details(path, records) if are_ours else None
