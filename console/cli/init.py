"""`watchfloor init`: write a first site file, around a map or a layout of the site's own if there is one."""

import math
import shlex
import sys
import tomllib
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import click

from backends.errors import InputError
from console.cli.options import Choices, json_option, print_json, print_text, site_options
from console.protocol.home import config_folder, locate_home, set_default_site

STARTER_MAP = """\
############
#....#.....#
#....#.....#
#..........#
#....###...#
#..........#
############
"""
STARTER_ZONE = """\
# A zone has a map. In a text drawing, `#` is an obstacle and `.` is free. Cells are [row, column] from the top left.
[zones.floor]
map = $map
cell_m = 1.0
charger = "charger" # or a list of places

[zones.floor.places]
kitchen = [1, 1]
"front desk" = { cell = [1, 10], aliases = ["reception"] }
charger = [5, 1]"""
STARTER_ROBOT = """\
[robots.runner-1]
kind = "delivery"
zone = "floor"
start = [5, 5]
aliases = ["runner"]
driver = "sim" # a simulated twin; or ros, vda5050, tello or spot, which need an address, as there is no default
# address = "runner-1.example"
# skills = ["goto", "deliver", "dock"] # hold it to these
# limits = { speed_m_s = 0.4 }"""
_FILE = click.Path(path_type=Path)


def _finite(_: click.Context, __: click.Parameter, value: float | None) -> float | None:
    if value is not None and math.isnan(value):
        raise click.BadParameter("it is not a number")
    return value


@click.command("init")
@click.argument("path", required=False, type=_FILE)
@click.option("--map", type=_FILE, help="Your ROS map or other grid map, or a LIF, Nav2, Open-RMF or openTCS layout.")
@click.option("--layout", type=_FILE, help="A layout to put over the map.")
@click.option("--level", help="Which floor of the layout, if it has several.")
@click.option("--keepout-mask", type=_FILE, help="The YAML file of a Nav2 keep-out mask.")
@click.option("--speed-mask", type=_FILE, help="The YAML file of a Nav2 speed mask, in percent.")
@click.option("--cell-m", type=click.FloatRange(0.001, 1000), callback=_finite, help="Default: the largest that fits.")
@click.option("--radius-m", type=click.FloatRange(0.01, 10), callback=_finite, help="A robot's. Default: 0.3.")
@click.option("--robots", type=click.IntRange(1, 2000), help="How many twins. Default: up to 3.")
@click.option("--no-console", is_flag=True, help="With --map, do not open the console.")
@json_option
@site_options
def command(choices: Choices, path: Path | None, no_console: bool, as_json: bool, **zone: Any) -> None:
    """Write a commented site file, and make it the default site.

    With --map, it has a simulated fleet on your own floor, and the console opens on it.
    """
    site = (path or choices.site or config_folder()).expanduser().absolute()
    if site.suffix.lower() != ".toml":
        site /= "site.toml"
    _check_absent(site)
    if zone["map"] is None and zone["layout"] is not None:
        zone |= {"map": zone["layout"], "layout": None}
    if zone["map"] is not None:
        _from_map(site, zone, as_json=as_json)
        if not (no_console or as_json) and sys.stdin.isatty() and sys.stdout.isatty():
            from console.cli.screen import open_console

            open_console(replace(choices, site=site, demo=False), readonly=False)
    elif given := next((name for name, value in zone.items() if value is not None), None):
        raise click.UsageError(f"--{given.replace('_', '-')} needs --map.")
    else:
        _starter(site, as_json=as_json)


def _starter(site: Path, *, as_json: bool) -> None:
    from console.cli.first_zone import quoted

    _check_absent(floor := site.with_name(f"{site.stem}-floor.txt"))
    zone = Template(STARTER_ZONE).substitute(map=quoted(floor.name))
    _write(site, {floor: STARTER_MAP, site: _site_text('"my site"', zone, STARTER_ROBOT)})
    if as_json:
        print_json({"site": str(site), "map": str(floor)})
    else:
        print_text(f"Wrote {site} and its map.\nEdit it, check it with `watchfloor doctor`, then run `watchfloor`.")
        print_text("`watchfloor --demo` still opens the demo.")


def _from_map(site: Path, flags: dict[str, Any], *, as_json: bool) -> None:
    from console.cli.first_zone import ZoneRequest, first_zone, quoted
    from robots.loader.site import site_from

    request = ZoneRequest(**{name: value for name, value in flags.items() if value is not None})
    zone = first_zone(request, site)
    text = _site_text(quoted(zone.name), zone.zone_tables, zone.robot_tables)
    # A site that would not load is not written.
    loaded = site_from(site, tomllib.loads(text))
    _write(site, {site: text})
    (built,) = loaded.zones.values()
    if as_json:
        fleet = {"zone": built.name, "cell_m": built.cell_m, "robots": list(loaded.robots)}
        places = {"places": list(built.places), "chargers": built.chargers, "parking": built.parking}
        told = {"notes": zone.notes, "unused": zone.unused}
        print_json({"site": str(site), "map": str(request.map.absolute())} | fleet | places | told)
        return
    lines = [f"Wrote {site}: {zone.summary}.", *zone.notes, *(f"Not used: {phrase}" for phrase in zone.unused)]
    flag = "" if locate_home().site == site.resolve() else f" --site {shlex.quote(str(site))}"
    print_text("\n".join([*lines, f"`watchfloor{flag}` opens it, and `watchfloor --demo` the demo."]))


def _site_text(name: str, zone: str, robots: str) -> str:
    template = files("console.cli").joinpath("site-template.toml").read_text("utf-8")
    return Template(template).substitute(name=name, zone=zone, robots=robots)


def _check_absent(target: Path) -> None:
    if target.exists() or target.is_symlink():
        raise InputError(target, "", "it exists already, and was left as it is", "Name another file.")


def _write(site: Path, texts: dict[Path, str]) -> None:
    try:
        site.parent.mkdir(parents=True, exist_ok=True)
        for target, text in texts.items():
            with target.open("x", encoding="utf-8") as file:
                file.write(text)
        set_default_site(site)
    except OSError as error:
        raise InputError(
            error.filename or site, "", f"cannot be written ({error.strerror})", "Name another file."
        ) from None
