"""Writes a copy of a site in which some robots are emulators behind their real drivers, and the others are twins."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli_w

from backends.errors import InputError
from robots.drivers.opening import missing_extra
from robots.emulators.emulator import Emulator
from robots.loader.schema import SiteFile, read_site_file
from robots.loader.site import site_from
from robots.loader.zone_maps import FILE_KEYS
from robots.site.model import Site
from robots.site.robot import SIMULATED, DriverType
from robots.site.table import folded_key

MAX_EMULATORS = 50
_HEADING = "# A rehearsal, written by `watchfloor emulate`. No robot in it is real.\n"
_FOLDERS = ("knowledge", "missions")
_KEPT = ("version", "name", "language", "timezone", "proposal_s", "limits", "model", "voice", "vision", *_FOLDERS)


@dataclass(frozen=True)
class Emulated:
    """A running emulator, with the site file that points to it."""

    emulator: Emulator
    driver: str
    site_file: Path
    environment: Mapping[str, str]
    """The variables that hold the emulator's login."""


def emulate(site: Site, drivers: Mapping[str, str], folder: Path, options: Mapping[str, Any]) -> list[Emulated]:
    """Start an emulator for each robot in `drivers`, and write `rehearsal.toml` into the folder.

    An option goes to every driver that has it. Raises `InputError`, and then leaves no emulator running.
    """
    if len(drivers) > MAX_EMULATORS:
        cause = f"{len(drivers)} emulators are more than the limit of {MAX_EMULATORS}"
        raise InputError(site.path, "robots", cause, "Choose some with `--robot`.")
    declared = {name: site.robots[name].kind.drivers[driver] for name, driver in drivers.items()}
    data, path, classes, started = _with_twins(site), folder / "rehearsal.toml", {}, []
    for name, driver in declared.items():
        if problem := missing_extra(driver):
            raise InputError(site.path, f"robots.{name}", problem)
        assert driver.emulator is not None
        table, classes[name] = data["robots"][name], driver.emulator()
        is_set_up = table.get("like", "").casefold() == drivers[name]
        own = table.get("options", {}) if is_set_up else classes[name].OPTIONS
        given = {
            key: value
            for key, value in options.items()
            if _has(driver, key) or not any(_has(other, key) for other in declared.values())
        }
        table |= {"like": drivers[name], "options": {**own, **given}}
    twins = site_from(site.path, data).robots
    with ExitStack() as unless_all_start:
        for number, name in enumerate(drivers, 1):
            suffix = f"_{number}" * (len(drivers) > 1)
            (own_folder := folder / suffix.lstrip("_")).mkdir(exist_ok=True)
            emulator = classes[name](twins[name], own_folder)
            unless_all_start.callback(emulator.close)
            environment = _point_at(emulator, data["robots"][name], suffix)
            started.append(Emulated(emulator, drivers[name], path, environment))
        # Loading it proves that every address in it is on loopback, since `emulated` allows no other.
        site_from(site.path, data)
        path.write_text(_HEADING + tomli_w.dumps(data), "utf-8")
        unless_all_start.pop_all()
    return started


def _has(driver: DriverType, option: str) -> bool:
    return driver.options is not None and folded_key(option) in driver.options.model_fields


def _point_at(emulator: Emulator, table: dict[str, Any], suffix: str) -> dict[str, str]:
    """Turn a twin's table into that of a real driver which reaches the emulator, and return its login's variables."""
    variables = {secret: f"EMULATED_{secret.upper()}{suffix}" for secret in emulator.secrets}
    table.get("camera", {}).pop("source", None)
    table |= {"driver": table.pop("like"), "address": emulator.address, "secret_env": variables, "emulated": True}
    table["options"] = {key: value for key, value in (table["options"] | emulator.options).items() if value is not None}
    return {variables[secret]: value for secret, value in emulator.secrets.items()}


def _with_twins(site: Site) -> dict[str, Any]:
    """Copy a site's floor and models with every robot simulated. Its webhook and its group must not be reached."""
    file = read_site_file(site.path).tables
    plugins = type(file).model_fields.keys() - SiteFile.model_fields.keys()
    kept = {*_KEPT, "zones", "robots", "approvals", *plugins}
    data = file.model_dump(mode="json", include=kept, by_alias=True, exclude_unset=True, exclude_none=True)
    data["name"] = f"{site.name[:48]} (rehearsal)"
    for table, keys in ((data, _FOLDERS), *((zone, FILE_KEYS) for zone in data["zones"].values())):
        for key in filter(table.get, keys):
            table[key] = str((site.path.parent / table[key].replace("\\", "/")).absolute())
    for name, table in data["robots"].items():
        if table["driver"] != SIMULATED:
            table["like"] = table["driver"]
        if (options := site.robots[name].options) is not None:
            table["options"] = options.model_dump(mode="json", exclude_unset=True, exclude_none=True)
        for key in ("address", "secret_env", "emulated"):
            table.pop(key, None)
        table["driver"] = SIMULATED
    return data
