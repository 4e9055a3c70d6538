"""Writes a copy of a site in which one robot is an emulator behind its real driver, and every other is a twin."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli_w

from backends.errors import InputError
from robots.drivers.opening import missing_extra
from robots.emulators.emulator import Emulator
from robots.loader.schema import SiteFile, read_site_file
from robots.loader.site import site_from
from robots.site.model import Site
from robots.site.robot import SIMULATED, DriverType, Robot

_HEADING = "# A rehearsal, written by `watchfloor emulate`. No robot in it is real.\n"


@dataclass(frozen=True)
class Emulated:
    """A running emulator, with the site file that points to it."""

    emulator: Emulator
    site_file: Path
    environment: Mapping[str, str]
    """The variables that hold the emulator's login."""


def emulate(site: Site, robot: Robot, driver: str, folder: Path, options: Mapping[str, Any]) -> Emulated:
    """Start a robot's emulator, and write `rehearsal.toml` into the folder. Raises `InputError`."""
    kind: DriverType = robot.kind.drivers[driver]
    if problem := missing_extra(kind):
        raise InputError(site.path, f"robots.{robot.id}", problem)
    assert kind.emulator is not None
    emulator_class, data = kind.emulator(), _with_twins(site)
    table = data["robots"][robot.id]
    own = table.get("options", {}) if table.pop("like", None) == driver else emulator_class.OPTIONS
    table |= {"like": driver, "options": {**own, **options}}
    emulator = emulator_class(site_from(site.path, data).robots[robot.id], folder)
    variables = {secret: f"EMULATED_{secret.upper()}" for secret in emulator.secrets}
    del table["like"]
    table.get("camera", {}).pop("source", None)
    table |= {"driver": driver, "address": emulator.address, "secret_env": variables, "emulated": True}
    table["options"] = {key: value for key, value in (table["options"] | emulator.options).items() if value is not None}
    (path := folder / "rehearsal.toml").write_text(_HEADING + tomli_w.dumps(data), "utf-8")
    return Emulated(emulator, path, {variables[secret]: value for secret, value in emulator.secrets.items()})


def _with_twins(site: Site) -> dict[str, Any]:
    """Copy a site's floor and models with every robot simulated. Its webhook and its group must not be reached."""
    kept = {"version", "name", "language", "proposal_s", "limits", "model", "voice", "zones", "robots", "approvals"}
    file = read_site_file(site.path).tables
    kept |= type(file).model_fields.keys() - SiteFile.model_fields.keys()  # the tables of plugins
    data = file.model_dump(mode="json", include=kept | {"vision"}, by_alias=True, exclude_unset=True, exclude_none=True)
    data["name"] = f"{site.name[:48]} (rehearsal)"
    if site.knowledge:
        data["knowledge"] = str(site.knowledge.absolute())
    for zone in data["zones"].values():
        zone["map"] = str((site.path.parent / zone["map"].replace("\\", "/")).absolute())
    for name, table in data["robots"].items():
        if table["driver"] != SIMULATED:
            table["like"] = table["driver"]
        if (options := site.robots[name].options) is not None:
            table["options"] = options.model_dump(mode="json", exclude_unset=True, exclude_none=True)
        for key in ("address", "secret_env", "emulated"):
            table.pop(key, None)
        table["driver"] = SIMULATED
    return data
