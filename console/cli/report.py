"""`watchfloor report`: the shift's handover, its figures, a page of it, and the audit trail."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from console.cli.audit_export import audit_entries, save_audit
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
from console.protocol.figures import FIGURES, FigureRead, ReadFigure, Scope, Table
from console.protocol.handover_text import heading_lines, opening, sections
from memory.private_files import new_private_file

if TYPE_CHECKING:
    from robots.site.model import Site

_PATH = click.Path(path_type=Path)


@click.command("report", epilog=f"The figures are: {', '.join(FIGURES)}.")
@click.option("--note", metavar="TEXT", help="Add a note for the next shift first.")
@click.option("--accept", metavar="NAME", help="Take the shift over under this name, which starts a new one.")
@click.option("--strike", metavar="NAME", help="Strike off a robot or zone that has left the site file.")
@click.option("--figure", "names", metavar="NAME", multiple=True, help="Print this figure instead. It can be repeated.")
@click.option("--csv", metavar="FOLDER", type=_PATH, help="Write those figures, or all, as CSV files in a new folder.")
@click.option("--parquet", metavar="FOLDER", type=_PATH, help="The same, as Parquet files.")
@click.option("--html", metavar="FILE", type=_PATH, help="Write the shift as one page.")
@click.option("--period", metavar="WORDS", help="For figures or the page: `last shift`, `yesterday`, `the last 2 h`…")
@click.option("--robot", metavar="NAME", help="Only this robot's figures.")
@click.option("--place", metavar="NAME", help="Only this place's.")
@click.option("--zone", metavar="NAME", help="Only this zone's.")
@click.option("--minutes", type=click.FloatRange(1, 1e6), help="With --figure: a row for each stretch of this length.")
@click.option("--audit", metavar="FILE", type=_PATH, help="Write the audit trail to a .jsonl or .csv file, or to `-`.")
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
    names: tuple[str, ...],
    csv: Path | None,
    parquet: Path | None,
    html: Path | None,
    period: str | None,
    robot: str | None,
    place: str | None,
    zone: str | None,
    minutes: float | None,
    audit: Path | None,
    since: str | None,
    until: str | None,
    as_json: bool,
) -> None:
    """Write the shift's handover, its figures, or the audit trail. A station may be running or not."""
    wants_figures, changes = bool(names or csv or parquet), (note, accept, strike) != (None, None, None)
    if audit is None and (since or until):
        raise click.UsageError("--since and --until go with --audit. Figures take a --period.")
    if audit and changes:
        raise click.UsageError("--audit does not go with --note, --accept or --strike.")
    if sum(map(bool, (changes, audit, html, wants_figures))) + bool(csv and parquet) > 1:
        raise click.UsageError("Ask for one thing at a time: the handover, figures, one export, or the audit trail.")
    if (period or robot or place or zone) and not (wants_figures or html):
        raise click.UsageError("--period, --robot, --place and --zone go with --figure, --csv, --parquet or --html.")
    if minutes and not names:
        raise click.UsageError("--minutes goes with --figure.")
    scope = Scope(period or Scope.period, robot=robot, place=place, zone=zone, bucket_s=minutes and 60 * minutes)
    with records_access(choices.home(), choices.load, operator_name()) as ask:
        if audit:
            _audit(ask, audit, since, until, choices, as_json=as_json)
        elif html:
            _page(ask, scope, choices.load(), html)
            _say_written(html, "the page", as_json=as_json)
        elif wants_figures:
            _figures(ask, names or list(FIGURES), scope, csv, parquet, as_json=as_json)
        else:
            _handover(ask, note, accept, strike, as_json=as_json)


def _handover(ask: RecordsCaller, note: str | None, accept: str | None, strike: str | None, *, as_json: bool) -> None:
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
    for section in (*opening(report), *sections(report)):
        print_text(section.heading)
        width = max((len(subject) for subject, _ in section.rows), default=0)
        for subject, text in section.rows:
            print_text(f"  {subject:<{width}}  " + text.replace("\n", "\n" + " " * (width + 4)))


def _read(ask: RecordsCaller, name: str, scope: Scope) -> Table:
    return ask(ReadFigure(0, name, scope), FigureRead).table


def _figures(
    ask: RecordsCaller, names: Sequence[str], scope: Scope, csv: Path | None, parquet: Path | None, *, as_json: bool
) -> None:
    from console.cli import figure_export

    tables: list[Table] = []
    for name in names:  # The first answer fixes the times, so that all the tables agree.
        tables.append(figure_export.whole_table(partial(_read, ask), name, tables[0].scope if tables else scope))
    if folder := csv or parquet:
        figure_export.save_tables(tables, folder, "csv" if csv else "parquet")
        _say_written(folder, f"{len(tables)} figures for {tables[0].scope_text}", as_json=as_json)
    elif as_json:
        for table in tables:
            print_json(asdict(table) | {"rows": table.records()})
    else:
        figure_export.print_tables(tables)


def _page(ask: RecordsCaller, scope: Scope, site: "Site", path: Path) -> None:
    from console.cli.shift_page import shift_page

    def sum_up(used: Scope) -> records.ShiftSummary:
        return ask(records.SumUp(used), records.ShiftSummary)

    with new_private_file(path) as draft:
        handover = ask(records.ShowHandover(), records.Handover) if scope == Scope() else None
        draft.write_text(shift_page(partial(_read, ask), sum_up, scope, site, handover), "utf-8")


def _audit(
    ask: RecordsCaller, path: Path, since: str | None, until: str | None, choices: Choices, *, as_json: bool
) -> None:
    entries = audit_entries(ask, since, until, choices.load().timezone if since or until else None)
    if str(path) == "-":
        for entry in entries:
            print_json(entry)
        return
    count = save_audit(entries, path)
    print_json({"path": str(path), "entries": count}) if as_json else print_text(f"Wrote {count} entries to {path}.")


def _say_written(path: Path, what: str, *, as_json: bool) -> None:
    print_json({"path": str(path)}) if as_json else print_text(f"Wrote {what} to {path}.")
