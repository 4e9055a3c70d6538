"""The shape of the site file, version 1."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, StringConstraints

from robots.site.crowd import PersonTable
from robots.site.settings import AlertSettings, MemorySettings, ModelSettings, StationSettings
from robots.site.table import AnyCase, EnvName, Table
from robots.site.vision import CameraSettings, VisionSettings
from robots.site.voice import VoiceSettings

SITE_VERSION = 1

Name = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^\w[\w .'&-]{0,39}$")]
Word = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True)]
Positive = Annotated[float, Field(gt=0)]
Percent = Annotated[float, Field(ge=0, le=100)]
Count = Annotated[int, Field(ge=0, le=10_000)]
Pair = tuple[int, int]
Source = Annotated[Literal["routine", "diagnosis"], AnyCase]


class LimitsTable(Table):
    speed_m_s: Positive | None = None
    max_speed_m_s: Positive | None = None
    max_move_m: Positive | None = None
    max_move_s: Positive | None = None
    turn_deg_s: Positive | None = None
    turning_radius_m: Annotated[float, Field(ge=0, le=20)] | None = None
    max_height_m: Positive | None = None
    range_m: Positive | None = None
    flip_battery: Percent | None = None
    low_battery: Percent | None = None
    critical_battery: Percent | None = None
    stale_s: Annotated[float, Field(ge=0.5, le=120)] | None = None
    idle_s: Annotated[float, Field(ge=10, le=300)] | None = None


class PlaceTable(Table):
    cell: Pair
    aliases: tuple[Name, ...] = ()


class StorageTable(Table):
    aisles: Annotated[int, Field(ge=1, le=200)]
    piles: Annotated[int, Field(ge=1, le=200)]
    first_pile: Pair
    aisle_step: Pair
    pile_step: Pair
    approach: Pair
    pile_bales: Count = 0
    pile_capacity: Count = 4
    truck: Name = "truck"
    truck_heading_deg: Literal[0, 90, 180, 270] | None = None
    truck_bales: Count = 0
    truck_capacity: Count = 20
    rest: Name | None = None


class ZoneTable(Table):
    map: str | None = None
    workspace: str | None = None
    cell_m: Positive | None = None
    robot_radius_m: Annotated[float, Field(ge=0, le=10)] = 0.0
    aliases: tuple[Name, ...] = ()
    places: dict[
        Name,
        Annotated[PlaceTable, BeforeValidator(lambda value: {"cell": value} if isinstance(value, list) else value)],
    ] = Field(default_factory=dict)
    charger: Name | None = None
    storage: StorageTable | None = None


class RobotTable(Table):
    kind: Word
    zone: Name
    driver: Word
    address: str | None = None
    like: Word | None = None
    emulated: bool = False
    options: dict[str, Any] = Field(default_factory=dict)
    start: Pair | None = None
    heading_deg: float = 0.0
    aliases: tuple[Name, ...] = ()
    skills: tuple[Word, ...] | None = None
    limits: LimitsTable = LimitsTable()
    secret_env: dict[str, EnvName] = Field(default_factory=dict)
    camera: CameraSettings = CameraSettings()


class ApprovalTable(Table):
    name: str
    sources: Annotated[tuple[Source, ...], Field(min_length=1)]
    robots: Annotated[tuple[str, ...], Field(min_length=1)]
    skills: Annotated[tuple[Word, ...], Field(min_length=1)]


class SimulationTable(Table):
    seed: int = 0
    battery: Percent = 80.0
    deliveries: bool = False
    first_fault_s: Positive | None = None
    fault_every_s: Positive | None = None
    people: Annotated[tuple[PersonTable, ...], Field(max_length=200)] = ()


class SiteFile(Table):
    version: int
    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=60)]
    language: str = "en"
    proposal_s: Annotated[float, Field(ge=5, le=3600)] = 120.0
    knowledge: str | None = None
    missions: str | None = None
    limits: LimitsTable = LimitsTable()
    model: ModelSettings = ModelSettings()
    memory: MemorySettings = MemorySettings()
    alerts: AlertSettings = AlertSettings()
    station: StationSettings = StationSettings()
    voice: VoiceSettings = VoiceSettings()
    vision: VisionSettings = VisionSettings()
    simulation: SimulationTable = SimulationTable()
    zones: Annotated[dict[Name, ZoneTable], Field(min_length=1, max_length=200)]
    robots: Annotated[dict[Name, RobotTable], Field(min_length=1, max_length=2000)]
    approvals: tuple[ApprovalTable, ...] = ()
