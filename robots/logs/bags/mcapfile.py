"""Reads bags in the MCAP format."""

import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from robots.logs.bags.chunks import Chunk, ChunkedFile, Read, exactly
from robots.logs.bags.storage import BagChannel, Integers, type_name
from robots.logs.compression import DamagedData

_MAGIC_BYTES = 8
_FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _MESSAGE_INDEX = range(2, 8)
_HEAD = struct.Struct("<BQ")
_MESSAGE_HEAD = struct.Struct("<BQH4xQ8x")
_ENTRY = struct.Struct("<QQ")
_CHUNK_FIXED_BYTES = 28


class McapFile(ChunkedFile):
    """The `BagStorage` for an `.mcap` file."""

    _ENTRY_BYTES = _ENTRY.size

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._schemas: dict[int, tuple[str, str]] = {0: ("", "")}

    def _walk(self, read: Read) -> bool:
        position = _MAGIC_BYTES
        loose: Chunk | None = None
        try:
            while True:
                op, size = _HEAD.unpack(read(_HEAD.size, position))
                start = position + _HEAD.size
                if op in (0, _FOOTER):
                    return bool(op == _FOOTER)
                if op == _MESSAGE:
                    # Messages outside any chunk are treated as a plain chunk that has no index.
                    if loose is None or loose is not self._chunks[-1]:
                        self._chunks.append(loose := Chunk(position, 0, None))
                    loose.size = start + size - loose.position
                else:
                    self._note(read, op, start, size)
                if (position := start + size) > self._size:
                    return False
        except DamagedData:
            return False

    def _note(self, read: Read, op: int, start: int, size: int) -> None:
        if op == _CHUNK:
            head = read(_CHUNK_FIXED_BYTES + 64, start)
            compression, end = _string(head, _CHUNK_FIXED_BYTES)
            self._chunks.append(Chunk(start + end + 8, struct.unpack_from("<Q", head, end)[0], compression or None))
        elif op == _MESSAGE_INDEX and self._chunks:
            content = exactly(read, size, start)
            channel, length = struct.unpack_from("<HI", content)
            self._chunks[-1].index[channel] = content[6 : 6 + length]
        elif op in (_SCHEMA, _CHANNEL):
            self._describe(op, exactly(read, size, start))

    def _describe(self, op: int, content: bytes) -> None:
        key, schema = struct.unpack_from("<HH", content)
        if op == _SCHEMA:
            name, end = _string(content, 2)
            self._schemas[key] = type_name(name), _string(content, _string(content, end)[1])[0]
        elif schema in self._schemas:
            topic, end = _string(content, 4)
            name, definition = self._schemas[schema]
            self._channels[key] = BagChannel(topic, name, _string(content, end)[0], definition)

    def _messages_in(self, read: Read, size: int) -> Iterator[tuple[int, bytes]]:
        position = 0
        while position < size:
            head = read(_MESSAGE_HEAD.size, position)
            op, length = _HEAD.unpack_from(head)
            if not op or position + _HEAD.size + length > size:
                raise DamagedData("a record is cut off")
            if op == _MESSAGE:
                _, _, channel, time_ns = _MESSAGE_HEAD.unpack(head)
                yield channel, _ENTRY.pack(time_ns, position)
            elif op in (_SCHEMA, _CHANNEL):
                self._describe(op, exactly(read, length, position + _HEAD.size))
            position += _HEAD.size + length

    def _entries(self, index: bytes) -> tuple[Integers, Integers]:
        entries = np.frombuffer(index, "<i8").reshape(-1, 2)
        return entries[:, 0].copy(), entries[:, 1]

    def _payload(self, read: Read, offset: int) -> bytes:
        op, length = _HEAD.unpack(read(_HEAD.size, offset))
        if op != _MESSAGE:
            raise DamagedData("the index points at no message")
        return exactly(read, length + _HEAD.size - _MESSAGE_HEAD.size, offset + _MESSAGE_HEAD.size)


def _string(content: bytes, position: int) -> tuple[str, int]:
    end = position + 4 + struct.unpack_from("<I", content, position)[0]
    if end > len(content):
        raise DamagedData("a record is cut off")
    return content[position + 4 : end].decode(errors="replace"), end
