"""The reading that ROS 1 bags and MCAP files share: messages lie in chunks, and each chunk is followed by its index."""

import os
import struct
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from robots.logs import limits
from robots.logs.bags.storage import BagChannel, ChannelIndex, Integers
from robots.logs.compression import DamagedData, unpack

Read = Callable[[int, int], bytes]
"""A function that reads so many bytes from a position, or fewer at the end."""
MALFORMED = (DamagedData, struct.error, KeyError)
_OFFSET_BITS = 40


@dataclass
class Chunk:
    """A block of messages in a file."""

    position: int
    size: int
    compression: str | None
    """The compression's name, or None if the messages can be read where they lie."""
    index: dict[int, bytes] = field(default_factory=dict)
    """Each channel's index entries, as the file has them."""


class ChunkedFile(ABC):
    """A `BagStorage` of chunks. It walks the records, since a crash leaves the summary at the end unwritten."""

    def __init__(self, path: Path) -> None:
        self.problems: list[str] = []
        self._path, self._size = path, path.stat().st_size
        self._channels: dict[int, BagChannel] = {}
        self._chunks: list[Chunk] = []

    @abstractmethod
    def _walk(self, read: Read) -> bool:
        """Note the chunks, their indexes and the channels. Return whether the file ends as it should."""

    @abstractmethod
    def _messages_in(self, read: Read, size: int) -> Iterator[tuple[int, bytes]]:
        """Note the channels in a chunk, and yield each message's channel and index entry."""

    @abstractmethod
    def _entries(self, index: bytes) -> tuple[Integers, Integers]:
        """Unpack index entries into their times and offsets."""

    @abstractmethod
    def _payload(self, read: Read, offset: int) -> bytes:
        """Read the bytes of the message at an offset in a chunk."""

    _ENTRY_BYTES: int

    def indexes(self) -> list[ChannelIndex]:
        with self._path.open("rb", buffering=0) as file:
            read = partial(os.pread, file.fileno())
            try:
                whole = self._walk(read)
            except (struct.error, KeyError):
                whole = False
            if not whole:
                self.problems.append("it is cut off or was never closed; the messages before the break were read")
            for chunk in self._chunks:
                suspect = not whole and chunk is self._chunks[-1]
                if suspect or not chunk.index or not chunk.index.keys() <= self._channels.keys():
                    self._scan(read, chunk, quietly=suspect)
        return list(self._indexed())

    def payloads(self, places: list[int]) -> Iterator[bytes | None]:
        with self._path.open("rb", buffering=0) as file:
            read = partial(os.pread, file.fileno())
            current, inside = -1, _from_memory(b"")
            for place in places:
                number, offset = divmod(place, 1 << _OFFSET_BITS)
                try:
                    if number != current:
                        current, inside = number, _from_memory(b"")
                        inside, _ = self._open(read, self._chunks[number])
                    yield self._payload(inside, offset)
                except MALFORMED:
                    yield None

    def _open(self, read: Read, chunk: Chunk) -> tuple[Read, int]:
        size = min(chunk.size, self._size - chunk.position)
        if chunk.compression is None:
            return lambda count, offset: read(count, chunk.position + offset) if offset < size else b"", size
        content = unpack(exactly(read, size, chunk.position), chunk.compression)
        return _from_memory(content), len(content)

    def _scan(self, read: Read, chunk: Chunk, quietly: bool) -> None:
        index: defaultdict[int, bytearray] = defaultdict(bytearray)
        try:
            for channel, entry in self._messages_in(*self._open(read, chunk)):
                index[channel] += entry
        except MALFORMED as damage:
            if not quietly:
                why = damage if isinstance(damage, DamagedData) else "it is damaged"
                self.problems.append(f"the chunk at byte {chunk.position} was not read to its end: {why}")
        chunk.index = {channel: bytes(entries) for channel, entries in index.items()}

    def _indexed(self) -> Iterator[ChannelIndex]:
        parts: defaultdict[int, list[tuple[int, bytes]]] = defaultdict(list)
        for number, chunk in enumerate(self._chunks):
            for channel, entries in chunk.index.items():
                parts[channel].append((number, entries[: len(entries) - len(entries) % self._ENTRY_BYTES]))
            chunk.index = {}
        if nameless := parts.keys() - self._channels.keys():
            self.problems.append(f"the names of {len(nameless)} topic(s) are lost, and their messages with them")
        for key, described in self._channels.items():
            own = parts.pop(key, [])
            times_ns, offsets = self._entries(b"".join(entries for _, entries in own))
            counts = np.array([len(entries) // self._ENTRY_BYTES for _, entries in own], np.int64)
            numbers = np.repeat(np.array([number for number, _ in own], np.int64), counts)
            yield ChannelIndex(described, times_ns, numbers << _OFFSET_BITS | offsets & (1 << _OFFSET_BITS) - 1)


def exactly(read: Read, count: int, position: int) -> bytes:
    """Read exactly `count` bytes. Raises `DamagedData` if there are fewer, or if that is over the limit."""
    if count > limits.MAX_BLOCK_BYTES:
        raise DamagedData(f"a record is larger than the limit of {limits.size_text(limits.MAX_BLOCK_BYTES)}")
    if count < 0 or len(content := read(count, position)) < count:
        raise DamagedData("a record is cut off")
    return content


def _from_memory(content: bytes) -> Read:
    return lambda count, offset: content[offset : offset + count]
