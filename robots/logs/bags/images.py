"""The cameras of a bag: each image topic, with the CameraInfo and the aligned depth that lie beside it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from robots.core.driver import Picture
from robots.logs.bags import pixels
from robots.logs.bags.bag import IMAGE_TYPES, BagFile
from robots.logs.bags.decoding import Decoder
from robots.logs.bags.storage import Storage, Track
from robots.logs.footage import Footage
from robots.logs.packing import Damaged

_INFO_TYPES = ("sensor_msgs/msg/CameraInfo", "foxglove.CameraCalibration")
_OTHER_FIELDS = (AttributeError, TypeError, ValueError, LookupError, OverflowError)
_ALIGNED = ("aligned_depth", "depth_registered")
DEPTH_WITHIN_S = 0.1


class _Topic:
    """Its messages in all the files of the bag, in order of time."""

    def __init__(self, parts: Sequence[tuple[Storage, Track]]) -> None:
        self._readers = [(storage, Decoder(track.channel)) for storage, track in parts]
        columns = [np.stack([t.times_ns, t.places, np.full_like(t.places, n)]) for n, (_, t) in enumerate(parts)]
        rows = np.concatenate(columns, axis=1)
        times_ns, self._places, self._parts = rows[:, np.argsort(rows[0], kind="stable")]
        self.times_s: list[float] = (times_ns / 1e9).tolist()

    def message(self, number: int) -> Any:
        storage, decoder = self._readers[self._parts[number]]
        (payload,) = storage.payloads([int(self._places[number])])
        if payload is None:
            raise Damaged("that part of the file is damaged")
        return decoder.decode(payload)

    def holds_depth(self) -> bool:
        try:
            return pixels.is_depth(self.message(0))
        except (Damaged, *_OTHER_FIELDS):
            return False


class BagFootage(Footage):
    def __init__(self, name: str, files: Sequence[BagFile]) -> None:
        images, self._infos = _topics(files, IMAGE_TYPES), _topics(files, _INFO_TYPES)
        depths = {topic for topic, messages in images.items() if messages.holds_depth()}
        self._depths = {topic: images[topic] for topic in depths if any(word in topic for word in _ALIGNED)}
        # A recorder that takes every topic has each picture twice.
        twice = {topic.removesuffix("/compressed") for topic in images if topic.endswith("/compressed")}
        self._cameras = {topic: images[topic] for topic in sorted(images.keys() - depths - twice)}
        super().__init__(name, {topic: messages.times_s for topic, messages in self._cameras.items()})

    def _decode(self, camera: str, number: int) -> Picture:
        at_s, lens, depth_m = self.times_s[camera][number], None, None
        try:
            image = pixels.image_of(self._cameras[camera].message(number))
        except _OTHER_FIELDS:
            raise Damaged("its fields are not those of an image") from None
        with suppress(Damaged, *_OTHER_FIELDS):
            if infos := [topic for topic in self._infos if camera.startswith(topic[: topic.rfind("/") + 1])]:
                nearest = self._infos[max(infos, key=len)]
                lens = pixels.lens_of(nearest.message(0), image.size)
        with suppress(Damaged, *_OTHER_FIELDS):
            for topic, depths in self._depths.items():
                apart_s = np.abs(np.subtract(depths.times_s, at_s))
                if camera.startswith(_device(topic)) and apart_s.min() <= DEPTH_WITHIN_S and "infra" not in camera:
                    found = pixels.depth_of(depths.message(int(apart_s.argmin())))
                    depth_m = found if found.shape == image.size[::-1] else depth_m
        return Picture(camera, at_s, image, lens, depth_m)


def _device(depth_topic: str) -> str:
    return min((depth_topic.partition(word)[0] for word in _ALIGNED), key=len)


def _topics(files: Sequence[BagFile], types: Iterable[str]) -> dict[str, _Topic]:
    parts = defaultdict(list)
    for file in files:
        for track in file.tracks:
            if track.channel.type in types and len(track.times_ns):
                parts[track.channel.topic].append((file.storage, track))
    return {topic: _Topic(own) for topic, own in parts.items()}
