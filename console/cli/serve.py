"""`watchfloor serve`: run the station with no screen."""

import click

from console.cli.options import Choices, print_text, site_and_model_options
from console.cli.process import ending_signals, keep_responsive


@click.command("serve")
@site_and_model_options
def command(choices: Choices) -> int:
    """Run the station alone, with no screen, until SIGINT, SIGTERM or SIGHUP.

    It then brings the robots to rest, and exits 1 unless it saw every one at rest and wrote the journal.
    """
    from console.station.live import LiveStation

    with ending_signals() as wait_for_one:
        home, site = choices.home(), choices.load()
        keep_responsive()
        live = LiveStation(home, site, print_text)
        try:
            print_text(f"The station of {site.name} is running, with its state in {home.folder}.")
            wait_for_one()
        finally:
            live.shut_down()
    if live.not_at_rest:
        print_text(f"watchfloor: not seen at rest: {', '.join(live.not_at_rest)}. Go and look.", err=True)
    if live.journal_error:
        print_text(f"watchfloor: {live.journal_error}", err=True)
    return int(bool(live.not_at_rest or live.journal_error))
