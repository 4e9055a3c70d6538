"""The lifelong planner with robots that keep their own time."""

import math
import random
from itertools import combinations, product

import numpy as np
import pytest

from grids.grid import Grid
from grids.jit import NONE
from grids.traffic.distances import CLOSED
from grids.traffic.lifelong import LifelongPlanner
from grids.traffic.roadmap import driving_graph, grid_roadmap

RELEASED_AHEAD = 3
ANTICLOCKWISE = ((0, 1), (-1, 0), (0, -1), (1, 0))


class Floor:
    """Robots on a drawing. A capital is a robot's start, and `goals` lists the cells that each is to visit in turn."""

    def __init__(self, rows, goals, apart=0.8, seed=0):
        marks = {cell: rows[cell[0]][cell[1]] for cell in product(range(len(rows)), range(len(rows[0])))}
        roadmap = grid_roadmap(Grid(len(rows), len(rows[0]), bytes(mark == "#" for mark in marks.values())), 1.0)
        self.cells = [cell for cell, mark in marks.items() if mark != "#"]
        self.graph, _ = driving_graph(roadmap, 1.0, 90.0, apart)
        self.planner = LifelongPlanner(roadmap, self.graph, len(goals), 32, gap=1, seed=seed)
        self.goals, self.apart, self.dice = [list(own) for own in goals], apart, random.Random(seed)
        self.driven = [[cell] for cell in sorted((cell for cell in marks if marks[cell].isupper()), key=marks.get)]
        self.released = [[] for _ in goals]

    def run(self, rounds, paces):
        """Plan and drive until no goal is left. A pace is the chance that a robot gets a cell further in a round."""
        for _ in range(rounds):
            for robot, pace in enumerate(paces):
                self._drive(robot, pace)
            if not any(self.goals):
                return True
            self._plan()
            held = [[driven[-1], *released] for driven, released in zip(self.driven, self.released, strict=True)]
            for one, other in combinations(held, 2):
                assert all(math.dist(a, b) >= self.apart for a, b in product(one, other))
        return False

    def _drive(self, robot, pace):
        driven, released, goals = self.driven[robot], self.released[robot], self.goals[robot]
        if released and self.dice.random() < pace:
            assert math.dist(driven[-1], released[0]) == 1
            driven.append(released.pop(0))
        if goals and goals[0] == driven[-1] and not released:
            del goals[0]

    def _plan(self):
        planner, node = self.planner, self.cells.index
        for robot, (driven, released) in enumerate(zip(self.driven, self.released, strict=True)):
            down, right = np.subtract(driven[-1], driven[-2]) if len(driven) > 1 else (0, 1)
            own = planner.passage.progress[robot]
            own["pose"] = self.graph.first_pose[node(driven[-1])] + ANTICLOCKWISE.index((down, right))
            own["ahead"], own["wants"], own["busy"] = len(released), RELEASED_AHEAD - len(released), 0
            planner.passage.released[robot, : len(released)] = list(map(node, released))
            goal, then = [*map(node, self.goals[robot]), NONE, NONE][:2]
            planner.targets[robot] = (goal, 1, then, 1.0)
        planner.begin_round(0.5)
        planner.improve(3000, 0.1)
        planner.release()
        for own, nodes, released in zip(planner.passage.progress, planner.passage.released, self.released, strict=True):
            released += [self.cells[new] for new in nodes[own["ahead"] : own["ahead"] + own["granted"]]]


@pytest.mark.parametrize("paces", [(1, 1, 1), (0.9, 0.2, 0.5)])
@pytest.mark.parametrize(
    ("rows", "goals"),
    [
        (["A.....B", "###.###", "###C###"], [[(0, 6)], [(0, 0)], []]),
        (["ABC.....", "#####.##", "#####.##"], [[(0, 2)], [(0, 1)], [(0, 0)]]),
        (["A..#..B", ".......", "C..#..."], [[(2, 6), (0, 0)], [(2, 0), (0, 6)], [(0, 6), (2, 0)]]),
        (["A..###", "B.....", "C..###"], [[(1, 5), (0, 0)], [(1, 5), (1, 0)], [(1, 5), (2, 0)]]),
    ],
    ids=["niche", "reversed in a dead end", "door", "shared place"],
)
def test_all_goals_are_reached_and_released_floor_never_overlaps(rows, goals, paces):
    assert Floor(rows, goals).run(1000, paces)


def test_wide_robots_keep_their_distance_as_they_cross():
    floor = Floor(["A.....B", *["......."] * 3, "C.....D"], [[(4, 6)], [(4, 0)], [(0, 6)], [(0, 0)]], apart=1.5)
    assert floor.run(300, (1, 0.3, 0.6, 0.9))


def test_a_robot_waits_for_a_late_one_that_is_due_before_it():
    floor = Floor(["A.....", "B#####"], [[(0, 5)], [(0, 4)]])
    assert not floor.run(30, (0, 1))
    assert floor.driven[1] == [(1, 0)]
    assert floor.planner.passage.progress["waits_for"][1] == 0
    assert floor.run(30, (1, 1))


def test_a_late_robot_loses_its_turn_at_a_crossing_that_it_was_not_released_into():
    rows = ["#####B#", *["#####.#"] * 5, "A......", "#####.#"]
    floor = Floor(rows, [[(6, 6)], [(7, 5)]])
    floor.run(40, (0, 1))
    assert floor.goals == [[(6, 6)], []]


def test_closed_floor_is_driven_round_and_a_goal_behind_it_waits_until_it_opens():
    floor = Floor(["A....", ".###.", "....."], [[(0, 4), (0, 0)]])
    floor.planner.close([CLOSED * (cell in [(0, 2), (2, 2)]) for cell in floor.cells])
    assert not floor.run(10, (1,))
    assert (floor.planner.cut_off[0], floor.driven[0]) == (True, [(0, 0)])
    floor.planner.close([CLOSED * (cell == (0, 2)) for cell in floor.cells])
    assert floor.run(60, (1,))
    assert (0, 2) not in floor.driven[0]


def test_an_idle_robot_out_of_the_way_is_left_alone():
    floor = Floor(["A....", "..B.."], [[(0, 4), (0, 0)], []])
    assert floor.run(40, (1, 1))
    assert floor.driven[1] == [(1, 2)]
