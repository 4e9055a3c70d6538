"""Loads a site: every name and cell of its file is checked against the rest."""

import os
from collections.abc import Mapping
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from backends.chat.endpoint import USUAL_KEY_ENV
from backends.errors import InputError
from robots.core.text import did_you_mean, keep_secret
from robots.loader.missions import read_missions, with_missions
from robots.loader.robot_entries import build_robot, vision_settings
from robots.loader.schema import ApprovalTable, CheckedFile, SiteFile, check_shape, read_site_file
from robots.loader.zones import build_zone, check_distinct
from robots.sim.people import People
from robots.site.model import Alerting, Approval, Simulation, Site
from robots.site.robot import Robot
from robots.site.settings import PersonTable
from robots.site.tomlfile import known_name
from robots.site.zone import Zone


def load_site(path: Path) -> Site:
    """Load a site file. Raises `InputError` with the file, the key and the remedy."""
    return _site(read_site_file(path))


def site_from(path: Path, data: dict[str, Any]) -> Site:
    """Load a site as if the file at `path` held `data`."""
    return _site(check_shape(path, data))


def _site(checked: CheckedFile) -> Site:
    path, file = checked.path, checked.tables
    zones, maps = {}, {}
    for name in file.zones:
        zones[name], maps[name] = build_zone(checked, name)
    robots = {name: build_robot(checked, name, zones, maps) for name in file.robots}
    check_distinct(
        path,
        [(f"zones.{zone.name}", (zone.name, *zone.aliases)) for zone in zones.values()]
        + [(f"robots.{robot.id}", (robot.id, *robot.aliases)) for robot in robots.values()],
    )
    for section, table in checked.site_tables():
        section.check(path, table, robots)
    missions = read_missions(path.parent / file.missions.replace("\\", "/"), robots) if file.missions else ()
    robots = with_missions(robots, missions)
    knowledge = path.parent / file.knowledge if file.knowledge else None
    if knowledge and not knowledge.is_dir():
        raise InputError(path, "knowledge", f"there is no folder {knowledge}", "Create it, or remove the key.")
    _keep_secrets(file)
    people = [_placed(path, f"simulation.people[{n}]", p, zones) for n, p in enumerate(file.simulation.people, 1)]
    return Site(
        name=file.name,
        path=path,
        zones=zones,
        robots=robots,
        model=file.model,
        memory=file.memory,
        voice=file.voice,
        vision=vision_settings(checked),
        group=file.station.group,
        keep_days=file.station.keep_days,
        approvals=tuple(_approval(path, n, table, robots) for n, table in enumerate(file.approvals, 1)),
        simulation=Simulation(**file.simulation.model_dump(exclude={"people"}), people=tuple(people)),
        alerts=Alerting(**file.alerts.model_dump()),
        language=file.language,
        proposal_s=file.proposal_s,
        knowledge=knowledge,
        missions=missions,
        timezone=file.timezone,
    )


def _keep_secrets(file: SiteFile) -> None:
    # A user name is often a common word, such as "user", and hiding it would spoil every text that holds it.
    logins = (name for r in file.robots.values() for secret, name in r.secret_env.items() if secret != "username")
    keys = (*(model.api_key_env for model in (file.model, *file.model.named.values())), *USUAL_KEY_ENV.values())
    for variable in (*keys, *logins, file.alerts.webhook_url_env, file.alerts.webhook_token_env):
        keep_secret(os.environ.get(variable or "", "").strip())


def _approval(path: Path, number: int, table: ApprovalTable, robots: Mapping[str, Robot]) -> Approval:
    key = f"approvals[{number}]"
    covered: set[str] = set()
    for pattern in table.robots:
        matches = [name for name in robots if fnmatch(name.lower(), pattern.lower())]
        covered.update(matches or [known_name(path, f"{key}.robots", pattern, "robot", robots)])
    # A kind's skill counts although the site does not equip its robots for it yet, as `dock` without a charger.
    skills_of = ((*robots[robot].skills.values(), *robots[robot].kind.skills) for robot in covered)
    known = {skill.name for own in skills_of for skill in own} - {"set_mode"}
    skills = frozenset(known_name(path, f"{key}.skills", name, "skill to approve", known) for name in table.skills)
    return Approval(table.name, frozenset(table.sources), frozenset(covered), skills)


def _placed(path: Path, key: str, person: PersonTable, zones: Mapping[str, Zone]) -> PersonTable:
    """Check where a person stands and walks, and give them their zone's own spelling. Raises `InputError`."""
    zone = next((zone for name, zone in zones.items() if name.casefold() == person.zone.strip().casefold()), None)
    if zone is None:
        raise InputError(path, f"{key}.zone", f"there is no zone `{person.zone}`", did_you_mean(person.zone, zones))
    try:
        People().add(zone, person.cell, person.walks_to)
    except ValueError as error:
        raise InputError(path, key, "nobody can stand or walk there", str(error)) from None
    return person.model_copy(update={"zone": zone.name})
