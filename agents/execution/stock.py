"""The count of each stack. Every change is in the journal, from which the next start reads the counts."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from agents.execution.observer import FleetObserver
from agents.journal_writer import STATION, JournalWriter
from memory.journal import Entry
from robots.core.action import Command
from robots.core.message import Message, msg
from robots.site.model import Site
from robots.site.robot import Robot

_COUNT = "bales"
"""The key under which the journal has always kept a count."""


def counted(zone: str, initial: Mapping[str, int], entries: Iterable[Entry]) -> dict[str, int]:
    """Return the count of each of a zone's stacks after these entries of the journal."""
    counts = {entry.ref: entry.detail[_COUNT] for entry in entries if entry.kind == "stock"}
    return {stack: counts.get(f"{zone}/{stack}", count) for stack, count in initial.items()}


class StockBook:
    def __init__(self, site: Site, journal_writer: JournalWriter, observer: FleetObserver) -> None:
        self._journal_writer, self._observer = journal_writer, observer
        self.counts: dict[str, dict[str, int]] = {}
        self.awaited: dict[str, tuple[str, int]] = {}
        """By robot, the stack and the change of a pick or a drop that has gone out and is not yet counted."""
        self.take_up(site, site.zones)

    def take_up(self, site: Site, anew: Collection[str]) -> None:
        """Follow the site, and read the counts of the zones in `anew` from the journal."""
        self._site = site
        for name in anew:
            self.counts.pop(name, None)
        entries = self._journal_writer.journal.latest("stock") if anew else []
        self.counts |= {n: counted(n, zone.initial_stock(), entries) for n, zone in site.zones.items() if n in anew}
        kept = {name for name, robot in site.robots.items() if robot.zone.name not in anew}
        self.awaited = {robot: due for robot, due in self.awaited.items() if robot in kept}

    def refusal(self, robot: Robot, command: Command) -> Message | None:
        """Say why a command's stack cannot change as the command would have it, or return None."""
        name, change = command.stock_change or ("", 0)
        return robot.zone.stacks[name].refusal(self.counts[robot.zone.name], change) if change else None

    def handled(self, robot: Robot, stack: str, change: int) -> None:
        zone = robot.zone.name
        self.awaited.pop(robot.id, None)
        # A correction may have come while the robot was at the stack.
        count = self.counts[zone][stack] = max(0, self.counts[zone][stack] + change)
        self._journal_writer.write(
            "stock", STATION, f"{stack}: {count} ({change:+})", robot.id, f"{zone}/{stack}", **{_COUNT: count}
        )

    def settle(self, robot: Robot, carrying: int) -> None:
        """The robot is at rest, and its result never came: the link was lost, say. Its load tells what it did."""
        stack, change = self.awaited.pop(robot.id)
        if bool(carrying) == (change < 0):
            self.handled(robot, stack, change)

    def correct(self, zone: str, stack: str, count: int, who: str) -> Message:
        found = self._site.zones[zone].stacks.get(stack) if zone in self._site.zones else None
        if found is None:
            return msg("There is no {stack} in {zone}, so no count was changed.", stack=stack, zone=zone)
        if not 0 <= count <= found.capacity:
            return msg(
                "{stack} holds 0 to {most} {items}, so its count was not changed.",
                stack=stack,
                most=found.capacity,
                items=Message(found.items),
            )
        before, self.counts[zone][stack] = self.counts[zone][stack], count
        robots = self._site.robots
        self.awaited = {r: due for r, due in self.awaited.items() if (robots[r].zone.name, due[0]) != (zone, stack)}
        line = msg("Stock of {stack}: {count}, corrected from {before}.", stack=stack, count=count, before=before)
        detail: dict[str, Any] = {_COUNT: count, "before": before}
        self._journal_writer.write("stock", who, line, ref=f"{zone}/{stack}", **detail)
        self._observer.stock_corrected(zone, stack, count)
        return line
