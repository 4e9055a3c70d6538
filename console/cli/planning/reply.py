"""What `watchfloor plan` prints for one route."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from agents.language.meaning import TurnKind
from console.cli.options import print_json, print_text
from grids.formats.load import Map
from grids.grid import Cell
from grids.route import Route
from grids.search.manual_route import corners

MAX_DRAWN_ROWS, MAX_DRAWN_COLS = 60, 40
ARROWS = {(-1, 0): "^", (0, 1): ">", (1, 0): "v", (0, -1): "<"}


@dataclass(frozen=True)
class PlanReply:
    """The answer for one route. `more` holds further fields for the JSON."""

    kind: TurnKind
    text: str
    route: Route | None = None
    score: int = 0
    more: Mapping[str, object] = field(default_factory=dict)


def print_reply(reply: PlanReply, floor: Map, seconds: float, *, as_json: bool) -> None:
    route = reply.route
    if as_json:
        path, steps, optimal = (route.path, route.steps, route.optimal) if route else ((), None, False)
        found = {"path": path, "steps": steps, "optimal": optimal, "score": reply.score}
        print_json({"kind": reply.kind, "text": reply.text, **found, **reply.more, "ms": round(seconds * 1000, 2)})
        return
    print_text(reply.text)
    if route:
        print_text(" ".join(f"({row},{col})" for row, col in (route.path[0], *corners(route.path))))
        if floor.grid.rows <= MAX_DRAWN_ROWS and floor.grid.cols <= MAX_DRAWN_COLS:
            print_text(_drawn(floor, route.path))


def _drawn(floor: Map, path: Sequence[Cell]) -> str:
    grid = floor.grid
    marks = {path[-1]: "*"} | {a: ARROWS[b[0] - a[0], b[1] - a[1]] for a, b in pairwise(path)}
    marks |= {cell: name[0] for name, cell in floor.checkpoints.items()} | {path[0]: "@"}
    return "\n".join(
        " ".join(marks.get((row, col), "." if grid.is_free((row, col)) else "#") for col in range(grid.cols))
        for row in range(grid.rows)
    )
