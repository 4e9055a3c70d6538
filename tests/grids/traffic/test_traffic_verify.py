import pytest

from grids.grid import Grid
from grids.traffic.oneshot.journeys import Journey
from grids.traffic.oneshot.verify import PlanFault, first_fault

GRID = Grid.empty(2, 4).with_obstacles([(1, 3)])
A, B, C, D = (0, 0), (0, 1), (0, 2), (0, 3)


@pytest.mark.parametrize(
    ("paths", "fault"),
    [
        ([(A, B, C), (B, C, D)], None),
        ([(A, B), (B, (1, 1)), ((1, 1), (1, 0)), ((1, 0), A)], None),
        ([(A, B), (B, A)], PlanFault("swap", (0, 1), 1)),
        ([(D, D, C), (B, C, D, D)], PlanFault("swap", (0, 1), 2)),
        ([(A, B), (C, B)], PlanFault("shared_cell", (0, 1), 1)),
        ([(A,), (A, B)], PlanFault("shared_cell", (0, 1), 0)),
        ([(A, A, A, B, C), (B,)], PlanFault("shared_cell", (1, 0), 3)),
        ([(A, C)], PlanFault("jump", (0,), 1)),
        ([(A, (1, 1))], PlanFault("jump", (0,), 1)),
        ([(D, (1, 3), D)], PlanFault("obstacle", (0,), 1)),
        ([(A, (-1, 0))], PlanFault("obstacle", (0,), 1)),
    ],
)
def test_each_kind_of_bad_move_is_found(paths, fault):
    assert first_fault(GRID, [Journey(path[0], path[-1]) for path in paths], paths) == fault


@pytest.mark.parametrize(
    ("paths", "kind"),
    [([(B,)], "wrong_start"), ([(A,)], "wrong_goal"), ([()], "no_path"), ([], "no_path"), ([(A, B), (D,)], "no_trip")],
)
def test_the_paths_must_be_those_of_the_trips(paths, kind):
    assert first_fault(GRID, [Journey(A, B)], paths).kind == kind


def test_an_idle_robot_may_end_anywhere():
    assert first_fault(GRID, [Journey(A)], [(A, B)]) is None
