"""Plays a fleet in lockstep on a grid, by the rules of the League of Robot Runners, with the station's planner."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from grids.grid import Cell, Grid
from grids.jit import Array
from grids.traffic.lifelong import LifelongPlanner
from grids.traffic.roadmap import grid_roadmap, stepping_graph

WINDOW_STEPS = 12
FIRST_LANE_ROUNDS = 60
EFFORT = 10_000
"""States to expand between two looks at the clock: about a millisecond."""
_ACTIONS = np.array(list("WCWRF"))
"""By quarter turns anticlockwise, and last the move ahead."""


@dataclass(frozen=True)
class LifelongInstance:
    """Robots start facing east. Robot `k` of `n` has the errands `k`, `k + n` and so on, round and round."""

    grid: Grid
    starts: tuple[Cell, ...]
    errands: tuple[Cell, ...]


def play(instance: LifelongInstance, start_step: Callable[[], Callable[[], float]]) -> Iterator[tuple[str, int]]:
    """Yield, step after step, a letter for each robot's action and the count of errands done so far.

    `start_step` starts a step's clock, which then gives the share of the step's time that is left.
    """
    roadmap, count = grid_roadmap(instance.grid, 1.0), len(instance.starts)
    nodes = {(row, col): node for node, (row, col) in enumerate(roadmap.points_m.astype(int).tolist())}
    planner = LifelongPlanner(roadmap, graph := stepping_graph(roadmap), count, WINDOW_STEPS, gap=0)
    errands, done = np.array([nodes[cell] for cell in instance.errands]), np.zeros(count, np.int64)
    poses: Array = graph.first_pose[[nodes[cell] for cell in instance.starts]]
    planner.targets["goal"] = errands[np.arange(count) % len(errands)]
    for _ in range(FIRST_LANE_ROUNDS):
        planner.learn_lanes(poses)
    planner.begin_step(poses)
    planner.improve(1)  # Whatever has to be compiled is compiled before the first step's clock starts.
    while True:
        time_left = start_step()
        planner.targets["goal"] = errands[(np.arange(count) + done * count) % len(errands)]
        planner.begin_step(poses)
        while (share := time_left()) > 0 and planner.window.robots["delay"].any():
            planner.improve(EFFORT, share)
        before, poses = poses, planner.window.path[:, 1].copy()
        done += graph.node[poses] == planner.targets["goal"]
        moved = graph.node[poses] != graph.node[before]
        yield "".join(_ACTIONS[np.where(moved, 4, (poses - before) % 4)]), int(done.sum())
