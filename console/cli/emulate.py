"""`watchfloor emulate`: run a robot's emulator on loopback."""

import shlex
import sys
import threading
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import click

from console.cli.options import Choices, json_option, print_json, print_text, site_options
from console.cli.process import ending_signals
from console.protocol.home import REHEARSAL_PREFIX
from robots.core.text import did_you_mean

if TYPE_CHECKING:
    from robots.emulators.emulator import Emulator
    from robots.emulators.rehearsal import Emulated
    from robots.site.model import Site
    from robots.site.robot import Robot


@click.command("emulate")
@click.argument("kind")
@click.option("--robot", help="The site's robot that it stands in for; the first that fits, if not given.")
@click.option("--option", "options", multiple=True, metavar="KEY=VALUE", help="One of the driver's options.")
@json_option
@site_options
def command(choices: Choices, kind: str, robot: str | None, options: tuple[str, ...], as_json: bool) -> None:
    """Emulate a robot on loopback, to rehearse with its real driver.

    KIND is a driver (tello, spot, ros, vda5050) or a robot kind (drone, legged, delivery, forklift).
    """
    from robots.emulators.rehearsal import emulate

    site = choices.load()
    chosen, driver = _choose(site, kind.strip().lower(), robot)
    with TemporaryDirectory(prefix=REHEARSAL_PREFIX) as folder:
        emulated = emulate(site, chosen, driver, Path(folder), dict(map(_option, options)))
        try:
            with ending_signals() as wait_for_one:
                _announce(emulated, chosen, driver, as_json=as_json)
                threading.Thread(target=_take_mishaps, args=(emulated.emulator,), daemon=True).start()
                wait_for_one()
        finally:
            emulated.emulator.close()


def _choose(site: "Site", kind: str, name: str | None) -> tuple["Robot", str]:
    named = site.robots_named(name) if name else list(site.robots)
    if not named:
        raise click.UsageError(f"The site has no robot `{name}`. {did_you_mean(name or '', site.robots)}")
    offers = [
        (robot, driver)
        for robot in map(site.robots.__getitem__, named)
        for driver, declared in robot.kind.drivers.items()
        if declared.emulator
    ]
    fitting = [(robot, driver) for robot, driver in offers if kind in (driver, robot.kind.name)]
    if not fitting:
        known = {word for robot, driver in offers for word in (driver, robot.kind.name)}
        raise click.UsageError(f"There is no emulator `{kind}` for {name or 'this site'}. {did_you_mean(kind, known)}")
    return max(fitting, key=lambda offer: offer[0].driver == offer[1])


def _option(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise click.UsageError(f"Write `--option {text}` as KEY=VALUE.")
    try:
        return key.strip(), tomllib.loads(f"value = {value}")["value"]
    except ValueError:
        return key.strip(), value


def _announce(emulated: "Emulated", robot: "Robot", driver: str, *, as_json: bool) -> None:
    emulator = emulated.emulator
    words = [f"{name}={shlex.quote(value)}" for name, value in emulated.environment.items()]
    console = " ".join([*words, "watchfloor", "--site", shlex.quote(str(emulated.site_file))])
    # The login is the emulator's own and guards nothing, so it is printed past the filter that hides passwords.
    if as_json:
        told = {"robot": robot.id, "driver": driver, "address": emulator.address, "site": str(emulated.site_file)}
        print_json(told | {"environment": dict(emulated.environment)})
        return
    print_text(f"{robot.id} is an emulated {driver} robot at {emulator.address}. In another terminal, run:\n")
    click.echo(f"    {console}\n")
    print_text("Type a word here to have something go wrong. Ctrl+C ends the rehearsal.")
    for word, (meaning, _) in emulator.mishaps().items():
        print_text(f"  {word:<10}{meaning}")


def _take_mishaps(emulator: "Emulator") -> None:
    mishaps = emulator.mishaps()
    for word in filter(None, (line.strip().lower() for line in sys.stdin)):
        if word in mishaps:
            mishaps[word][1]()
        said = f"Now {mishaps[word][0]}." if word in mishaps else f"There is no `{word}`. {did_you_mean(word, mishaps)}"
        print_text(said, err=True)
