"""A shelf as the files that it was opened from, with the designer's edits, order, additions and deletions."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from pcgrl.errors import InputError
from pcgrl.games.game import Game
from pcgrl.levels.formats import StoredLevel, TileMap
from pcgrl.levels.formats.level_writer import DETAILS, SHEET
from pcgrl.levels.formats.revising import Entry, Original, Revision, holds_many, revise
from pcgrl.levels.formats.stored import listed
from pcgrl.studio.downloads import formats_for, written_afresh
from pcgrl.studio.gallery import measured
from pcgrl.studio.messages import Download, Kept, SourceFiles
from pcgrl.studio.reading import level_file, read_levels
from pcgrl.studio.store import WorkStore
from pcgrl.studio.unpacking import Unpacked


class _Source:
    """The files of one shelf, unpacked again. The shelf's game is the first of `games`."""

    def __init__(self, stored: SourceFiles, folder: Path, games: Sequence[Game]) -> None:
        self.offered, self.files, self._games = stored.offered, Unpacked(stored.files, folder), games
        self._meanings, self._originals = stored.meanings, dict[str, Original | None]()
        self.paths = {name: path for path, name in self.files.names.items()}

    @cached_property
    def _tile_map(self) -> TileMap | None:
        legend = self._games[0].legend
        return self.files.tile_map(self._meanings, legend.name_of(legend.floor))

    def read(self, path: Path) -> list[StoredLevel]:
        return [level for _, level in read_levels(level_file(path, self._tile_map), self._games)]

    def original(self, name: str) -> Original | None:
        """None if the file no longer reads, as after a change to the game's tiles."""
        if name not in self._originals:
            self._originals[name] = None
            with suppress(InputError, KeyError):
                file = level_file(self.paths[name], self._tile_map)
                self._originals[name] = Original(file, [level for _, level in read_levels(file, self._games)])
        return self._originals[name]


def as_opened(
    asked: Download, games: Sequence[Game], store: WorkStore, advance: Callable[[], None]
) -> tuple[dict[str, bytes], list[str]]:
    """The files by name, and what the designer should know. `advance` is called once for each level."""
    with ExitStack() as stack:
        sources = {}
        for source_id in {asked.source, *(level.origin.source for level in asked.levels if level.origin)}:
            if source_id and (text := store.source(source_id)):
                folder = Path(stack.enter_context(TemporaryDirectory()))
                sources[source_id] = _Source(SourceFiles.model_validate_json(text), folder, games)
        if asked.source not in sources:
            raise InputError(f"The files that were opened are not in {store.folder}. Choose a format to download.")
        writer = _Writer(asked, games[0], sources, advance)
        return writer.files(), writer.notes


class _Writer:
    def __init__(self, asked: Download, game: Game, sources: dict[str, _Source], advance: Callable[[], None]) -> None:
        self._asked, self._game, self._sources, self._advance = asked, game, sources, advance
        self._own, self._written = sources[str(asked.source)], dict[str, bytes]()
        # Every file is read before any is revised, since a details file may be what tells their game.
        self._entries = [self._entry(level) for level in asked.levels]
        self._originals = {name: self._own.original(name) for name in self._own.offered}
        self._afresh: dict[str, str] = {}
        """By name: why a file could not take its edits."""
        self.notes: list[str] = []

    def files(self) -> dict[str, bytes]:
        own, by_file = self._own, self._by_file()
        details = {path: own.original(own.files.names[path]) for path in own.files.details}
        for name in own.offered:
            self._write(name, by_file.get(name, []))
        is_changed = self._written != {name: own.files.data_at_first(own.paths[name]) for name in own.offered}
        for path, original in details.items():
            if is_changed and original and (entries := list(self._recorded(original))):
                with suppress(InputError):
                    revise(self._revision(original, entries), path, own.read)
        level_files = set(own.files.level_files)
        for name, path in own.paths.items():
            is_stale = is_changed and name.endswith(SHEET)
            is_other_levels = not self._asked.is_whole and path in level_files
            if name not in own.offered and not is_stale and not is_other_levels:
                self._written[name] = own.files.data_of(path)
        has_pictures = any(name.endswith(".png") for name in self._written)
        if is_changed and has_pictures and any(name.endswith(DETAILS) for name in own.offered):
            self.notes.append(f"Your changes are in {DETAILS}, and not in its pictures. Download as png for new ones.")
        if self._afresh:
            names, cause = listed([*self._afresh], 5), own.files.without_folders(next(iter(self._afresh.values())))
            self.notes.append(f"The edits do not fit into {names}, so the levels are in new files. {cause}")
        return self._written

    def _entry(self, level: Kept) -> Entry:
        origin = level.origin
        source = origin and self._sources.get(origin.source)
        if origin and source and (original := source.original(origin.file)) and origin.place < len(original.levels):
            return Entry(level.rows, level.title, original, origin.place)
        return Entry(level.rows, level.title)

    def _by_file(self) -> dict[str, list[tuple[Kept, Entry]]]:
        """A level stays in its file. One from another shelf goes with the level before it."""
        levels, offered = self._asked.levels, self._own.offered
        homes = [one.origin.file if one.origin and one.origin.source == self._asked.source else None for one in levels]
        home, by_file = next(filter(None, homes), next(iter(offered))), dict[str, list[tuple[Kept, Entry]]]()
        for level, entry, own_home in zip(levels, self._entries, homes, strict=True):
            by_file.setdefault(home := own_home or home, []).append((level, entry))
        in_order = [name for name in homes if name in offered]
        if in_order != sorted(in_order, key={name: at for at, name in enumerate(offered)}.__getitem__):
            self.notes.append("The files keep their names, so they do not show the shelf's order. Another format does.")
        return by_file

    def _write(self, name: str, levels: list[tuple[Kept, Entry]]) -> None:
        original, path = self._originals[name], self._own.paths[name]
        if original is None:
            return self._write_afresh(name, [level for level, _ in levels], "txt", "It no longer reads as this game.")
        parts = [(name, path, levels)]
        if not holds_many(original.file):
            # A level from elsewhere becomes a copy of this file, with its tilesets. Those come before it is revised.
            parts = [
                (name, path, [pair]) if pair[1].original is original else (*self._new_file(name, pair[0]), [pair])
                for pair in sorted(levels, key=lambda pair: pair[1].original is original)
            ]
        for own_name, own_path, pairs in parts:
            if not (entries := self._with_unoffered(name, original, [entry for _, entry in pairs])):
                continue
            try:
                revise(self._revision(original, entries), own_path, self._own.read)
            except InputError as error:
                format = original.file.format_for(self._game.legend).name
                self._write_afresh(own_name, [level for level, _ in pairs], format, str(error))
                continue
            self._written[own_name] = own_path.read_bytes()
            for _ in pairs:
                self._advance()
        return None

    def _with_unoffered(self, name: str, original: Original, entries: list[Entry]) -> list[Entry]:
        """A whole shelf keeps the levels that never were on it, such as another game's, in their places."""
        offered, waiting, merged = set(self._own.offered[name]), entries[::-1], list[Entry]()
        for place, level in enumerate(original.levels):
            if place in offered:
                merged += [waiting.pop() for _ in range(len(waiting) if place == max(offered) else bool(waiting))]
            elif self._asked.is_whole:
                merged.append(Entry(level.rows, level.title, original, place))
        return merged

    def _new_file(self, beside: str, level: Kept) -> tuple[str, Path]:
        model, stem = PurePosixPath(beside), re.sub(r"[^\w -]+", "_", level.title)[:60].strip() or "level"
        while str(name := model.with_name(stem + model.suffix)) in (*self._own.paths, *self._written):
            stem += "_"
        self._written[str(name)] = b""
        return str(name), self._own.paths[beside].with_name(name.name)

    def _write_afresh(self, name: str, levels: list[Kept], format: str, cause: str) -> None:
        if not levels:
            return
        format, path = format if format in formats_for(self._game.legend) else "txt", PurePosixPath(name)
        self._written.pop(name, None)
        # Under its own name, it would be copied over the file that it is only a part of.
        files = written_afresh(self._game, levels, format, f"{path.stem}_levels", self._advance)
        self._written |= {str(path.with_name(own)): data for own, data in files.items()}
        self._afresh[path.name] = cause

    def _recorded(self, details: Original) -> Iterator[Entry]:
        """The records of a details file that still have a level, each with its level as it now is."""
        now = {tuple(entry.stored.rows): entry.rows for entry in self._entries if entry.stored}
        offered = {
            tuple(original.levels[place].rows)
            for name, original in self._originals.items()
            for place in self._own.offered[name]
            if original and place < len(original.levels)
        }
        for place, level in enumerate(details.levels):
            if (rows := tuple(level.rows)) in now or rows not in offered:
                yield Entry(now.get(rows, level.rows), level.title, details, place)

    def _revision(self, original: Original, entries: Sequence[Entry]) -> Revision:
        return Revision(original, entries, self._game.legend, lambda rows: measured(self._game, rows))
