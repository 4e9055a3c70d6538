"""What can be done about an alert or its robot, for the panes' keys and for Ctrl+P alike."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from textual.widget import Widget

from agents.alerts.grouping import AlertGroup, grouped
from agents.alerts.lifecycle import HAZARD, Alert
from console.protocol import requests
from console.protocol.events import FleetUpdate
from console.tui.widgets.messages import SendRequest
from console.tui.widgets.text_input import QuestionScreen

_SPAN = re.compile(r"(\d{1,4}(?:[.,]\d+)?)\s*(?:(h|hours?)|m|mins?|minutes?)?[\s,:;]+(?=\S)(.+)", re.IGNORECASE)
_UNIT = re.compile(r"(s|secs?|seconds?|d|days?|weeks?)\b|(h|hours?|m|mins?|minutes?)$", re.IGNORECASE)


def acknowledgement(group: AlertGroup) -> requests.Acknowledge:
    """Acknowledge the alerts that a row holds now. One that joins it later alarms for itself."""
    first, *others = (alert.id for alert in group.unanswered)
    return requests.Acknowledge(first, tuple(others))


def parse_shelving(text: str) -> tuple[float, str] | None:
    """Read the minutes and the reason from "30 mapping run" or "2h new lidar"."""
    if (match := _SPAN.fullmatch(text.strip())) is None or _UNIT.match(match[3]):
        return None
    return float(match[1].replace(",", ".")) * (60 if match[2] else 1), match[3]


def shelve(source: Widget, group: AlertGroup, *, typed: str = "") -> None:
    """Ask for how long and why, and then shelve the alerts."""

    def answered(text: str | None) -> None:
        if text and (terms := parse_shelving(text)):
            source.post_message(SendRequest(requests.Shelve(tuple(alert.id for alert in group.members), *terms)))
        elif text:
            shelve(source, group, typed=text)

    question = "Give minutes or hours, then a reason" if typed else f"Shelve {group.title[:40]}: how long, and why?"
    source.app.push_screen(QuestionScreen(question, "30 min access point is being replaced", typed), answered)


def take_out(source: Widget, robot: str) -> None:
    """Ask why, and then take the robot out of service."""

    def answered(why: str | None) -> None:
        if why:
            source.post_message(SendRequest(requests.TakeOutOfService(robot, why)))

    question = f"Take {robot} out of service, and end its work: why?"
    source.app.push_screen(QuestionScreen(question, "a wheel is loose"), answered)


def hazard_of(group: AlertGroup) -> Alert | None:
    return next((alert for alert in group.causes if alert.topic == HAZARD and not alert.cleared), None)


def release(source: Widget, hazard: Alert) -> None:
    """Ask what was found, and then lift the hazard's hold."""

    def answered(finding: str | None) -> None:
        if finding:
            source.post_message(SendRequest(requests.ReleaseHazard(hazard.robot, hazard.text, finding)))

    question = f"Release {hazard.robot} and open the floor around it: what was found?"
    source.app.push_screen(QuestionScreen(question, "set upright, no damage, nobody hurt"), answered)


def commands(source: Widget, fleet: FleetUpdate) -> Iterator[tuple[str, Callable[[], object]]]:
    """List these actions for Ctrl+P."""

    def asking(request: requests.Request) -> Callable[[], object]:
        return lambda: source.post_message(SendRequest(request))

    for group in grouped(fleet.alerts, flood=fleet.flood):
        if group.unanswered:
            yield f"Acknowledge {group.title}", asking(acknowledgement(group))
        if hazard := hazard_of(group):
            yield f"Release {group.title}", partial(release, source, hazard)
        else:
            yield f"Shelve {group.title}", partial(shelve, source, group)
    for name in dict.fromkeys(alert.robot for alert in fleet.alerts):
        yield f"Bring up the recovery of {name}", asking(requests.ShowRecovery(name))
    for item in fleet.shelved:
        yield f"Unshelve {item.alert.robot} {item.alert.text}", asking(requests.Unshelve((item.alert.id,)))
    if len(fleet.shelved) > 1:
        yield "Unshelve every alert", asking(requests.Unshelve(tuple(item.alert.id for item in fleet.shelved)))
    out = {outage.robot for outage in fleet.out_of_service}
    for robot in fleet.robots:
        if robot.id in out:
            yield f"Put {robot.id} back in service", asking(requests.PutInService(robot.id))
        else:
            yield f"Take {robot.id} out of service", partial(take_out, source, robot.id)
