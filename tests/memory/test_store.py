import random
import subprocess
import sys
import threading
import time
from contextlib import suppress

import pytest

from backends.errors import InputError
from memory import store as store_module
from memory.backup import back_up
from memory.journal import Entry, Journal
from memory.store import Store, StoreError, migrations
from tests.support.disks import disk_full


def test_a_store_of_the_first_version_is_migrated_with_its_journal_whole(tmp_path, monkeypatch):
    path, entry = tmp_path / "store.duckdb", Entry(1.0, "note", "supervisor", "olá", "spot-1", "1", {"a": [1]})
    with monkeypatch.context() as patch:
        patch.setattr(store_module, "migrations", lambda: {1: migrations()[1]})
        old = Store(path)
        Journal(old).write(entry)
        old.close()
    store = Store(path)
    assert store.rows("SELECT version FROM schema_version ORDER BY 1") == [(version,) for version in migrations()]
    assert Journal(store).since() == [entry]


def test_a_newer_store_is_left_as_it_is(tmp_path):
    store = Store(path := tmp_path / "store.duckdb")
    store.rows("INSERT INTO schema_version VALUES (999)")
    store.close()
    before = path.read_bytes()
    with pytest.raises(InputError, match=r"version 999.*Upgrade"):
        Store(path)
    assert path.read_bytes() == before


def test_a_damaged_store_is_left_as_it_is(tmp_path):
    (path := tmp_path / "store.duckdb").write_bytes(b"not a database" * 1000)
    with pytest.raises(InputError, match="left as it is"):
        Store(path)
    assert path.read_bytes() == b"not a database" * 1000


def filled(path):
    """A store with entries both in its file and in its log, as a killed station leaves it."""
    store = Store(path)
    Journal(store).write(*(Entry(n, "note", "a", random.Random(n).randbytes(200).hex()) for n in range(1500)))
    store.rows("CHECKPOINT")
    Journal(store).write(Entry(1500, "note", "a", "only in the log " * 20))
    files = {file: file.read_bytes() for file in path.parent.iterdir()}
    store.close()
    return files


def flipped(content, at):
    return content[:at] + bytes([content[at] ^ 0xFF]) + content[at + 1 :]


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("store.duckdb", lambda content: b""),
        ("store.duckdb", lambda content: content[: len(content) // 2]),
        ("store.duckdb", lambda content: flipped(content, 100)),
        ("store.duckdb", lambda content: flipped(content, len(content) // 2)),
        ("store.duckdb.wal", lambda content: flipped(content, content.index(b"only in the log"))),
        ("store.duckdb", None),
    ],
    ids=["empty", "cut short", "header", "deep in a table", "log", "a log without its store"],
)
def test_damage_anywhere_leaves_every_file_byte_for_byte(tmp_path, name, damage):
    files = filled(path := tmp_path / "store.duckdb")
    files[tmp_path / name] = damage and damage(files[tmp_path / name])
    for file, content in files.items():
        file.unlink() if content is None else file.write_bytes(content)
    with pytest.raises(InputError, match="left as it is"):
        Store(path)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == {f: c for f, c in files.items() if c is not None}


def test_a_first_start_on_a_full_disk_leaves_nothing_that_looks_damaged(tmp_path):
    with disk_full(), pytest.raises(InputError, match="disk has room"):
        Store(tmp_path / "store.duckdb")
    assert Journal(Store(tmp_path / "store.duckdb")).since() == []


def test_a_store_comes_back_after_a_failed_checkpoint(tmp_path, monkeypatch):
    monkeypatch.setattr(store_module, "REOPEN_S", 0.01)
    journal = Journal(store := Store(tmp_path / "store.duckdb"))
    journal.write(Entry(1, "note", "a", "before"))
    with disk_full():
        with pytest.raises(StoreError, match="FATAL"):
            store.rows("CHECKPOINT")
        with pytest.raises(StoreError):
            journal.write(Entry(2, "note", "a", "during"))
    while True:
        with suppress(StoreError):
            journal.write(Entry(3, "note", "a", "after"))
            break
        time.sleep(0.01)
    assert [entry.text for entry in journal.since()] == ["before", "after"]


def test_a_backup_among_writes_holds_whole_commits_and_goes_on_numbering(tmp_path):
    journal, done = Journal(store := Store(tmp_path / "store.duckdb")), threading.Event()

    def write_pairs():
        while not done.is_set():
            with store.transaction():
                journal.write(Entry(1, "note", "a", "one of a pair"))
                store.rows("INSERT INTO vectors VALUES ('m', 'the other', '')")

    (writer := threading.Thread(target=write_pairs)).start()
    try:
        counts = [back_up(store, tmp_path / f"it's {n}.duckdb") for n in range(3)]
    finally:
        done.set()
        writer.join()
    assert counts[0] < counts[-1]
    for n, count in enumerate(counts):
        Journal(copy := Store(tmp_path / f"it's {n}.duckdb")).write(Entry(2, "note", "a", "after the restore"))
        assert copy.rows("SELECT count(DISTINCT seq) - 1, (SELECT count(*) FROM vectors) FROM journal") == [
            (count,) * 2
        ]


def test_a_backup_that_fails_leaves_no_file_and_a_working_store(tmp_path):
    store = Store(tmp_path / "store.duckdb")
    (elsewhere := tmp_path / "backups").mkdir()
    with disk_full(), pytest.raises(InputError, match="cannot be written"):
        back_up(store, elsewhere / "copy.duckdb")
    assert list(elsewhere.iterdir()) == []
    Journal(store).write(Entry(1, "note", "a", "still writable"))
    assert back_up(store, elsewhere / "copy.duckdb") == 1
    with pytest.raises(InputError, match="exists already"):
        back_up(store, elsewhere / "copy.duckdb")


CHECKPOINTING = """
import os, sys
from pathlib import Path
from memory.journal import Entry, Journal
from memory.store import Store

journal = Journal(store := Store(Path(sys.argv[1])))
while True:
    journal.write(Entry(0, "note", "a", text := os.urandom(8).hex()))
    os.write(1, f"{text}\\n".encode())
    store.rows("CHECKPOINT")
"""


@pytest.mark.full
def test_a_kill_during_a_checkpoint_loses_nothing_and_is_not_taken_for_damage(tmp_path):
    path, chance, written = tmp_path / "store.duckdb", random.Random(1), []
    for _ in range(25):
        command = [sys.executable, "-c", CHECKPOINTING, path]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as writer:
            written.append(writer.stdout.readline())
            time.sleep(chance.random() / 5)
            writer.kill()
            written += writer.stdout.readlines()
    assert {text.strip() for text in written} <= {entry.text for entry in Journal(Store(path)).since()}


def test_closing_lets_a_statement_end_and_refuses_the_next():
    store = Store()
    with store.cursor() as cursor:
        (closing := threading.Thread(target=store.close)).start()
        closing.join(0.1)
        assert cursor.execute("SELECT 1").fetchall() == [(1,)]
    closing.join()
    with pytest.raises(StoreError, match="closed"):
        store.rows("SELECT 1")
