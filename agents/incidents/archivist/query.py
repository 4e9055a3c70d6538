"""Builds the query with which the Archivist looks for cases like an incident."""

import re
import zlib
from dataclasses import dataclass
from math import dist
from typing import Protocol

from agents.incidents.analysis import Analysis
from agents.incidents.findings import Brief, Recall
from agents.incidents.wording import clipped
from memory.preferences import Preference
from robots.core.text import plain
from robots.site.model import Site
from robots.site.robot import Scene

NEAR_M = 4.0
"""A robot is at a place when it is this close to the place's cell."""
_SIGNATURE_LINES = 6


@dataclass(frozen=True)
class Tags:
    """Where, and to which robot, an incident happened."""

    site: str
    zone: str
    kind: str
    map_version: str
    robot: str
    place: str
    """The nearest place within `NEAR_M`, if any."""


@dataclass(frozen=True)
class Query:
    """The signature, cause and tags by which past cases are matched."""

    signature: tuple[str, ...]
    cause: str
    tags: Tags
    near: tuple[str, ...] | None = None
    """Every place within `NEAR_M`; None where the robot's position is not known."""
    contributing: tuple[str, ...] = ()
    own_case: str = ""
    """The incident's own case, which is no precedent for it."""
    settled: bool = False
    """The operator has named the cause, so no earlier correction applies."""
    any_signature: bool = False
    """Every case of this cause counts, however unlike its log was."""


class Recaller(Protocol):
    """Whatever can recall past cases: the Archivist, or a link to the process that holds it."""

    def recall(self, query: Query) -> Recall: ...


def query_for(site: Site, brief: Brief, analysis: Analysis, own_case: str = "") -> Query:
    robot, grid = brief.scene.robot, brief.scene.zone.grid
    near = _places_near(brief.scene) if brief.live else None
    map_version = f"{grid.rows}x{grid.cols}-{zlib.crc32(grid.blocked):08x}"
    tags = Tags(site.name, robot.zone.name, robot.kind.name, map_version, robot.id, near[0] if near else "")
    settled = brief.cause is not None
    return Query(signature_of(analysis), analysis.cause, tags, near, analysis.contributing, own_case, settled)


def signature_of(analysis: Analysis) -> tuple[str, ...]:
    """Return the analysis's decisive lines, with their numbers masked."""
    lines = analysis.signature or [re.sub(r"\d+", "#", item.message) for item in analysis.evidence[:3]]
    return tuple(filter(None, dict.fromkeys(clipped(plain(line), 200) for line in lines)))[:_SIGNATURE_LINES]


def holds(preference: Preference, query: Query) -> bool:
    """Decide whether a preference applies.

    Where the position is unknown, a ban at any place does, and a wish does not.
    """
    tags = query.tags
    at_place = not preference.wanted if query.near is None else preference.place in query.near
    return (
        preference.zone in ("", tags.zone)
        and preference.robot in ("", tags.robot)
        and preference.kind in ("", tags.kind)
        and (not preference.place or at_place)
    )


def _places_near(scene: Scene) -> tuple[str, ...] | None:
    if (position := scene.state.position) is None:
        return None
    away = sorted((dist(position, place.cell) * scene.zone.cell_m, place.name) for place in scene.zone.places.values())
    return tuple(name for meters, name in away if meters <= NEAR_M)
