"""Plays a video or a bag as a twin's cameras: in time, from the first look, and round again at its end."""

import weakref
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from backends.errors import InputError
from robots.core.driver import Picture
from robots.logs.frames import open_footage

LAST_FRAME_S = 0.1


class Playback:
    """One recording, played in a loop."""

    def __init__(self, path: Path, camera: str, began_s: float) -> None:
        """Open a recording. The topic that has `camera` in its name takes that name; if none has, the first does."""
        stack = ExitStack()
        self._footage = footage = stack.enter_context(open_footage(path))
        weakref.finalize(self, stack.close)
        chosen = min(footage.times_s, key=lambda topic: camera not in topic)
        self._names = {topic: camera if topic == chosen else topic for topic in footage.times_s}
        self._first_s = min(times_s[0] for times_s in footage.times_s.values())
        self._lap_s = max(times_s[-1] for times_s in footage.times_s.values()) - self._first_s + LAST_FRAME_S
        self._began_s = began_s
        self._shown: dict[str, Picture] = {}

    def pictures(self, now_s: float) -> dict[str, Picture]:
        """Return the pictures that are due, each stamped with its turn.

        Raises `InputError` while nothing could be decoded.
        """
        laps, into_s = divmod(now_s - self._began_s + 1e-5, self._lap_s)
        for topic, name in self._names.items():
            number = self._footage.number_at(topic, self._first_s + into_s)
            at_s = self._began_s + laps * self._lap_s + (self._footage.times_s[topic][number] - self._first_s)
            due = at_s <= now_s + 1e-4 and (name not in self._shown or self._shown[name].at_s != at_s)
            if due and (picture := self._footage.picture(topic, number)):
                self._shown[name] = replace(picture, camera=name, at_s=at_s)
        if not self._shown and self._footage.notices:
            raise InputError(self._footage.name, "", self._footage.notices[0])
        return dict(self._shown)
