"""`watchfloor state`."""

from pathlib import Path

import click

from backends.errors import InputError
from console.cli.options import Choices, json_option, print_json, print_text, site_options
from console.station import leftovers
from console.station.lock import SiteLock

_FOLDER = click.Path(path_type=Path)


@click.command("state")
@click.option("--adopt", metavar="FOLDER", type=_FOLDER, help="Make this folder's records the site's own.")
@click.option("--set-aside", metavar="FOLDER", type=_FOLDER, help="Rename this folder, so that no site finds it.")
@json_option
@site_options
def command(choices: Choices, adopt: Path | None, set_aside: Path | None, as_json: bool) -> None:
    """Adopt or set aside the records of a site file that was renamed, moved or deleted."""
    if not (folder := adopt or set_aside) or (adopt and set_aside):
        raise click.UsageError("Give either --adopt or --set-aside.")
    home = choices.home()
    known = {leftover.folder: leftover for leftover in leftovers.find_leftovers(home)}
    if not (old := known.get(folder.expanduser().resolve())):
        remedy = f"Choose from: {', '.join(map(str, known))}." if known else "This site has no such folder near it."
        raise InputError(folder, "", "it is not the state folder of a site file that is gone", remedy)
    with SiteLock(old):
        if adopt:
            leftovers.adopt(home, old)
        moved_to = home.folder if adopt else leftovers.set_aside(old)
    if as_json:
        print_json({"from": str(old.folder), "to": str(moved_to), "adopted": bool(adopt)})
    else:
        print_text(f"The records of {old.site} are {'now this site’s' if adopt else 'set aside'}, in {moved_to}.")
