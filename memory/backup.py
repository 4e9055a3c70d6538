"""Backs up the store as it stood at one moment, while others go on writing."""

import secrets
from pathlib import Path

from backends.errors import InputError
from memory.private_files import new_private_file
from memory.store import Store, StoreError, check_store


def back_up(store: Store, path: Path) -> int:
    """Write a checked copy of the store to a new file, whole or not at all. Return its number of journal entries."""
    try:
        with new_private_file(path) as draft:
            entries = _copy(store, draft)
            check_store(draft)
    except StoreError as error:
        cause = f"the backup cannot be written ({error})"
        raise InputError(path, "", cause, "Check the folder, and that its disk has room.") from None
    return entries


def _copy(store: Store, path: Path) -> int:
    # These statements take no parameters.
    copy, file = f"backup_{secrets.token_hex(4)}", str(path).replace("'", "''")
    source = store.rows("SELECT current_database()")[0][0].replace('"', '""')
    store.rows(f"ATTACH '{file}' AS {copy}")
    try:
        with store.transaction() as cursor:
            entries = int(cursor.execute("SELECT count(*) FROM journal").fetchall()[0][0])
            cursor.execute(f'COPY FROM DATABASE "{source}" TO {copy}')
        store.rows(f"CHECKPOINT {copy}")
    finally:
        store.rows(f"DETACH DATABASE IF EXISTS {copy}")
    return entries
