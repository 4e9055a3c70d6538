"""A site as the rest of the product sees it, once its file has been read and checked."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grids.frame import Frame, Pose, shortest_turn_deg
from grids.grid import Cell, Grid
from robots.core.action import Action
from robots.kind import SIMULATED, Kind

if TYPE_CHECKING:
    from robots.core.workspace import Layout
    from robots.missions.model import Mission
    from robots.site.crowd import PersonTable
    from robots.site.settings import MemorySettings, ModelSettings
    from robots.site.vision import CameraSettings, VisionSettings
    from robots.site.voice import VoiceSettings
    from robots.skills.skill import Skill

FACING_DEG = 10.0


@dataclass(frozen=True)
class Limits:
    speed_m_s: float = 0.5
    """What a robot drives at when the order names no speed."""
    max_speed_m_s: float = 1.5
    max_move_m: float = 10.0
    max_move_s: float = 30.0
    turn_deg_s: float = 45.0
    turning_radius_m: float = 0.25
    """Of a steered vehicle. Up to half a cell, it turns within the cell that it stands in."""
    max_height_m: float = 4.0
    flip_battery: float = 50.0
    low_battery: float = 20.0
    critical_battery: float = 10.0
    stale_s: float = 3.0
    idle_s: float = 60.0
    """A manual mode or an open-ended step ends when its operator has done nothing for this long."""
    range_m: float = 2000.0
    """How far it drives on a full battery."""


@dataclass(frozen=True)
class Place:
    name: str
    cell: Cell
    aliases: tuple[str, ...] = ()
    checkpoint: bool = False
    """It came with the map, and is among "all checkpoints"."""


@dataclass(frozen=True)
class Stack:
    """A pile of bales, or the truck."""

    name: str
    cell: Cell
    approach: Cell
    """Where a forklift stands to reach it."""
    bales: int
    """At the start."""
    capacity: int
    heading_deg: float | None = None
    """The way that a forklift must face there, if it matters."""

    def is_faced(self, heading_deg: float) -> bool:
        return self.heading_deg is None or abs(shortest_turn_deg(heading_deg - self.heading_deg)) <= FACING_DEG


@dataclass(frozen=True)
class Storage:
    aisles: int
    piles: int
    stacks: Mapping[str, Stack]
    truck: Stack
    rest: str | None

    def pile(self, aisle: int, pile: int) -> Stack:
        return self.stacks[pile_name(aisle, pile)]


def pile_name(aisle: int, pile: int) -> str:
    return f"aisle {aisle} pile {pile}"


Stock = Mapping[str, int]
"""Bales by the name of their stack, within one zone."""


@dataclass(frozen=True)
class Zone:
    name: str
    grid: Grid
    cell_m: float
    places: Mapping[str, Place]
    charger: str | None = None
    storage: Storage | None = None
    aliases: tuple[str, ...] = ()
    origin: Pose = field(default_factory=Pose)
    layout: Layout | None = None
    """Of a workspace, which has a blank grid in place of a map."""

    @property
    def frame(self) -> Frame:
        return Frame(self.grid.rows, self.cell_m, self.origin)

    def initial_stock(self) -> dict[str, int]:
        return {name: stack.bales for name, stack in self.storage.stacks.items()} if self.storage else {}

    def place_at(self, cell: Cell | None) -> str | None:
        return next((place.name for place in self.places.values() if place.cell == cell), None)


def _usual_camera() -> CameraSettings:
    from robots.site.vision import CameraSettings

    return CameraSettings()


def _usual_vision() -> VisionSettings:
    from robots.site.vision import VisionSettings

    return VisionSettings()


@dataclass(frozen=True)
class Robot:
    id: str
    kind: Kind
    zone: Zone
    skills: Mapping[str, Skill]
    """Those that its kind, its driver and the site file all allow, and the steps for a person."""
    limits: Limits
    start: Cell
    heading_deg: float = 0.0
    driver: str = SIMULATED
    address: str | None = None
    aliases: tuple[str, ...] = ()
    secret_env: Mapping[str, str] = field(default_factory=dict)
    """The environment variable that holds each of the driver's secrets."""
    options: Any = None
    """Its driver's own table, checked."""
    emulated: bool = False
    """Its driver is real, and what answers it is an emulator."""
    camera: CameraSettings = field(default_factory=_usual_camera, kw_only=True)
    vision: VisionSettings = field(default_factory=_usual_vision, kw_only=True)
    """The site's, which a skill's check can reach only here."""

    @property
    def simulated(self) -> bool:
        return self.driver == SIMULATED

    @property
    def turns_wide(self) -> bool:
        """It cannot turn within a cell, so it drives curves."""
        return self.kind.steered and self.limits.turning_radius_m > self.zone.cell_m / 2


@dataclass(frozen=True)
class Approval:
    """A yes given in advance, for work that no person asked for."""

    name: str
    sources: frozenset[str]
    robots: frozenset[str]
    skills: frozenset[str]

    def covers(self, source: str, action: Action) -> bool:
        return source in self.sources and action.robot in self.robots and action.skill in self.skills


@dataclass(frozen=True)
class Simulation:
    seed: int = 0
    battery: float = 80.0
    deliveries: bool = False
    first_fault_s: float | None = None
    fault_every_s: float | None = None
    people: tuple[PersonTable, ...] = ()


@dataclass(frozen=True)
class Alerting:
    stuck_s: float = 15.0
    escalate_s: float = 120.0
    """How long a top alert may go unacknowledged before the webhook is called."""
    webhook_url: str | None = None
    webhook_url_env: str | None = None
    webhook_token_env: str | None = None
    tls: bool = True


def _usual_voice() -> VoiceSettings:
    from robots.site.voice import VoiceSettings

    return VoiceSettings()


@dataclass(frozen=True)
class Site:
    name: str
    path: Path
    zones: Mapping[str, Zone]
    robots: Mapping[str, Robot]
    model: ModelSettings
    memory: MemorySettings
    voice: VoiceSettings = field(default_factory=_usual_voice, kw_only=True)
    vision: VisionSettings = field(default_factory=_usual_vision, kw_only=True)
    approvals: tuple[Approval, ...] = ()
    simulation: Simulation = Simulation()
    alerts: Alerting = Alerting()
    language: str = "en"
    proposal_s: float = 120.0
    """How long a proposal waits for its yes."""
    group: str | None = None
    """A system group whose members may attach to the station."""
    keep_days: int | None = None
    """How long the journal keeps an entry; for ever, with none."""
    knowledge: Path | None = None
    """A folder of the site's own signatures, playbooks, phrases and prompts."""
    missions: tuple[Mission, ...] = ()

    @property
    def simulated(self) -> bool:
        return all(robot.simulated for robot in self.robots.values())

    def robots_in(self, zone: str) -> list[str]:
        return [robot.id for robot in self.robots.values() if robot.zone.name == zone]

    def robots_named(self, name: str) -> list[str]:
        """The robot, or the robots of the zone, that has this name or alias."""
        return [
            robot.id
            for robot in self.robots.values()
            if name.casefold() in map(str.casefold, (robot.id, *robot.aliases, robot.zone.name, *robot.zone.aliases))
        ]
