"""A roadmap is where robots may drive: nodes and directed edges. A pose graph adds headings, times and a footprint."""

from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grids.grid import Grid

Array = NDArray[Any]
STEP_COST = 8
"""Costs are whole numbers, and this many make one time step."""
MOST_COST = 250
MOST_DRIVE_STEPS = 6
LEAST_LANE_STEP_S, MOST_LANE_STEP_S = 0.25, 3.0
_AXES_DEG = (0, 90, 180, 270)


@dataclass(frozen=True)
class Roadmap:
    points_m: Array
    """[node]: its position, as metres down and metres to the right on the zone's map."""
    edges: Array
    """[edge]: the nodes that it leads from and to."""
    speeds_m_s: Array
    """[edge]: its speed limit, which may be infinite."""
    is_two_way: bool = True
    """Whether every edge is known to have one that leads back."""

    @property
    def outline(self) -> tuple[Array, Array]:
        """The floor that the nodes take up, as points: the node of each, and its position."""
        return np.arange(len(self.points_m)), self.points_m

    @property
    def rest(self) -> Array:
        """[node]: where a robot that enters it comes to stand. If that is another, it is the only one that follows."""
        return np.arange(len(self.points_m))

    @property
    def size(self) -> Array:
        """[node]: how many of the zone's points a robot gains by entering it."""
        return np.ones(len(self.points_m))

    def regions(self) -> Array:
        """[node]: a number that it shares with the nodes that a robot may be moved aside to, since it can come back.

        A node that no way leads back to counts with the largest region ahead of it.
        """
        if self.is_two_way:
            return np.zeros(len(self.points_m))
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import breadth_first_order, connected_components

        backwards = csr_array((np.ones(len(self.edges)), self.edges.T[::-1]), shape=(len(self.points_m),) * 2)
        parts: Array = connected_components(backwards, connection="strong")[1]
        sizes, regions = np.bincount(parts), parts.copy()
        for part in np.argsort(sizes, kind="stable")[np.count_nonzero(sizes == 1) :]:
            before = breadth_first_order(backwards, int(np.argmax(parts == part)), return_predecessors=False)
            regions[before[sizes[parts[before]] == 1]] = part
        return regions

    @property
    def lengths_m(self) -> Array:
        lengths: Array = np.linalg.norm(self.points_m[self.edges[:, 1]] - self.points_m[self.edges[:, 0]], axis=1)
        return lengths

    @property
    def headings_deg(self) -> Array:
        """[edge]: its direction in whole degrees, where 0 points right and 90 up."""
        down, right = (self.points_m[self.edges[:, 1]] - self.points_m[self.edges[:, 0]]).T
        headings: Array = np.rint(np.degrees(np.arctan2(-down, right))).astype(np.int64) % 360
        return headings


class PoseGraph(NamedTuple):
    """A roadmap as compiled code reads it. A pose is a node with a heading, and a move leads from pose to pose."""

    node: Array
    heading_deg: Array
    """[pose]"""
    first_pose: Array
    """[node]: its poses run from here to the next node's first."""
    first_move: Array
    """[pose]: likewise, the moves that leave it."""
    source: Array
    target: Array
    steps: Array
    cost: Array
    edge: Array
    """[move]: the roadmap's edge that it drives along, or -1 for a turn on the spot."""
    first_arrival: Array
    arrival: Array
    """The moves in the order of their targets, and where each pose's begin."""
    first_conflict: Array
    conflict: Array
    """For each node, the nodes on which no other robot may be while one is there. The node itself is among them."""
    rest: Array
    size: Array
    region: Array
    """[node]: see `Roadmap`."""


def grid_roadmap(grid: Grid, cell_m: float) -> Roadmap:
    """Make a roadmap with a node for each free cell, in the order of the rows, and edges between neighbours."""
    rows, cols = np.nonzero(np.frombuffer(grid.blocked, np.uint8).reshape(grid.rows, grid.cols) == 0)
    number = np.full((grid.rows + 1, grid.cols + 1), -1)  # Index -1 falls on the spare row or column.
    number[rows, cols] = nodes = np.arange(len(rows))
    sides = ((0, 1), (-1, 0), (0, -1), (1, 0))
    edges = np.concatenate([np.stack([nodes, number[rows + down, cols + right]], 1) for down, right in sides])
    edges = edges[edges[:, 1] >= 0]
    return Roadmap(np.stack([rows, cols], 1) * cell_m, edges, np.full(len(edges), np.inf))


def driving_graph(roadmap: Roadmap, speed_m_s: float, turn_deg_s: float, apart_m: float) -> tuple[PoseGraph, float]:
    """Make the graph for robots that turn and then drive an edge as one move. Also return a time step's seconds."""
    drive_s = roadmap.lengths_m / np.minimum(roadmap.speeds_m_s, speed_m_s)
    step_s = max(float(np.median(drive_s)) if len(drive_s) else 1.0, 1e-3)
    if is_layout := bool((roadmap.size != 1).any()):
        step_s = max(step_s, LEAST_LANE_STEP_S, drive_s.max(initial=0.0) * STEP_COST / MOST_COST)
    keys, headings = _pose_keys(roadmap), roadmap.headings_deg
    first_pose = np.searchsorted(keys, np.arange(len(roadmap.points_m) + 1) * 360)
    edge, source = _spans(first_pose[roadmap.edges[:, 0]], first_pose[roadmap.edges[:, 0] + 1])
    target = np.searchsorted(keys, roadmap.edges[edge, 1] * 360 + headings[edge])
    turn_deg = np.abs((headings[edge] - keys[source] + 180) % 360 - 180)
    steps = (drive_s[edge] + turn_deg / turn_deg_s) / step_s
    # The window has to hold several moves, however slow. Only the order of passage binds a robot, not the time.
    spans = np.minimum(drive_s[edge] / step_s, MOST_DRIVE_STEPS) + turn_deg / turn_deg_s / step_s
    spans = np.minimum(spans, MOST_DRIVE_STEPS) if is_layout else spans
    graph = _graph(roadmap, keys, source, target, edge, steps, apart_m, spans)
    return graph, min(step_s, MOST_LANE_STEP_S) if is_layout else step_s


def stepping_graph(roadmap: Roadmap) -> PoseGraph:
    """Make the graph for robots of no size on a grid, whose every step is a quarter turn or a move straight ahead."""
    keys, headings = _pose_keys(roadmap), roadmap.headings_deg
    ahead = [np.searchsorted(keys, nodes * 360 + headings) for nodes in roadmap.edges.T]
    poses = np.arange(len(keys))
    source = np.concatenate([ahead[0], poses, poses])
    target = np.concatenate([ahead[1], *(poses - poses % 4 + (poses + turn) % 4 for turn in (1, 3))])
    edge = np.concatenate([np.arange(len(headings)), np.full(2 * len(poses), -1)])
    return _graph(roadmap, keys, source, target, edge, ones := np.ones(len(edge)), 0.0, ones)


def point_graph(roadmap: Roadmap) -> PoseGraph:
    """Make the graph for robots of no size that need not turn. Its poses are the nodes, and every move is one step."""
    keys, edge = np.arange(len(roadmap.points_m)) * 360, np.arange(len(roadmap.edges))
    return _graph(roadmap, keys, roadmap.edges[:, 0], roadmap.edges[:, 1], edge, ones := np.ones(len(edge)), 0.0, ones)


def _pose_keys(roadmap: Roadmap) -> Array:
    """Number each pose as 360 times its node plus its heading: those that edges arrive with, and the four axes."""
    axes = np.arange(len(roadmap.points_m))[:, None] * 360 + _AXES_DEG
    keys: Array = np.unique(np.concatenate([axes.ravel(), roadmap.edges[:, 1] * 360 + roadmap.headings_deg]))
    return keys


def _graph(
    roadmap: Roadmap, keys: Array, source: Array, target: Array, edge: Array, steps: Array, apart_m: float, spans: Array
) -> PoseGraph:
    order, nodes = np.argsort(source, kind="stable"), len(roadmap.points_m)
    source, target, edge, steps = source[order], target[order], edge[order], steps[order]
    arrival, poses = np.argsort(target, kind="stable"), np.arange(len(keys) + 1)
    owner, outline_m = roadmap.outline
    near, other = _close_pairs(outline_m, apart_m)
    if len(owner) > nodes:
        near, other = np.divmod(np.unique(owner[near] * nodes + owner[other]), nodes)
    # Steps are rounded down, or a slow move would be a cheap way to wait.
    whole_steps = np.floor(spans[order] + 0.25).clip(1, MOST_COST // STEP_COST)
    arrays = (
        *(keys // 360, keys % 360, np.searchsorted(keys, np.arange(nodes + 1) * 360), np.searchsorted(source, poses)),
        *(source, target, whole_steps, np.rint(steps * STEP_COST).clip(1, MOST_COST), edge),
        *(np.searchsorted(target[arrival], poses), arrival, np.searchsorted(near, np.arange(nodes + 1)), other),
        *(roadmap.rest, roadmap.size, roadmap.regions()),
    )
    return PoseGraph(*(array.astype(np.int32) for array in arrays))


def _close_pairs(points_m: Array, apart_m: float) -> tuple[Array, Array]:
    """Find the pairs of nodes that are nearer than this, sorted by the first. Each node is paired with itself."""
    nodes = np.arange(len(points_m))
    if not (apart_m and len(nodes)):
        return nodes, nodes
    tiles = np.floor((points_m - points_m.min(0)) / apart_m).astype(np.int64) + 1
    width = tiles[:, 1].max() + 2
    order = np.argsort(tile := tiles[:, 0] * width + tiles[:, 1])
    pairs = []
    for down, right in product((-1, 0, 1), repeat=2):
        beside = tile + down * width + right
        near, place = _spans(np.searchsorted(tile[order], beside), np.searchsorted(tile[order], beside + 1))
        close = np.linalg.norm(points_m[near] - points_m[order[place]], axis=1) < apart_m - 1e-6
        pairs.append(np.stack([near[close], order[place[close]]]))
    near, other = np.concatenate(pairs, 1)
    order = np.argsort(near, kind="stable")
    return near[order], other[order]


def _spans(firsts: Array, ends: Array) -> tuple[Array, Array]:
    """List every number of every range, each beside the index of its range."""
    counts = ends - firsts
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(counts.sum()) - (np.cumsum(counts) - counts - firsts)[owner]
