"""Decodes a message's bytes, by the bag's own definition of its type or else by the standard one."""

import json
import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from types import SimpleNamespace
from typing import Any

from rosbags.serde import SerdeError
from rosbags.typesys import Stores, TypesysError, get_types_from_idl, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from robots.logs import limits
from robots.logs.bags.storage import BagChannel
from robots.logs.compression import ZSTD_MAGIC, DamagedData, unpack

_STANDARD = {"ros1": (Stores.ROS1_NOETIC,), "cdr": (Stores.ROS2_HUMBLE, Stores.ROS2_DASHING)}
_IDL_PART = re.compile(r"^=+\nIDL: .*\n", re.MULTILINE)
# rosbags generates code from a definition, so a bad definition fails in as many ways as bad code does.
_DECODING_ERRORS = (
    SerdeError,
    TypesysError,
    SyntaxError,
    LookupError,
    ValueError,
    TypeError,
    AssertionError,
    RecursionError,
)
_MAX_MENDED_STRINGS = 8


class Decoder:
    """Decodes the messages of one channel, and remembers which definition fits."""

    def __init__(self, channel: BagChannel) -> None:
        self._channel = channel
        self._untried = _stores(channel)
        self._deserializers: list[Callable[[bytes, str], object]] = []

    def decode(self, payload: bytes) -> Any:
        """Return the message as an object with its fields. Raises `DamagedData`."""
        if payload.startswith(ZSTD_MAGIC):
            payload = unpack(payload, "zstd")
        if self._channel.encoding == "json":
            return _from_json(payload)
        if self._channel.encoding not in _STANDARD:
            raise DamagedData(f"its encoding `{self._channel.encoding[:20]}` is not supported")
        for deserialize in self._deserializers:
            if (message := self._attempt(deserialize, payload)) is not None:
                return message
        for store in self._untried:
            self._deserializers.insert(
                0, store.deserialize_ros1 if self._channel.encoding == "ros1" else store.deserialize_cdr
            )
            if (message := self._attempt(self._deserializers[0], payload)) is not None:
                return message
            self._deserializers.append(self._deserializers.pop(0))
        raise DamagedData(f"the bytes do not fit any known definition of {self._channel.type}")

    def _attempt(self, deserialize: Callable[[bytes, str], object], payload: bytes) -> object | None:
        for _ in range(_MAX_MENDED_STRINGS):
            try:
                return deserialize(payload, self._channel.type)
            except _DECODING_ERRORS as error:
                if not isinstance(cause := error.__cause__, UnicodeDecodeError):
                    return None
                # Drivers log raw bytes from a serial line just when things go wrong, so the line is worth keeping.
                payload = payload.replace(cause.object, re.sub(rb"[\x80-\xff]", b"?", cause.object), 1)
        return None


def _from_json(payload: bytes) -> object:
    try:
        return json.loads(payload, object_hook=lambda fields: SimpleNamespace(**fields))
    except (ValueError, RecursionError):
        raise DamagedData("it is not valid JSON") from None


def _stores(channel: BagChannel) -> Iterator[Typestore]:
    if 0 < len(channel.definition) <= limits.MAX_DEFINITION_CHARACTERS and (
        own := _own_store(channel.type, channel.definition)
    ):
        yield own
    for name in _STANDARD.get(channel.encoding, ()):
        if channel.type in _standard_store(name).fielddefs:
            yield _standard_store(name)


_standard_store = cache(get_typestore)


@lru_cache(maxsize=128)
def _own_store(name: str, definition: str) -> Typestore | None:
    """Make a type store for one definition, so that a bad or conflicting one costs only its own topic."""
    store = get_typestore(Stores.EMPTY)
    try:
        if _IDL_PART.match(definition):
            for part in _IDL_PART.split(definition)[1:]:
                store.register(get_types_from_idl(part))
        else:
            store.register(get_types_from_msg(definition, name))
    except _DECODING_ERRORS:
        return None
    return store
