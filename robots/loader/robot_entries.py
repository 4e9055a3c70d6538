"""Builds a robot from its table: its kind, its driver's settings, its skills and its limits."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from backends.errors import InputError
from grids.formats.model import Map
from robots.core.text import did_you_mean
from robots.loader.plugins import kind_names, load_kind
from robots.loader.schema import CheckedFile, LimitsTable, RobotTable
from robots.loader.zones import base_cell, check_free
from robots.site.robot import SIMULATED, DriverType, Kind, Robot, Skill
from robots.site.settings import Limits, VisionSettings
from robots.site.table import Table
from robots.site.tomlfile import known_name, validated
from robots.site.zone import Zone
from robots.skills.person_steps import PERSON_STEPS

_LOOPBACK = re.compile(r"(\w+://)?127(\.\d+){3}(:\d+)?(/|$)")


def build_robot(file: CheckedFile, name: str, zones: Mapping[str, Zone], maps: Mapping[str, Map]) -> Robot:
    """Build a robot in its zone. Raises `InputError`."""
    path, table, key = file.path, file.tables.robots[name], f"robots.{name}"
    kind = load_kind(known_name(path, f"{key}.kind", table.kind, "robot kind", kind_names()))
    zone = zones[known_name(path, f"{key}.zone", table.zone, "zone", zones)]
    driver = known_name(path, f"{key}.driver", table.driver, f"{kind.name} driver", [SIMULATED, *kind.drivers])
    like = known_name(path, f"{key}.like", table.like, f"{kind.name} driver", kind.drivers) if table.like else driver
    options, driven = _driver_settings(path, key, table, kind.drivers.get(like))
    try:
        if like in kind.drivers:
            kind.drivers[like].check_zone(options, zone)
    except ValueError as error:
        raise InputError(path, f"{key}.options", "they do not fit its zone", str(error)) from None
    _check_camera_source(path, key, table)
    start = base_cell(zone.layout, name) if zone.layout else table.start or maps[zone.name].start
    if start is None:
        raise InputError(path, f"{key}.start", "it is missing", "Add `start = [row, column]`.")
    check_free(path, f"{key}.start", start, zone.grid)
    limits_key = f"{key}.limits" if table.limits.model_fields_set else "limits"
    robot = Robot(
        id=name,
        kind=kind,
        zone=zone,
        skills=_skills(path, key, table, kind, kind.drivers.get(like), driven),
        limits=_limits(path, limits_key, file.tables.limits, table.limits),
        start=start,
        heading_deg=table.heading_deg % 360,
        driver=driver,
        address=table.address,
        aliases=table.aliases,
        secret_env=table.secret_env,
        options=options,
        emulated=table.emulated,
        camera=table.camera,
        vision=vision_settings(file),
        sections=tuple(given for _, given in file.site_tables()),
    )
    return replace(robot, skills={name: skill for name, skill in robot.skills.items() if skill.offered(robot)})


def vision_settings(file: CheckedFile) -> VisionSettings:
    """Return the `[vision]` table without the tables that kinds have within it."""
    given = file.tables.vision
    return VisionSettings.model_construct(
        **{key: getattr(given, key) for key in given.model_fields_set & VisionSettings.model_fields.keys()}
    )


def _skills(
    path: Path, key: str, table: RobotTable, kind: Kind, driver: DriverType | None, driven: frozenset[str] | None
) -> dict[str, Skill]:
    skills = {s.name: s for s in kind.skills if driven is None or s.name in driven or s.name == "stop"}
    for name, need in driver.needs.items() if driver else ():
        if name in skills:
            skills[name] = replace(skills[name], needs=(*skills[name].needs, need))
    if table.skills is not None:
        allowed = {"stop", *(known_name(path, f"{key}.skills", name, "skill", skills) for name in table.skills)}
        skills = {name: skill for name, skill in skills.items() if name in allowed}
    guarded = {name: replace(s, needs=s.needs + kind.guards) if s.moves else s for name, s in skills.items()}
    return guarded | {step.name: step for step in PERSON_STEPS if step.name not in guarded}


def _limits(path: Path, key: str, shared: LimitsTable, own: LimitsTable) -> Limits:
    given = shared.model_dump(exclude_none=True) | own.model_dump(exclude_none=True)
    limits = Limits(**given)
    if "speed_m_s" not in given:
        limits = replace(limits, speed_m_s=min(limits.speed_m_s, limits.max_speed_m_s))
    for lower, upper in (("speed_m_s", "max_speed_m_s"), ("critical_battery", "low_battery")):
        if getattr(limits, lower) > getattr(limits, upper):
            remedy = f"Use at most {getattr(limits, upper):g}."
            raise InputError(path, f"{key}.{lower}", f"it is above `{upper}`", remedy)
    return limits


def _driver_settings(
    path: Path, key: str, table: RobotTable, driver: DriverType | None
) -> tuple[Table | None, frozenset[str] | None]:
    """Return the options, and the skills that they leave. `driver` is the robot's own, or what its twin is `like`."""
    if driver is None:
        return None, None
    if table.driver != SIMULATED:
        _check_connection(path, key, table, driver)
    if driver.options is None and table.options:
        raise InputError(path, f"{key}.options", "this driver has no options", "Remove them.")
    options = validated(path, table.options, driver.options, f"{key}.options") if driver.options else None
    return options, driver.skills(options) if callable(driver.skills) else driver.skills


def _check_camera_source(path: Path, key: str, table: RobotTable) -> None:
    if not table.camera.source:
        return
    from robots.logs.video import check_decoder, is_video

    key, source = f"{key}.camera.source", Path(table.camera.source)
    if table.driver != SIMULATED:
        raise InputError(path, key, "a real robot must not move on recorded pictures", "Remove it, or use a twin.")
    try:
        if not (source.is_file() or source.is_dir()):
            raise InputError(path, key, f"there is no file {source}", "Give its path, relative to the site file.")
        if is_video(source):
            check_decoder(source)
    except OSError as error:
        raise InputError(path, key, f"{source} cannot be read ({error.strerror})", "Check the path.") from None


def _check_connection(path: Path, key: str, table: RobotTable, driver: DriverType) -> None:
    if table.like not in (None, table.driver):
        raise InputError(path, f"{key}.like", "only a twin can be like another driver", "Remove it.")
    if not table.address:
        raise InputError(path, f"{key}.address", "it is missing", "A real robot has no default address.")
    try:
        driver.check_address(table.address)
    except ValueError as error:
        raise InputError(path, f"{key}.address", "this driver cannot use it", str(error)) from None
    if table.emulated and not _LOOPBACK.match(table.address):
        raise InputError(path, f"{key}.emulated", "it would mark a real robot as simulated", "Remove it.")
    known = (*driver.secrets, *driver.optional_secrets)
    for secret in table.secret_env:
        if secret not in known:
            remedy = did_you_mean(secret, known) or "Remove it."
            raise InputError(path, f"{key}.secret_env.{secret}", "this driver has no such secret", remedy)
    if any(secret not in table.secret_env for secret in driver.secrets):
        example = ", ".join(f'{secret} = "ROBOT_{secret.upper()}"' for secret in driver.secrets)
        remedy = f"Name the variables that hold its login: `secret_env = {{ {example} }}`."
        raise InputError(path, f"{key}.secret_env", "the login is missing", remedy)
