"""Reads the text files that users write. This is the one place that works out an encoding or a CSV delimiter."""

import csv
from pathlib import Path
from typing import Any

from backends.errors import InputError

MAX_TEXT_BYTES = 64 * 2**20
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_SNIFFED_CHARACTERS = 1000
_DUPLICATE = "Detected duplicate key "


def read_text(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    """Read a text file in any supported encoding, with `\\n` line ends. Raises `InputError`."""
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(path, "", f"cannot be read ({error.strerror})", "Check the path.") from None
    if len(content) > max_bytes:
        raise InputError(path, "", f"is larger than the limit of {max_bytes / 2**20:g} MiB")
    text = decode(content)
    if "\0" in text:
        raise InputError(path, "", "is not a text file")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def parse_json(text: str, file: object, first_line: int = 1, remedy: str = "") -> Any:
    """Parse JSON that begins on `first_line` of the file. A repeated key is refused, since one value would be lost."""
    import jiter

    try:
        return jiter.from_json(text.encode(errors="replace"), catch_duplicate_keys=True)
    except ValueError as error:
        cause, _, position = str(error).rpartition(" at line ")
        line, _, column = position.partition(" column ")
        place = f"line {first_line + int(line) - 1}, column {column}"
        if cause.startswith(_DUPLICATE):
            raise repeated_key(file, place, cause.removeprefix(_DUPLICATE).strip('"')) from None
        raise InputError(file, place, f"is not JSON ({cause})", remedy) from None


def repeated_key(file: object, place: str, key: str) -> InputError:
    """Make the error for a key that a file gives twice."""
    return InputError(file, place, f"`{key[:40]}` is given twice", "Remove one.")


def decode(content: bytes) -> str:
    """Turn a file's bytes into text, from UTF-8, UTF-16 or Windows-1252. Bytes that do not fit become U+FFFD."""
    import chardet

    found = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=len(content) + 1, no_match_encoding="utf-8")
    return content.decode(found["encoding"] or "utf-8", errors="replace")


def delimiter_of(row: str, delimiters: str) -> str:
    """Find what separates the cells of one CSV row. Where several could, the first in `delimiters` wins.

    A row of one cell gives a comma. One row is used, since titles and ragged rows mislead the sniffer.
    """
    sniffer = csv.Sniffer()
    sniffer.preferred = list(delimiters)
    try:
        return sniffer.sniff(row[:_SNIFFED_CHARACTERS], delimiters).delimiter
    except csv.Error:
        return ","
