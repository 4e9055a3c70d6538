"""How many bales each stack holds. Every change is in the journal, from which the next start reads the counts."""

from agents.execution.observer import FleetObserver
from agents.journal_writer import STATION, JournalWriter
from robots.core.message import Message, msg
from robots.site.model import Robot, Site


class StockBook:
    def __init__(self, site: Site, journal_writer: JournalWriter, observer: FleetObserver) -> None:
        self._site, self._journal_writer, self._observer = site, journal_writer, observer
        self.bales = {name: zone.initial_stock() for name, zone in site.zones.items()}
        self.awaited: dict[str, tuple[str, int]] = {}
        """By robot, the stack and the change of a pick or a drop that has gone out and is not yet counted."""
        for entry in journal_writer.journal.latest("stock"):
            zone, _, stack = str(entry.ref).partition("/")
            if stack in self.bales.get(zone, ()):
                self.bales[zone][stack] = entry.detail["bales"]

    def handled(self, robot: Robot, stack: str, change: int) -> None:
        zone = robot.zone.name
        self.awaited.pop(robot.id, None)
        # A correction may have come while the forks were under the bale.
        bales = self.bales[zone][stack] = max(0, self.bales[zone][stack] + change)
        self._journal_writer.write(
            "stock", STATION, f"{stack}: {bales} ({change:+})", robot.id, f"{zone}/{stack}", bales=bales
        )

    def settle(self, robot: Robot, carrying: int) -> None:
        """The robot is at rest, and its result never came: the link was lost, say. Its forks tell what it did."""
        stack, change = self.awaited.pop(robot.id)
        if bool(carrying) == (change < 0):
            self.handled(robot, stack, change)

    def correct(self, zone: str, stack: str, bales: int, who: str) -> Message:
        storage = self._site.zones[zone].storage if zone in self._site.zones else None
        if storage is None or stack not in storage.stacks:
            return msg("There is no {stack} in {zone}, so no count was changed.", stack=stack, zone=zone)
        if not 0 <= bales <= (most := storage.stacks[stack].capacity):
            return msg("{stack} holds 0 to {most} bales, so its count was not changed.", stack=stack, most=most)
        before, self.bales[zone][stack] = self.bales[zone][stack], bales
        robots = self._site.robots
        self.awaited = {r: due for r, due in self.awaited.items() if (robots[r].zone.name, due[0]) != (zone, stack)}
        line = msg("Stock of {stack}: {bales}, corrected from {before}.", stack=stack, bales=bales, before=before)
        self._journal_writer.write("stock", who, line, ref=f"{zone}/{stack}", bales=bales, before=before)
        self._observer.stock_corrected(zone, stack, bales)
        return line
