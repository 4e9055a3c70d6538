"""The audit trail, read page by page and saved as JSONL or CSV."""

import csv
import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any, TextIO

import click

from backends.errors import InputError
from console.cli.store_access import RecordsCaller
from console.protocol import records
from memory.private_files import new_private_file
from robots.core.text import csv_cell

SHIFT = "shift"
COLUMNS = ("seq", "time", "kind", "who", "robot", "ref", "text", "detail")
Audited = Iterable[dict[str, Any]]


def audit_entries(
    ask: RecordsCaller, since: str | None, until: str | None, timezone: tzinfo | None
) -> Iterator[dict[str, Any]]:
    request = records.ReadAudit()
    if since and since.lower() == SHIFT:
        request = replace(request, this_shift=True)
    elif since:
        request = replace(request, since_s=_seconds(since, "--since", timezone))
    if until:
        request = replace(request, until_s=_seconds(until, "--until", timezone))
    if request.until_s <= request.since_s:
        raise click.BadParameter("it must be later than --since.", param_hint="--until")
    while entries := ask(request, records.AuditPage).entries:
        yield from entries
        request = replace(request, after=entries[-1]["seq"])


def _seconds(text: str, flag: str, timezone: tzinfo | None) -> float:
    try:
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or timezone).timestamp()
    except (ValueError, OverflowError):
        raise click.BadParameter("write it like 2026-03-01 or 2026-03-01T06:00.", param_hint=flag) from None


def save_audit(entries: Audited, path: Path) -> int:
    """Write the audit trail, and return its length. The file appears whole or not at all, and replaces nothing."""
    if (suffix := path.suffix.lower()) not in (".jsonl", ".csv"):
        raise InputError(path, "", "the audit trail is saved as JSONL or as CSV", "End the name in .jsonl or .csv.")
    # Without the byte order mark, Excel reads a CSV in the computer's own code page.
    write, encoding = (_write_csv, "utf-8-sig") if suffix == ".csv" else (_write_jsonl, "utf-8")
    with new_private_file(path) as draft, draft.open("w", encoding=encoding, newline="") as file:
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
