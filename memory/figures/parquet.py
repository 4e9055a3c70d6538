"""Writes a figure's table as a Parquet file."""

import json
from pathlib import Path

import duckdb

from memory.figures.table import Column, Table


def write_parquet(table: Table, path: Path) -> None:
    """Write the rows in typed columns, with the scope in the file's metadata. Raises `OSError`."""
    columns = (f'{_typed(column, f"r[{at}]")} AS "{column.file_name}"' for at, column in enumerate(table.columns, 1))
    rows = """(SELECT unnest(from_json($rows, '[["VARCHAR"]]')) AS r)"""
    options = "FORMAT parquet, COMPRESSION zstd, KV_METADATA {scope: $scope}"
    values = {"rows": json.dumps(table.rows), "path": str(path), "scope": table.scope_text}
    try:
        with duckdb.connect() as connection:
            connection.execute(f"COPY (SELECT {', '.join(columns)} FROM {rows}) TO $path ({options})", values)
    except duckdb.IOException as error:
        raise OSError(0, str(error)) from None


def _typed(column: Column, text: str) -> str:
    if column.unit == "time":
        return f"to_timestamp({text}::DOUBLE)"
    return text if column.is_text else f"{text}::{'DOUBLE' if column.unit else 'BIGINT'}"
