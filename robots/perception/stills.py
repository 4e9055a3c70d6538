"""A picture made small enough to keep, with what was measured on it while it was whole."""

import math
import zlib
from dataclasses import dataclass, field
from io import BytesIO

import numpy as np
from PIL import Image

from robots.core.driver import Lens, Picture

LONGEST_SIDE = 640
GLANCE = 64, 48
"""The size at which a sensor's noise has averaged out, and edges remain."""
_JPEG_QUALITY = 80


@dataclass(frozen=True)
class ReportedPose:
    """Where a robot said that it was when a picture was taken."""

    x_m: float
    y_m: float = 0.0
    z_m: float = 0.0
    heading_deg: float = 0.0

    def distance_m(self, other: "ReportedPose") -> float:
        return math.dist((self.x_m, self.y_m, self.z_m), (other.x_m, other.y_m, other.z_m))


@dataclass(frozen=True)
class Still:
    """One picture as a small JPEG, with what the checks of a camera need."""

    camera: str
    at_s: float
    jpeg: bytes = field(repr=False)
    lens: Lens | None
    glance: bytes = field(repr=False)
    """The picture in grey levels, at the size `GLANCE`."""
    checksum: int
    """A checksum of every pixel of the whole picture."""
    odometry: ReportedPose | None = None
    """Where the robot said that it was."""
    walled: bool = False
    """Whether the map has a wall so close before the camera that it may fill the picture."""

    def picture(self) -> Picture:
        return Picture(self.camera, self.at_s, Image.open(BytesIO(self.jpeg)).convert("RGB"), self.lens)


def still_of(picture: Picture, odometry: ReportedPose | None = None) -> Still:
    whole, lens = picture.image, picture.lens
    small = shrunk(whole, LONGEST_SIDE)
    if lens:
        scale = small.width / whole.width
        lens = Lens(lens.fx * scale, lens.fy * scale, lens.cx * scale, lens.cy * scale)
    glance = small.convert("L").resize(GLANCE, Image.Resampling.BOX).tobytes()
    return Still(
        picture.camera, picture.at_s, jpeg_of(small), lens, glance, zlib.crc32(np.asarray(whole).data), odometry
    )


def shrunk(image: Image.Image, longest_side: int) -> Image.Image:
    if (scale := longest_side / max(image.size)) >= 1:
        return image
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    return image.resize(size, Image.Resampling.BILINEAR, reducing_gap=2)


def jpeg_of(image: Image.Image) -> bytes:
    image.save(packed := BytesIO(), "JPEG", quality=_JPEG_QUALITY)
    return packed.getvalue()
