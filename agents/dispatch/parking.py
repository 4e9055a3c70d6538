"""Finds spots where an idle robot is in nobody's way."""

from collections.abc import Collection, Mapping
from itertools import combinations, permutations, product
from random import Random

from agents.dispatch.distances import distances_in
from agents.traffic.floor import Floor
from grids.frame import nearest_cell
from grids.grid import Cell
from grids.lane_map import USUAL_M_S
from robots.skills.ways import open_way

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
        self._busy: set[Cell] | None = None

    def choose(
        self, idle: Mapping[str, Cell], taken: Collection[Cell], closed: frozenset[Cell]
    ) -> dict[str, Cell | None]:
        """Give each idle robot the nearest free spot, or None if it had best stay. Others are on `taken`."""
        if (zone := self._floor.zone) is not self._zone:
            self._zone, self._busy = zone, None
        named = [zone.position_of(zone.places[name]) for name in zone.parking]
        parking, chosen = set(map(nearest_cell, named)), dict[str, Cell | None]()
        staying = [cell for cell in idle.values() if (cell in parking if named else self._is_quiet(cell))]
        used, distances = self._floor.surroundings((*taken, *staying)), distances_in(zone, closed, USUAL_M_S)
        for robot, cell in idle.items():
            chosen[robot] = None
            for spot in distances.there_and_back(cell, named, FARTHEST_M / zone.cell_m) if cell not in staying else ():
                if (there := nearest_cell(spot)) not in used and (named or self._is_quiet(there)):
                    chosen[robot] = there
                    used |= self._floor.surroundings([spot])
                    break
        return chosen

    def _is_quiet(self, cell: Cell) -> bool:
        """Decide whether a cell is off the routes and, on a grid, is neither a doorway nor part of a single lane."""
        self._busy = self._find_busy() if self._busy is None else self._busy
        if self._zone.graph:
            return cell not in self._busy
        grid = self._zone.grid
        around = sum(grid.is_free((cell[0] + down, cell[1] + right)) for down, right in product((-1, 0, 1), repeat=2))
        sides = list(grid.neighbours(cell))
        is_passage = len(sides) == 2 and (sides[0][0] == sides[1][0] or sides[0][1] == sides[1][1] or around < 4)
        return cell not in self._busy and not is_passage and (len(sides) < 3 or around > 5)

    def _find_busy(self) -> set[Cell]:
        zone, dice = self._zone, Random(0)
        stops = [zone.position_of(place) for place in zone.places.values()]
        stops += [zone.position_of(stack.approach) for stack in zone.stacks.values()]
        ways = combinations if zone.ways.is_plain else permutations
        pairs = list(ways(dice.sample(stops, min(len(stops), MOST_ROUTES)), 2))
        routes = (open_way(zone, *pair) for pair in Random(0).sample(pairs, min(len(pairs), MOST_ROUTES)))
        return self._floor.surroundings({*stops, *(point for route in routes for point in route)})
