"""A site's database: opening it, bringing it to this release's version, and running statements."""

import os
import re
import shutil
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

import duckdb

from backends.errors import InputError, WatchfloorError

REOPEN_S, CLOSE_S = 1.0, 3.0
ROWS_CHECKED_AT_START = 200_000
"""Of each table, the newest. Damage further back is found when it is read, or by a backup."""
_SETTINGS: dict[str, Any] = {"threads": 1, "autoinstall_known_extensions": False}
_FILE_SETTINGS = _SETTINGS | {"memory_limit": "512MB"}
"""Left alone, DuckDB keeps every block that it has written or read, up to four fifths of the computer's memory."""
_RECORD_DAMAGE = (
    "INSERT INTO journal (at_s, kind, who, text, detail) VALUES (?, 'damage', 'station', ?, '{}') RETURNING seq, at_s"
)
_LAST_ENTRY = "SELECT seq, at_s FROM journal ORDER BY seq DESC LIMIT 1"
_UNTOUCHED = "It was left as it is."
_WATERMARK_BYTES = 48


class StoreError(WatchfloorError):
    """A statement failed, as when the disk is full."""


class Watermark:
    """A small file beside the store with the number and time of the journal's last entry, to detect lost entries.

    DuckDB takes a torn log for the last write of a crash, and drops the rest of it in silence.
    """

    def __init__(self, store: Path) -> None:
        self._store, self._path = store, store.with_name(f"{store.name}.mark")
        self._lock, self._seq = threading.Lock(), 0

    def loss(self, last_seq: int, last_s: float | None, *, has_log: bool) -> str:
        """Say what is missing from a journal that ends with this entry, or nothing if it is whole."""
        since = "" if last_s is None else f" after {_dated(last_s)}"
        try:
            seq, at_s = self._path.read_text().split()
            missing, until = int(seq) - last_seq, _dated(float(at_s))
        except (OSError, ValueError):
            return f"its last run was cut off, and entries{since} may be lost" * has_log
        return f"{missing} journal entries{since}, up to {until}, are lost" * (missing > 0)

    def raise_to(self, seq: int, at_s: float) -> None:
        """Record that the journal has reached this entry."""
        with self._lock:
            if seq >= self._seq:
                self._seq = seq
                self._write(seq, at_s)

    def expect(self, count: int, at_s: float) -> None:
        """Note that so many entries wait for room on the disk. If they never get it, the next start knows."""
        with self._lock:
            self._write(self._seq + count, at_s)

    def _write(self, seq: int, at_s: float) -> None:
        """Overwrite the mark in place, which a full disk allows. A mark that lags behind raises no false alarm."""
        with suppress(OSError):
            descriptor = os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600)
            try:
                os.write(descriptor, f"{seq} {at_s:.3f}".ljust(_WATERMARK_BYTES).encode())
            finally:
                os.close(descriptor)

    def keep_copies(self) -> Path:
        """Copy the store's files as they are into a folder of their own, before DuckDB rewrites them."""
        folder = self._store.with_name(time.strftime("damaged-%Y%m%d-%H%M%S"))
        folder.mkdir(mode=0o700, exist_ok=True)
        for file in self._store.parent.glob(f"{self._store.name}*"):
            shutil.copy2(file, folder)
        return folder


def _dated(at_s: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(at_s))


class Store:
    """A site's database, which any thread may use. With no path it lives in memory."""

    def __init__(self, path: Path | None = None) -> None:
        self._path, self._local = path, threading.local()
        self._idle, self._users = threading.Condition(), 0
        self._fault = ""
        self.appending = threading.Lock()
        """Held for each write to the journal, so that its entries become visible in the order of their numbers."""
        self._closed, self._reopening = threading.Event(), threading.Lock()
        self.watermark = Watermark(path) if path else None
        try:
            if path and not path.exists():
                _create(path)
            last = check_store(path, ROWS_CHECKED_AT_START) if path else (0, None)
            damage = self._damage(*last)
            self._database = duckdb.connect(path or ":memory:", config=_FILE_SETTINGS if path else _SETTINGS)
            _migrate(self._database)
            if damage:
                last = self._database.execute(_RECORD_DAMAGE, [time.time(), damage]).fetchall()[0]
            if self.watermark:
                self.watermark.raise_to(last[0], last[1] or 0.0)
        except (duckdb.Error, OSError) as error:
            remedy = "Check that the disk has room, and that this account may write there."
            raise InputError(path, "", f"the database cannot be written ({_first_line(error)})", remedy) from None

    def rows(self, statement: str, parameters: Sequence[object] | Mapping[str, object] = ()) -> list[tuple[Any, ...]]:
        """Run one statement and return its rows. Raises `StoreError`."""
        with self.cursor() as cursor:
            return cursor.execute(statement, parameters).fetchall()

    @contextmanager
    def cursor(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """Yield this thread's connection, and turn its errors into `StoreError`."""
        with self._idle:
            if self._fault:
                raise StoreError(self._fault)
            self._users += 1
        try:
            if getattr(self._local, "database", None) is not self._database:
                self._local.cursor, self._local.database = self._database.cursor(), self._database
            yield self._local.cursor
        except duckdb.Error as error:
            if isinstance(error, duckdb.FatalException):
                self._broke(_first_line(error))
            raise StoreError(_first_line(error)) from None
        finally:
            with self._idle:
                self._users -= 1
                self._idle.notify_all()

    @contextmanager
    def transaction(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """Yield this thread's connection inside a transaction, which an error rolls back."""
        with self.cursor() as cursor, _transaction(cursor):
            yield cursor

    def close(self) -> None:
        """Close the database once running statements have ended, since DuckDB refuses to close a busy connection."""
        self._closed.set()
        with self._reopening, self._idle:
            self._fault = "the database is closed"
            self._idle.wait_for(lambda: not self._users, CLOSE_S)
            self._database.close()

    def _damage(self, last_seq: int, last_s: float | None) -> str:
        """Describe what the store has lost, if anything, once a copy of its files has been kept."""
        if self._path and self.watermark:
            has_log = _log_of(self._path).exists()
            if loss := self.watermark.loss(last_seq, last_s, has_log=has_log):
                return f"the store is not whole: {loss}. Its files are kept in {self.watermark.keep_copies()}"
        return ""

    def _broke(self, fault: str) -> None:
        """Start to reopen the file, since after a failed checkpoint DuckDB refuses everything until then."""
        with self._idle:
            if self._path and not self._fault:
                self._fault = fault
                threading.Thread(target=self._reopen, args=(self._path,), name="store", daemon=True).start()

    def _reopen(self, path: Path) -> None:
        # On a thread of its own: replaying the log takes seconds, which the guards of moving robots cannot wait.
        with self._idle:
            self._idle.wait_for(lambda: not self._users)
        while not self._closed.wait(REOPEN_S):
            with self._reopening, suppress(duckdb.Error):
                if not self._closed.is_set():
                    self._database.close()
                    self._database, self._fault = duckdb.connect(path, config=_FILE_SETTINGS), ""
                return


def check_store(path: Path, most_rows: int = sys.maxsize) -> tuple[int, float | None]:
    """Read the newest rows of every table, write nothing, and return the number and time of the journal's last entry.

    Raises `InputError` for a store that this release must not open.
    """
    try:
        with duckdb.connect(path, read_only=True, config=_FILE_SETTINGS) as reader:
            tables = [name for (name,) in reader.execute("SELECT table_name FROM duckdb_tables()").fetchall()]
            if "schema_version" not in tables:
                raise InputError(path, "", "it is not a Watchfloor database", f"{_UNTOUCHED} Move it aside.")
            if (version := _version(reader)) > max(migrations()):
                cause = f"it has version {version}, and this release reads up to {max(migrations())}"
                raise InputError(path, "", cause, f"{_UNTOUCHED} Upgrade Watchfloor.")
            for table in tables:  # A block's checksum is verified only when the block is read.
                rows = '"' + table.replace('"', '""') + '"'
                first = (reader.execute(f"SELECT max(rowid) FROM {rows}").fetchall()[0][0] or 0) - most_rows
                reader.execute(f"SELECT max(hash(COLUMNS(*))) FROM {rows} WHERE rowid > ?", [first]).fetchall()
            return reader.execute(_LAST_ENTRY).fetchone() or (0, None)
    except (duckdb.Error, UnicodeError) as error:
        remedy = "Close what else has it open; if it is damaged, move it aside with its .wal file and restore a backup."
        cause = f"the database cannot be read ({_first_line(error)})"
        raise InputError(path, "", cause, f"{_UNTOUCHED} {remedy}") from None


def migrations() -> dict[int, str]:
    """Return the scripts in `schema/`, by the version that each leads to. A released script never changes."""
    scripts = [file for file in files("memory").joinpath("schema").iterdir() if re.match(r"\d+_.*\.sql$", file.name)]
    return dict(sorted((int(file.name.split("_")[0]), file.read_text("utf-8")) for file in scripts))


def _version(connection: duckdb.DuckDBPyConnection) -> int:
    return int(connection.execute("SELECT coalesce(max(version), 0) FROM schema_version").fetchall()[0][0])


def _create(path: Path) -> None:
    """Create the database whole or not at all, so that a killed first start leaves nothing that looks damaged."""
    if (log := _log_of(path)).exists():
        remedy = f"{_UNTOUCHED} Put {path.name} back, or move this file to where that went."
        raise InputError(log, "", "it holds the last entries of a database that is missing", remedy)
    draft = path.with_name(f"{path.name}.new")
    for leftover in (draft, _log_of(draft)):
        leftover.unlink(missing_ok=True)
    with duckdb.connect(draft, config=_FILE_SETTINGS) as database:
        _migrate(database)
        database.execute("CHECKPOINT")
    draft.replace(path)


def _migrate(database: duckdb.DuckDBPyConnection) -> None:
    database.execute("CREATE TABLE IF NOT EXISTS schema_version (version INTEGER NOT NULL)")
    current = _version(database)
    for version, script in migrations().items():
        if version > current:
            with _transaction(database):
                database.execute(script)
                database.execute("INSERT INTO schema_version VALUES (?)", [version])


@contextmanager
def _transaction(connection: duckdb.DuckDBPyConnection) -> Iterator[None]:
    connection.begin()
    try:
        yield
    except BaseException:
        connection.rollback()
        raise
    connection.commit()


def _log_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.wal")


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]
