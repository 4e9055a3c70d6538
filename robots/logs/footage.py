"""Recorded pictures. When each was taken is known at once; a picture is decoded only when it is asked for."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence

from backends.errors import InputError
from robots.core.driver import Picture
from robots.core.text import did_you_mean
from robots.logs.packing import Damaged


class NoCamera(InputError):
    """A bag holds no pictures, or only those of depth."""


class Footage(ABC):
    """For one thread at a time."""

    def __init__(self, name: str, times_s: Mapping[str, Sequence[float]]) -> None:
        self.name = name
        self.times_s = times_s
        """For each camera, ascending. A bag's camera is named by its topic."""
        self._lost: dict[str, tuple[set[int], str]] = {}

    @abstractmethod
    def _decode(self, camera: str, number: int) -> Picture:
        """Raises `Damaged`."""

    @property
    def notices(self) -> list[str]:
        return [
            f"{camera}: {len(n)} picture(s) could not be decoded: {why}." for camera, (n, why) in self._lost.items()
        ]

    def picture(self, camera: str, number: int) -> Picture | None:
        """None if it is damaged, and `notices` then says so."""
        try:
            return self._decode(camera, number)
        except Damaged as damage:
            self._lost.setdefault(camera, (set(), str(damage)))[0].add(number)
            return None

    def pictures(self, camera: str | None = None) -> Iterator[Picture]:
        """All that can be decoded, of one camera or of each in turn."""
        if camera is not None and camera not in self.times_s:
            raise InputError(self.name, "", f"has no camera `{camera}`", did_you_mean(camera, self.times_s))
        for each in [camera] if camera else self.times_s:
            yield from filter(None, (self.picture(each, number) for number in range(len(self.times_s[each]))))

    def number_at(self, camera: str, at_s: float) -> int:
        """Of the newest picture at that moment; before the first, the first."""
        return max(0, bisect_right(self.times_s[camera], at_s) - 1)
