"""Keeps the alert board in the journal.

Each entry holds a whole alert, so the newest of a robot and topic restores it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields, replace
from typing import Any, get_args

from agents.alerts.board import AlertBoard, Change, Happening, OutOfService
from agents.alerts.lifecycle import MOST_SHELF_MINUTES, Alert, Priority, Shelf
from agents.journal_writer import STATION, JournalWriter
from memory.journal import Entry, Journal
from robots.core.clock import Clock
from robots.site.model import Site

_FIELDS = {field.name for field in fields(Alert)}


def restored_board(journal: Journal, site: Site, now_s: float) -> AlertBoard:
    """Rebuild the board as it was last written, without the robots that the site no longer has."""
    zones = {name: robot.zone.name for name, robot in site.robots.items()}
    entries = journal.latest(*get_args(Happening)) + journal.latest("out_of_service", "in_service")
    return board_from(entries, zones, now_s)


def board_from(entries: Sequence[Entry], zones: Mapping[str, str], now_s: float) -> AlertBoard:
    """Build a board from the newest entry of each alert and outage, for the robots whose zones are given."""
    kept = [entry.detail["alert"] for entry in entries if entry.kind in get_args(Happening) and "alert" in entry.detail]
    alerts = [_alert(values, zones[values["robot"]], now_s) for values in kept if values["robot"] in zones]
    outages = [
        OutOfService(entry.robot, entry.who, entry.text, entry.at_s)
        for entry in entries
        if entry.kind == "out_of_service" and entry.robot is not None and entry.robot in zones
    ]
    return AlertBoard(zones, alerts, outages)


class AlertJournal:
    """Collects the board's changes, and writes those of one tick together."""

    def __init__(self, journal_writer: JournalWriter, clock: Clock) -> None:
        self._journal_writer, self._clock = journal_writer, clock
        self._unwritten: list[Entry] = []

    def add(self, entry: Entry) -> None:
        self._unwritten.append(entry)

    def changed(self, change: Change) -> None:
        alert = change.alert
        detail = {"priority": alert.priority.name, "state": alert.state.value, "alert": asdict(alert)}
        who = change.who or STATION
        self.add(Entry(self._clock.now(), change.what, who, _text(change), alert.robot, alert.topic, detail))

    def write(self) -> bool:
        """Write the collected entries, and return whether they are on disk."""
        entries, self._unwritten = self._unwritten, []
        return not entries or self._journal_writer.write_all(entries)


def _text(change: Change) -> str:
    alert = change.alert
    if change.what == "shelved" and alert.shelf:
        return f"{alert.text}: {alert.shelf.why}"
    return f"{alert.text}: webhook {alert.webhook}" if change.what == "escalated" else alert.text


def _alert(values: dict[str, Any], zone: str, now_s: float) -> Alert:
    alert = Alert(**{name: value for name, value in values.items() if name in _FIELDS})
    shelf = Shelf(**values["shelf"]) if values.get("shelf") else None
    # A new run tries the webhook afresh: its address may have been mended.
    alert = alert if alert.webhook == "sent" else replace(alert, webhook="")
    # What a run with its clock ahead left behind must not stay shelved, or unescalated, until that day comes.
    if shelf and shelf.until_s > now_s + MOST_SHELF_MINUTES * 60:
        shelf = replace(shelf, until_s=now_s)
    calm_s = alert.calm_s and min(alert.calm_s, now_s)
    alert = replace(alert, raised_s=min(alert.raised_s, now_s), unanswered_s=min(alert.unanswered_s, now_s))
    return replace(alert, priority=Priority(alert.priority), shelf=shelf, zone=zone, calm_s=calm_s)
