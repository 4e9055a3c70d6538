"""A Spot's `options` in the site file."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from robots.core.state import RobotState
from robots.site.table import AnyCase, SiteFilePath, Table

PORT = 443
STAND_S = 15.0
"""How long standing up takes, with the lease and the power that come first."""
SELF_RIGHT_S = 30.0
Camera = Literal["frontleft", "frontright", "left", "right", "back"]


class Fiducial(Table):
    """An AprilTag on a wall, at a known place on the map."""

    id: int = Field(ge=0)
    at: tuple[float, float]
    """The row and column of the tag's centre. Whole numbers are the centres of cells."""
    facing_deg: float


class SpotOptions(Table):
    """The `options` table of a Spot."""

    booted_at_start: bool = True
    fiducials: tuple[Fiducial, ...] = ()
    sit_after_s: float = Field(default=10.0, ge=3, le=120)
    take_stale_lease: bool = False
    cameras: tuple[Annotated[Camera, AnyCase], ...] = ("frontleft", "frontright")
    certificate: SiteFilePath | None = None

    def takes_s(self, command: str, state: RobotState) -> float | None:
        """Return how long the robot may stay in place over a command, if that is known."""
        if command != "stand":
            return None
        return STAND_S if state.posture else STAND_S + SELF_RIGHT_S

    @model_validator(mode="after")
    def _can_be_placed(self) -> Self:
        if not self.booted_at_start and not self.fiducials:
            raise ValueError("a Spot that is not booted at its start needs `fiducials` to find itself on the map")
        if len({fiducial.id for fiducial in self.fiducials}) < len(self.fiducials):
            raise ValueError("two fiducials have the same id")
        return self
