"""The site file's `[vision.bales]` table: forklifts pick and place by sight."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from fnmatch import fnmatch
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from robots.kinds.forklift.markers import DICTIONARIES
from robots.kinds.forklift.storage import storage_in
from robots.plugin import AnyCase, InputError, SiteSection, Table, did_you_mean
from robots.plugin.vision import ModelName, VisionModel, detector_model

if TYPE_CHECKING:
    from robots.plugin import Robot

CLEAR_M = 0.06
"""How far above its rest a bale is carried in and out."""
FLOOR_CLEAR_M = 0.1
"""How far above the floor a bale is driven about."""
Size = Annotated[float, Field(ge=0.1, le=3)]
Travel = Annotated[float, Field(gt=0, le=10)]


def _dictionary(name: str) -> str:
    if (name := name.removeprefix("dict_")) not in DICTIONARIES:
        raise ValueError(f"it must be one of {', '.join(DICTIONARIES)}")
    return name


class MastSettings(Table):
    """The mast's travel, beyond which no command is sent.

    The camera shifts sideways with the mast, and does not rise.
    """

    clamp_m: Annotated[float, Field(ge=-3, le=3)] = 0.25
    """How far the middle of the clamp is ahead of the forklift's centre, when it is drawn in."""
    side_m: Travel = 0.9
    lift_m: Travel = 1.9
    reach_m: Travel = 1.3
    speed_m_s: Annotated[float, Field(ge=0.02, le=2)] = 0.5
    """The mast's speed, which the robot's own `speed_m_s` caps."""


class TruckSettings(Table):
    """The truck's bed and marker.

    The stacks stand in one row along the edge of the bed, with the marker below the middle of the row.
    """

    stacks: Annotated[int, Field(ge=1, le=20)] = 3
    gap_m: Annotated[float, Field(ge=0.03, le=1)] = 0.1
    inset_m: Annotated[float, Field(ge=0, le=2)] = 0.05
    """The distance from the marker back to the bales' faces."""
    bed_m: Annotated[float, Field(ge=0, le=3)] = 0.4
    """The bed's height above the floor. It only tells how many layers a stack has, so it may be rough."""
    dictionary: Annotated[str, AnyCase, AfterValidator(_dictionary)] = "4x4_50"
    marker: Annotated[int, Field(ge=0)] = 0
    marker_m: Annotated[float, Field(ge=0.03, le=2)] = 0.24
    """The side of the marker's black square."""
    marker_below_m: Annotated[float, Field(ge=0, le=3)] = 0.2
    """The distance from the top of the bed down to the marker's centre."""

    @model_validator(mode="after")
    def _in_dictionary(self) -> Self:
        if self.marker >= (count := DICTIONARIES[self.dictionary]):
            raise ValueError(f"its `marker` must be from 0 to {count - 1} in the dictionary {self.dictionary}")
        return self


class BaleSettings(Table):
    """The site file's `[vision.bales]`."""

    robots: tuple[str, ...] = ("*",)
    detector: ModelName | None = None
    """The model that finds bales. Without one, only the simulator's bales are found, by their colour."""
    label: Annotated[str, AnyCase, AfterValidator(lambda label: label.replace("_", " "))] = "bale"
    min_score: Annotated[float, Field(ge=0.05, le=0.99)] = 0.5
    width_m: Size = 0.4
    height_m: Size = 0.3
    length_m: Size = 0.5
    """A bale's length, which points away from the forklift."""
    layers: Annotated[int, Field(ge=1, le=20)] = 4
    looks: Annotated[int, Field(ge=1, le=10)] = 5
    """The most looks that a forklift takes to align. With one, the alignment is not checked."""
    aligned_m: Annotated[float, Field(ge=0.002, le=0.1)] = 0.015
    """The mast is aligned once a further look finds it this close."""
    pile_m: Annotated[float, Field(ge=0.2, le=10)] = 1.0
    """The side of a pile's square. Bales outside it belong to other piles."""
    mast: MastSettings = MastSettings()
    truck: TruckSettings = TruckSettings()

    @model_validator(mode="after")
    def _within_travel(self) -> Self:
        if self.slots_m[0] > self.mast.side_m:
            raise ValueError(f"its truck's outer stacks need a `mast.side_m` of at least {self.slots_m[0]:.2f}")
        if (top_m := self.truck.bed_m + (self.layers - 0.5) * self.height_m + CLEAR_M) > self.mast.lift_m + 1e-9:
            raise ValueError(f"its truck's top layer needs a `mast.lift_m` of at least {top_m:.2f}")
        return self

    @property
    def carry_m(self) -> float:
        """The height of the clamp's middle while the forklift drives."""
        return self.height_m / 2 + FLOOR_CLEAR_M

    @property
    def slots_m(self) -> tuple[float, ...]:
        """How far to the left of the marker each of the truck's stacks stands, the leftmost first."""
        count = self.truck.stacks
        return tuple(((count - 1) / 2 - slot) * (self.width_m + self.truck.gap_m) for slot in range(count))


def sight_settings(robot: Robot) -> BaleSettings | None:
    """Return the site's settings if this robot handles bales by sight, else None."""
    settings = robot.section(BaleSettings)
    if settings and _handles(robot) and any(_is_named(robot.id, name) for name in settings.robots):
        return settings
    return None


def check_sight(
    path: Path,
    settings: BaleSettings,
    robots: Mapping[str, Robot],
) -> None:
    """Check that each forklift that the settings name can work by sight. Raises `InputError`."""
    forklifts = [robot.id for robot in robots.values() if _handles(robot)]
    for name in settings.robots:
        if not any(_is_named(forklift, name) for forklift in forklifts):
            cause, remedy = f"`{name}` names no forklift that handles bales", did_you_mean(name, forklifts)
            raise InputError(path, "vision.bales.robots", cause, remedy or "Add one, in a zone with `storage`.")
    for robot in filter(sight_settings, robots.values()):
        driver, storage = robot.kind.drivers.get(robot.driver), storage_in(robot.zone)
        if driver and not driver.mast:
            cause = f"the driver {robot.driver} of {robot.id} has no mast commands and gives no depth"
            raise InputError(path, "vision.bales.robots", cause, "List only the forklifts that can work by sight.")
        if settings.detector is None and not robot.simulated:
            remedy = f"{robot.id} is a real robot, so name an ONNX model that knows your bales."
            raise InputError(path, "vision.bales.detector", "it is missing", remedy)
        if robot.camera.height_m is None:
            remedy = "Say where its camera sits, as in `camera = { height_m = 0.85, forward_m = -0.4, fov_deg = 100 }`."
            raise InputError(path, f"robots.{robot.id}.camera.height_m", "it is missing", remedy)
        if storage and storage.truck.heading_deg is None:
            key = f"zones.{robot.zone.name}.storage.truck_heading_deg"
            raise InputError(path, key, "it is missing", "A forklift has to face the truck to see it.")
        if storage and storage.truck.capacity > (room := settings.truck.stacks * settings.layers):
            cause = f"the truck's {settings.truck.stacks} stacks of {settings.layers} layers hold only {room} bales"
            remedy = "Lower it, or raise `layers` or `truck.stacks` in `[vision.bales]`."
            raise InputError(path, f"zones.{robot.zone.name}.storage.truck_capacity", cause, remedy)


def _handles(robot: Robot) -> bool:
    return storage_in(robot.zone) is not None and not robot.skills.keys().isdisjoint(
        ("load", "unload", "move_pile_to_truck")
    )


def _is_named(robot: str, pattern: str) -> bool:
    return fnmatch(robot.lower(), pattern.strip().lower())


def _vision_models(robot: Robot) -> Iterator[VisionModel]:
    if (settings := sight_settings(robot)) and settings.detector:
        yield detector_model("bales", settings.detector, settings.label)


BY_SIGHT = SiteSection("vision.bales", BaleSettings, check_sight, _vision_models)
