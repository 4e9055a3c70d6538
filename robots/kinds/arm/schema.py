"""The shape of a scene file, version 1. Lengths are in metres, from the bench's bottom left corner."""

from collections import Counter
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints, field_validator

from robots.plugin import AnyCase, Table

SCENE_VERSION = 1
MAX_ARMS, MAX_THINGS, MAX_AREAS, MAX_JOBS, MAX_STEPS = 8, 120, 40, 20, 40

Name = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, pattern=r"^\w[\w .'&-]{0,39}$")]
Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=120)]
Coordinate = Annotated[float, Field(ge=0, le=10)]
Point = tuple[Coordinate, Coordinate]
Side = Annotated[float, Field(ge=0.02, le=10)]
Extent = Annotated[float, Field(ge=0.005, le=0.4)]
Shape = Literal["block", "sponge", "vessel", "box", "bead", "crumb"]
Colour = Literal["red", "green", "blue", "yellow", "magenta", "cyan", "white"]


class ArmTable(Table):
    at: Point
    facing_deg: Annotated[float, Field(ge=-360, le=360)] | None = None
    reach_m: Annotated[float, Field(ge=0.45, le=0.9)] = 0.6


class AreaTable(Table):
    at: Point
    size: tuple[Side, Side]
    stack: bool = False
    aliases: tuple[Name, ...] = ()


class ThingTable(Table):
    shape: Annotated[Shape, AnyCase] = "block"
    size: tuple[Extent, Extent, Extent] | None = None
    colour: Annotated[Colour, AnyCase] = "white"
    count: Annotated[int, Field(ge=1, le=MAX_THINGS)] = 1
    at: Point | None = None
    scatter: tuple[Coordinate, Coordinate] = (0.0, 0.0)
    inside: Name | None = None
    heading_deg: Annotated[float, Field(ge=-360, le=360)] = 0.0
    scatter_deg: Annotated[float, Field(ge=0, le=360)] = 0.0
    aliases: tuple[Name, ...] = ()


class StepTable(Table):
    put: Name | None = None
    open: Name | None = None
    pour: Name | None = None
    wipe: Name | None = None
    onto: Name | None = None
    into: Name | None = None
    over: Name | None = None


class JobTable(Table):
    phrases: dict[Name, Annotated[tuple[Phrase, ...], Field(max_length=40)]] = Field(default_factory=dict)
    steps: Annotated[tuple[StepTable, ...], Field(min_length=1, max_length=MAX_STEPS)]


class SceneFile(Table):
    version: int
    bench: tuple[Side, Side]
    arms: Annotated[dict[Name, ArmTable], Field(min_length=1, max_length=MAX_ARMS)]
    areas: Annotated[dict[Name, AreaTable], Field(max_length=MAX_AREAS)] = Field(default_factory=dict)
    things: Annotated[dict[Name, ThingTable], Field(max_length=MAX_THINGS)] = Field(default_factory=dict)
    jobs: Annotated[dict[Name, JobTable], Field(max_length=MAX_JOBS)] = Field(default_factory=dict)

    @field_validator("arms", "areas", "things", "jobs", mode="before")
    @classmethod
    def _each_name_once(cls, table: Any) -> Any:
        names = [name.strip().lower() for name in table] if isinstance(table, dict) else []
        if twice := [name for name, count in Counter(names).items() if count > 1]:
            raise ValueError(f"`{twice[0]}` is given twice, in different spellings")
        return table
