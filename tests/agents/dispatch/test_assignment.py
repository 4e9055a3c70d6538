from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.dispatch.assignment import Assignment, Bid, Demand, Itinerary, cheapest_pairs
from agents.dispatch.batteries import Reserve
from agents.dispatch.distances import Distances
from grids.grid import Grid

PAIRS = st.tuples(st.integers(0, 3), st.integers(0, 3))
ROBOTS = ("near", "far")


@settings(max_examples=60)
@given(st.dictionaries(PAIRS, st.integers(0, 50).map(float), min_size=1))
def test_the_pairs_are_as_many_and_as_cheap_as_brute_force_finds(costs):
    def worth(pairs):
        return len(pairs), -sum(costs[pair] for pair in pairs)

    every = ([pair for pair in enumerate(order) if pair in costs] for order in permutations(range(4)))
    found = cheapest_pairs(np.array([[costs.get((row, column), np.inf) for column in range(4)] for row in range(4)]))
    assert worth(found) == pytest.approx(max(map(worth, every)))
    assert len({row for row, _ in found}) == len({column for _, column in found}) == len(found)


def bid(robot, col, percent=90.0, **more):
    return Bid(robot, (0, col), 1.0, Reserve(percent, 0.1, 20, 10, True), frozenset({"deliver"}), **more)


def demand(job, pickup, dropoff, **more):
    return Demand(job, "deliver", ROBOTS, Itinerary(((0, pickup), (0, dropoff)), 4.0, True), **more)


def corridor(*demands, closed=()):
    return Assignment(demands, Distances(Grid.empty(1, 200).with_obstacles(closed)), [(0, 0)])


def given_to(awards):
    return {award.job: award.robot for award in awards}


def test_the_nearest_robot_takes_a_job_unless_it_is_laden_or_short_of_charge():
    assert given_to(corridor(demand(1, 10, 90)).award([bid("far", 50), bid("near", 5)])) == {1: "near"}
    assert given_to(corridor(demand(1, 10, 90)).award([bid("far", 50), bid("near", 5, is_laden=True)])) == {1: "far"}
    tired = corridor(demand(1, 10, 90))
    assert given_to(tired.award([bid("far", 50), bid("near", 5, 35)])) == {1: "far"}
    assert tired.objections.short == {"near": 1}


def test_an_advantage_outweighs_distance():
    assert given_to(corridor(demand(1, 6, 9), demand(2, 150, 160, advantage_s=1e4)).award([bid("near", 5)])) == {
        2: "near"
    }


def test_a_job_behind_closed_floor_is_objected_to():
    cut = corridor(demand(1, 10, 90), closed=[(0, 50)])
    assert cut.award([bid("near", 5)]) == [] and cut.objections.no_way == {"near": 1}


@pytest.mark.parametrize(("holder", "swaps"), [(15, False), (60, True)])
def test_a_job_changes_hands_only_for_a_clear_gain(holder, swaps):
    assert bool(corridor(demand(1, 10, 20, holder=(0, holder))).award([bid("near", 8)])) == swaps


def test_the_foreseen_ends_count_travel_handling_and_the_earliest_start():
    jobs = corridor(demand(1, 10, 20), demand(2, 20, 30), demand(3, 30, 40, due_in_s=500))
    assert [(award.job, end_s) for award, end_s in jobs.play_out([bid("near", 0)])] == [(1, 24), (2, 38), (3, 514)]
