"""`watchfloor emulate`: run emulators of a site's robots on loopback."""

import json
import shlex
import sys
import threading
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import click

from console.cli.options import Choices, json_option, print_text, site_options
from console.cli.process import ending_signals
from console.protocol.home import REHEARSAL_PREFIX
from robots.core.text import did_you_mean

if TYPE_CHECKING:
    from robots.emulators.emulator import Emulator
    from robots.emulators.rehearsal import Emulated
    from robots.site.model import Site
    from robots.site.robot import Robot

EVERY = "all"
MAX_VARIABLES_SHOWN = 4


@click.command("emulate")
@click.argument("kinds", nargs=-1, metavar="[KIND]...")
@click.option(
    "--robot",
    "names",
    multiple=True,
    metavar="NAME[=DRIVER]",
    help="A robot to stand in for, a zone or a pattern. It may be repeated.",
)
@click.option("--option", "options", multiple=True, metavar="KEY=VALUE", help="One of a driver's options.")
@json_option
@site_options
def command(
    choices: Choices, kinds: tuple[str, ...], names: tuple[str, ...], options: tuple[str, ...], as_json: bool
) -> None:
    """Emulate robots on loopback, to rehearse with their real drivers.

    Alone, it stands in for every real robot of the site. With no --robot, each KIND takes the first robot that fits.
    KIND is a driver (tello, spot, ros, vda5050) or a robot kind (drone, legged, delivery, forklift).
    """
    from robots.emulators.rehearsal import emulate

    site = choices.load()
    drivers = _choose(site, [kind.strip().lower() for kind in kinds], names)
    with TemporaryDirectory(prefix=REHEARSAL_PREFIX) as folder, ExitStack() as stack:
        started = emulate(site, drivers, Path(folder), dict(map(_option, options)))
        emulators = {each.emulator.robot.id: each.emulator for each in started}
        for emulator in emulators.values():
            stack.callback(emulator.close)
        wait_for_one = stack.enter_context(ending_signals())
        _announce(started, as_json=as_json)
        twins = [robot.id for robot in site.robots.values() if not robot.simulated and robot.id not in drivers]
        if twins and not as_json:
            print_text(f"These real robots are twins in the rehearsal: {', '.join(twins)}.")
        threading.Thread(target=_take_mishaps, args=(emulators,), daemon=True).start()
        wait_for_one()


def _choose(site: "Site", kinds: Sequence[str], names: Sequence[str]) -> dict[str, str]:
    """Return the driver of each robot that is to be emulated."""
    chosen: dict[str, str] = {}
    for name, _, driver in (given.partition("=") for given in names):
        wanted = [driver.strip().lower()] if driver else kinds
        named = site.robots_named(name.strip()) or [own for own in site.robots if fnmatch(own.lower(), name.lower())]
        if not named:
            raise click.UsageError(f"The site has no robot `{name}`. {did_you_mean(name, site.robots)}")
        robots = [site.robots[own] for own in named]
        if not (fitting := {robot.id: offers[0] for robot in robots if (offers := _offers(robot, wanted))}):
            raise _no_emulator(wanted, name, robots)
        chosen |= fitting
    for kind in () if names else kinds:
        free = [(robot, offers[0]) for robot in site.robots.values() if (offers := _offers(robot, [kind]))]
        if not free:
            raise _no_emulator([kind], "this site", list(site.robots.values()))
        if not (free := [offer for offer in free if offer[0].id not in chosen]):
            raise click.UsageError(f"The site has no further robot for `{kind}`.")
        robot, driver = max(free, key=lambda offer: offer[0].driver == offer[1])
        chosen[robot.id] = driver
    if not (names or kinds):
        chosen = {robot.id: robot.driver for robot in site.robots.values() if robot.driver in _offers(robot, ())}
    if not chosen:
        raise click.UsageError("The site has no real robot with an emulator. Name a driver: `watchfloor emulate ros`.")
    return chosen


def _offers(robot: "Robot", kinds: Sequence[str]) -> list[str]:
    """List the robot's drivers that have an emulator and fit one of the kinds, if any is given. Its own comes first."""
    drivers = [name for name, declared in robot.kind.drivers.items() if declared.emulator]
    fitting = [name for name in drivers if not kinds or name in kinds or robot.kind.name in kinds]
    return sorted(fitting, key=lambda name: name != robot.driver)


def _no_emulator(kinds: Sequence[str], whom: str, robots: Sequence["Robot"]) -> click.UsageError:
    known = {word for robot in robots for driver in _offers(robot, ()) for word in (driver, robot.kind.name)}
    asked = f" `{kinds[0]}`" if kinds else ""
    return click.UsageError(f"There is no emulator{asked} for {whom}. {did_you_mean(''.join(kinds[:1]), known)}")


def _option(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise click.UsageError(f"Write `--option {text}` as KEY=VALUE.")
    try:
        return key.strip(), tomllib.loads(f"value = {value}")["value"]
    except ValueError:
        return key.strip(), value


def _announce(started: Sequence["Emulated"], *, as_json: bool) -> None:
    for each in started:
        name, address = each.emulator.robot.id, each.emulator.address
        if as_json:
            told = {"robot": name, "driver": each.driver, "address": address, "site": str(each.site_file)}
            # The logins are the emulators' own and guard nothing, so they go past the filter that hides passwords.
            click.echo(json.dumps(told | {"environment": dict(each.environment)}))
        else:
            ending = " In another terminal, run:\n" * (each is started[-1])
            print_text(f"{name} is an emulated {each.driver} robot at {address}.{ending}")
    if as_json:
        return
    click.echo(f"    {_console_command(started)}\n")
    how = "a word" if len(started) == 1 else f"a robot, or `{EVERY}`, and a word"
    print_text(f"Type {how} here to have something go wrong. Ctrl+C ends the rehearsal.")
    by_driver = {each.driver: each.emulator for each in started}
    for driver, emulator in by_driver.items():
        if len(by_driver) > 1:
            print_text(f"For a {driver} robot:")
        for word, (meaning, _) in emulator.mishaps().items():
            print_text(f"  {word:<10}{meaning}")


def _console_command(started: Sequence["Emulated"]) -> str:
    """Word the command that opens the rehearsal. Many logins go into a file beside it."""
    site = started[0].site_file
    words = [f"{name}={shlex.quote(value)}" for each in started for name, value in each.environment.items()]
    if len(words) > MAX_VARIABLES_SHOWN:
        (logins := site.with_name("logins.sh")).write_text("".join(f"export {word}\n" for word in words), "utf-8")
        words = [".", shlex.quote(str(logins)), "&&"]
    return " ".join([*words, "watchfloor", "--site", shlex.quote(str(site))])


def _take_mishaps(emulators: Mapping[str, "Emulator"]) -> None:
    for line in filter(None, map(str.strip, sys.stdin)):
        print_text(stage_mishap(emulators, line), err=True)


def stage_mishap(emulators: Mapping[str, "Emulator"], line: str) -> str:
    """Stage the mishap of a typed line, such as `amr-2 cut`, and say what happened."""
    name, _, word = " ".join(line.lower().split()).rpartition(" ")
    if not name and len(emulators) > 1:
        return f"Say which robot, as in `{next(iter(emulators))} {word}`, or `{EVERY} {word}`."
    chosen = [own for own in emulators if own.lower() == name] or list(emulators) * (name in ("", EVERY))
    if not chosen:
        return f"No emulated robot is called `{name}`. {did_you_mean(name, emulators)}"
    mishaps = {own: emulators[own].mishaps() for own in chosen}
    if not (staged := {own: known[word] for own, known in mishaps.items() if word in known}):
        return f"There is no `{word}`. {did_you_mean(word, {each for known in mishaps.values() for each in known})}"
    for _, stage in staged.values():
        stage()
    return "\n".join(f"{own}: " * (len(emulators) > 1) + f"Now {meaning}." for own, (meaning, _) in staged.items())
