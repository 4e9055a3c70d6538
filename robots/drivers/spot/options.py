"""A Spot's `options` in the site file."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from robots.core.state import RobotState
from robots.site.table import AnyCase, SiteFilePath, Table

PORT = 443
STAND_S = 15.0
"""With the lease and the power, which come first."""
SELF_RIGHT_S = 30.0
Camera = Literal["frontleft", "frontright", "left", "right", "back"]


class Fiducial(Table):
    """A tag on a wall."""

    id: int = Field(ge=0)
    at: tuple[float, float]
    """(row, column) of its centre; whole numbers are the centres of cells."""
    facing_deg: float


class SpotOptions(Table):
    booted_at_start: bool = True
    fiducials: tuple[Fiducial, ...] = ()
    sit_after_s: float = Field(default=10.0, ge=3, le=120)
    take_stale_lease: bool = False
    cameras: tuple[Annotated[Camera, AnyCase], ...] = ("frontleft", "frontright")
    certificate: SiteFilePath | None = None

    def takes_s(self, command: str, state: RobotState) -> float | None:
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
