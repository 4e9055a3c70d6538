"""A Spot's `options` in the site file."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from robots.core.state import RobotState
from robots.site.table import AnyCase, SiteFilePath, Table
from robots.site.zone import Zone

PORT = 443
STAND_S = 15.0
"""How long standing up takes, with the lease and the power that come first."""
SELF_RIGHT_S = 30.0
DOCK_S = 30.0
"""How long it takes to get onto a dock, or off it."""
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
    docks: dict[str, Annotated[int, Field(ge=1, le=1000)]] = Field(default_factory=dict)
    """The number on the fiducial of each charger's dock, by the charger's name."""
    sit_after_s: float = Field(default=10.0, ge=3, le=120)
    take_stale_lease: bool = False
    cameras: tuple[Annotated[Camera, AnyCase], ...] = ("frontleft", "frontright")
    certificate: SiteFilePath | None = None

    def takes_s(self, command: str, state: RobotState) -> float | None:
        """Return how long the robot may stay in place over a command, if that is known."""
        if command == "dock" or (command in ("stand", "follow") and state.posture == "docked"):
            return DOCK_S
        if command != "stand":
            return None
        return STAND_S if state.posture else STAND_S + SELF_RIGHT_S

    def skills(self) -> frozenset[str]:
        """Return the skills that these options make possible."""
        own = {"stop", "stand", "sit", "move", "turn", "goto", "route", "set_mode", "track_person"}
        return frozenset({*own, *["dock"] * bool(self.docks)})

    def check_zone(self, zone: Zone) -> None:
        """Raise `ValueError` with the remedy, unless the docks are those of the zone's chargers."""
        if self.docks and self.docks.keys() != set(zone.chargers):
            chargers = ", ".join(f"`{name}`" for name in zone.chargers) or "it has none"
            raise ValueError(f"In `docks`, name each `charger` of {zone.name} and nothing else ({chargers}).")

    @model_validator(mode="after")
    def _can_be_placed(self) -> Self:
        if not self.booted_at_start and not self.fiducials:
            raise ValueError("a Spot that is not booted at its start needs `fiducials` to find itself on the map")
        if len({fiducial.id for fiducial in self.fiducials}) < len(self.fiducials):
            raise ValueError("two fiducials have the same id")
        if len(set(self.docks.values())) < len(self.docks):
            raise ValueError("two docks have the same id")
        return self
