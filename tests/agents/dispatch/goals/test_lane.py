from agents.traffic.path_reservation import PathReservation
from grids.traffic.dependency_graph import Passage

PATH = ((0, 0), (0, 1), (0, 2), (0, 3))


def held_after(*reports):
    lane = PathReservation(PATH[:1])
    lane.adopt(Passage(PATH, {}, frozenset()), 0)
    assert lane.next_leg(lambda *_: True, ()) == PATH
    for col, at_s in reports:
        lane.observe((0, col), at_s)
    return lane.held


def test_two_reports_past_a_cell_free_it():
    assert held_after((0.5, 1), (0.9, 2)) == PATH
    assert held_after((0.5, 1), (0.9, 2), (1.2, 3)) == PATH[1:]


def test_one_wrong_position_further_along_the_route_frees_nothing():
    assert held_after((0.1, 1), (2, 2), (0.3, 3)) == PATH


def test_a_report_counts_once_however_often_it_is_read():
    assert held_after((0.1, 1), (2, 2), (2, 2), (2, 2)) == PATH
