"""Reads a jobs file: JSON lines, or CSV with the arguments as columns."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from agents.dispatch.requests import BadJobRequest, JobRequest
from backends.errors import InputError
from backends.files import delimiter_of, parse_json, read_text, repeated_key
from console.protocol.job_line import JobLine
from robots.core.text import did_you_mean

MOST_JOBS = 20_000
MOST_BYTES = 8 * 2**20
_EXAMPLE = 'A line is one object, such as {"skill": "deliver", "args": {"pickup": "Dock 1", "dropoff": "QA cage"}}.'
_TITLES = re.compile(
    r'^(?![ \t]*[{[])(?:.{0,1000}[,;\t|])?[" ]*skill[" ]*(?:[,;\t|].*)?$', re.IGNORECASE | re.MULTILINE
)
"""The row of a CSV file that has its columns' titles."""


@dataclass(frozen=True)
class JobsFile:
    """The requests of one file, each with the number of its line."""

    name: object
    requests: tuple[JobRequest, ...]
    lines: tuple[int, ...]

    def error(self, bad: BadJobRequest) -> InputError:
        """Make the error for a request that the site cannot take."""
        return InputError(self.name, f"line {self.lines[bad.index]}", bad.cause.rstrip(". "), "No job was added.")


def read_jobs(path: Path) -> JobsFile:
    """Read a file, or standard input for `-`. Raises `InputError`."""
    name = "standard input" if str(path) == "-" else path
    text = read_text(Path("/dev/stdin") if str(path) == "-" else path, MOST_BYTES)
    requests: list[JobRequest] = []
    lines = []
    # A note may stand above the first job, so the first line does not tell the form.
    is_json = _TITLES.search(text) is None and re.search(r"^[ \t]*[{[]", text, re.MULTILINE)
    for number, values in _json_lines(text, name) if is_json else _csv_rows(text, name):
        if len(requests) == MOST_JOBS:
            raise InputError(name, f"line {number}", f"a file holds at most {MOST_JOBS:,} jobs", "Split it.")
        requests.append(_request(values, name, number))
        lines.append(number)
    if not requests:
        raise InputError(name, "", "it holds no job", _EXAMPLE)
    return JobsFile(name, tuple(requests), tuple(lines))


def _json_lines(text: str, name: object) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            if not isinstance(values := parse_json(line, name, number, _EXAMPLE), dict):
                raise InputError(name, f"line {number}", "it is not an object", _EXAMPLE)
            yield number, {key.strip().lower(): value for key, value in values.items() if value is not None}


def _csv_rows(text: str, name: object) -> Iterator[tuple[int, dict[str, Any]]]:
    if (titles := _TITLES.search(text)) is None:
        remedy = "Begin with a row of titles, such as: ref,skill,pickup,dropoff"
        raise InputError(name, "line 1", "there is no column `skill`" if text.strip() else "it holds no job", remedy)
    # What stands above the titles, such as a report's heading, is left out. Its lines still count.
    body = "\n" * text.count("\n", 0, titles.start()) + text[titles.start() :]
    reader = csv.reader(io.StringIO(body), delimiter=delimiter_of(titles[0], ",;\t|"), skipinitialspace=True)
    try:
        rows = ([cell.strip() for cell in row] for row in reader if any(map(str.strip, row)))
        heads = [re.sub(r"[\s-]+", "_", head.lower()) for head in next(rows, ())]
        if twice := next((head for head in heads if head and heads.count(head) > 1), None):
            raise repeated_key(name, f"line {reader.line_num}", twice)
        for row in rows:
            if any(cell for place, cell in enumerate(row) if place >= len(heads) or not heads[place]):
                remedy = "Put quotes round a value that has the separator in it."
                raise InputError(name, f"line {reader.line_num}", "a value stands under no title", remedy)
            cells = {head: cell for head, cell in zip(heads, row, strict=False) if cell}
            own = {head: cells.pop(head) for head in list(cells) if head in JobLine.model_fields.keys() - {"args"}}
            yield reader.line_num, {**own, "args": cells}
    except csv.Error as error:
        raise InputError(name, f"line {reader.line_num}", f"it is not CSV ({error})") from None


def _request(values: dict[str, Any], name: object, number: int) -> JobRequest:
    try:
        return JobRequest(**vars(JobLine.model_validate(values)))
    except ValidationError as failure:
        error = failure.errors()[0]
        key, is_unknown = str(error["loc"][0])[:40], error["type"] == "extra_forbidden"
        given = f", and it is “{str(error['input'])[:40]}”" * (error["type"] != "missing")
        cause = error["msg"].partition(", unable")[0] + given
        remedy = did_you_mean(key, JobLine.model_fields) if is_unknown else ""
        raise InputError(
            name, f"line {number}, {key}", "there is no such key" if is_unknown else cause, remedy
        ) from None
