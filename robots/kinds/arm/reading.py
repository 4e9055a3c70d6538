"""Reads a scene file, and checks what its shape alone does not."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from robots.kinds.arm.bench import Area, Bench, Item, Job, JobStep
from robots.kinds.arm.design import WIDEST_M, Arm, Vector
from robots.kinds.arm.schema import MAX_THINGS, SCENE_VERSION, SceneFile, StepTable, ThingTable
from robots.kinds.arm.spots import handover_spots
from robots.plugin import InputError, did_you_mean, read_toml, validated

ARMS_APART_M = 0.55
GRIPPED_M = WIDEST_M - 0.02
TALLEST_STACK_M = 0.36
SLIMMEST_STACK = 9
"""Its height, in widths of its narrowest thing."""
_SIZES_M: Mapping[str, tuple[Vector, Vector, Vector]] = {
    "block": ((0.04, 0.04, 0.04), (0.02, 0.02, 0.02), (0.15, GRIPPED_M, 0.15)),
    "sponge": ((0.13, 0.04, 0.04), (0.08, 0.02, 0.03), (0.2, GRIPPED_M, 0.08)),
    "vessel": ((0.08, 0.08, 0.09), (0.05, 0.05, 0.08), (GRIPPED_M, GRIPPED_M, 0.14)),
    "box": ((0.22, 0.14, 0.06), (0.15, 0.1, 0.05), (0.3, 0.3, 0.07)),
    "bead": ((0.014, 0.014, 0.014), (0.012, 0.012, 0.012), (0.02, 0.02, 0.02)),
    "crumb": ((0.012, 0.012, 0.008), (0.008, 0.008, 0.008), (0.02, 0.02, 0.012)),
}
"""By shape: the usual size, the least and the most."""
_CONTAINERS = {"bead": "vessel", "block": "box"}
_VERBS = {
    "put": (("block", "sponge", "vessel"), {"onto"}),
    "open": (("box",), set()),
    "pour": (("vessel",), {"into", "over"}),
    "wipe": (("crumb",), {"into"}),
}
"""The shapes that each takes, and its other keys."""


def read_bench(path: Path, robots: Sequence[str]) -> Bench:
    """`robots` are the ids of the arms that the site puts at this bench."""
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
        jobs[name] = Job(name, phrases, steps)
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


def _step(bench: Bench, place: str, table: StepTable) -> JobStep:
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
    return JobStep(verb, given[verb], given.get("onto") or given.get("into", ""), given.get("over", ""))


def _check_steps(bench: Bench, place: str, steps: tuple[JobStep, ...]) -> None:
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
