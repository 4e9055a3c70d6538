"""A console's requests about alerts."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from agents.alerts.operator_actions import AlertActionRefused
from console.protocol import requests

if TYPE_CHECKING:
    from console.station.station import Station


def handle_alert(station: Station, request: requests.AlertRequest, who: str, refuse: Callable[[str], None]) -> None:
    alert_actions, say = station.alert_actions, station.broadcast.say
    try:
        match request:
            case requests.Acknowledge(alert, others):
                alert_actions.acknowledge((alert, *others), who)
            case requests.Shelve(alerts, minutes, why):
                say("notice", alert_actions.shelve(alerts, minutes, why, who))
            case requests.Unshelve(alerts):
                say("notice", alert_actions.unshelve(alerts, who))
            case requests.TakeOutOfService(robot, why):
                say("notice", alert_actions.take_out(robot, why, who))
            case requests.PutInService(robot):
                say("notice", alert_actions.put_back(robot, who))
            case requests.ReleaseHazard(robot, shown, finding):
                station.incidents.release(robot, shown, finding, who)
    except AlertActionRefused as refusal:
        refuse(str(refusal))
