"""A planned round, as the planner hands it to the physics."""

from dataclasses import dataclass

from robots.kinds.arm.sight import Array, Sight

GRIP, RELEASE, STEADY = "grip", "release", "steady"


@dataclass(frozen=True)
class Cue:
    frame: int
    kind: str
    thing: str = ""


@dataclass(frozen=True, eq=False, repr=False)
class Motion:
    frames: Array
    """Postures, by frame and arm."""
    cues: tuple[tuple[int, Cue], ...]
    """Each with its arm's number."""
    arms: frozenset[str]
    start: Sight
    """The state for which it was checked."""
