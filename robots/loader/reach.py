"""Finds the places that a robot cannot reach or cannot come back from, with the search that the station uses."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from grids.frame import Position
from robots.site.robot import Robot
from robots.site.zone import Place, Zone

MAX_NAMED = 8


def reach_problems(robots: Iterable[Robot]) -> Iterator[tuple[str, str]]:
    """Yield each problem with the robot that has it. Robots that can reach each other's starts share one."""
    groups: list[list[Robot]] = []
    for robot in (robot for robot in robots if "goto" in robot.skills):
        if not (group := next((group for group in groups if _are_joined(group[0], robot)), [])):
            groups.append(group)
        group.append(robot)
    for first, *others in groups:
        also = f" The same goes for {_listed([robot.id for robot in others])}." if others else ""
        yield from ((first.id, text + also) for text in _problems(first.zone, first.zone.position_of(first.start)))


def shared_starts(robots: Iterable[Robot]) -> Iterator[tuple[str, str]]:
    """Yield each twin that would start in the cell of another, with the remedy."""
    first: dict[tuple[str, Position], str] = {}
    for robot in (robot for robot in robots if robot.simulated and robot.kind.drives):
        if (other := first.setdefault((robot.zone.name, robot.start), robot.id)) != robot.id:
            yield robot.id, f"it starts where {other} does. Give it a `start` of its own."


def _are_joined(one: Robot, other: Robot) -> bool:
    if one.zone.name != other.zone.name:
        return False
    here, there = one.zone.position_of(one.start), one.zone.position_of(other.start)
    return _leads(one.zone, here, there) and _leads(one.zone, there, here)


def _leads(zone: Zone, start: Position, goal: Position) -> bool:
    return start == goal or bool(zone.ways.open_way(zone.grid, start, goal))


def _problems(zone: Zone, start: Position) -> Iterator[str]:
    two_way = replace(zone, one_way={})
    cut_off: dict[tuple[bool, bool], list[Place]] = {}
    for place in zone.places.values():
        trips = [(start, zone.position_of(place))]
        trips += [trips[0][::-1]] * bool(zone.graph or zone.one_way)
        if trip := next((trip for trip in trips if not _leads(zone, *trip)), None):
            by_stretch = bool(zone.one_way) and _leads(two_way, *trip)
            cut_off.setdefault((trip is trips[0], by_stretch), []).append(place)
    for (outward, by_stretch), places in cut_off.items():
        names = _listed([place.name for place in places])
        problem = f"no route leads from its start to {names}" if outward else f"no route leads back from {names}"
        yield f"{problem}. {_remedy(zone, places, by_stretch=by_stretch)}"


def _remedy(zone: Zone, places: Sequence[Place], *, by_stretch: bool) -> str:
    if by_stretch:
        return f"A one-way stretch bars the way; change `zones.{zone.name}.one_way`."
    if not zone.graph:
        return "Open a way in the map, or use a smaller `cell_m` or `robot_radius_m`."
    own = next((place.name for place in places if place.name in zone.own_places), None)
    otherwise = f'drop a place with `places."{own}" = false`' if own else "move the place"
    return f"No lane of the layout runs that way; add one, change `start`, or {otherwise}."


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:MAX_NAMED]) + f" and {len(names) - MAX_NAMED} more" * (len(names) > MAX_NAMED)
