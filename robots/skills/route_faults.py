"""Why a route cannot be had or may not be driven, in the operator's words."""

from collections.abc import Sequence

from grids.grid import Cell
from grids.route import NoRoute
from grids.verify import Violation
from robots.core.action import Args, Unfit
from robots.core.message import Message, msg

MAX_FAULTS_TOLD = 5


class FaultyRoute(Unfit):
    """A spelled-out route that may not be driven, with what the map should mark and what to offer instead."""

    def __init__(
        self,
        *reasons: Message,
        path: tuple[Cell, ...],
        violations: tuple[Violation, ...],
        repaired: Args | None,
    ) -> None:
        super().__init__(*reasons)
        self.path = path
        self.violations = violations
        self.repaired = repaired
        """Arguments for `route` that pass the verifier; None where no repair was found."""

    @property
    def cells(self) -> tuple[Cell, ...]:
        """Of all the violations. The end of a leg that leaves the map is off it."""
        return tuple(dict.fromkeys(cell for violation in self.violations for cell in violation.cells))


def why_not(failure: NoRoute) -> Message:
    return {
        "off_map": msg("{cell} is off the map.", cell=failure.cell),
        "obstacle": msg("{cell} is an obstacle.", cell=failure.cell),
        "avoided": msg("{cell} is both a stop and a cell to avoid.", cell=failure.cell),
        "cut_off": msg("There is no way to {cell}: every approach is blocked or avoided.", cell=failure.cell),
        "entry": msg("No route enters {cell} only from that side.", cell=failure.cell),
        "order": msg("No route reaches the stops in that order without entering one before its turn."),
        "revisit": msg("No route visits those stops without entering a cell twice."),
        "out_of_time": msg("The search ran out of time. Which waypoint should the route pass through?"),
    }[failure.why]


def told(violations: Sequence[Violation]) -> list[Message]:
    lines = [_told(violation) for violation in violations[:MAX_FAULTS_TOLD]]
    if len(violations) > MAX_FAULTS_TOLD:
        lines.append(msg("There are more faults: {count} in all.", count=len(violations)))
    return lines


def _told(violation: Violation) -> Message:
    leg, cell = (violation.move or 0) + 1, next(iter(violation.cells), None)
    return {
        "wrong_start": msg("The route does not begin where the robot stands."),
        "jump": msg("Leg {leg} skips cells.", leg=leg),
        "diagonal": msg("Leg {leg} is diagonal.", leg=leg),
        "off_grid": msg("Leg {leg} ends off the map, at {cell}.", leg=leg, cell=cell),
        "collision": msg("Leg {leg} runs into an obstacle at {cell}.", leg=leg, cell=cell),
        "avoided": msg("Leg {leg} enters {cell}, which is to be avoided.", leg=leg, cell=cell),
        "wrong_side": msg("Leg {leg} enters {cell} from the wrong side.", leg=leg, cell=cell),
        "wrong_way": msg("Leg {leg} goes against a one-way stretch at {cell}.", leg=leg, cell=cell),
        "revisit": msg("Leg {leg} enters {cell} again.", leg=leg, cell=cell),
        "wrong_order": msg("Leg {leg} enters {cell} before its turn.", leg=leg, cell=cell),
        "missed_checkpoint": msg("The route misses the stop at {cell}.", cell=cell),
        "missed_waypoint": msg("The route misses the waypoint at {cell}.", cell=cell),
    }[violation.kind]
