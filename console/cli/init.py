"""`watchfloor init`: write a first site file."""

from importlib.resources import files
from pathlib import Path

import click

from backends.errors import InputError
from console.cli.options import Choices, json_option, print_json, print_text, site_options
from console.protocol.home import config_folder, set_default_site

STARTER_MAP = """\
############
#....#.....#
#....#.....#
#..........#
#....###...#
#..........#
############
"""


@click.command("init")
@click.argument("path", required=False, type=click.Path(path_type=Path))
@json_option
@site_options
def command(choices: Choices, path: Path | None, as_json: bool) -> None:
    """Write a commented site file and a small map, and make it the default site."""
    site = (path or choices.site or config_folder()).expanduser().absolute()
    if site.suffix.lower() != ".toml":
        site /= "site.toml"
    floor = site.with_name(f"{site.stem}-floor.txt")
    for target in (site, floor):
        if target.exists():
            raise InputError(target, "", "it exists already, and was left as it is", "Name another file.")
    template = files("console.cli").joinpath("site-template.toml").read_text("utf-8")
    try:
        site.parent.mkdir(parents=True, exist_ok=True)
        floor.write_text(STARTER_MAP, "utf-8")
        site.write_text(template.replace("MAP_FILE", floor.name), "utf-8")
        set_default_site(site)
    except OSError as error:
        raise InputError(error.filename, "", f"cannot be written ({error.strerror})", "Name another file.") from None
    if as_json:
        print_json({"site": str(site), "map": str(floor)})
    else:
        print_text(f"Wrote {site} and its map.\nEdit it, check it with `watchfloor doctor`, then run `watchfloor`.")
        print_text("`watchfloor --demo` still opens the demo.")
