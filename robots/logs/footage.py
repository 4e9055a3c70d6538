"""The pictures of a recording. Their times are known at once, and each is decoded only when it is asked for."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence

from backends.errors import InputError
from robots.core.driver import Picture
from robots.core.text import did_you_mean
from robots.logs import limits
from robots.logs.compression import DamagedData


class NoCamera(InputError):
    """A bag holds no pictures, or only those of depth."""


class Footage(ABC):
    """The pictures of one bag or video, by camera and number. One thread at a time may use it."""

    def __init__(self, name: str, times_s: Mapping[str, Sequence[float]]) -> None:
        self.name = name
        self.times_s = times_s
        """The times of each camera's pictures, ascending. A bag's camera is named by its topic."""
        self._lost: dict[str, tuple[set[int], str]] = {}

    @abstractmethod
    def _decode(self, camera: str, number: int) -> Picture:
        """Decode one picture. Raises `DamagedData`."""

    @property
    def notices(self) -> list[str]:
        """A sentence for each camera that had pictures which could not be decoded."""
        return [
            f"{camera}: {len(n)} picture(s) could not be decoded: {why}." for camera, (n, why) in self._lost.items()
        ]

    def picture(self, camera: str, number: int) -> Picture | None:
        """Decode one picture. Return None if it is damaged, and `notices` then says so."""
        try:
            return self._decode(camera, number)
        except DamagedData as damage:
            self._lost.setdefault(camera, (set(), str(damage)))[0].add(number)
            return None

    def pictures(self, camera: str | None = None) -> Iterator[Picture]:
        """Yield every picture that can be decoded, of one camera or of each in turn."""
        if camera is not None and camera not in self.times_s:
            raise InputError(self.name, "", f"has no camera `{camera}`", did_you_mean(camera, self.times_s))
        for each in [camera] if camera else self.times_s:
            yield from filter(None, (self.picture(each, number) for number in range(len(self.times_s[each]))))

    def number_at(self, camera: str, at_s: float) -> int:
        """Return the number of the newest picture at a moment, or of the first if there is none yet."""
        return max(0, bisect_right(self.times_s[camera], at_s) - 1)


def check_size(width: int, height: int) -> None:
    """Raise `DamagedData` for a picture that is empty or over the limit."""
    if width * height > limits.MAX_PICTURE_PIXELS:
        raise DamagedData(f"{width}×{height} is more than the limit of {limits.MAX_PICTURE_PIXELS:,} pixels")
    if min(width, height) < 1:
        raise DamagedData("it has no pixels")
