"""Exports and imports cases as a Parquet file, to share them between sites."""

import glob
import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from backends.errors import InputError
from memory.cases import COLUMNS, Case
from memory.private_files import private_file
from memory.store import Store, StoreError

MAX_FILE_BYTES = 512 * 2**20
MAX_CASES = 500_000
MAX_CASE_BYTES = 64 * 2**10
_BATCH = 2000
_REMEDY = "Nothing was imported. Use a file from `watchfloor memory export`."


def export_cases(store: Store, path: Path, *, overwrite: bool = False) -> int:
    """Write every case to a file, whole or not at all, and return how many.

    Retired cases go too, so that a retirement reaches other sites.
    """
    with private_file(path) as draft:
        if path.exists() and not (overwrite and path.is_file()):
            raise InputError(path, "", "it exists already", "Choose another name, or overwrite a file with `--force`.")
        copy = "COPY (FROM cases ORDER BY at_s) TO ? (FORMAT parquet, COMPRESSION zstd)"
        return int(store.rows(copy, [str(draft)])[0][0])


def read_cases(store: Store, path: Path, accepted: Callable[[Case], Case]) -> list[Case]:
    """Read every case of a file, or raise `InputError`. `accepted` may tidy a case, or refuse it with `ValueError`."""
    adapter = TypeAdapter(Case)
    cases: list[Case] = []
    for number, row in enumerate(_rows(store, path), 1):
        try:
            cases.append(accepted(adapter.validate_python(_fields(row))))
        except ValidationError as failure:
            error = failure.errors(include_input=False)[0]
            raise InputError(path, f"row {number}, {error['loc'][0]}", error["msg"].lower(), _REMEDY) from None
        except (ValueError, RecursionError) as error:
            raise InputError(path, f"row {number}", str(error), _REMEDY) from None
    return cases


def _rows(store: Store, path: Path) -> Iterator[Sequence[Any]]:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(path, "", f"is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")
        if not path.is_file():
            raise InputError(path, "", "is not a file", _REMEDY)
        # DuckDB takes a name for a pattern, and one that is not absolute for an address.
        source = [glob.escape(str(path.resolve()))]
        read = "read_parquet(?, hive_partitioning = false)"
        present = {name.lower() for name, *_ in store.rows(f"DESCRIBE FROM {read}", source)}
        if missing := [name for name in COLUMNS if name not in present]:
            raise InputError(path, "", f"it has no column `{missing[0]}`", _REMEDY)
        if store.rows(f"SELECT count(*) FROM {read}", source)[0][0] > MAX_CASES:
            raise InputError(path, "", f"it holds more than the limit of {MAX_CASES:,} cases")
        with store.cursor() as cursor:
            cursor.execute(f"SELECT {', '.join(COLUMNS)} FROM {read}", source)
            while batch := cursor.fetchmany(_BATCH):
                yield from batch
    except OSError as error:
        raise InputError(path, "", f"cannot be read ({error.strerror})", "Check the path.") from None
    except StoreError:
        raise InputError(path, "", "is not a readable Parquet file", _REMEDY) from None


def _fields(row: Sequence[Any]) -> dict[str, Any]:
    if len(repr(row)) > MAX_CASE_BYTES:
        raise ValueError(f"the case is larger than the limit of {MAX_CASE_BYTES // 2**10} KiB")
    values = dict(zip(COLUMNS, row, strict=True))
    for name in ("attempts", "remedy"):
        try:
            values[name] = json.loads(values[name], parse_constant=int)
        except (TypeError, ValueError):
            raise ValueError(f"`{name}` is not JSON") from None
    return values
