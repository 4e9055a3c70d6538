"""A better first plan for a crowded floor. The robots' routes are sorted into lanes, and the search follows those."""

from itertools import count

import numpy as np

from grids.grid import Grid
from grids.jit import NONE, Array
from grids.route import OutOfTime
from grids.traffic.distances import UNREACHED, DistanceTables, Lanes
from grids.traffic.oneshot.cell_graph import CellGraph, shortest
from grids.traffic.oneshot.improve import delays
from grids.traffic.oneshot.journeys import NoPlan
from grids.traffic.oneshot.lacam import first_plan
from grids.traffic.roadmap import STEP_COST, grid_roadmap, point_graph

FEWEST_ROBOTS, LEAST_DELAY_SHARE, MOST_DISTANCES = 100, 0.5, 2**25
"""Lanes are worth their time only for many robots with a poor plan, and while robots times free cells is not huge."""
ROUNDS, SHARE_A_ROUND, MEMORY = 40, 0.1, 0.95
"""Few robots choose their routes in each round, or all would change to the same empty aisle at once."""
ONCOMING_COST, CROSSING_COST, GOAL_COST = STEP_COST / 4, STEP_COST / 80, STEP_COST
"""What a move costs more for each robot against it, for each through its cell, and if one wants to rest there."""
TRIES_A_STEP = 4
"""The search along lanes is given up after so many tries for each step of the plan that it is to beat."""


def guided_plan(grid: Grid, roads: CellGraph, frames: Array, out_of_time: OutOfTime, seed: int) -> Array:
    """Return a plan along lanes if a better one than `frames` is found in time, and otherwise `frames`."""
    delay = delays(roads, frames).sum()
    is_crowded = np.count_nonzero(roads.goal != NONE) >= FEWEST_ROBOTS
    if not is_crowded or delay < LEAST_DELAY_SHARE * shortest(roads).sum() or roads.distance.size > MOST_DISTANCES:
        return frames
    if (guide := lane_distances(grid, roads, out_of_time, seed)) is None:
        return frames
    tries = count()
    guided = first_plan(roads, lambda: out_of_time() or next(tries) > TRIES_A_STEP * len(frames), seed, guide=guide)
    return frames if isinstance(guided, NoPlan) or delays(roads, guided).sum() >= delay else guided


def lane_distances(grid: Grid, roads: CellGraph, out_of_time: OutOfTime, seed: int) -> Array | None:
    """[robot, cell]: the cost of its way to the goal once lanes have formed. None if time runs out."""
    roadmap, busy, rng = grid_roadmap(grid, 1.0), np.flatnonzero(roads.goal != NONE), np.random.default_rng(seed)
    graph = point_graph(roadmap)
    tables, lanes = DistanceTables(graph, len(busy)), Lanes(graph, roadmap.edges, MEMORY)
    all_open, resting = np.zeros(len(roads.near), np.uint8), GOAL_COST * np.isin(graph.target, roads.goal)
    size = max(1, round(SHARE_A_ROUND * len(busy)))
    for done in range(1, ROUNDS + 1):
        if out_of_time():
            return None
        some = rng.choice(busy, size, replace=False)
        lanes.learn(tables, tables.rows(roads.goal[some].tolist(), size), roads.start[some])
        share_seen = size / len(busy) * (1 - MEMORY**done)
        traffic = (ONCOMING_COST * lanes.oncoming + CROSSING_COST * lanes.crossing) / share_seen
        tables.revise(all_open, np.rint(traffic + resting).astype(np.int32))
    guide = roads.distance.copy()
    for robot in busy.tolist():
        if out_of_time():
            return None
        distance = tables.distance[tables.rows([roads.goal[robot]], 1)[0]]
        if distance[roads.start[robot]] != UNREACHED:  # A very long trip costs more than a table can hold.
            guide[robot] = distance
    return guide
