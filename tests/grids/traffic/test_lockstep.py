"""The lifelong planner with robots that share a clock, and `watchfloor plan --lifelong`."""

import json
import random
from itertools import islice, product

import numpy as np
import pytest

from grids.grid import Grid
from grids.traffic.lifelong import LifelongPlanner
from grids.traffic.lockstep import LifelongInstance, play
from grids.traffic.roadmap import grid_roadmap, stepping_graph

CLOCKWISE = ((0, 1), (1, 0), (0, -1), (-1, 0))
TURNS = {"F": 0, "W": 0, "R": 1, "C": -1}
SPEC = {"mapFile": "t.map", "agentFile": "t.agents", "taskFile": "t.tasks", "teamSize": 2}
FILES = {
    "t.map": "type octile\nheight 2\nwidth 5\nmap\n.....\n@@.@@\n",
    "t.agents": "2\n0\n4\n",
    "t.tasks": "4\n4\n0\n0\n4\n",
}


def drawn(*rows):
    return Grid(len(rows), len(rows[0]), bytes(mark == "#" for mark in "".join(rows)))


def scattered(grid, robots, seed=0):
    dice, free = random.Random(seed), list(filter(grid.is_free, product(range(grid.rows), range(grid.cols))))
    return LifelongInstance(grid, tuple(dice.sample(free, robots)), tuple(dice.choices(free, k=50 * robots)))


def played(instance, steps):
    """Play with two slices of search a step in place of a clock."""
    return list(islice(play(instance, lambda: iter((1, 0.1, 0)).__next__), steps))


def replay(instance, steps):
    """Check every step by the league's rules, and return how many errands each robot did."""
    count = len(instance.starts)
    cells, headings, done = list(instance.starts), [0] * count, [0] * count
    for letters in steps:
        before = cells.copy()
        for robot, letter in enumerate(letters):
            headings[robot] = (headings[robot] + TURNS[letter]) % 4
            down, right = CLOCKWISE[headings[robot]] if letter == "F" else (0, 0)
            cells[robot] = (cells[robot][0] + down, cells[robot][1] + right)
            done[robot] += cells[robot] == instance.errands[(robot + done[robot] * count) % len(instance.errands)]
        moves = {(was, now) for was, now in zip(before, cells, strict=True) if was != now}
        assert all(map(instance.grid.is_free, cells))
        assert len(set(cells)) == count
        assert not any((now, was) in moves for was, now in moves)
    return done


@pytest.mark.parametrize(
    ("rows", "robots"),
    [
        (("....", "....", "...."), 8),
        ((".....", ".#.#.", "....."), 5),
        (("...#...", ".......", "...#..."), 8),
        ((".......", ".#.#.#.", "......."), 7),
    ],
)
def test_on_a_tight_floor_no_step_conflicts_and_every_robot_gets_on(rows, robots):
    instance = scattered(drawn(*rows), robots)
    steps = played(instance, 70)
    done = replay(instance, [letters for letters, _ in steps])
    assert min(done) >= 2
    assert sum(done) == steps[-1][1]


def test_a_robot_alone_takes_the_quickest_way_counting_turns():
    instance = LifelongInstance(Grid.empty(4, 4), ((0, 0),), ((3, 3), (0, 0)))
    assert "".join(letters for letters, _ in played(instance, 7)) == "FFFRFFF"


def test_a_queue_is_given_time_to_turn_round_before_an_urgent_robot():
    roadmap = grid_roadmap(Grid.empty(1, 12), 1.0)
    planner = LifelongPlanner(roadmap, graph := stepping_graph(roadmap), 5, 12, gap=0)
    planner.targets["goal"], planner.targets["urgency"][0] = (5, 0, 0, 0, 0), 1000
    facing_west = np.array([0, 2, 2, 2, 2], np.int32)
    planner.begin_step(graph.first_pose[:5] + facing_west)
    planner.improve(50_000)
    assert 5 in graph.node[planner.window.path[0]]


def test_an_errand_that_cannot_be_reached_holds_up_no_other_robot():
    instance = LifelongInstance(drawn("...#.", "...#."), ((0, 1), (0, 0)), ((0, 4), (0, 2), (0, 4), (0, 0)))
    done = replay(instance, [letters for letters, _ in played(instance, 30)])
    assert done[0] == 0
    assert done[1] >= 5


def test_the_same_effort_gives_the_same_play():
    instance = scattered(Grid.empty(4, 4), 6)
    assert played(instance, 20) == played(instance, 20)


@pytest.fixture
def plan(cli, tmp_path):
    def run(changes, *options):
        spec = {key: changes.get(key, value) for key, value in (SPEC | changes).items() if key not in FILES}
        (tmp_path / "t.json").write_text(json.dumps(spec))
        for name, text in FILES.items():
            (tmp_path / name).write_text(changes.get(name, text))
        return cli("plan", "--lifelong", tmp_path / "t.json", "--steps", 8, "--step-seconds", 0.001, *options)

    return run


def test_the_command_prints_legal_actions_for_each_robot(plan):
    (answer,) = plan({}, "--json").lines
    instance = LifelongInstance(drawn(".....", "##.##"), ((0, 0), (0, 4)), ((0, 4), (0, 0), (0, 0), (0, 4)))
    assert list(map(len, answer["actions"])) == [8, 8]
    assert sum(replay(instance, zip(*answer["actions"], strict=True))) == answer["errands"]


def test_a_floor_of_one_cell_is_played(plan):
    floor = {"t.map": "type octile\nheight 1\nwidth 1\nmap\n.\n", "t.agents": "1\n0\n", "t.tasks": "1\n0\n"}
    assert plan(floor | {"teamSize": 1}, "--json").lines[0]["errands"] == 8


@pytest.mark.parametrize(
    ("changes", "options", "words"),
    [
        ({"mapFile": None}, [], "mapFile: it is missing"),
        ({"mapFile": "gone.map"}, [], "gone.map"),
        ({"teamSize": "2"}, [], "teamSize: it is missing, or is not a whole number"),
        ({"teamSize": 0}, [], "teamSize: it must be 1 to"),
        ({"teamSize": 3}, [], "2 different starts for 3 robots"),
        ({"taskAssignmentStrategy": "greedy"}, [], "only `roundrobin`"),
        ({"t.agents": "2\n0\n0\n"}, [], "1 different starts for 2 robots"),
        ({"t.agents": "2\n0\n5\n"}, [], "line 3: “5” is not the number of a free cell"),
        ({"t.tasks": "1\n99\n"}, [], "line 2: “99” is not"),
        ({"t.tasks": "1\n-1\n"}, [], "line 2: “-1” is not"),
        ({"t.tasks": "0\n"}, [], "it lists no cells"),
        ({}, ["--steps", 0], "--steps"),
        ({}, ["--step-seconds", "nan"], "--step-seconds"),
        ({}, ["--cell-m", 2], "bring their own maps"),
    ],
)
def test_bad_input_is_one_line(plan, changes, options, words):
    ran = plan(changes, *options)
    assert (ran.status, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert words in ran.err


def test_the_options_of_an_instance_need_one(cli):
    assert "go with --lifelong" in cli("plan", "--info", "--steps", 2).err
