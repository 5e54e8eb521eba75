"""A designer's work on disk: one SQLite file, which every tab and every studio in a folder shares.

The page decides what its records and desks hold, and they are only text here. A *record* is one shelf or one card, so
two tabs overwrite each other only by changing the same card. A *desk* is one tab's level, settings and history.
"""

import sqlite3
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from pcgrl.errors import InputError
from pcgrl.studio.messages import Changes, Desk
from pcgrl.validation import check_format_version

USUAL_FOLDER, FILE_NAME = Path(".pcgrl-studio"), "work.sqlite"
VERSION = 3
"""Versions 1 and 2 were kept in a tab's own storage, so the page's `storage.js` upgrades those."""
LOCK_SECONDS = 30
# An opened file is stored a moment before its shelf is.
UNUSED_SOURCE_SECONDS = 24 * 3600

_TABLES = (
    "CREATE TABLE store (id TEXT NOT NULL)",
    # A removed record stays, with no value, so that other tabs learn of it.
    "CREATE TABLE records (key TEXT PRIMARY KEY, value TEXT, revision INTEGER NOT NULL)",
    "CREATE INDEX by_revision ON records (revision)",
    "CREATE TABLE desks (id TEXT PRIMARY KEY, writer TEXT NOT NULL, saved REAL NOT NULL, state TEXT NOT NULL)",
    "CREATE TABLE histories (desk TEXT PRIMARY KEY, steps TEXT NOT NULL)",
    "CREATE TABLE sources (id TEXT PRIMARY KEY, saved REAL NOT NULL, files TEXT NOT NULL)",
)


class WorkStore:
    """A method raises InputError if the file cannot be used, and then leaves the file as it was."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = (folder or USUAL_FOLDER).absolute()
        self.thread = ThreadPoolExecutor(1, "pcgrl-store")
        """For all tabs, so that a page's last save comes before the load that follows its reload."""
        self._open_desks: dict[object, str] = {}
        self._unsaved_sources: dict[str, str] = {}
        """By id: opened files that came while the file could not be written. Each save tries them again."""

    def load(self, tab: object, desk_id: str | None) -> dict[str, Any]:
        """Every record, and a desk: the tab's own, or else the latest that no tab has open."""
        with self._transaction() as (database, store_id):
            # A tab that was only glanced at must not hide one that was worked in.
            order = "id IN (SELECT desk FROM histories) DESC, saved DESC"
            ids = [found for (found,) in database.execute(f"SELECT id FROM desks ORDER BY {order}")]
            free = [found for found in ids if found not in set(self._open_desks.copy().values())]
            desk = None
            if chosen := desk_id if desk_id in ids else next(iter(free), None):
                query = "SELECT id, writer, state, steps FROM desks LEFT JOIN histories ON desk = id WHERE id = ?"
                row = database.execute(query, [chosen]).fetchone()
                desk, self._open_desks[tab] = dict(zip(("id", "writer", "state", "history"), row, strict=True)), chosen
            return {"store": store_id, "desk": desk, **_records_since(database, 0)}

    def save(self, tab: object, changes: Changes) -> dict[str, Any]:
        """Store a tab's changes, and answer with those of other tabs. A tab that knew another store must send all."""
        self._save_sources()
        with self._transaction() as (database, store_id):
            if changes.store != store_id:
                return {"store": store_id}
            answer = {"store": store_id, **_records_since(database, changes.revision)}
            if changes.records:
                answer["revision"] += 1
                rows = [(key, value, answer["revision"]) for key, value in changes.records.items()]
                database.executemany("REPLACE INTO records VALUES (?, ?, ?)", rows)
                answer["records"] = {key: text for key, text in answer["records"].items() if key not in changes.records}
            self._open_desks[tab] = changes.desk.id
            return answer | {"isDeskTaken": not _save_desk(database, changes.desk)}

    def leave(self, tab: object) -> None:
        self._open_desks.pop(tab, None)

    def keep_source(self, source_id: str, files: str) -> None:
        """Never raises: the next save says so if the file cannot be written."""
        self._unsaved_sources[source_id] = files
        with suppress(InputError):
            self._save_sources()

    def source(self, source_id: str) -> str | None:
        if files := self._unsaved_sources.get(source_id):
            return files
        with self._transaction() as (database, _):
            row = database.execute("SELECT files FROM sources WHERE id = ?", [source_id]).fetchone()
            return row[0] if row else None

    def _save_sources(self) -> None:
        """Also drops the sources that no shelf has any more."""
        for source_id, files in self._unsaved_sources.copy().items():
            with self._transaction() as (database, _):
                unused = "NOT EXISTS (SELECT 1 FROM records WHERE key LIKE 'shelf/%' AND instr(value, sources.id))"
                long_ago = time.time() - UNUSED_SOURCE_SECONDS
                database.execute(f"DELETE FROM sources WHERE saved < ? AND {unused}", [long_ago])
                database.execute("REPLACE INTO sources VALUES (?, ?, ?)", [source_id, time.time(), files])
            self._unsaved_sources.pop(source_id, None)

    @contextmanager
    def _transaction(self) -> Iterator[tuple[sqlite3.Connection, str]]:
        """Also gives the id that tells this file from any other."""
        path = self.folder / FILE_NAME
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(path, LOCK_SECONDS, isolation_level=None)) as database:
                database.execute("PRAGMA trusted_schema = OFF")
                database.execute("BEGIN IMMEDIATE")
                if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
                    for statement in (*_TABLES, f"PRAGMA user_version = {VERSION}"):
                        database.execute(statement)
                    database.execute("INSERT INTO store VALUES (?)", [uuid.uuid4().hex])
                check_format_version(database.execute("PRAGMA user_version").fetchone()[0], VERSION, path)
                yield database, database.execute("SELECT id FROM store").fetchone()[0]
                database.execute("COMMIT")
        except (OSError, sqlite3.Error) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"Cannot use {path}: {cause}. Mend that, or give the studio another --work.") from None


def _records_since(database: sqlite3.Connection, revision: int) -> dict[str, Any]:
    (newest,) = database.execute("SELECT coalesce(max(revision), 0) FROM records").fetchone()
    rows = database.execute("SELECT key, value FROM records WHERE revision > ?", [revision])
    return {"revision": newest, "records": {key: text for key, text in rows if text or revision}}


def _save_desk(database: sqlite3.Connection, desk: Desk) -> bool:
    """False if another tab has written this desk since this one read it, as a duplicated tab does."""
    if desk.state is None:
        return True
    row = database.execute("SELECT writer FROM desks WHERE id = ?", [desk.id]).fetchone()
    if row and row[0] not in (desk.writer, desk.earlier_writer):
        return False
    database.execute("REPLACE INTO desks VALUES (?, ?, ?, ?)", [desk.id, desk.writer, time.time(), desk.state])
    if desk.history is not None:
        database.execute("REPLACE INTO histories VALUES (?, ?)", [desk.id, desk.history])
    return True
