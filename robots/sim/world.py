"""The simulated floor that a site's twins share: its stock, people, obstacles and workspaces."""

from collections.abc import Hashable
from typing import Any

from grids.grid import Cell
from robots.core.clock import Clock
from robots.sim.people import People
from robots.site.model import Site
from robots.site.zone import Zone


class World:
    """What is really there, as against what the station believes. Only twins may look at it."""

    def __init__(self, site: Site, clock: Clock) -> None:
        self.site, self.clock = site, clock
        self.stock = {name: zone.initial_stock() for name, zone in site.zones.items()}
        """The true count of each stack, by zone and by stack."""
        self.workspaces = {
            name: zone.layout.open(site.simulation.seed) for name, zone in site.zones.items() if zone.layout
        }
        self.shared: dict[Hashable, Any] = {}
        """What the twins of a kind keep in common, under keys of the kind's own.

        A tuple with a zone's name in it is dropped when that zone gets another map.
        """
        self.obstacles: set[tuple[str, Cell]] = set()
        """Things in the way that are on no map, by zone and cell."""
        self.people = People()

    def is_passable(self, zone: Zone, cell: Cell) -> bool:
        return zone.grid.is_free(cell) and (zone.name, cell) not in self.obstacles
