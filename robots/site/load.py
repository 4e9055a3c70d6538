"""From a site file to a `Site`, with every name and cell checked against the rest."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from itertools import product
from pathlib import Path
from typing import Any

from backends.chat.endpoint import USUAL_KEY_ENV
from backends.errors import InputError
from grids.formats.load import DEFAULT_CELL_M, Map, fitted, load_map
from grids.grid import Cell, Grid
from robots.core.text import did_you_mean, keep_secret
from robots.core.workspace import Layout
from robots.kind import SIMULATED, DriverType, Kind, kind_names, load_kind
from robots.missions.pool import read_pool, with_missions
from robots.site import schema
from robots.site.bales import check_sight
from robots.site.crowd import placed
from robots.site.driving import check_camera_source, driver_settings
from robots.site.model import (
    Alerting,
    Approval,
    Limits,
    Place,
    Robot,
    Simulation,
    Site,
    Stack,
    Storage,
    Zone,
    pile_name,
)
from robots.site.tomlfile import read_toml, validated
from robots.site.workspaces import base_cell, blank_map, read_layout
from robots.skills.navigation import heading_between
from robots.skills.person import PERSON_STEPS
from robots.skills.skill import Skill


def load_site(path: Path) -> Site:
    """Raises `InputError` with the file, the key and the remedy."""
    return _Builder(path, checked_file(path)).site()


def site_from(path: Path, data: dict[str, Any]) -> Site:
    """As if the file held this."""
    return _Builder(path, validated(path, data, schema.SiteFile)).site()


def checked_file(path: Path) -> schema.SiteFile:
    data = read_toml(path)
    version = next((value for key, value in data.items() if key.lower() == "version"), None)
    if str(version) != str(schema.SITE_VERSION):
        newer = isinstance(version, int) and version > schema.SITE_VERSION
        cause = "it is missing" if version is None else f"this release reads version {schema.SITE_VERSION} only"
        remedy = "Upgrade Watchfloor." if newer else f"Put `version = {schema.SITE_VERSION}` on the first line."
        raise InputError(path, "version", cause, remedy)
    return validated(path, data, schema.SiteFile)


@dataclass(frozen=True)
class _Builder:
    path: Path
    file: schema.SiteFile

    def site(self) -> Site:
        file = self.file
        layouts = {name: self._layout(name, table) for name, table in file.zones.items()}
        maps = {name: self._map(name, table, layouts[name]) for name, table in file.zones.items()}
        zones = {n: replace(self._zone(n, table, maps[n]), layout=layouts[n]) for n, table in file.zones.items()}
        robots = {name: self._robot(name, table, zones, maps) for name, table in file.robots.items()}
        self._distinct(
            [(f"zones.{zone.name}", (zone.name, *zone.aliases)) for zone in zones.values()]
            + [(f"robots.{robot.id}", (robot.id, *robot.aliases)) for robot in robots.values()]
        )
        if file.vision.bales:
            check_sight(self.path, file.vision.bales, robots)
        missions = read_pool(self.path.parent / file.missions.replace("\\", "/")) if file.missions else ()
        robots = with_missions(robots, missions)
        knowledge = self.path.parent / file.knowledge if file.knowledge else None
        if knowledge and not knowledge.is_dir():
            raise InputError(self.path, "knowledge", f"there is no folder {knowledge}", "Create it, or remove the key.")
        # A user name is often a common word, such as "user", and hiding it would spoil every text that holds it.
        logins = (name for r in robots.values() for secret, name in r.secret_env.items() if secret != "username")
        keys = (*(model.api_key_env for model in (file.model, *file.model.named.values())), *USUAL_KEY_ENV.values())
        for variable in (*keys, *logins, file.alerts.webhook_url_env, file.alerts.webhook_token_env):
            keep_secret(os.environ.get(variable or "", "").strip())
        people = [
            placed(self.path, f"simulation.people[{n}]", p, zones) for n, p in enumerate(file.simulation.people, 1)
        ]
        return Site(
            name=file.name,
            path=self.path,
            zones=zones,
            robots=robots,
            model=file.model,
            memory=file.memory,
            voice=file.voice,
            vision=file.vision,
            group=file.station.group,
            keep_days=file.station.keep_days,
            approvals=tuple(self._approval(n, table, robots) for n, table in enumerate(file.approvals, 1)),
            simulation=Simulation(**file.simulation.model_dump(exclude={"people"}), people=tuple(people)),
            alerts=Alerting(**file.alerts.model_dump()),
            language=file.language,
            proposal_s=file.proposal_s,
            knowledge=knowledge,
            missions=missions,
        )

    def _layout(self, name: str, table: schema.ZoneTable) -> Layout | None:
        kinds = {
            robot: load_kind(self._known(f"robots.{robot}.kind", own.kind, "robot kind", kind_names()))
            for robot, own in self.file.robots.items()
            if own.zone.casefold() == name.casefold()
        }
        return read_layout(self.path, name, table, kinds)

    def _map(self, name: str, table: schema.ZoneTable, layout: Layout | None) -> Map:
        if layout:
            return blank_map(layout)
        if table.map is None:
            raise InputError(self.path, f"zones.{name}.map", "it is missing", "Add `map`.")
        path = self.path.parent / table.map.replace("\\", "/")
        if not path.is_file():
            remedy = "Give the map's path, relative to the site file."
            raise InputError(self.path, f"zones.{name}.map", f"there is no file {path}", remedy)
        floor = load_map(path)
        try:
            return fitted(floor, table.cell_m, table.robot_radius_m)
        except ValueError as error:
            raise InputError(self.path, f"zones.{name}.cell_m", str(error)) from None

    def _zone(self, name: str, table: schema.ZoneTable, floor: Map) -> Zone:
        key = f"zones.{name}"
        places = {label: Place(label, cell, checkpoint=True) for label, cell in floor.checkpoints.items()}
        for label, named in table.places.items():
            places[label] = Place(label, named.cell, named.aliases, checkpoint=label in floor.checkpoints)
        self._distinct((f"{key}.places.{place.name}", (place.name, *place.aliases)) for place in places.values())
        storage = self._storage(f"{key}.storage", table.storage, floor.grid, places) if table.storage else None
        piles = [stack.cell for stack in storage.stacks.values() if stack is not storage.truck] if storage else []
        grid = floor.grid.with_obstacles(piles)
        for place in places.values():
            self._free(f"{key}.places.{place.name}", place.cell, grid)
        for stack in storage.stacks.values() if storage else ():
            self._free(f"{key}.storage.approach", stack.approach, grid)
        charger = self._known(f"{key}.charger", table.charger, "place", places) if table.charger else None
        return Zone(name, grid, floor.cell_m or DEFAULT_CELL_M, places, charger, storage, table.aliases, floor.origin)

    def _storage(self, key: str, table: schema.StorageTable, grid: Grid, places: Mapping[str, Place]) -> Storage:
        for stack, bales, most in (
            ("pile", table.pile_bales, table.pile_capacity),
            ("truck", table.truck_bales, table.truck_capacity),
        ):
            if bales > most:
                raise InputError(self.path, f"{key}.{stack}_bales", "it exceeds the capacity", f"Use at most {most}.")
        dock = places[self._known(f"{key}.truck", table.truck, "place", places)]
        truck = Stack(dock.name, dock.cell, dock.cell, table.truck_bales, table.truck_capacity, table.truck_heading_deg)
        stacks, facing_deg = {truck.name: truck}, heading_between(table.approach, (0, 0))
        for aisle, pile in product(range(table.aisles), range(table.piles)):
            row, col = (table.first_pile[i] + aisle * table.aisle_step[i] + pile * table.pile_step[i] for i in (0, 1))
            name = pile_name(aisle + 1, pile + 1)
            if not grid.holds((row, col)):
                remedy = "Check `first_pile`, `aisle_step` and `pile_step`."
                raise InputError(self.path, key, f"{name} would be at ({row},{col}), off the map", remedy)
            approach = (row + table.approach[0], col + table.approach[1])
            stacks[name] = Stack(name, (row, col), approach, table.pile_bales, table.pile_capacity, facing_deg)
        rest = self._known(f"{key}.rest", table.rest, "place", places) if table.rest else None
        return Storage(table.aisles, table.piles, stacks, truck, rest)

    def _robot(self, name: str, table: schema.RobotTable, zones: Mapping[str, Zone], maps: Mapping[str, Map]) -> Robot:
        key = f"robots.{name}"
        kind = load_kind(self._known(f"{key}.kind", table.kind, "robot kind", kind_names()))
        zone = zones[self._known(f"{key}.zone", table.zone, "zone", zones)]
        driver = self._known(f"{key}.driver", table.driver, f"{kind.name} driver", [SIMULATED, *kind.drivers])
        like = self._known(f"{key}.like", table.like, f"{kind.name} driver", kind.drivers) if table.like else driver
        options, driven = driver_settings(self.path, key, table, kind.drivers.get(like))
        check_camera_source(self.path, key, table)
        start = base_cell(zone.layout, name) if zone.layout else table.start or maps[zone.name].start
        if start is None:
            raise InputError(self.path, f"{key}.start", "it is missing", "Add `start = [row, column]`.")
        self._free(f"{key}.start", start, zone.grid)
        robot = Robot(
            id=name,
            kind=kind,
            zone=zone,
            skills=self._skills(key, table, kind, kind.drivers.get(like), driven),
            limits=self._limits(f"{key}.limits" if table.limits.model_fields_set else "limits", table.limits),
            start=start,
            heading_deg=table.heading_deg % 360,
            driver=driver,
            address=table.address,
            aliases=table.aliases,
            secret_env=table.secret_env,
            options=options,
            emulated=table.emulated,
            camera=table.camera,
            vision=self.file.vision,
        )
        return replace(robot, skills={name: skill for name, skill in robot.skills.items() if skill.offered(robot)})

    def _skills(
        self, key: str, table: schema.RobotTable, kind: Kind, driver: DriverType | None, driven: frozenset[str] | None
    ) -> dict[str, Skill]:
        skills = {s.name: s for s in kind.skills if driven is None or s.name in driven or s.name == "stop"}
        for name, need in driver.needs.items() if driver else ():
            if name in skills:
                skills[name] = replace(skills[name], needs=(*skills[name].needs, need))
        if table.skills is not None:
            allowed = {"stop", *(self._known(f"{key}.skills", name, "skill", skills) for name in table.skills)}
            skills = {name: skill for name, skill in skills.items() if name in allowed}
        guarded = {name: replace(s, needs=s.needs + kind.guards) if s.moves else s for name, s in skills.items()}
        return guarded | {step.name: step for step in PERSON_STEPS if step.name not in guarded}

    def _limits(self, key: str, own: schema.LimitsTable) -> Limits:
        given = self.file.limits.model_dump(exclude_none=True) | own.model_dump(exclude_none=True)
        limits = Limits(**given)
        if "speed_m_s" not in given:
            limits = replace(limits, speed_m_s=min(limits.speed_m_s, limits.max_speed_m_s))
        for lower, upper in (("speed_m_s", "max_speed_m_s"), ("critical_battery", "low_battery")):
            if getattr(limits, lower) > getattr(limits, upper):
                remedy = f"Use at most {getattr(limits, upper):g}."
                raise InputError(self.path, f"{key}.{lower}", f"it is above `{upper}`", remedy)
        return limits

    def _approval(self, number: int, table: schema.ApprovalTable, robots: Mapping[str, Robot]) -> Approval:
        key = f"approvals[{number}]"
        covered: set[str] = set()
        for pattern in table.robots:
            matches = [name for name in robots if fnmatch(name.lower(), pattern.lower())]
            covered.update(matches or [self._known(f"{key}.robots", pattern, "robot", robots)])
        known = {name for robot in covered for name in robots[robot].skills} - {"set_mode"}
        skills = frozenset(self._known(f"{key}.skills", name, "skill to approve", known) for name in table.skills)
        return Approval(table.name, frozenset(table.sources), frozenset(covered), skills)

    def _known(self, key: str, name: str, what: str, known: Iterable[str]) -> str:
        by_fold = {candidate.casefold(): candidate for candidate in known}
        if name.casefold() not in by_fold:
            raise InputError(self.path, key, f"there is no {what} `{name}`", did_you_mean(name, by_fold.values()))
        return by_fold[name.casefold()]

    def _free(self, key: str, cell: Cell, grid: Grid) -> None:
        where = f"({cell[0]},{cell[1]})"
        if not grid.holds(cell):
            remedy = f"Rows run from 0 to {grid.rows - 1} and columns from 0 to {grid.cols - 1}."
            raise InputError(self.path, key, f"{where} is off the map", remedy)
        if not grid.is_free(cell):
            raise InputError(self.path, key, f"{where} is an obstacle", "Choose a free cell.")

    def _distinct(self, named: Iterable[tuple[str, tuple[str, ...]]]) -> None:
        owners: dict[str, str] = {}
        for key, names in named:
            for name in names:
                if (owner := owners.setdefault(name.casefold(), key)) != key:
                    raise InputError(self.path, key, f"`{name}` already names {owner}", "Choose another name.")
