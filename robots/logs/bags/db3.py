"""Reads ROS 2 bags in SQLite files."""

import shutil
import sqlite3
from array import array
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from robots.logs import limits
from robots.logs.bags.storage import BagChannel, ChannelIndex, type_name
from robots.logs.compression import DamagedData

# The module decodes SQLite's own error text, which can quote bytes of a damaged file.
_UNREADABLE = (sqlite3.Error, UnicodeDecodeError)


class Db3File:
    """The `BagStorage` for a `.db3` file, which is never written to."""

    def __init__(self, path: Path, scratch: Callable[[], Path]) -> None:
        self.problems: list[str] = []
        self._address = f"{path.resolve().as_uri()}?immutable=1"
        journal = path.with_name(f"{path.name}-wal")
        if journal.is_file() and journal.stat().st_size:
            # A recorder that died left its last messages in the journal, and replaying that writes to the files.
            folder = scratch()
            for each in (path, journal):
                shutil.copyfile(each, folder / each.name)
            self._address = (folder / path.name).as_uri()

    def indexes(self) -> list[ChannelIndex]:
        try:
            with closing(self._connect()) as database:
                channels = _channels(database)
                rows = self._rows(database)
        except _UNREADABLE:
            raise DamagedData("it is an SQLite file, but not a ROS 2 bag, or its start is damaged") from None
        places, topics, times_ns = np.frombuffer(rows, np.int64).reshape(-1, 3).T
        return [
            ChannelIndex(channel, times_ns[topics == key], places[topics == key]) for key, channel in channels.items()
        ]

    def payloads(self, places: list[int]) -> Iterator[bytes | None]:
        with closing(self._connect()) as database:
            for place in places:
                try:
                    row = database.execute("SELECT data FROM messages WHERE rowid = ?", (place,)).fetchone()
                except _UNREADABLE:
                    row = None
                yield row[0] if row and isinstance(row[0], bytes) else None

    def _connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(self._address, uri=True)
        database.text_factory = lambda text: text.decode(errors="replace")
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, limits.MAX_BLOCK_BYTES)
        # With this, SQLite opens a file that is shorter than its header says. Nothing is written.
        database.execute("PRAGMA writable_schema = ON")
        return database

    def _rows(self, database: sqlite3.Connection) -> "array[int]":
        """Read the row id, topic and time of each message, without touching the payloads' pages."""
        rows = array("q")
        cursor = database.cursor()
        try:
            for row in cursor.execute("SELECT rowid, topic_id, timestamp FROM messages NOT INDEXED"):
                rows.extend(row)
        except (*_UNREADABLE, TypeError, OverflowError):
            del rows[len(rows) - len(rows) % 3 :]
            self.problems.append("it is cut off or damaged; the messages before the break were read")
        return rows


def _channels(database: sqlite3.Connection) -> dict[int, BagChannel]:
    tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    if not {"topics", "messages"} <= tables:
        raise DamagedData("it is an SQLite file, but not a ROS 2 bag")
    definitions = {}
    # Bags older than Iron carry no definitions.
    with suppress(*_UNREADABLE):
        definitions = dict(database.execute("SELECT topic_type, encoded_message_definition FROM message_definitions"))
    return {
        key: BagChannel(str(topic), type_name(str(name)), str(encoding), str(definitions.get(name, "")))
        for key, topic, name, encoding in database.execute("SELECT id, name, type, serialization_format FROM topics")
    }
