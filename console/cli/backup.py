"""`watchfloor backup`: copy the site's store."""

import time
from dataclasses import asdict
from pathlib import Path

import click

from console.cli.options import (
    Choices,
    json_option,
    operator_name,
    operator_option,
    print_json,
    print_text,
    site_options,
)
from console.cli.store_access import records_access
from console.protocol.records import BackedUp, BackUp


@click.command("backup")
@click.argument("path", type=click.Path(path_type=Path))
@json_option
@operator_option
@site_options
def command(choices: Choices, path: Path, as_json: bool) -> None:
    """Copy the site's journal and memory to a new file, also while its station runs.

    In a folder, the file is named for the time.
    """
    home = choices.home()
    if path.is_dir():
        path /= time.strftime("watchfloor-%Y%m%d-%H%M%S.duckdb")
    with records_access(home, choices.load, operator_name()) as ask:
        done = ask(BackUp(str(path.absolute())), BackedUp)
    if as_json:
        print_json(asdict(done))
    else:
        print_text(f"Wrote {done.path} and read it back: {done.entries} journal entries, and the memory.")
    if not done.journalled:
        print_text("watchfloor: the site's own journal cannot be written. Check its disk.", err=True)
