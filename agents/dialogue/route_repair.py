"""Offers a repair for a route that the operator spelled out cell by cell, and that was refused."""

from dataclasses import dataclass, replace

from agents.language.meaning import Meaning, Order
from agents.safety.proposal import Draft
from grids.grid import Cell
from robots.skills.check import Refusal
from robots.skills.route_faults import FaultyRoute


@dataclass(frozen=True)
class FaultyOrder:
    """A refused route, with the cells to mark on the map and the order that would mend it."""

    robot: str
    path: tuple[Cell, ...]
    faults: tuple[Cell, ...]
    repair: Order | None
    """The mended order. It is only offered: a yes after a refusal never runs anything."""


def faulty_order(meaning: Meaning, checked: Draft | None) -> FaultyOrder | None:
    """Return the faults and the repair if the order was refused for its route, else None."""
    if not isinstance(meaning, Order) or not isinstance(checked, Refusal):
        return None
    for index, cause in checked.causes:
        if isinstance(cause, FaultyRoute):
            actions = list(meaning.actions)
            actions[index] = replace(actions[index], args=cause.repaired or {})
            repair = replace(meaning, actions=tuple(actions)) if cause.repaired else None
            return FaultyOrder(actions[index].robot, cause.path, cause.cells, repair)
    return None
