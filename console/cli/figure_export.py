"""Figures as text for the terminal, and as CSV or Parquet files."""

import csv
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from console.cli.options import print_text
from console.protocol.figures import FIGURES, MOST_ROWS, Scope, Table, Unit, Value, value_text
from memory.figures.parquet import write_parquet
from memory.private_files import new_private_file
from robots.core.text import csv_cell, plain

ReadTable = Callable[[str, Scope], Table]


def whole_table(read: ReadTable, name: str, scope: Scope) -> Table:
    """Read a figure. A list that is too long for one answer is read in parts of its period."""
    table = read(name, scope)
    since_s, until_s = table.scope.since_s or 0.0, table.scope.until_s or 0.0
    if len(table.rows) < MOST_ROWS or not FIGURES[table.name].is_list or until_s - since_s < 1:
        return table
    middle_s = (since_s + until_s) / 2
    later = whole_table(read, name, replace(table.scope, since_s=middle_s))
    earlier = whole_table(read, name, replace(table.scope, until_s=middle_s))
    return replace(table, rows=later.rows + earlier.rows, notes=later.notes)


def print_tables(tables: Sequence[Table]) -> None:
    print_text("\n\n".join("\n".join(_lines(table)) for table in tables))


def _lines(table: Table) -> Iterator[str]:
    """Lay a table out under its title and scope. A total, which is one row, is turned on its side."""
    titles = [column.title for column in table.columns]
    rows = [list(cell_texts(table, row)) for row in table.rows]
    lines = (
        list(zip(titles, rows[0], strict=True))
        if FIGURES[table.name].has_series and not table.scope.bucket_s
        else [titles, *rows]
    )
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    yield f"{table.title}: {table.scope_text}"
    for line in lines if rows else ():
        yield "  " + "  ".join(text.ljust(width) for text, width in zip(line, widths, strict=True)).rstrip()
    yield from ["  None."] * (not rows)
    yield from table.notes


def cell_texts(table: Table, row: tuple[Value, ...]) -> Iterator[str]:
    return (
        plain(value_text(value, column.unit, table.tzinfo)) for column, value in zip(table.columns, row, strict=True)
    )


def save_tables(tables: Sequence[Table], folder: Path, suffix: Literal["csv", "parquet"]) -> None:
    """Make a folder with a file for each table. It appears whole or not at all, and replaces nothing."""
    with new_private_file(folder) as draft:
        draft.mkdir()
        for table in tables:
            path = draft / f"{table.name}.{suffix}"
            _save_csv(table, path) if suffix == "csv" else write_parquet(table, path)
        (draft / "scope.txt").write_text(f"{tables[0].scope_text}\n", "utf-8")


def _save_csv(table: Table, path: Path) -> None:
    """Write a table with its times in ISO form, and with no cell that a spreadsheet would take for a formula."""

    def cell(value: Value, unit: Unit) -> Value:
        if isinstance(value, str):
            return csv_cell(value)
        if unit == "time" and value is not None:
            return datetime.fromtimestamp(value, UTC).astimezone(table.tzinfo).isoformat(timespec="seconds")
        return value

    # Without the byte order mark, Excel reads a CSV in the computer's own code page.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(column.file_name for column in table.columns)
        writer.writerows([cell(v, c.unit) for c, v in zip(table.columns, row, strict=True)] for row in table.rows)
