"""From a ROS or Foxglove image message to pixels."""

import base64
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from robots.core.driver import Lens
from robots.logs import limits
from robots.logs.packing import Damaged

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


def is_depth(message: Any) -> bool:
    return str(getattr(message, "encoding", "")).lower() in _DEPTHS or "compressedDepth" in getattr(
        message, "format", ""
    )


def image_of(message: Any) -> Image.Image:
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
    raise Damaged(f"the encoding `{encoding[:20]}` is not supported")


def depth_of(message: Any) -> NDArray[np.float32]:
    kind, unit_m = _DEPTHS[message.encoding.lower()]
    return _plane(message, kind, 1)[..., 0].astype(np.float32) * np.float32(unit_m)


def lens_of(info: Any, size: tuple[int, int]) -> Lens | None:
    """None for a camera that was never calibrated, whose matrix is all zeros."""
    k = [float(value) for value in (info.K if hasattr(info, "K") else info.k)]
    if not (np.isfinite(k).all() and k[0] > 0 and k[4] > 0):
        return None
    across, down = size[0] / (info.width or size[0]), size[1] / (info.height or size[1])
    return Lens(k[0] * across, k[4] * down, k[2] * across, k[5] * down)


def check_size(width: int, height: int) -> None:
    if width * height > limits.MAX_PICTURE_PIXELS:
        raise Damaged(f"{width}×{height} is more than the limit of {limits.MAX_PICTURE_PIXELS:,} pixels")
    if min(width, height) < 1:
        raise Damaged("it has no pixels")


def _data(message: Any) -> bytes:
    return base64.b64decode(message.data) if isinstance(message.data, str) else bytes(message.data)


def _unpacked(data: bytes, named: str) -> Image.Image:
    try:
        image = Image.open(BytesIO(data), formats=("JPEG", "PNG", "WEBP"))
        check_size(*image.size)
        return _grey(np.asarray(image)) if image.mode.startswith("I") else image.convert("RGB")
    except (OSError, SyntaxError, Image.DecompressionBombError):
        raise Damaged(f"it is not a whole JPEG, PNG or WebP (it says `{named[:30]}`)") from None


def _grey(levels: NDArray[Any]) -> Image.Image:
    """A sensor of 10 or 12 bits fills only the low ones."""
    return Image.fromarray((levels >> max(0, int(levels.max()).bit_length() - 8)).astype(np.uint8)).convert("RGB")


def _plane(message: Any, kind: str, channels: int) -> NDArray[Any]:
    check_size(message.width, message.height)
    number = np.dtype((">" if getattr(message, "is_bigendian", False) else "<") + kind)
    data, row_bytes = _data(message), message.width * channels * number.itemsize
    step = max(message.step, row_bytes)
    if len(data) < step * message.height:
        raise Damaged("it has fewer bytes than its size needs")
    rows = np.frombuffer(data, np.uint8, step * message.height).reshape(message.height, step)[:, :row_bytes]
    return np.ascontiguousarray(rows).view(number).reshape(message.height, message.width, channels)
