"""Reading a user's text file, and saying what is wrong with one."""

import codecs
from pathlib import Path
from typing import Any

from backends.errors import InputError

MAX_TEXT_BYTES = 64 * 2**20
_DUPLICATE = "Detected duplicate key "


def read_text(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    """The file's text with `\\n` line ends, however it was saved."""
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
    return InputError(file, place, f"`{key[:40]}` is given twice", "Remove one.")


def decode(content: bytes) -> str:
    """UTF-8 or UTF-16, with or without a byte order mark; anything else is taken for Windows-1252."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", errors="replace")
    head = content[:200]
    for encoding, high_bytes in (("utf-16-le", head[1::2]), ("utf-16-be", head[::2])):
        if high_bytes and len(head) * 0.4 < high_bytes.count(0) == head.count(0):
            return content.decode(encoding, errors="replace")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return content.decode("cp1252", errors="replace")
