"""The scene file: its shape, its checks and its handover spots. Lengths are in metres, from the bench's bottom left."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints, field_validator

from robots.kinds.arm.bench import LEVEL, WIDEST_M, Area, Arm, Bench, BenchJob, BenchStep, Item, Point, Vector
from robots.plugin import AnyCase, InputError, Table, did_you_mean, read_toml, validated

SCENE_VERSION = 1
MAX_ARMS, MAX_THINGS, MAX_AREAS, MAX_JOBS, MAX_STEPS = 8, 120, 40, 20, 40

Name = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, pattern=r"^\w[\w .'&-]{0,39}$")]
Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=120)]
Coordinate = Annotated[float, Field(ge=0, le=10)]
OnBench = tuple[Coordinate, Coordinate]
Side = Annotated[float, Field(ge=0.02, le=10)]
Extent = Annotated[float, Field(ge=0.005, le=0.4)]
Shape = Literal["block", "sponge", "vessel", "box", "bead", "crumb"]
Colour = Literal["red", "green", "blue", "yellow", "magenta", "cyan", "white"]


class ArmTable(Table):
    """The scene file's `[arms.NAME]`."""

    at: OnBench
    facing_deg: Annotated[float, Field(ge=-360, le=360)] | None = None
    reach_m: Annotated[float, Field(ge=0.45, le=0.9)] = 0.6


class AreaTable(Table):
    """The scene file's `[areas.NAME]`."""

    at: OnBench
    size: tuple[Side, Side]
    stack: bool = False
    aliases: tuple[Name, ...] = ()


class ThingTable(Table):
    """The scene file's `[things.NAME]`."""

    shape: Annotated[Shape, AnyCase] = "block"
    size: tuple[Extent, Extent, Extent] | None = None
    colour: Annotated[Colour, AnyCase] = "white"
    count: Annotated[int, Field(ge=1, le=MAX_THINGS)] = 1
    at: OnBench | None = None
    scatter: tuple[Coordinate, Coordinate] = (0.0, 0.0)
    inside: Name | None = None
    heading_deg: Annotated[float, Field(ge=-360, le=360)] = 0.0
    scatter_deg: Annotated[float, Field(ge=0, le=360)] = 0.0
    aliases: tuple[Name, ...] = ()


class StepTable(Table):
    """One of a job's `steps` in the scene file."""

    put: Name | None = None
    open: Name | None = None
    pour: Name | None = None
    wipe: Name | None = None
    onto: Name | None = None
    into: Name | None = None
    over: Name | None = None


class JobTable(Table):
    """The scene file's `[jobs.NAME]`."""

    phrases: dict[Name, Annotated[tuple[Phrase, ...], Field(max_length=40)]] = Field(default_factory=dict)
    steps: Annotated[tuple[StepTable, ...], Field(min_length=1, max_length=MAX_STEPS)]


class SceneFile(Table):
    """A whole scene file, version 1."""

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


ARMS_APART_M = 0.55
GRIPPED_M = WIDEST_M - 0.02
TALLEST_STACK_M = 0.36
SLIMMEST_STACK = 9
"""The greatest height of a stack, in widths of its narrowest thing."""
_SIZES_M: Mapping[str, tuple[Vector, Vector, Vector]] = {
    "block": ((0.04, 0.04, 0.04), (0.02, 0.02, 0.02), (0.15, GRIPPED_M, 0.15)),
    "sponge": ((0.13, 0.04, 0.04), (0.08, 0.02, 0.03), (0.2, GRIPPED_M, 0.08)),
    "vessel": ((0.08, 0.08, 0.09), (0.05, 0.05, 0.08), (GRIPPED_M, GRIPPED_M, 0.14)),
    "box": ((0.22, 0.14, 0.06), (0.15, 0.1, 0.05), (0.3, 0.3, 0.07)),
    "bead": ((0.014, 0.014, 0.014), (0.012, 0.012, 0.012), (0.02, 0.02, 0.02)),
    "crumb": ((0.012, 0.012, 0.008), (0.008, 0.008, 0.008), (0.02, 0.02, 0.012)),
}
"""The usual, least and greatest size of each shape."""
_CONTAINERS = {"bead": "vessel", "block": "box"}
_VERBS = {
    "put": (("block", "sponge", "vessel"), {"onto"}),
    "open": (("box",), set()),
    "pour": (("vessel",), {"into", "over"}),
    "wipe": (("crumb",), {"into"}),
}
"""The shapes that each verb takes, and its other keys."""


def read_bench(path: Path, robots: Sequence[str]) -> Bench:
    """Read a scene file, given the ids of the arms that the site puts at this bench. Raises `InputError`."""
    data = read_toml(path)
    if (version := next((v for k, v in data.items() if k.lower() == "version"), None)) != SCENE_VERSION:
        cause = "it is missing" if version is None else f"version {version!r} is not known"
        raise InputError(path, "version", cause, f"This Watchfloor reads `version = {SCENE_VERSION}`.")
    file = validated(path, data, SceneFile)
    if (count := sum(thing.count for thing in file.things.values())) > MAX_THINGS:
        raise InputError(path, "things", f"there are {count}, and the limit is {MAX_THINGS}")
    items = [item for sort, table in file.things.items() for item in _items(path, sort, table, file)]
    areas = {name: Area(name, a.at, a.size, a.stack, aliases=a.aliases) for name, a in file.areas.items()}
    bench = Bench(path, file.bench, _arms(path, file, robots), areas, {item.name: item for item in items}, {})
    spots = handover_spots(bench)
    _check_names(path, [*areas, *spots, *file.things, *(item.name for item in items if item.name != item.sort)])
    for group, tables in (("arms", file.arms), ("areas", file.areas), ("things", file.things)):
        for name, table in tables.items():
            if table.at and not bench.holds(table.at):
                remedy = f"The bench is {file.bench[0]:g} m by {file.bench[1]:g} m."
                raise InputError(path, f"{group}.{name}.at", "it is off the bench", remedy)
    jobs = {}
    for name, job in file.jobs.items():
        steps = tuple(_step(bench, f"jobs.{name}.steps[{n}]", step) for n, step in enumerate(job.steps, 1))
        _check_steps(bench, f"jobs.{name}.steps", steps)
        phrases: dict[str, tuple[str, ...]] = {"en": (name,)}
        for tag, listed in job.phrases.items():
            language = tag.replace("_", "-").partition("-")[0]
            phrases[language] = phrases.get(language, ()) + listed
        jobs[name] = BenchJob(name, phrases, steps)
    return replace(bench, areas=areas | spots, jobs=jobs)


def _check_names(path: Path, names: list[str]) -> None:
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(path, "", f"`{twice[0]}` names two things, areas or handover spots", "Rename one.")


def _arms(path: Path, file: SceneFile, robots: Sequence[str]) -> dict[str, Arm]:
    ids = {robot.lower(): robot for robot in robots}
    arms = {}
    for name, table in file.arms.items():
        if name not in ids:
            raise InputError(path, f"arms.{name}", "the site has no such arm in this zone", did_you_mean(name, ids))
        arm = Arm(ids[name], table.at, math.radians(table.facing_deg or 0), table.reach_m)
        if table.facing_deg is None:
            arm = replace(arm, facing_rad=arm.bearing_rad((file.bench[0] / 2, file.bench[1] / 2)))
        arms[arm.id] = arm
    if missing := [robot for robot in robots if robot not in arms]:
        raise InputError(path, "arms", f"the site's {missing[0]} has no place", f"Add [arms.{missing[0]}].")
    for one, other in combinations(arms.values(), 2):
        if one.distance_m(other.at_m) < ARMS_APART_M - 1e-9:
            remedy = f"Arms stand at least {ARMS_APART_M} m apart."
            raise InputError(path, f"arms.{other.id}.at", f"it is too near {one.id}", remedy)
    return arms


def _items(path: Path, sort: str, table: ThingTable, file: SceneFile) -> Iterator[Item]:
    place, (usual, least, most) = f"things.{sort}", _SIZES_M[table.shape]
    size = table.size or usual
    if not all(low <= side <= high + 1e-9 for low, side, high in zip(least, size, most, strict=True)):
        low, high = (" by ".join(f"{side:g}" for side in sides) for sides in (least, most))
        raise InputError(path, f"{place}.size", "the arms cannot handle it", f"A {table.shape} is {low} to {high} m.")
    if table.shape in ("vessel", "bead") and size[0] != size[1]:
        raise InputError(path, f"{place}.size", f"a {table.shape} is round", "Give its diameter twice.")
    if (table.at is None) == (table.inside is None):
        raise InputError(path, place, "it needs one place", "Give either `at` or `inside`.")
    if table.inside:
        shape = _CONTAINERS.get(table.shape)
        fitting = [name for name, other in file.things.items() if other.shape == shape and other.count == 1]
        if table.inside not in fitting:
            remedy = did_you_mean(table.inside, fitting) or "A block can be inside a box, and a bead inside a vessel."
            raise InputError(path, f"{place}.inside", f"a {table.shape} cannot be inside `{table.inside}`", remedy)
    angles = math.radians(table.heading_deg), math.radians(table.scatter_deg)
    for number in range(1, table.count + 1):
        name = sort if table.count == 1 else f"{sort} {number}"
        yield Item(
            name, sort, table.shape, size, table.colour, table.at, table.scatter, table.inside, *angles, table.aliases
        )


def _step(bench: Bench, place: str, table: StepTable) -> BenchStep:
    given = table.model_dump(exclude_none=True)
    if len(verbs := [verb for verb in _VERBS if verb in given]) != 1:
        raise InputError(bench.path, place, "a step does one thing", f"Give one of: {', '.join(_VERBS)}.")
    verb, (shapes, keys) = verbs[0], _VERBS[verbs[0]]
    if given.keys() - {verb} != keys:
        wanted = " and ".join(f"`{key}`" for key in sorted(keys)) or "no other key"
        raise InputError(bench.path, place, f"`{verb}` takes {wanted}")
    sorts = {item.sort for item in bench.items.values() if item.shape in shapes}
    vessels = {item.name for item in bench.items.values() if item.shape == "vessel"} - {given[verb]}
    for key, name in given.items():
        known = sorts if key == verb else vessels if (verb, key) == ("pour", "into") else set(bench.areas)
        if name not in known:
            raise InputError(bench.path, f"{place}.{key}", f"`{name}` does not fit here", did_you_mean(name, known))
    if verb == "wipe" and not any(item.shape == "sponge" for item in bench.items.values()):
        raise InputError(bench.path, place, "there is nothing to wipe with", 'Add a thing with `shape = "sponge"`.')
    if verb == "pour" and not any(item.inside == given[verb] for item in bench.items.values()):
        remedy = f'Add a thing with `shape = "bead"` and `inside = "{given[verb]}"`.'
        raise InputError(bench.path, f"{place}.pour", f"`{given[verb]}` is empty", remedy)
    return BenchStep(verb, given[verb], given.get("onto") or given.get("into", ""), given.get("over", ""))


def _check_steps(bench: Bench, place: str, steps: tuple[BenchStep, ...]) -> None:
    done = [(step.verb, step.sort) for step in steps]
    if twice := [pair for pair in done if done.count(pair) > 1]:
        raise InputError(bench.path, place, "two steps {} `{}`".format(*twice[0]), "Keep one.")
    for area in bench.areas.values():
        sorts = [step.sort for step in steps if step.verb == "put" and step.target == area.name]
        if area.stack and sorts:
            _check_stack(bench, place, area, [item for sort in sorts for item in bench.of_sort(sort)])


def _check_stack(bench: Bench, place: str, area: Area, items: list[Item]) -> None:
    if others := [item for item in items if item.shape != "block"]:
        raise InputError(bench.path, place, f"`{others[0].sort}` cannot go on `{area.name}`", "Only blocks stack.")
    height_m = sum(item.size_m[2] for item in items)
    most_m = min(TALLEST_STACK_M, SLIMMEST_STACK * min(side for item in items for side in item.size_m[:2]))
    if height_m > most_m + 1e-9:
        cause = f"`{area.name}` would be {height_m:.2f} m high"
        raise InputError(bench.path, place, cause, f"The arms stack these things up to {most_m:.2f} m.")


SPOTS_A_PAIR = 3
SPOT_M = 0.08
_APART_M = 0.13
_FROM_BASES_M = 0.3
_STEP_M = 0.02


def handover_spots(bench: Bench) -> dict[str, Area]:
    spots: list[Area] = []
    fixed = [item for item in bench.items.values() if item.at_m and not any(item.scatter_m)]
    large = [item for item in bench.items.values() if item.at_m and item.shape != "block"]
    for one, other in combinations(bench.arms.values(), 2):
        before = len(spots)
        # Scattered things keep off the spots, but the large ones crowd them, so their ground is the last resort.
        for avoided in ([*fixed, *large], fixed):
            for point in _between(one, other):
                if len(spots) < before + SPOTS_A_PAIR and _is_clear(bench, point, spots, avoided):
                    spots.append(Area(f"spot {len(spots) + 1}", point, (SPOT_M, SPOT_M), handover=True))
            if len(spots) > before:
                break
    return {spot.name: spot for spot in spots}


def _between(one: Arm, other: Arm) -> Iterator[Point]:
    """List points that both arms reach, on the line that is as far from one as from the other, from the middle out."""
    across = one.bearing_rad(other.at_m) + math.pi / 2
    x, y = one.towards(across - math.pi / 2, one.distance_m(other.at_m) * one.reach_m / (one.reach_m + other.reach_m))
    for step in sorted(range(-45, 46), key=abs):
        point = x + step * _STEP_M * math.cos(across), y + step * _STEP_M * math.sin(across)
        if one.reaches(point, LEVEL, 0.01) and other.reaches(point, LEVEL, 0.01):
            yield point


def _is_clear(bench: Bench, point: Point, spots: list[Area], avoided: list[Item]) -> bool:
    return (
        bench.holds(point, SPOT_M)
        and all(arm.distance_m(point) >= _FROM_BASES_M for arm in bench.arms.values())
        and all(area.outside_m(point) >= 0.1 for area in bench.areas.values())
        and all(math.dist(spot.at_m, point) >= _APART_M for spot in spots)
        and all(
            Area("", item.at_m or point, item.scatter_m).outside_m(point) >= item.radius_m + SPOT_M for item in avoided
        )
    )
