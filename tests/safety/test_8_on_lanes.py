"""Fleets on a site's own layout. Every test checks the twins' tracks against the layout's edges and each other."""

import math
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pytest

from console.protocol.requests import Resume, SetKeepOut, Steer, Stop
from console.station.understanding import understanding_for
from robots.loader.site import site_from
from tests.support.layout_shift import breaches, layout_tables, least_gap_m, write_lif
from tests.support.yard import Yard

RING = {"a": (0, 0), "b": (6, 1), "c": (7, 5), "d": (1, 4)}
EITHER = pytest.mark.parametrize("line_guided", [False, True])


class LaneYard(Yard):
    """A yard on a layout, on which every node is a place."""

    def __init__(self, site, **options):
        super().__init__(site, **options)
        self.zone, self.times, self.points = site.zones["yard"], [], defaultdict(list)
        self.least_gap_m = 2 * self.zone.robot_radius_m

    def run_until(self, done, most_s=600.0, tick_s=0.1):
        def watched():
            self.times.append(self.clock.now())
            for robot in self.station.world.twins:
                self.points[robot].append(self.at(robot))
            return done()

        return super().run_until(watched, most_s, tick_s)

    def at(self, robot):
        return self.zone.frame.to_metres(self.twin(robot).body.position)

    def tracks(self):
        return np.array(self.times), {robot: np.array(own) for robot, own in self.points.items()}


@pytest.fixture
def lanes(site, shared_parser, tmp_path):
    started = []

    def start(nodes, edges, starts, *, line_guided=False, **zone):
        tables = layout_tables(write_lif(tmp_path / "lanes.json", nodes, edges), {n: n for n in nodes}, starts, **zone)
        own = site_from(tmp_path / "site.toml", tables)
        yard = replace(own.zones["yard"], line_guided=line_guided)
        own = replace(own, zones={"yard": yard}, robots={n: replace(r, zone=yard) for n, r in own.robots.items()})
        started.append(stack.enter_context(LaneYard(own, unasked=True, understanding=understanding_for(site))))
        return started[-1]

    with ExitStack() as stack:
        yield start
    for yard in (yard for yard in started if yard.times):
        assert breaches(yard.zone.graph, *yard.tracks()) == []
        assert least_gap_m(yard.tracks()[1]) >= yard.least_gap_m - 1e-6


def test_a_robot_goes_the_long_way_round_a_one_way_ring_within_its_limits(lanes):
    yard = lanes(RING, "a>b b>c:0.4 c>d d>a", "a")
    assert "16.3 m along the lanes" in yard.order("r1", "goto", place="d").text
    yard.confirm()
    assert yard.finish() == [("done", "r1")] and yard.at("r1") == pytest.approx((1, 4))
    assert yard.times[-1] - yard.times[0] > 2 * math.hypot(6, 1) + math.hypot(1, 4) / 0.4


def test_the_check_of_tracks_finds_each_kind_of_breach(lanes):
    graph = lanes({"a": (0, 0), "b": (4, 0)}, "a>b:0.5", "a").zone.graph
    tracks = {"back": (0.9, 0), "fast": (1.2, 0), "off": (1.05, 0.02), "good": (1.1, 0)}
    found = breaches(graph, [0, 0.2], {robot: np.array([(1, 0), to]) for robot, to in tracks.items()})
    assert [robot for robot, *_ in found] == ["back", "fast", "off"]


@EITHER
@pytest.mark.parametrize("other", [((3, -3), (3.4, 3)), ((6, 0.4), (-2, 0.9))], ids=["crossing", "close"])
def test_robots_keep_apart_on_edges_that_share_no_node(lanes, other, line_guided):
    nodes = {"a": (0, 0), "b": (5, 0), "c": other[0], "d": other[1], "e": (5, -2), "f": (0, -2)}
    yard = lanes(nodes, "f-a a-b b-e c-d", "fc", line_guided=line_guided)
    yard.go("r1", "goto", place="e")
    yard.go("r2", "goto", place="d")
    assert yard.finish() == [("done", "r1"), ("done", "r2")]


@EITHER
def test_robots_swap_ends_by_a_siding_among_nodes_closer_than_a_footprint(lanes, line_guided):
    nodes = {"a": (0, 0), "b": (4, 0), "c": (4.1, 0), "d": (4.3, 0.1), "e": (9, 0), "s": (4.6, 2)}
    yard = lanes(nodes, "a-b b-c c-d d-e c-s", "ae", line_guided=line_guided)
    yard.go("r1", "goto", place="e")
    yard.go("r2", "goto", place="a")
    assert yard.finish() == [("done", "r1"), ("done", "r2")]


@EITHER
def test_an_idle_robot_is_moved_aside_but_never_into_a_part_that_it_cannot_leave(lanes, line_guided):
    yard = lanes(RING | {"x": (7, 0)}, "a>b b>c c>d d>a b>x", "ab", line_guided=line_guided)
    yard.go("r1", "goto", place="c")
    assert yard.finish() == [("done", "r1")]
    assert "No way leads back from x" in yard.order("r2", "goto", place="x").text
    yard.confirm()
    assert yard.finish()[-1] == ("done", "r2")
    assert "No lanes lead from x to a" in yard.order("r2", "goto", place="a").text


def test_a_job_goes_to_the_robot_that_is_nearer_by_the_lanes(lanes):
    yard = lanes(RING | {"e": (1, 0.1)}, "a>e e>b b>c c>d d>a", "ed")
    yard.add("ae")
    assert yard.finish() == [("done", "r2")]


def test_a_keep_out_closes_the_edge_that_it_touches_also_under_way(lanes):
    yard = lanes(RING, "a-b b-c c-d d-a", "a")
    yard.go("r1", "goto", place="b")
    yard.until(lambda: yard.at("r1")[0] > 1.6)
    yard.send(SetKeepOut("yard", (yard.zone.frame.to_cell((4.2, 0.7)),)))
    assert yard.finish() == [("done", "r1")] and max(y for _, y in yard.points["r1"]) > 4.9
    yard.send(SetKeepOut("yard", (yard.zone.frame.to_cell((4, 4.5)),)))
    assert "There is no way to a" in yard.order("r1", "goto", place="a").text


@EITHER
def test_robots_that_are_stopped_between_nodes_go_on_from_there(lanes, line_guided):
    yard = lanes(RING, "a>b b>c c>d d>a", "ac", line_guided=line_guided)
    yard.add("bd", robot="r1")
    yard.add("db", robot="r2")
    yard.until(lambda: yard.at("r1")[0] > 2.3)
    yard.send(Stop(None))
    yard.run(2)
    assert yard.at("r1")[0] < 3
    yard.send(Resume(None))
    yard.confirm()
    assert yard.finish() == [("done", "r1"), ("done", "r2")]


def test_line_guided_robots_are_sent_only_from_node_to_node(lanes):
    yard = lanes(RING, "a-b b-c c-d d-a", "ac", line_guided=True)
    yard.add("ca", "bd", "ac", "db")
    assert {state for state, _ in yard.finish()} == {"done"}
    nodes, (_, tracks) = np.array(list(RING.values())), yard.tracks()
    for track in tracks.values():
        stands = track[1:][~np.diff(track, axis=0).any(axis=1)]
        assert np.linalg.norm(stands[:, None] - nodes, axis=2).min(axis=1).max() < 1e-6


def test_a_route_visits_its_stops_by_the_lanes_and_faces_the_last(lanes):
    yard = lanes(RING, "a>b b>c c>d d>a", "a", places={n: {"node": n, "heading_deg": 45} for n in RING})
    yard.go("r1", "route", visit=["d", "b"])
    assert yard.finish() == [("done", "r1")]
    assert (*yard.at("r1"), yard.twin("r1").body.heading_deg) == pytest.approx((1, 4, 45))


def test_what_would_leave_the_lanes_is_refused_with_the_reason(lanes):
    yard = lanes(RING, "a-b b-c c-d d-a", "a")
    assert "keep to the lanes" in yard.order("r1", "move", direction="forward", meters=1).text
    assert "keep to the lanes" in yard.order("r1", "route", steps=[{"direction": "up", "cells": 2}]).text
    assert "is not at a node" in yard.order("r1", "goto", cell=list(yard.zone.frame.to_cell((3, 2.5)))).text
    yard.twin("r1").place(position=yard.zone.frame.to_position((3, 2.5)))
    assert "from every lane" in yard.order("r1", "goto", place="b").text


def test_a_robot_that_is_steered_along_a_lane_stops_short_of_another(lanes):
    yard = lanes({"a": (0, 0), "b": (2, 0)}, "a-b", "ab")
    yard.send(Stop("r2"))
    yard.do("r1", "set_mode", mode="keyboard")
    for _ in range(20):
        yard.send(Steer("r1", forward=1))
        yard.run(0.2)
    assert 0.3 < yard.at("r1")[0] <= 1.4


def test_others_go_round_a_robot_that_falls_silent_on_an_edge(lanes):
    yard = lanes(RING, "a-b b-c c-d d-a", "ad")
    yard.go("r1", "goto", place="b")
    yard.until(lambda: yard.at("r1")[0] > 1.5)
    yard.twin("r1").set(connected=False)
    yard.go("r2", "goto", place="a")
    yard.until(lambda: yard.job(2).state == "done")
    yard.go("r2", "goto", place="b")
    yard.until(lambda: yard.job(3).state == "done")
    assert max(y for _, y in yard.points["r2"]) > 4.9


def test_a_robot_is_not_sent_to_a_charger_that_it_could_not_leave(lanes):
    yard = lanes(RING | {"x": (1, -1)}, "a>b b>c c>d d>a a>x", "a", charger=["x", "c"])
    yard.twin("r1").place(battery=25)
    yard.until(lambda: yard.twin("r1").body.charging, 60)
    assert yard.at("r1") == pytest.approx(RING["c"])


def test_a_robot_just_beside_a_lane_joins_it(lanes):
    yard = lanes(RING, "a>b b>c c>d d>a", "ac")
    yard.twin("r1").place(position=yard.zone.frame.to_position((3, 0.8)))
    yard.run(1)
    yard.go("r1", "goto", place="d")
    yard.until(lambda: yard.at("r1")[0] > 3.6)
    yard.times.clear()
    yard.points.clear()
    assert yard.finish() == [("done", "r1")]
