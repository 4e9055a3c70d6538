"""Reads a file of prompts: text, CSV or JSONL."""

import csv
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path

from agents.trials.course import Course, TrialPrompt
from backends.errors import InputError
from backends.files import delimiter_of, parse_json, read_text, repeated_key
from robots.core.text import did_you_mean, plain

MAX_FILE_BYTES = 4 * 2**20
MAX_PROMPTS = 2000
MAX_PROMPT_CHARACTERS = 8000
SEPARATORS = "\t;|,"
TITLE_ROWS = 5
"""How many rows may stand above a header."""

Entry = tuple[int, Mapping[str, object]]
"""A line's number, and its fields."""
Row = tuple[int, list[str]]

_NAMES = {
    "prompt": "prompt prompts text sentence command instruction request say prompttext",
    "strict": "strict isstrict",
    "checkpoints": "checkpoints checkpoint visit",
    "id": "id name promptid",
}
_TRUTH = dict.fromkeys(("true", "yes", "y", "t", "1", "1.0", "x", "strict", "sim", "verdadeiro"), True)
_TRUTH |= dict.fromkeys(("false", "no", "n", "f", "0", "0.0", "loose", "não", "nao", "falso"), False)
_TAG = re.compile(r"\[\s*(?:(strict|loose)|checkpoints?\b[\s:=]*([^\]\[]*))\s*\]", re.IGNORECASE)
_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)
_MOVE = re.compile(r"\s*move_to_cell\b", re.IGNORECASE)


def read_prompts(path: Path, course: Course, *, strict: bool = False) -> tuple[TrialPrompt, ...]:
    """Read a file of prompts. `strict` is the default for those that do not say. Raises `InputError`."""
    text = read_text(path, MAX_FILE_BYTES).replace("\ufeff", "").replace("\x1a", "").replace("\xa0", " ")
    text = _FENCE.sub("", text)
    prompts: list[TrialPrompt] = []
    for line, fields in _entries(path, text):
        if len(prompts) == MAX_PROMPTS:
            raise InputError(path, f"line {line}", f"a file holds at most {MAX_PROMPTS:,} prompts", "Split it.")
        try:
            prompts.append(_prompt(fields, len(prompts) + 1, course, strict))
        except _Unusable as error:
            raise InputError(path, f"line {line}", *error.args) from None
    if not prompts:
        raise InputError(path, "", "holds no prompts", "Write one a line.")
    return tuple(prompts)


class _Unusable(Exception):
    """An entry cannot be used. The arguments are the cause and the remedy."""


def _entries(path: Path, text: str) -> Iterator[Entry]:
    suffix = path.suffix.lower()
    if suffix in (".jsonl", ".ndjson", ".json") or re.match(r'\s*(\[\s*)?\{\s*"', text):
        return _json_entries(path, text)
    if suffix in (".csv", ".tsv") or any(len(_header(row)) > 1 for _, row in _first_rows(text, 1)):
        return _table_entries(path, text)
    return _text_entries(text)


def _text_entries(text: str) -> Iterator[Entry]:
    """Read a prompt from each line. Move lines belong to the line above them."""
    groups: list[tuple[int, list[str]]] = []
    lines = text.split("\n")
    for index, line in enumerate(lines):
        if _MOVE.match(line) and groups and groups[-1][0] + len(groups[-1][1]) == index + 1:
            groups[-1][1].append(line.strip())
        elif line.strip() and not line.lstrip().startswith("#"):
            groups.append((index + 1, [line]))
    for number, group in groups:
        whole = "\n".join(group)
        tags = _TAG.findall(whole[:MAX_PROMPT_CHARACTERS])
        fields = {"strict" if mode else "checkpoints": mode or names for mode, names in tags}
        yield number, fields | {"prompt": _TAG.sub("", whole) if tags else whole}


def _json_entries(path: Path, text: str) -> Iterator[Entry]:
    """Read JSON values one after another, on however many lines; a list stands for its items."""
    decoder, gap = json.JSONDecoder(), re.compile(r"(?:[\s,]+|(?:#|//).*)*")
    at, line, counted = 0, 1, 0
    while (skipped := gap.match(text, at)) and (at := skipped.end()) < len(text):
        line, counted = line + text.count("\n", counted, at), at
        try:
            _, at = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            cause = error.msg if isinstance(error, json.JSONDecodeError) else "it is too deep or too long"
            raise InputError(path, f"line {line}", f"is not JSON ({cause})", 'Write {"prompt": "..."}.') from None
        value = parse_json(text[counted:at], path, line)
        for item in value if isinstance(value, list) else [value]:
            fields = item if isinstance(item, dict) else {"prompt": item}
            yield line, {name: fields[key] for name, key in _columns(path, line, list(fields)).items()}


def _table_entries(path: Path, text: str) -> Iterator[Entry]:
    text = re.sub(r'(?i)\A"?sep=.?"?(?=\n)', "", text)
    separator = _separator(text)
    rows = _rows(path, text, separator)
    top = next((index for index, (_, row) in enumerate(rows[: TITLE_ROWS + 1]) if _header(row)), None)
    if top is None:
        yield from _headless_entries(path, text, rows, separator)
        return
    names, lines = rows[top][1], text.split("\n")
    columns = {name: names.index(cell) for name, cell in _columns(path, rows[top][0], names).items()}
    for line, row in rows[top + 1 :]:
        if len(names) == 1:
            row = [_rejoined(lines[line - 1], row, separator)]
        elif any(row[len(names) :]):
            raise InputError(path, f"line {line}", "has more cells than the header", 'Put the prompt in "quotes".')
        if row != names:
            yield line, {name: row[column] for name, column in columns.items() if column < len(row)}


def _headless_entries(path: Path, text: str, rows: Sequence[Row], separator: str) -> Iterator[Entry]:
    """Read rows of prompt, strict and checkpoints. With no `strict` cell, the separator was only punctuation."""
    lines = text.split("\n")
    for line, row in rows:
        if len(row) > 1 and (row[0].isdigit() or any(_field_of(cell) for cell in row)):
            remedy = "Name the columns in a header, or write prompt, strict, checkpoints."
            raise InputError(path, f"line {line}", "no column is named `prompt`", remedy)
        flag = next((at for at, cell in enumerate(row) if at and _is_flag(cell)), len(row))
        strict, *checkpoints = row[flag:] or [""]
        prompt = _rejoined(lines[line - 1], row[:flag], separator)
        yield line, {"prompt": prompt, "strict": strict, "checkpoints": ",".join(filter(None, checkpoints))}


def _is_flag(cell: str) -> bool:
    return not cell.strip() or cell.strip().casefold() in _TRUTH


def _rejoined(line: str, cells: Sequence[str], separator: str) -> str:
    """Restore a line's first cells as they were written, for a prompt that holds the separator and has no quotes."""
    if len(cells) == 1 or line.lstrip().startswith('"'):
        return f"{separator} ".join(filter(None, cells))
    return separator.join(line.split(separator)[: len(cells)]).rstrip(separator)


def _rows(path: Path, text: str, separator: str) -> list[Row]:
    reader = csv.reader((f"{line}\n" for line in text.split("\n")), delimiter=separator, skipinitialspace=True)
    rows: list[Row] = []
    first = 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells) and not (cells[0].startswith("#") and not _header(cells)):
                rows.append((first, cells))
            first = reader.line_num + 1
    except csv.Error as error:
        raise InputError(path, f"line {first}", f"is not CSV ({error})", "Check its quotes.") from None
    if rows and _open_quote(text, rows[-1][0], separator):
        raise InputError(path, f"line {rows[-1][0]}", "a quote is never closed", "Close it.")
    return rows


def _open_quote(text: str, line: int, separator: str) -> bool:
    rest = text.split("\n", line - 1)[-1]
    return len(list(csv.reader([*rest.split("\n"), "", ""], delimiter=separator, skipinitialspace=True))) == 1


def _separator(text: str) -> str:
    """Take the delimiter of the header, or else that of the first row that has a `strict` cell."""
    rows = _first_rows(text, 50)
    headers = (delimiter for delimiter, row in rows[: TITLE_ROWS + 1] if _header(row))
    flagged = (delimiter for delimiter, row in rows if any(map(_is_flag, row[1:])))
    return next(chain(headers, flagged), ",")


def _first_rows(text: str, count: int) -> list[tuple[str, list[str]]]:
    """Split each of the first lines that hold a cell by its own delimiter, and return both."""
    lines = text[: csv.field_size_limit() // 2].split("\n")
    sniffed = ((line, delimiter_of(line, SEPARATORS)) for line in lines if line.strip(f" {SEPARATORS}"))
    return [
        (delimiter, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
        for line, delimiter in islice(sniffed, count)
    ]


def _columns(path: Path, line: int, cells: Sequence[str]) -> dict[str, str]:
    """Find the cell that names each field, and refuse a header that has that name twice."""
    header, names = _header(cells), [cell.casefold() for cell in cells]
    for cell in header.values():
        if names.count(cell.casefold()) > 1:
            raise repeated_key(path, f"line {line}", cell)
    return header


def _header(cells: Sequence[str]) -> dict[str, str]:
    """Return the cell that names each field; nothing unless the prompt is among them."""
    named = {cell: field for cell in cells if (field := _field_of(cell))}
    # A column that has the field's own name wins over one that has another word for it.
    found = {named[cell]: cell for cell in sorted(named, key=lambda cell: cell.casefold() == named[cell])}
    return found if "prompt" in found else {}


def _field_of(cell: str) -> str | None:
    word = re.sub(r"[\W_]", "", cell[:40].casefold())
    return next((field for field, words in _NAMES.items() if word in words.split()), None)


def _prompt(fields: Mapping[str, object], number: int, course: Course, strict: bool) -> TrialPrompt:
    text = fields.get("prompt")
    if not isinstance(text, str) or not (text := plain(text).strip()):
        raise _Unusable("it has no prompt", "Give each entry a `prompt`, as text.")
    if len(text) > MAX_PROMPT_CHARACTERS:
        raise _Unusable(f"a prompt has at most {MAX_PROMPT_CHARACTERS:,} characters")
    said = "" if fields.get("strict") is None else str(fields["strict"]).strip().casefold()
    if said and said not in _TRUTH:
        raise _Unusable(f"`strict` is “{said[:30]}”", "Write true or false.")
    name = "" if fields.get("id") is None else str(fields["id"]).strip()[:40]
    return TrialPrompt(name or str(number), text, _wanted(fields.get("checkpoints"), course), _TRUTH.get(said, strict))


def _wanted(given: object, course: Course) -> tuple[str, ...]:
    known = {name.casefold(): name for name in course.checkpoints}
    if isinstance(given, list):
        parts = [str(part).strip() for part in given]
    elif (text := "" if given is None else str(given).strip()).casefold() in known:
        parts = [text]
    elif text.casefold() in ("", "all", "none"):
        return () if text.casefold() == "none" else tuple(course.checkpoints)
    else:
        pieces = [piece.strip(" []'\"") for piece in re.split(r"[,;|/]|-?>", text)]
        parts = [word for piece in pieces for word in ([piece] if piece.casefold() in known else piece.split())]
    for part in parts:
        if part.casefold() not in known:
            raise _Unusable(f"the map has no checkpoint “{part[:30]}”", did_you_mean(part[:30], course.checkpoints))
    return tuple(dict.fromkeys(known[part.casefold()] for part in parts))
