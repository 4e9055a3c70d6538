"""`watchfloor status`: show the running station's robots and alerts."""

import math
from dataclasses import asdict

import click

from agents.alerts.lifecycle import Alert
from console.cli.options import Choices, json_option, print_json, print_text, site_options
from console.protocol.errors import NoStation
from console.protocol.events import Closed, FleetUpdate

TIMEOUT_S = 10.0


@click.command("status")
@json_option
@site_options
def command(choices: Choices, as_json: bool) -> None:
    """Show the robots and alerts of the running station."""
    from console.protocol.client import StationClient

    with StationClient(choices.home(), readonly=True) as client:
        update = next(event for event in client.events(TIMEOUT_S) if isinstance(event, FleetUpdate | Closed))
    if isinstance(update, Closed):
        raise NoStation(update.reason)
    if as_json:
        board = {
            "alerts": list(map(_as_json, update.alerts)),
            "flood": update.flood,
            "shelved": [_as_json(item.alert) for item in update.shelved],
            "out_of_service": list(map(asdict, update.out_of_service)),
            "paused": update.paused,
        }
        print_json({"robots": list(map(asdict, update.robots)), **board, "journal_fault": update.journal_fault})
        return
    if update.journal_fault:
        print_text(f"THE JOURNAL CANNOT BE WRITTEN, so nothing new may move: {update.journal_fault}")
    width = max(len(robot.id) for robot in update.robots)
    for robot in update.robots:
        battery = "?" if robot.battery is None else f"{robot.battery}%"
        age = "never heard" if robot.age_s is None else f"{robot.age_s} s old"
        simulated = "simulated" if robot.simulated else ""
        print_text(
            f"{robot.id:<{width}} {battery:>4}  {robot.state:<10} {age:<11} {simulated:<9}  {robot.task}".rstrip()
        )
    for zone in update.paused:
        print_text(f"PAUSED {zone}: its dispatcher gives out no job until “resume”")
    for alert in update.alerts:
        state = "cleared" if alert.cleared else "acknowledged" if alert.acknowledged_by else "new"
        print_text(f"{alert.priority.name} {alert.robot}: {alert.text} ({state})")
    for item in update.shelved:
        minutes = math.ceil((item.until_s - update.at_s) / 60)
        print_text(f"shelved {item.alert.robot}: {item.alert.text} ({minutes} min more, {item.who}: {item.why})")
    for outage in update.out_of_service:
        print_text(f"out of service {outage.robot} ({outage.who}: {outage.why})")


def _as_json(alert: Alert) -> dict[str, object]:
    return asdict(alert) | {"priority": alert.priority.name.lower(), "state": alert.state.value}
