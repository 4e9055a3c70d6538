"""Reads the cameras of a bag: each ROS or Foxglove image topic, with the CameraInfo and aligned depth beside it."""

import base64
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from robots.core.driver import Lens, Picture
from robots.logs.bags.bag import IMAGE_TYPES, BagFile
from robots.logs.bags.decoding import Decoder
from robots.logs.bags.storage import BagStorage, ChannelIndex
from robots.logs.compression import DamagedData
from robots.logs.footage import Footage, check_size

_CHANNELS = {
    "rgb8": (3, [0, 1, 2]),
    "bgr8": (3, [2, 1, 0]),
    "8uc3": (3, [2, 1, 0]),
    "rgba8": (4, [0, 1, 2]),
    "bgra8": (4, [2, 1, 0]),
    "8uc4": (4, [2, 1, 0]),
    "mono8": (1, [0, 0, 0]),
    "8uc1": (1, [0, 0, 0]),
}
_YUV = {"yuv422": (1, 0, 2), "uyvy": (1, 0, 2), "yuv422_yuy2": (0, 1, 3), "yuyv": (0, 1, 3)}
"""Where the first Y, the U and the V lie in the four bytes of two pixels."""
_DEPTHS = {"16uc1": ("u2", 0.001), "32fc1": ("f4", 1.0)}
_INFO_TYPES = ("sensor_msgs/msg/CameraInfo", "foxglove.CameraCalibration")
_OTHER_FIELDS = (AttributeError, TypeError, ValueError, LookupError, OverflowError)
_ALIGNED = ("aligned_depth", "depth_registered")
DEPTH_WITHIN_S = 0.1


class _Topic:
    """One topic's messages in all the files of a bag, in order of time."""

    def __init__(self, parts: Sequence[tuple[BagStorage, ChannelIndex]]) -> None:
        self._readers = [(storage, Decoder(index.channel)) for storage, index in parts]
        columns = [np.stack([t.times_ns, t.places, np.full_like(t.places, n)]) for n, (_, t) in enumerate(parts)]
        rows = np.concatenate(columns, axis=1)
        times_ns, self._places, self._parts = rows[:, np.argsort(rows[0], kind="stable")]
        self.times_s: list[float] = (times_ns / 1e9).tolist()

    def message(self, number: int) -> Any:
        storage, decoder = self._readers[self._parts[number]]
        (payload,) = storage.payloads([int(self._places[number])])
        if payload is None:
            raise DamagedData("that part of the file is damaged")
        return decoder.decode(payload)

    def holds_depth(self) -> bool:
        try:
            return is_depth(self.message(0))
        except (DamagedData, *_OTHER_FIELDS):
            return False


class BagFootage(Footage):
    """The footage of a bag, with a camera for each image topic that is not depth."""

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
            image = image_of(self._cameras[camera].message(number))
        except _OTHER_FIELDS:
            raise DamagedData("its fields are not those of an image") from None
        with suppress(DamagedData, *_OTHER_FIELDS):
            if infos := [topic for topic in self._infos if camera.startswith(topic[: topic.rfind("/") + 1])]:
                nearest = self._infos[max(infos, key=len)]
                lens = lens_of(nearest.message(0), image.size)
        with suppress(DamagedData, *_OTHER_FIELDS):
            for topic, depths in self._depths.items():
                apart_s = np.abs(np.subtract(depths.times_s, at_s))
                if camera.startswith(_device(topic)) and apart_s.min() <= DEPTH_WITHIN_S and "infra" not in camera:
                    found = depth_of(depths.message(int(apart_s.argmin())))
                    depth_m = found if found.shape == image.size[::-1] else depth_m
        return Picture(camera, at_s, image, lens, depth_m)


def _device(depth_topic: str) -> str:
    return min((depth_topic.partition(word)[0] for word in _ALIGNED), key=len)


def _topics(files: Sequence[BagFile], types: Iterable[str]) -> dict[str, _Topic]:
    parts = defaultdict(list)
    for file in files:
        for index in file.indexes:
            if index.channel.type in types and len(index.times_ns):
                parts[index.channel.topic].append((file.storage, index))
    return {topic: _Topic(own) for topic, own in parts.items()}


def is_depth(message: Any) -> bool:
    return str(getattr(message, "encoding", "")).lower() in _DEPTHS or "compressedDepth" in getattr(
        message, "format", ""
    )


def image_of(message: Any) -> Image.Image:
    """Convert a raw or compressed image message to RGB. Raises `DamagedData`."""
    if hasattr(message, "format"):
        return _unpacked(_data(message), str(message.format))
    encoding = str(message.encoding).lower()
    if encoding in _CHANNELS:
        channels, order = _CHANNELS[encoding]
        return Image.fromarray(np.ascontiguousarray(_plane(message, "u1", channels)[..., order]))
    if encoding == "mono16":
        return _grey(_plane(message, "u2", 1)[..., 0])
    if encoding in _YUV:
        (y, u, v), rows = _YUV[encoding], _plane(message, "u1", 2).reshape(message.height, -1)
        planes = rows[:, y::2], rows[:, u::4].repeat(2, 1), rows[:, v::4].repeat(2, 1)
        return Image.merge("YCbCr", [Image.fromarray(np.ascontiguousarray(p)) for p in planes]).convert("RGB")
    if encoding in ("bayer_rggb8", "bayer_bggr8", "bayer_gbrg8", "bayer_grbg8"):
        mosaic = _plane(message, "u1", 1)[: message.height // 2 * 2, : message.width // 2 * 2, 0]
        colours = [mosaic[at // 2 :: 2, at % 2 :: 2] for at in map(encoding[6:].index, "rgb")]
        return Image.fromarray(np.dstack(colours)).resize((message.width, message.height), Image.Resampling.BILINEAR)
    raise DamagedData(f"the encoding `{encoding[:20]}` is not supported")


def depth_of(message: Any) -> NDArray[np.float32]:
    """Convert a depth image message to metres."""
    kind, unit_m = _DEPTHS[message.encoding.lower()]
    return _plane(message, kind, 1)[..., 0].astype(np.float32) * np.float32(unit_m)


def lens_of(info: Any, size: tuple[int, int]) -> Lens | None:
    """Scale a CameraInfo's intrinsics to a picture's size. Return None for a camera that was never calibrated."""
    k = [float(value) for value in (info.K if hasattr(info, "K") else info.k)]
    if not (np.isfinite(k).all() and k[0] > 0 and k[4] > 0):
        return None
    across, down = size[0] / (info.width or size[0]), size[1] / (info.height or size[1])
    return Lens(k[0] * across, k[4] * down, k[2] * across, k[5] * down)


def _data(message: Any) -> bytes:
    return base64.b64decode(message.data) if isinstance(message.data, str) else bytes(message.data)


def _unpacked(data: bytes, named: str) -> Image.Image:
    try:
        image = Image.open(BytesIO(data), formats=("JPEG", "PNG", "WEBP"))
        check_size(*image.size)
        return _grey(np.asarray(image)) if image.mode.startswith("I") else image.convert("RGB")
    except (OSError, SyntaxError, Image.DecompressionBombError):
        raise DamagedData(f"it is not a whole JPEG, PNG or WebP (it says `{named[:30]}`)") from None


def _grey(levels: NDArray[Any]) -> Image.Image:
    """Scale grey levels to 8 bits by the brightest, since a sensor of 10 or 12 bits fills only the low ones."""
    return Image.fromarray((levels >> max(0, int(levels.max()).bit_length() - 8)).astype(np.uint8)).convert("RGB")


def _plane(message: Any, kind: str, channels: int) -> NDArray[Any]:
    check_size(message.width, message.height)
    number = np.dtype((">" if getattr(message, "is_bigendian", False) else "<") + kind)
    data, row_bytes = _data(message), message.width * channels * number.itemsize
    step = max(message.step, row_bytes)
    if len(data) < step * message.height:
        raise DamagedData("it has fewer bytes than its size needs")
    rows = np.frombuffer(data, np.uint8, step * message.height).reshape(message.height, step)[:, :row_bytes]
    return np.ascontiguousarray(rows).view(number).reshape(message.height, message.width, channels)
