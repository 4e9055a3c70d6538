"""The requests that edit the site file, and what the station says of that file. Plain values that travel as JSON.

An edit is answered in the conversation, and by a card if it needs a yes.
"""

from dataclasses import dataclass
from typing import Literal

from grids.grid import Cell


@dataclass(frozen=True)
class AddPlace:
    """Name a cell, or else the spot where a robot stands, with the way that it faces."""

    zone: str
    name: str
    cell: Cell | None = None
    robot: str | None = None
    heading_deg: float | None = None
    use: Literal["charger", "parking"] | None = None


@dataclass(frozen=True)
class MovePlace:
    """Move a place to a cell, where it keeps its heading unless one is given, or else to where a robot stands."""

    zone: str
    name: str
    cell: Cell | None = None
    robot: str | None = None
    heading_deg: float | None = None


@dataclass(frozen=True)
class RenamePlace:
    """Give a place another name, in every key of the site file and in every open job."""

    zone: str
    name: str
    new_name: str


@dataclass(frozen=True)
class RemovePlace:
    """Remove a place, also from the zone's chargers and parking."""

    zone: str
    name: str


@dataclass(frozen=True)
class SetPlaceUse:
    """Make a place a charger, a parking place, or with None neither."""

    zone: str
    name: str
    use: Literal["charger", "parking"] | None


@dataclass(frozen=True)
class MarkOneWay:
    """Let robots drive between two cells only from the first towards the second."""

    zone: str
    start: Cell
    end: Cell
    width_m: float | None = None


@dataclass(frozen=True)
class MarkSlow:
    """Limit the speed in the rectangle between two corners."""

    zone: str
    start: Cell
    end: Cell
    speed_m_s: float


@dataclass(frozen=True)
class RemoveStretch:
    """Remove the site file's stretches that cover a cell: those of one kind, or with None of both."""

    zone: str
    cell: Cell
    kind: Literal["one_way", "slow"] | None = None


@dataclass(frozen=True)
class ReviewSite:
    """Bring up the card for the site file's changes, also after it was declined or has expired."""


@dataclass(frozen=True)
class CompareSite:
    """Have the station read its site file now. The answer is a `SiteStatus`. A read-only console may ask."""


@dataclass(frozen=True)
class SiteStatus:
    """How the site file differs from the site that the station runs. All is empty if it does not."""

    unconfirmed: tuple[str, ...] = ()
    """The changes that wait for a yes."""
    after_restart: tuple[str, ...] = ()
    """The changes that only a restart takes up."""
    error: str = ""
    """Why the file cannot be taken up."""


@dataclass(frozen=True)
class ClosedAreaView:
    """Cells that were closed together, and that open together."""

    id: int
    zone: str
    cells: tuple[Cell, ...]
    reason: str
    by: str
    until_s: float | None = None
    """When it opens by itself, on the clock of `FleetUpdate.at_s`."""


SiteEdit = AddPlace | MovePlace | RenamePlace | RemovePlace | SetPlaceUse | MarkOneWay | MarkSlow | RemoveStretch
SiteRequest = SiteEdit | ReviewSite | CompareSite
