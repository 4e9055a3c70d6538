"""`watchfloor report`: the shift's handover, and the audit trail as JSONL or CSV."""

import csv
import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from datetime import datetime
from pathlib import Path
from typing import Any, TextIO

import click

from backends.errors import InputError
from console.cli.options import (
    Choices,
    json_option,
    operator_name,
    operator_option,
    print_json,
    print_text,
    site_options,
)
from console.cli.store_access import RecordsCaller, records_access
from console.protocol import records
from console.protocol.handover_text import heading_lines, sections
from memory.private_files import private_file
from robots.core.text import csv_cell

SHIFT = "shift"
COLUMNS = ("seq", "time", "kind", "who", "robot", "ref", "text", "detail")
Audited = Iterable[dict[str, Any]]


@click.command("report")
@click.option("--note", metavar="TEXT", help="Add a note for the next shift first.")
@click.option("--accept", metavar="NAME", help="Take the shift over under this name, which starts a new one.")
@click.option("--strike", metavar="NAME", help="Strike off a robot or zone that has left the site file.")
@click.option(
    "--audit",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="Write the audit trail instead, to a .jsonl or .csv file; `-` prints JSONL.",
)
@click.option("--since", metavar="TIME", help="With --audit: from this time, such as 2026-03-01T06:00, or `shift`.")
@click.option("--until", metavar="TIME", help="With --audit: up to this time.")
@json_option
@operator_option
@site_options
def command(
    choices: Choices,
    note: str | None,
    accept: str | None,
    strike: str | None,
    audit: Path | None,
    since: str | None,
    until: str | None,
    as_json: bool,
) -> None:
    """Write the shift's handover, or the audit trail. A station may be running or not."""
    if audit is None and (since or until):
        raise click.UsageError("--since and --until go with --audit.")
    if audit and (note, accept, strike) != (None, None, None):
        raise click.UsageError("--audit does not go with --note, --accept or --strike.")
    with records_access(choices.home(), choices.load, operator_name()) as ask:
        if audit:
            _export(_entries(ask, since, until), audit, as_json=as_json)
            return
        if strike is not None:
            ask(records.StrikeOff(strike), records.Handover)
        if note is not None:
            ask(records.AddNote(note), records.Handover)
        accepted = None if accept is None else ask(records.AcceptHandover(accept), records.HandoverAccepted)
        report = accepted.report if accepted else ask(records.ShowHandover(), records.Handover)
    if as_json:
        print_json(asdict(report) | {"missions": _missions(report), "accepted_by": accepted and accepted.by})
        return
    _print(report)
    if accepted:
        print_text(f"\nAccepted by {accepted.by}. A new shift begins.")


def _missions(report: records.Handover) -> list[dict[str, str]]:
    """List the confirmed jobs in brief, under the key that scripts read."""
    return [
        {
            "robot": job.robot or job.zone,
            "task": job.title,
            "state": job.state.replace("waiting", "queued"),
            "by": job.by,
        }
        for job in (*report.jobs, *report.repeats)
        if job.state != "proposed"
    ]


def _print(report: records.Handover) -> None:
    print_text("\n".join(heading_lines(report)) + "\n")
    for section in sections(report):
        print_text(section.heading)
        width = max((len(subject) for subject, _ in section.rows), default=0)
        for subject, text in section.rows:
            print_text(f"  {subject:<{width}}  " + text.replace("\n", "\n" + " " * (width + 4)))


def _export(entries: Iterator[dict[str, Any]], path: Path, *, as_json: bool) -> None:

    if str(path) == "-":
        for entry in entries:
            print_json(entry)
        return
    count = save_audit(entries, path)
    print_json({"path": str(path), "entries": count}) if as_json else print_text(f"Wrote {count} entries to {path}.")


def _entries(ask: RecordsCaller, since: str | None, until: str | None) -> Iterator[dict[str, Any]]:
    request = records.ReadAudit()
    if since and since.lower() == SHIFT:
        request = replace(request, this_shift=True)
    elif since:
        request = replace(request, since_s=_seconds(since, "--since"))
    if until:
        request = replace(request, until_s=_seconds(until, "--until"))
    if request.until_s <= request.since_s:
        raise click.BadParameter("it must be later than --since.", param_hint="--until")
    while entries := ask(request, records.AuditPage).entries:
        yield from entries
        request = replace(request, after=entries[-1]["seq"])


def _seconds(text: str, flag: str) -> float:
    try:
        return datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError):
        raise click.BadParameter("write it like 2026-03-01 or 2026-03-01T06:00.", param_hint=flag) from None


def save_audit(entries: Audited, path: Path) -> int:
    """Write the audit trail, and return its length. The file appears whole or not at all, and replaces nothing."""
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
