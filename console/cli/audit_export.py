"""The audit trail as JSONL and as CSV."""

import csv
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TextIO

from backends.errors import InputError
from memory.private_files import private_file
from robots.core.text import csv_cell

COLUMNS = ("seq", "time", "kind", "who", "robot", "ref", "text", "detail")
Audited = Iterable[dict[str, Any]]


def save_audit(entries: Audited, path: Path) -> int:
    """How many were written. The file appears whole or not at all, and replaces nothing."""
    if (suffix := path.suffix.lower()) not in (".jsonl", ".csv"):
        raise InputError(path, "", "the audit trail is saved as JSONL or as CSV", "End the name in .jsonl or .csv.")
    if os.path.lexists(path):
        raise InputError(path, "", "it exists already, and was left as it is", "Choose another name.")
    # Without the byte order mark, Excel reads a CSV in the computer's own code page.
    write, encoding = (_write_csv, "utf-8-sig") if suffix == ".csv" else (_write_jsonl, "utf-8")
    with private_file(path) as draft, draft.open("w", encoding=encoding, newline="") as file:
        return write(entries, file)


def _write_jsonl(entries: Audited, file: TextIO) -> int:
    return sum(bool(file.write(json.dumps(entry) + "\n")) for entry in entries)


def _write_csv(entries: Audited, file: TextIO) -> int:
    writer, count = csv.writer(file), 0
    writer.writerow(COLUMNS)
    for entry in entries:
        cells = entry | {"detail": json.dumps(entry["detail"], ensure_ascii=False)}
        writer.writerow("" if cells[column] is None else csv_cell(str(cells[column])) for column in COLUMNS)
        count += 1
    return count
