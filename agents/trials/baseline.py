"""The baseline set of prompts, filled in for a course."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import pairwise
from string import Template
from typing import Literal

from agents.trials.course import Course, TrialPrompt, written
from agents.trials.knowledge import DATA
from backends.errors import InputError
from grids.grid import Cell
from grids.route import SIDES, NoRoute, Route, RouteRequest
from grids.search.manual_route import corners
from grids.search.planner import plan_route
from robots.site.table import Table
from robots.site.tomlfile import read_toml, validated
from robots.skills.navigation import SEARCH_S, deadline

_TOWARDS = {(-1, 0): "up", (1, 0): "down", (0, -1): "left", (0, 1): "right"}


class _Entry(Table):
    id: str
    text: str
    visit: Literal["all", "reversed", "first", "last", "ends"]
    strict: bool = False


class _File(Table):
    prompts: tuple[_Entry, ...]


def baseline_prompts(course: Course) -> tuple[TrialPrompt, ...]:
    """Return the baseline prompts that a route can meet on this course, so that a perfect planner scores in full."""

    @cache
    def route_through(names: tuple[str, ...], strict: bool) -> Route | NoRoute:
        stops = tuple(course.checkpoints[name] for name in names)
        return plan_route(course.grid, RouteRequest(course.start, stops, strict, strict), deadline(SEARCH_S))

    prompts = []
    away = tuple(name for name, cell in course.checkpoints.items() if cell != course.start)
    path = DATA / "baseline.toml"
    for entry in validated(path, read_toml(path), _File).prompts if away else ():
        names = _wanted(away)[entry.visit]
        if isinstance(route := route_through(names, entry.strict), Route):
            text = Template(entry.text).substitute(_about_stops(course, names) | _about_route(course, names, route))
            prompts.append(TrialPrompt(entry.id, text, names, entry.strict))
    if not prompts:
        cause = "the baseline set needs a checkpoint that can be reached from the start"
        raise InputError(course.name, "checkpoints", cause, "Add one to the map, or give a file of prompts.")
    return tuple(prompts)


def _wanted(names: tuple[str, ...]) -> Mapping[str, tuple[str, ...]]:
    ends = tuple(dict.fromkeys((names[0], names[-1])))
    return {"all": names, "reversed": names[::-1], "first": names[:1], "last": names[-1:], "ends": ends}


def _about_stops(course: Course, names: Sequence[str]) -> dict[str, str]:
    return {
        "names": " and ".join(filter(None, (", ".join(names[:-1]), names[-1]))),
        "sequence": ", then ".join(names),
        "cell": written(course.checkpoints[names[-1]]),
    }


def _about_route(course: Course, names: Sequence[str], route: Route) -> dict[str, str]:
    path, ends = route.path, corners(route.path)
    # Three cells make a prompt low-level, so a route with fewer corners is given cell by cell, from its start.
    spelled = ends if len(ends) >= 3 else path
    between = [cell for cell in path[1:] if cell not in course.checkpoints.values()] or path[1:]
    arrival = path.index(course.checkpoints[names[-1]])
    door = _step(path[arrival], path[arrival - 1])
    return {
        "corners": ", ".join(map(written, spelled)),
        "moves": "\n".join(f"move_to_cell row={row} col={col}" for row, col in ends),
        "steps": ", then ".join(_leg(here, there) for here, there in pairwise((path[0], *ends))),
        "waypoint": written(between[len(between) // 2]),
        "side": next(side for side, step in SIDES.items() if step == door),
    }


def _leg(here: Cell, there: Cell) -> str:
    return f"{abs(there[0] - here[0]) + abs(there[1] - here[1])} {_TOWARDS[_step(here, there)]}"


def _step(here: Cell, there: Cell) -> Cell:
    return (there[0] > here[0]) - (there[0] < here[0]), (there[1] > here[1]) - (there[1] < here[1])
