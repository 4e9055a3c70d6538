from random import Random

import pytest

from grids.grid import Grid
from grids.traffic.dependency_graph import passages, ring
from grids.traffic.oneshot.journeys import Journey
from grids.traffic.oneshot.planner import plan_traffic


@pytest.mark.parametrize("seed", range(20))
def test_robots_that_keep_the_order_never_meet_at_any_pace(seed):
    dice, cells = Random(seed), [(row, col) for row in range(4) for col in range(5)]
    trips = [Journey(*ends) for ends in zip(dice.sample(cells, 7), dice.sample(cells, 7), strict=True)]
    plans = dict(
        zip(
            "abcdefg", plan_traffic(Grid.empty(4, 5), trips, lambda: False, good_enough=lambda: True).paths, strict=True
        )
    )
    order, at = passages({robot: path[:1] for robot, path in plans.items()}, plans), dict.fromkeys(plans, 0)
    while left := [robot for robot in at if at[robot] + 1 < len(order[robot].path)]:
        firsts = {robot: order[robot].after.get(at[robot] + 1, (robot, 0)) for robot in left}
        waits_for = {robot: first for robot, (first, step) in firsts.items() if at[first] < step}
        if len(waits_for) == len(left):
            assert ring(waits_for)
            return
        at[dice.choice([robot for robot in left if robot not in waits_for])] += 1
        assert len({order[robot].path[step] for robot, step in at.items()}) == len(at)
    assert [order[robot].path[-1] for robot in plans] == [trip.goal for trip in trips]


def test_a_queue_is_no_ring():
    assert ring({"a": "b", "b": "c"}) == []
    assert ring({"a": "b", "b": "c", "c": "b"}) == ["b", "c"]
