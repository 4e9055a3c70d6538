"""A console's requests about alerts."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from agents.alerts.handling import Refused
from console.station import requests

if TYPE_CHECKING:
    from console.station.station import Station


def handle_alert(station: Station, request: requests.AlertRequest, who: str, refuse: Callable[[str], None]) -> None:
    handling, say = station.handling, station.broadcast.say
    try:
        match request:
            case requests.Acknowledge(alert, others):
                handling.acknowledge((alert, *others), who)
            case requests.Shelve(alerts, minutes, why):
                say("notice", handling.shelve(alerts, minutes, why, who))
            case requests.Unshelve(alerts):
                say("notice", handling.unshelve(alerts, who))
            case requests.TakeOutOfService(robot, why):
                say("notice", handling.take_out(robot, why, who))
            case requests.PutInService(robot):
                say("notice", handling.put_back(robot, who))
            case requests.ReleaseHazard(robot, shown, finding):
                station.incidents.release(robot, shown, finding, who)
    except Refused as refusal:
        refuse(str(refusal))
