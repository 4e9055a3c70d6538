"""A console's requests about alerts."""

from __future__ import annotations

from collections.abc import Callable

from agents.alerts.operator_actions import AlertActionRefused, AlertActions
from agents.incidents.manager import IncidentManager
from console.protocol import requests


def handle_alert(
    request: requests.AlertRequest,
    who: str,
    alert_actions: AlertActions,
    incidents: IncidentManager,
    say: Callable[[str, str], None],
    refuse: Callable[[str], None],
) -> None:
    """Carry out a request. `say` reaches every console, and `refuse` only the one that asked."""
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
                incidents.release(robot, shown, finding, who)
    except AlertActionRefused as refusal:
        refuse(str(refusal))
