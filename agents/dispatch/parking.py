"""Finds spots where an idle robot is in nobody's way."""

from collections.abc import Collection, Mapping
from functools import cached_property
from itertools import combinations, product
from random import Random

from agents.dispatch.assignment import Distances
from agents.traffic.floor import Floor
from grids.grid import Cell
from grids.search.search_grid import direct_path

MOST_ROUTES = 300
"""So many routes between the zone's places stand for all of them."""
FARTHEST_M = 30.0
"""A robot is not sent further than this to a spot that the site file does not name."""


class ParkingSpots:
    """Chooses among a zone's parking places or, if it names none, among the cells that are off its routes.

    One thread at a time may call it.
    """

    def __init__(self, floor: Floor) -> None:
        self._floor, self._zone = floor, floor.zone

    def choose(
        self, idle: Mapping[str, Cell], taken: Collection[Cell], closed: frozenset[Cell]
    ) -> dict[str, Cell | None]:
        """Give each idle robot the nearest free spot, or None if it had best stay. Others are on `taken`."""
        zone, chosen = self._zone, dict[str, Cell | None]()
        named = [zone.places[name].cell for name in zone.parking]
        staying = [cell for cell in idle.values() if (cell in named if named else self._is_quiet(cell))]
        used, distances = self._floor.surroundings((*taken, *staying)), Distances(zone.grid.with_obstacles(closed))
        for robot, cell in idle.items():
            table, chosen[robot] = distances.table(distances.way_out(cell)), None
            if cell not in staying:
                rows, cols = ((table > 0) & (table <= FARTHEST_M / zone.cell_m)).nonzero()
                near = named or zip(rows.tolist(), cols.tolist(), strict=True)
                spots = sorted((spot for spot in near if table[spot] > 0 and spot not in used), key=table.__getitem__)
                if spot := next((spot for spot in spots if named or self._is_quiet(spot)), None):
                    chosen[robot] = spot
                    used |= self._floor.surroundings([spot])
        return chosen

    def _is_quiet(self, cell: Cell) -> bool:
        """Decide whether a cell is off the routes, and is neither a doorway nor part of a single lane."""
        grid = self._zone.grid
        around = sum(grid.is_free((cell[0] + down, cell[1] + right)) for down, right in product((-1, 0, 1), repeat=2))
        sides = list(grid.neighbours(cell))
        is_passage = len(sides) == 2 and (sides[0][0] == sides[1][0] or sides[0][1] == sides[1][1] or around < 4)
        return cell not in self._busy and not is_passage and (len(sides) < 3 or around > 5)

    @cached_property
    def _busy(self) -> set[Cell]:
        zone = self._zone
        stops = [place.cell for place in zone.places.values()] + [stack.approach for stack in zone.stacks.values()]
        pairs = list(combinations(Random(0).sample(stops, min(len(stops), MOST_ROUTES)), 2))
        routes = (direct_path(zone.grid, *pair) for pair in Random(0).sample(pairs, min(len(pairs), MOST_ROUTES)))
        return self._floor.surroundings({*stops, *(cell for route in routes for cell in route)})
