"""Reads bags in the ROS 1 format, version 2.0."""

import struct
from collections.abc import Iterator

import numpy as np

from robots.logs.bags.chunks import Chunk, ChunkedFile, Read, exactly
from robots.logs.bags.storage import BagChannel, Integers, type_name
from robots.logs.compression import DamagedData

_MAGIC = b"#ROSBAG V2.0\n"
_MESSAGE, _BAG_HEADER, _INDEX, _CHUNK, _CHUNK_INFO, _CONNECTION = (bytes([op]) for op in range(2, 8))
_LENGTH = struct.Struct("<I")
_PEEK_BYTES = 128

Fields = dict[bytes, bytes]


class Ros1File(ChunkedFile):
    """The `BagStorage` for a `.bag` file."""

    _ENTRY_BYTES = 12

    def _walk(self, read: Read) -> bool:
        if read(len(_MAGIC), 0) != _MAGIC:
            raise DamagedData("only version 2.0 of the ROS 1 bag format is read")
        header, start, size = _record(read, len(_MAGIC))
        if header.get(b"encryptor", b"rosbag/NoEncryptor") not in (b"", b"rosbag/NoEncryptor"):
            raise DamagedData("it is encrypted")
        summarised = 0
        try:
            while (position := start + size) < self._size:
                fields, start, size = _record(read, position)
                summarised += fields[b"op"] == _CHUNK_INFO
                size = self._note(read, fields, start, size)
        except DamagedData:
            return False
        return position == self._size and any(header[b"index_pos"]) and summarised == len(self._chunks)

    def _note(self, read: Read, fields: Fields, start: int, size: int) -> int:
        """Note a chunk, index or connection record, and return its true size."""
        op = fields[b"op"]
        if op == _INDEX and self._chunks:
            self._chunks[-1].index[_LENGTH.unpack(fields[b"conn"])[0]] = exactly(read, size, start)
        elif op == _CHUNK:
            # The recorder writes a chunk's size when it closes the chunk, so the last one of a crash has none.
            if not size and not any(fields[b"size"]) and self._is_open_chunk(read, start):
                size = self._size - start
            compression = fields[b"compression"].decode(errors="replace")
            self._chunks.append(Chunk(start, size, None if compression == "none" else compression))
        elif op == _CONNECTION:
            self._note_connection(fields, exactly(read, size, start))
        return size

    def _is_open_chunk(self, read: Read, start: int) -> bool:
        try:
            return _record(read, start)[0][b"op"] not in (_CHUNK, _CHUNK_INFO)
        except (DamagedData, struct.error, KeyError):
            return True

    def _note_connection(self, fields: Fields, content: bytes) -> None:
        described = _fields(content)
        topic, name, definition = (
            text.decode(errors="replace")
            for text in (fields[b"topic"], described[b"type"], described.get(b"message_definition", b""))
        )
        self._channels[_LENGTH.unpack(fields[b"conn"])[0]] = BagChannel(topic, type_name(name), "ros1", definition)

    def _messages_in(self, read: Read, size: int) -> Iterator[tuple[int, bytes]]:
        position = 0
        while position < size:
            fields, start, length = _record(read, position)
            if start + length > size:
                raise DamagedData("a record is cut off")
            if fields[b"op"] == _MESSAGE:
                yield _LENGTH.unpack(fields[b"conn"])[0], struct.pack("<8sI", fields[b"time"], position)
            elif fields[b"op"] == _CONNECTION:
                self._note_connection(fields, exactly(read, length, start))
            position = start + length

    def _entries(self, index: bytes) -> tuple[Integers, Integers]:
        entries = np.frombuffer(index, "<u4").reshape(-1, 3).astype(np.int64)
        return entries[:, 0] * 10**9 + entries[:, 1], entries[:, 2]

    def _payload(self, read: Read, offset: int) -> bytes:
        fields, start, size = _record(read, offset)
        # Some writers index the connection record that comes before a topic's first message.
        while fields[b"op"] == _CONNECTION:
            fields, start, size = _record(read, start + size)
        if fields[b"op"] != _MESSAGE:
            raise DamagedData("the index points at no message")
        return exactly(read, size, start)


def _record(read: Read, position: int) -> tuple[Fields, int, int]:
    """Read a record's header fields, and the start and size of its data."""
    head = read(_PEEK_BYTES, position)
    (length,) = _LENGTH.unpack_from(head)
    if length + 8 > len(head):
        head = exactly(read, length + 8, position)
    return _fields(head[4 : 4 + length]), position + length + 8, _LENGTH.unpack_from(head, 4 + length)[0]


def _fields(header: bytes) -> Fields:
    fields, position = {}, 0
    while position < len(header):
        end = position + 4 + _LENGTH.unpack_from(header, position)[0]
        name, equals, value = header[position + 4 : end].partition(b"=")
        if not equals:
            raise DamagedData("a record's header is damaged")
        fields[name], position = value, end
    return fields
