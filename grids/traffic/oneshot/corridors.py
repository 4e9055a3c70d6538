"""The swap rule: two robots that must pass in a corridor back up together to the nearest junction.

Without it they would push each other to and fro. After an edit here, touch `pibt.py` to renew its cache.
"""

from grids.jit import NONE, Array, inner
from grids.traffic.oneshot.cell_graph import CellGraph

JUNCTION = -2
DEAD_END = -3


@inner
def _onward(roads: CellGraph, cells: Array, behind: int, cell: int) -> int:
    """The one way on from the cell, or `JUNCTION`, or `DEAD_END`. A niche with its owner in it is no way."""
    way = DEAD_END
    for k in range(roads.degree[cell]):
        beside = roads.near[cell, k]
        owner = cells[beside].standing
        if beside == behind or (roads.degree[beside] == 1 and owner != NONE and roads.goal[owner] == beside):
            continue
        if way != DEAD_END:
            return JUNCTION
        way = beside
    return way


@inner
def must_pass(roads: CellGraph, cells: Array, pusher: int, pushed: int, behind: int, ahead: int) -> bool:
    """Whether pushing, from `behind` to `ahead` and onwards, would leave the two in each other's way."""
    while roads.distance[pusher, ahead] < roads.distance[pusher, behind]:
        way = _onward(roads, cells, behind, ahead)
        if way == JUNCTION:
            return False
        if way == DEAD_END:
            return bool(roads.goal[pushed] == NONE or roads.distance[pushed, behind] < roads.distance[pushed, ahead])
        behind, ahead = ahead, way
    return bool(roads.goal[pusher] == behind and roads.distance[pushed, behind] < roads.distance[pushed, ahead])


@inner
def can_back_up(roads: CellGraph, cells: Array, cell: int, away_from: int) -> bool:
    """Whether a junction lies that way."""
    behind, ahead = away_from, cell
    while ahead >= 0 and ahead != away_from:
        behind, ahead = ahead, _onward(roads, cells, behind, ahead)
    return ahead == JUNCTION
