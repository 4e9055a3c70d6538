"""Decompresses data piece by piece, so that a size limit holds and a cut-off stream gives what it has."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Any

import lz4.frame
import zstandard

from robots.logs import limits

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_PIECE_BYTES = 2**20
_MAGICS = {
    b"\x1f\x8b": "gzip",
    ZSTD_MAGIC: "zstd",
    b"\x04\x22\x4d\x18": "lz4",
    b"\xfd7zXZ\0": "xz",
    **{b"BZh%d" % level: "bz2" for level in range(1, 10)},
}
_OPENERS: dict[str, Callable[[IO[bytes]], Any]] = {
    "gzip": lambda file: gzip.GzipFile(fileobj=file),
    "bz2": bz2.BZ2File,
    "xz": lzma.LZMAFile,
    "lz4": lz4.frame.LZ4FrameFile,
    "zstd": lambda file: zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True, closefd=False),
}
# lz4 reports bad data as a RuntimeError.
_STREAM_ERRORS = (EOFError, OSError, RuntimeError, zlib.error, lzma.LZMAError, zstandard.ZstdError)


class DamagedData(Exception):
    """A part of a recording cannot be read. The text says why, and the other parts are still good."""


def compression_of(head: bytes) -> str | None:
    """Name the compression of a file from its first bytes, or return None."""
    return next((name for magic, name in _MAGICS.items() if head.startswith(magic)), None)


def pieces(file: IO[bytes], compression: str | None) -> Iterator[bytes]:
    """Yield a file's decompressed bytes in pieces. Raises `DamagedData` after the last good piece."""
    if compression and compression not in _OPENERS:
        raise DamagedData(f"the compression `{compression[:20]}` is not known")
    stream: Any = _OPENERS[compression](file) if compression else file
    try:
        # A full `read` would drop what it had gathered when it met the damage.
        while piece := stream.read1(_PIECE_BYTES):
            yield piece
    except _STREAM_ERRORS:
        raise DamagedData(f"the {compression or 'file'} data is cut off or damaged") from None


def unpack(packed: bytes, compression: str) -> bytes:
    """Decompress as much of one chunk or message as can be had. Its reader notices when that is too little."""
    parts, size = [], 0
    try:
        for piece in pieces(io.BytesIO(packed), compression):
            parts.append(piece)
            if (size := size + len(piece)) > limits.MAX_BLOCK_BYTES:
                break
    except DamagedData:
        if not parts:
            raise
    if size > limits.MAX_BLOCK_BYTES:
        raise DamagedData(f"it unpacks to more than the limit of {limits.size_text(limits.MAX_BLOCK_BYTES)}")
    return b"".join(parts)
