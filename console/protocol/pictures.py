"""What a station tells its consoles of the robots' cameras."""

from dataclasses import dataclass, field

LONGEST_SIDE = 192
"""Of a picture on the socket, in pixels. A terminal shows no more."""


@dataclass(frozen=True)
class Thumbnail:
    camera: str
    age_s: float
    """When it was sent."""
    jpeg: str = field(repr=False)
    """In base 64."""


@dataclass(frozen=True)
class Pictured:
    """The newest picture of each camera of a robot."""

    at_s: float
    robot: str
    simulated: bool
    thumbnails: tuple[Thumbnail, ...]


@dataclass(frozen=True)
class CamerasRead:
    """What the cameras showed of an incident. It follows the diagnosis, which does not wait for it."""

    at_s: float
    incident: int
    subject: str
    lines: tuple[str, ...]
    news: tuple[str, ...]
    """Those of them that the supervisor should see unasked."""


PictureEvent = Pictured | CamerasRead
