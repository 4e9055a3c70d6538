"""`watchfloor` with no command: the console."""

import gc
import sys
from functools import partial

import click

from console.cli.options import Choices, operator_name
from console.cli.process import keep_responsive
from console.station.connect import connect


def open_console(choices: Choices, *, readonly: bool) -> None:
    """Run the screen until it quits, and then raise whatever kept it from its station."""
    home, name = choices.home(), operator_name()
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        choices.load()
        raise click.UsageError("The console needs a terminal. Over SSH, use `ssh -t`; for scripts, see --help.")
    # Imports leave no garbage, and looking for some delays the first frame.
    gc.disable()
    from console.tui.app import WatchfloorApp

    gc.freeze()
    gc.enable()
    app = WatchfloorApp(
        partial(connect, home, choices.load, readonly=readonly, operator=name, serve_flags=choices.model_flags())
    )
    keep_responsive()
    try:
        app.run()
    finally:
        app.leave_station()
    if app.connection.failure:
        raise app.connection.failure
    if app.return_code:
        raise click.exceptions.Exit(app.return_code)
