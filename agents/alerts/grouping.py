"""Folds alerts into rows: symptoms under their cause and, in a flood, like alerts of one zone together."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from agents.alerts.lifecycle import BATTERY, HAZARD, HELP, LINK, STOP, STUCK, TOPICS, Alert, Priority

EXPLAINED_BY = {STOP: (LINK,), STUCK: (LINK, HELP, HAZARD), "network": (LINK,), "power": (BATTERY,), HAZARD: (HAZARD,)}
"""From an alert's topic, or the diagnosed cause of a call for help, to the same robot's alerts that account for it."""


@dataclass(frozen=True)
class AlertGroup:
    """One row of the alerts pane: a cause, with the alerts that are its symptoms."""

    key: Hashable
    """An identity that lasts for as long as the row stands for the same thing."""
    causes: tuple[Alert, ...]
    """One alert, or in a flood one a robot."""
    symptoms: tuple[Alert, ...] = ()

    @property
    def members(self) -> tuple[Alert, ...]:
        return self.causes + self.symptoms

    @property
    def cleared(self) -> bool:
        return all(alert.cleared for alert in self.members)

    @property
    def priority(self) -> Priority:
        """The highest priority of the members, so that hiding an alert never hides its priority."""
        return max(alert.priority for alert in self.members if self.cleared or not alert.cleared)

    @property
    def unanswered(self) -> tuple[Alert, ...]:
        return tuple(alert for alert in self.members if alert.unanswered)

    @property
    def alarming(self) -> bool:
        return any(not alert.cleared for alert in self.unanswered)

    @property
    def title(self) -> str:
        first = self.causes[0]
        if len(self.causes) == 1:
            return f"{first.robot} {first.text}"
        cause = f": {first.cause}" if first.topic == HELP and first.cause else ""
        return f"{first.zone}: {len(self.causes)} robots {TOPICS[first.topic].plural}{cause}"


def grouped(alerts: Sequence[Alert], *, flood: bool) -> list[AlertGroup]:
    """Put every alert in exactly one group, and return the most pressing group first."""
    by_topic = {(alert.robot, alert.topic): alert for alert in alerts}
    causes: dict[Hashable, list[Alert]] = {}
    symptoms: dict[Hashable, list[Alert]] = {}
    for alert in sorted(alerts, key=lambda alert: alert.id):
        root = _root(alert, by_topic)
        key = (root.zone, root.topic, _kind(root), root.cleared) if flood and root.topic != HAZARD else root.id
        (causes if root is alert else symptoms).setdefault(key, []).append(alert)
    groups = (AlertGroup(key, tuple(own), tuple(symptoms.get(key, ()))) for key, own in causes.items())
    return sorted(groups, key=lambda group: (group.cleared, -group.priority, not group.alarming, group.causes[0].id))


def _kind(alert: Alert) -> str:
    # The diagnosis of a silent robot rests on its last words, which differ among the victims of one outage.
    return alert.cause if alert.topic == HELP else alert.topic


def _root(alert: Alert, by_topic: dict[tuple[str, str], Alert]) -> Alert:
    for topic in EXPLAINED_BY.get(_kind(alert), ()) if alert.topic != HAZARD else ():
        # A symptom that outlasts its cause is a fault of its own.
        if (cause := by_topic.get((alert.robot, topic))) and (alert.cleared or not cause.cleared):
            return _root(cause, by_topic)
    return alert
