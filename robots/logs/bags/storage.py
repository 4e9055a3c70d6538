"""The interface of every bag format: an index of each channel's messages, and a way to fetch only those wanted."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]


@dataclass(frozen=True)
class BagChannel:
    """A topic in a bag, with the type of its messages."""

    topic: str
    type: str
    encoding: str
    """The messages' encoding: `ros1`, `cdr`, `json`, or one that cannot be decoded."""
    definition: str = ""


@dataclass(frozen=True)
class ChannelIndex:
    """The time and place of a channel's messages in one file. A place means something only to its storage."""

    channel: BagChannel
    times_ns: Integers
    places: Integers


class BagStorage(Protocol):
    """One file of a bag. Damage to a part is added to `problems`; a file that gives nothing raises `DamagedData`."""

    problems: list[str]

    def indexes(self) -> list[ChannelIndex]:
        """Return the index of each channel."""

    def payloads(self, places: list[int]) -> Iterator[bytes | None]:
        """Yield the bytes of the message at each of these ascending places, or None where it is lost."""
        ...


def type_name(written: str) -> str:
    """Normalise a type's name, so that `sensor_msgs/Imu` becomes `sensor_msgs/msg/Imu`."""
    return written.replace("/", "/msg/") if written.count("/") == 1 else written
