"""Safety state that an edited site file or a damaged store would lose, and the holds that stand in for it."""

from dataclasses import dataclass
from typing import Literal

from memory.journal import Entry, Journal
from robots.site.model import Site


@dataclass(frozen=True)
class Orphan:
    """A hazard, an outage, a hold or a keep-out whose robot or zone is no longer in the site file."""

    name: str
    kind: Literal["hazard", "out_of_service", "held", "keep_out"]
    text: str

    def struck_off(self, who: str, at_s: float) -> Entry:
        """Make the journal entry that ends it."""
        text = "struck off the record"
        if self.kind == "hazard":
            return Entry(at_s, "hazard", who, text, self.name, detail={"held": False})
        if self.kind == "keep_out":
            return Entry(at_s, "keep_out", who, text, ref=self.name, detail={"cells": []})
        return Entry(at_s, "released" if self.kind == "held" else "in_service", who, text, self.name)


def orphans(journal: Journal, site: Site) -> tuple[Orphan, ...]:
    hazards = (
        Orphan(entry.robot, "hazard", f"held for a hazard: {entry.detail['report']}")
        for entry in journal.latest("hazard")
        if entry.detail["held"] and entry.robot and entry.robot not in site.robots
    )
    outages = (
        Orphan(entry.robot, "out_of_service", f"out of service, by {entry.who}: {entry.text}")
        for entry in journal.latest("out_of_service", "in_service")
        if entry.kind == "out_of_service" and entry.robot and entry.robot not in site.robots
    )
    holds = (Orphan(robot, "held", "on hold") for robot in sorted(journal.holds().keys() - site.robots.keys()))
    keep_outs = (
        Orphan(zone, "keep_out", f"closed in {len(cells)} keep-out cells")
        for zone, cells in journal.keep_outs().items()
        if cells and zone not in site.zones
    )
    return (*hazards, *outages, *holds, *keep_outs)


def unanswered_damage(journal: Journal) -> Entry | None:
    """Find the record of a loss from the store for which no station has put its robots on hold yet."""
    last = journal.latest("roster", "damage")[-1:]
    return last[0] if last and last[0].kind == "damage" else None


def roster_of(site: Site) -> dict[str, list[str]]:
    """List each robot with its zone and that zone's grid, so that the next start can tell what has been edited."""
    return {
        name: [robot.zone.name, f"{robot.zone.grid.rows}x{robot.zone.grid.cols} of {robot.zone.cell_m:g} m"]
        for name, robot in site.robots.items()
    }


def starting_holds(journal: Journal, site: Site) -> dict[str, str]:
    """Decide which robots must start on hold although nobody stopped them, and give the reason for each."""
    if unanswered_damage(journal):
        return dict.fromkeys(site.robots, "the store lost entries, which may have been holds, outages or keep-outs")
    last, left, closed = journal.last("roster"), orphans(journal, site), journal.keep_outs()
    before = last.detail["robots"] if last else {}
    gone = "; ".join(f"{orphan.name} ({orphan.text})" for orphan in left[:3]) + "; and more" * (len(left) > 3)
    holds = {}
    for robot, (zone, grid) in roster_of(site).items():
        zone_before, grid_before = before.get(robot, (None, None))
        if left and zone != zone_before:
            holds[robot] = f"it is new in {zone}, and the site file no longer has {gone}"
        elif zone == zone_before and grid != grid_before and closed.get(zone):
            holds[robot] = f"the map of {zone} has changed, so its keep-outs may not lie where they were put"
    return holds
