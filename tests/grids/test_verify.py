import ast
from fractions import Fraction
from itertools import product
from pathlib import Path

import pytest

from grids import verify
from grids.grid import Grid
from grids.route import RouteRequest, SideEntry
from grids.verify import covered, verify_path

GRID = Grid.empty(3, 4).with_obstacles([(1, 1)])
TOP = [(0, 0), (0, 1), (0, 2), (0, 3)]


@pytest.mark.parametrize(
    ("asked", "path", "found"),
    [
        ({"visit": ((0, 3),)}, TOP, []),
        ({}, TOP[1:], [("wrong_start", (0, 1))]),
        ({}, [(0, 0), (0, 2)], [("jump", (0, 0))]),
        ({}, [(0, 0), (-1, 0)], [("off_grid", (-1, 0))]),
        ({}, [(0, 0), (0, 1), (1, 1)], [("collision", (1, 1))]),
        ({"avoid": frozenset([(0, 2)])}, TOP, [("avoided", (0, 2))]),
        ({"entries": (SideEntry((0, 2), "bottom"),)}, TOP, [("wrong_side", (0, 2))]),
        ({"no_revisit": True}, [(0, 0), (0, 1), (0, 0)], [("revisit", (0, 0))]),
        ({"visit": ((0, 3), (0, 1)), "ordered": True}, TOP, [("wrong_order", (0, 1))]),
        ({"visit": ((0, 3), (0, 1)), "ordered": True, "pass_early": True}, TOP, [("missed_checkpoint", (0, 1))]),
        ({"visit": ((0, 3), (0, 0)), "ordered": True}, TOP, [("missed_checkpoint", (0, 0))]),
        ({"visit": ((2, 0),)}, TOP, [("missed_checkpoint", (2, 0))]),
        ({"via": ((0, 2), (0, 1)), "ordered": True}, TOP, [("missed_waypoint", (0, 1))]),
    ],
)
def test_each_violation_is_named_with_its_cell(asked, path, found):
    violations = verify_path(GRID, RouteRequest(**{"start": (0, 0), "visit": (), **asked}), path)
    assert [(violation.kind, violation.cells[0]) for violation in violations] == found


def test_a_line_covers_the_cells_that_it_runs_through():
    grid = Grid.empty(5, 5)
    for here, there in product([(2, 1), (-1, 5)], product(range(-2, 7), repeat=2)):
        samples = (Fraction(2 * n + 1, 512) for n in range(256))
        cells = (tuple(round(a + share * (b - a)) for a, b in zip(here, there, strict=True)) for share in samples)
        assert covered(grid, here, there) == [c for c in dict.fromkeys(cells) if c != here and grid.holds(c)]


def test_a_target_far_off_the_map_costs_no_more_work_than_one_on_it():
    assert covered(GRID, (0, 0), (1, 10**12)) == TOP[1:]


def test_the_verifier_shares_no_code_with_the_search():
    tree = ast.parse(Path(verify.__file__).read_text())
    imports = (node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and node.module.startswith("grids"))
    assert {alias.name for node in imports for alias in node.names} == {"Cell", "Grid", "RouteRequest"}
