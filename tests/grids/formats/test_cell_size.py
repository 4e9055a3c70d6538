import numpy as np
import pytest

from grids.formats.cell_size import MOST_PLANNED_CELLS, choose_cell_size, largest_area
from grids.formats.load import fitted
from grids.formats.model import Map
from grids.grid import Grid


def two_rooms(*doors_m):
    """Make a hall of 12 by 10 m with a wall down its middle, which has doors from and to these heights."""
    blocked = np.zeros((200, 240), np.uint8)
    blocked[:, 118:122] = 1
    for low_m, high_m in doors_m:
        blocked[200 - round(high_m * 20) : 200 - round(low_m * 20), 118:122] = 0
    return Map(Grid(200, 240, blocked.tobytes()), cell_m=0.05)


def is_open(floor, cell_m, point):
    fit = fitted(floor, cell_m, 0.3)
    return fit.frame.to_cell(point) in largest_area(fit.grid)


def test_a_wide_door_allows_cells_of_a_metre():
    assert choose_cell_size(two_rooms((3, 7)), 0.3).cell_m == 1.0


@pytest.mark.parametrize("others", [[], [(8, 10)]], ids=["the only door", "a short cut"])
def test_a_narrow_door_stays_open(others):
    floor = two_rooms((1.35, 2.3), *others)
    assert not is_open(floor, 1.0, (6, 1.8))
    assert is_open(floor, choose_cell_size(floor, 0.3).cell_m, (6, 1.8))


def test_a_door_too_narrow_for_the_robot_costs_no_smaller_cells():
    assert choose_cell_size(two_rooms((1.3, 1.8)), 0.3).cell_m == 1.0


def test_a_vast_floor_gets_cells_that_plan_fast():
    choice = choose_cell_size(Map(Grid.empty(150, 150), cell_m=2.0), 0.3)
    assert (300 / choice.cell_m) ** 2 <= MOST_PLANNED_CELLS


def test_a_robot_that_fits_nowhere_is_told():
    with pytest.raises(ValueError, match="no free cell is left"):
        choose_cell_size(two_rooms(), 4.0)
