"""Builds the sites that lie between the one that a station runs and the one in its file.

`without_restart` is as far as a running station can go, and `stricter` is as far as it goes without a yes.
"""

import math
from collections.abc import Callable, Mapping, Set
from dataclasses import replace
from typing import Any

from grids.route_graph import RouteGraph
from robots.site.changes import has_same_cells, is_replaced, listed
from robots.site.model import Approval, Site
from robots.site.robot import Robot
from robots.site.settings import Limits
from robots.site.zone import Zone

_READ_AT_START = {
    "name": "name",
    "model": "[model]",
    "memory": "[memory]",
    "api": "[api]",
    "vision": "[vision]",
    "simulation": "[simulation]",
    "knowledge": "knowledge",
    "group": "station.group",
    "keep_days": "station.keep_days",
}
"""The fields of a site that only a start reads, each with its key in the file."""
_STRICTER_WHEN_HIGHER = ("low_battery", "critical_battery", "flip_battery", "turning_radius_m")


def without_restart(running: Site, in_file: Site) -> tuple[Site, tuple[str, ...]]:
    """Return the file's site with the running one's values where only a start reads them, and name those."""
    waiting = [key for name, key in _READ_AT_START.items() if getattr(running, name) != getattr(in_file, name)]
    # A zone that is as it was keeps what has been worked out from it.
    zones = {
        name: old if (old := running.zones.get(name)) == zone and old else zone for name, zone in in_file.zones.items()
    }
    robots = dict(in_file.robots)
    for name in dict.fromkeys(name for site in (running, in_file) for name, zone in site.zones.items() if zone.layout):
        # A workspace is one simulation, which was opened with its robots in it.
        if not _is_same_workspace(running, in_file, name):
            waiting.append(f"the workspace {name} and its robots")
            zones.pop(name, None)
            robots = {key: robot for key, robot in robots.items() if robot.zone.name != name}
            robots |= {key: running.robots[key] for key in running.robots_in(name)}
        if old := running.zones.get(name):
            zones[name] = replace(old, aliases=zones.get(name, old).aliases)
    kept = {n: old for n, old in running.robots.items() if n in robots and not is_replaced(old, robots[n])}
    if cameras := [name for name, old in kept.items() if old.camera != robots[name].camera]:
        waiting.append(f"the camera of {listed(cameras)}")
    if any(old.sections != robots[name].sections for name, old in kept.items()):
        waiting.append("the tables of robot kinds")
    robots |= {
        n: replace(robots[n], camera=old.camera, vision=old.vision, sections=old.sections) for n, old in kept.items()
    }
    site = replace(in_file, **{name: getattr(running, name) for name in _READ_AT_START})
    return with_zones(replace(site, robots=robots), zones), tuple(waiting)


def stricter(running: Site, wanted: Site) -> Site:
    """Return the running site with all of `wanted` that only forbids something, or that only changes the picture."""
    zones = {name: _stricter_zone(zone, wanted.zones.get(name, zone)) for name, zone in running.zones.items()}
    robots = {name: _stricter_robot(robot, wanted.robots.get(name, robot)) for name, robot in running.robots.items()}
    leaving = running.robots.keys() - wanted.robots.keys()
    approvals = (_narrowed(approval, wanted.approvals, leaving) for approval in running.approvals)
    missions = tuple(own for own in running.missions if any(own.name in robot.skills for robot in robots.values()))
    site = replace(running, robots=robots, approvals=tuple(filter(None, approvals)), missions=missions)
    return with_zones(site, zones)


def with_zones(site: Site, zones: Mapping[str, Zone]) -> Site:
    """Give a site these zones. The robots of one zone share one `Zone`, by which others tell that they do."""
    robots = {name: replace(robot, zone=zones[robot.zone.name]) for name, robot in site.robots.items()}
    return replace(site, zones=zones, robots=robots)


def _is_same_workspace(running: Site, in_file: Site, name: str) -> bool:
    def described(site: Site) -> object:
        layout = site.zones[name].layout if name in site.zones else None
        return layout and (layout.edition, site.robots_in(name))

    pairs = ((running.robots[robot], in_file.robots[robot]) for robot in running.robots_in(name))
    return described(running) == described(in_file) and not any(is_replaced(*pair) for pair in pairs)


def _stricter_zone(old: Zone, new: Zone) -> Zone:
    zone = replace(
        old,
        clearance_m=max(old.clearance_m, new.clearance_m),
        robot_radius_m=max(old.robot_radius_m, new.robot_radius_m),
    )
    if not has_same_cells(old, new) or not _share_their_nodes(old.graph, new.graph):
        return zone
    blocked = (int.from_bytes(old.grid.blocked) | int.from_bytes(new.grid.blocked)).to_bytes(len(old.grid.blocked))
    slow = {cell: min(limit, old.speed_limits_m_s.get(cell, math.inf)) for cell, limit in new.speed_limits_m_s.items()}
    # Where a new stretch crosses an old one, the direction between the two forbids what either does.
    turned = {cell: step for cell, step in new.one_way.items() if _narrows(step, old.one_way.get(cell))}
    zone = replace(
        zone,
        grid=replace(old.grid, blocked=blocked),
        graph=old.graph and new.graph and _stricter_graph(old.graph, new.graph),
        one_way={**old.one_way, **turned},
        speed_limits_m_s={**old.speed_limits_m_s, **slow},
    )
    drawing: dict[str, Any] = {"outline": new.outline, "outline_m": new.outline_m, "unmasked": new.unmasked}
    return replace(zone, **drawing) if zone.grid == new.grid else zone


def _narrows(step: tuple[int, int], before: tuple[int, int] | None) -> bool:
    return before is None or all(then in (0, now) for then, now in zip(before, step, strict=True))


def _share_their_nodes(old: RouteGraph | None, new: RouteGraph | None) -> bool:
    """Tell whether one layout is the other with nodes added or removed, and not another drawing."""
    if old is None or new is None:
        return old is new
    return old.nodes.items() <= new.nodes.items() or new.nodes.items() <= old.nodes.items()


def _stricter_graph(old: RouteGraph, new: RouteGraph) -> RouteGraph:
    """Keep the edges that both layouts have, each at the lower of its speeds."""
    speeds: dict[tuple[str, str], float] = {}
    for edge in new.edges:
        speeds[edge.start, edge.end] = max(edge.max_speed_m_s, speeds.get((edge.start, edge.end), 0.0))
    kept = (edge for edge in old.edges if (edge.start, edge.end) in speeds)
    edges = (replace(e, max_speed_m_s=min(e.max_speed_m_s, speeds[e.start, e.end])) for e in kept)
    return replace(old, edges=tuple(edges))


def _stricter_robot(old: Robot, new: Robot) -> Robot:
    def strictest(key: str) -> Callable[[float, float], float]:
        return max if key in _STRICTER_WHEN_HIGHER else min

    limits = Limits(**{key: strictest(key)(limit, getattr(new.limits, key)) for key, limit in vars(old.limits).items()})
    if (old.kind, old.driver) != (new.kind, new.driver):
        return replace(old, limits=limits)
    # To lose a landing makes nothing safer. A skill that goes with the last charger waits for the yes to that.
    skills = {n: s for n, s in old.skills.items() if n in new.skills or s.protective or not s.offered(new)}
    if is_replaced(old, new):
        return replace(old, limits=limits, skills=skills)
    return replace(old, limits=limits, skills=skills, start=new.start, heading_deg=new.heading_deg)


def _narrowed(approval: Approval, wanted: tuple[Approval, ...], leaving: Set[str]) -> Approval | None:
    """Return what one of the wanted approvals still covers of this one. Robots that are to leave keep it till then."""
    shared = [
        Approval(
            approval.name,
            approval.sources & other.sources,
            approval.robots & (other.robots | leaving),
            approval.skills & other.skills,
        )
        for other in wanted
    ]
    widest = max(shared, key=lambda own: len(own.sources) * len(own.robots) * len(own.skills), default=None)
    return widest if widest and widest.sources and widest.robots and widest.skills else None
