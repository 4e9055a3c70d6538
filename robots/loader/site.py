"""Loads a site: every name and cell of its file is checked against the rest."""

import os
import time
from collections.abc import Iterator, Mapping, Set
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from backends.chat.endpoint import USUAL_KEY_ENV
from robots.core.text import keep_secret
from robots.loader.lenient import numbered
from robots.loader.missions import read_missions, with_missions
from robots.loader.mistakes import Mistakes, SiteMistakes
from robots.loader.plugins import installed_kinds
from robots.loader.robot_entries import build_robot, known_zone, vision_settings
from robots.loader.schema import ApprovalTable, CheckedFile, SiteFile, check_shape, read_site_file
from robots.loader.zones import build_zone
from robots.sim.people import People
from robots.site.model import Alerting, Approval, Simulation, Site
from robots.site.robot import Robot
from robots.site.settings import PersonTable
from robots.site.zone import Zone
from robots.skills.person_steps import PERSON_STEPS


def load_site(path: Path) -> Site:
    """Load a site file. Raises `InputError`, which is `SiteMistakes` if the file could be read at all."""
    began_ns = time.time_ns()
    return replace(_site(read_site_file(path)), read_at_ns=began_ns)


def site_from(path: Path, data: dict[str, Any]) -> Site:
    """Load a site as if the file at `path` held `data`."""
    return _site(check_shape(path, data))


def _site(checked: CheckedFile) -> Site:
    path, file, mistakes = checked.path, checked.tables, checked.mistakes
    _keep_secrets(file)
    mapped = {name: built for name in file.zones if (built := build_zone(checked, name))}
    zones = {name: zone for name, (zone, _) in mapped.items()}
    robots = {name: robot for name in file.robots if (robot := build_robot(checked, name, mapped))}
    unbuilt = {*file.robots, *mistakes.unread_in("robots", file.robots)} - robots.keys()
    mistakes.check_distinct(
        [(f"zones.{name}", (name, *zone.aliases)) for name, zone in file.zones.items()]
        + [(f"robots.{name}", (name, *robot.aliases)) for name, robot in file.robots.items()],
    )
    for section, table in checked.site_tables():
        with mistakes.noted():
            if not unbuilt and not mistakes.has_unread(section.key):
                section.check(path, table, robots)
    missions, broken = read_missions(mistakes, file.missions, robots) if file.missions else ((), frozenset[str]())
    robots = with_missions(mistakes, robots, missions, is_whole_fleet=not unbuilt)
    knowledge = path.parent / file.knowledge if file.knowledge else None
    if knowledge and not os.path.isdir(knowledge):  # noqa: PTH112  (`Path.is_dir` raises if the name is too long)
        mistakes.add("knowledge", f"there is no folder {knowledge}", "Create it, or remove the key.")
    approvable = broken | {mission.name for mission in missions if mistakes.concern(mission.path) or unbuilt}
    if mistakes.is_stand_in("missions") or mistakes.is_unread("robots"):
        approvable |= {skill for approval in file.approvals for skill in approval.skills}
    approvals = [
        _approval(mistakes, key, table, robots, unbuilt, approvable)
        for key, table in numbered(mistakes, "approvals", file.approvals)
    ]
    people = [
        _placed(checked, *entry, zones) for entry in numbered(mistakes, "simulation.people", file.simulation.people)
    ]
    if mistakes.found:
        raise SiteMistakes(mistakes.found, list(_sound_robots(checked, robots, zones)))
    mission_files = (path.parent / file.missions, *(mission.path for mission in missions)) if file.missions else ()
    return Site(
        name=file.name,
        path=path,
        zones=zones,
        robots=robots,
        model=file.model,
        memory=file.memory,
        voice=file.voice,
        api=file.api,
        vision=vision_settings(checked),
        group=file.station.group,
        keep_days=file.station.keep_days,
        late_after_s=file.station.late_after_s,
        approvals=tuple(approvals),
        simulation=Simulation(**file.simulation.model_dump(exclude={"people"}), people=tuple(people)),
        alerts=Alerting(**file.alerts.model_dump()),
        language=file.language,
        proposal_s=file.proposal_s,
        knowledge=knowledge,
        missions=missions,
        timezone=file.timezone,
        files=(*(own for _, floor in mapped.values() for own in floor.files), *mission_files),
    )


def _sound_robots(checked: CheckedFile, robots: Mapping[str, Robot], zones: Mapping[str, Zone]) -> Iterator[Robot]:
    is_stand_in, sound = checked.mistakes.is_stand_in, {}
    for name, zone in zones.items():
        places = {own: place for own, place in zone.places.items() if not is_stand_in(f"zones.{name}.places.{own}")}
        sound[name] = replace(zone, places=places, one_way={} if is_stand_in(f"zones.{name}.one_way") else zone.one_way)
    for name, robot in robots.items():
        start = checked.tables.robots[name].start
        keys = [
            f"robots.{name}.start",
            f"robots.{name}.zone",
            f"zones.{robot.zone.name}.places.{start and start.place}",
        ]
        if not any(map(is_stand_in, keys)):
            yield replace(robot, zone=sound[robot.zone.name])


def _keep_secrets(file: SiteFile) -> None:
    # A user name is often a common word, such as "user", and hiding it would spoil every text that holds it.
    logins = (name for r in file.robots.values() for secret, name in r.secret_env.items() if secret != "username")
    keys = (*(model.api_key_env for model in (file.model, *file.model.named.values())), *USUAL_KEY_ENV.values())
    tokens = (caller.token_env for caller in file.api.callers.values())
    for variable in (*keys, *logins, *tokens, file.alerts.webhook_url_env, file.alerts.webhook_token_env):
        keep_secret(os.environ.get(variable or "", "").strip())


def _approval(
    mistakes: Mistakes, key: str, table: ApprovalTable, robots: Mapping[str, Robot], unbuilt: Set[str], spared: Set[str]
) -> Approval:
    """Build an approval. `unbuilt` robots and `spared` missions have mistakes of their own, and may be named."""
    names = [*robots, *unbuilt]
    covered: set[str | None] = set()
    for pattern in () if mistakes.is_unread("robots") else table.robots:
        matches = [name for name in names if fnmatch(name.lower(), pattern.lower())]
        covered.update(matches or [mistakes.name(f"{key}.robots", pattern, "robot", names)])
    built = [robot for name, robot in robots.items() if name in covered]
    # A kind's skill counts although the site does not equip its robots for it yet, as `dock` without a charger.
    known = {skill.name for robot in built for skill in (*robot.skills.values(), *robot.kind.skills)}
    if not built or len(built) < len(covered) or mistakes.has_unread(f"{key}.robots"):
        known |= {skill.name for kind in installed_kinds() for skill in (*kind.skills, *PERSON_STEPS)}
        known |= {name for robot in robots.values() for name in robot.skills}
    known = (known | spared) - {"set_mode"}
    skills = (mistakes.name(f"{key}.skills", name, "skill to approve", known) for name in table.skills)
    return Approval(
        table.name, frozenset(table.sources), frozenset(r.id for r in built), frozenset(filter(None, skills))
    )


def _placed(checked: CheckedFile, key: str, person: PersonTable, zones: Mapping[str, Zone]) -> PersonTable:
    """Check where a person stands and walks, and give them their zone's own spelling."""
    name = known_zone(checked, f"{key}.zone", person.zone)
    if name is None or name not in zones or name.casefold() != person.zone.strip().casefold():
        return person
    try:
        People().add(zones[name], person.cell, person.walks_to)
    except ValueError as error:
        checked.mistakes.add(key, "nobody can stand or walk there", str(error))
    return person.model_copy(update={"zone": name})
