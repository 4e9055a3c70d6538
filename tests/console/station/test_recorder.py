"""The figures of a simulated shift, beside the same worked out from the twins' true states and the jobs' own times."""

import math
from collections import Counter, defaultdict
from contextlib import closing
from itertools import pairwise
from random import Random
from statistics import fmean, median

import pytest

from agents.dispatch.requests import JobRequest
from console.station.shift_simulation import ShiftSimulation
from memory.figures.table import Scope
from memory.history import History
from memory.retention import prune
from memory.store import Store, StoreError
from memory.tracks import Tracks
from robots.core.clock import SimulatedClock
from robots.sim.faults import known_faults
from tests.support.floors import drawn_site

FLOOR = """
    a1....###....2b
    c.............d
    e3....###.....z
"""
STEP_S = 0.2


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """A shift through one narrow door, across the turn of an hour, in which a robot charges."""
    top = {"station": {"late_after_s": 60}, "timezone": "UTC", "simulation": {"battery": 31}}
    site = drawn_site(tmp_path_factory.mktemp("site"), FLOOR, top=top, charger="z")
    dice, at = Random(3), "2027-01-04T09:57:30"
    trips = [dict(zip(("pickup", "dropoff"), dice.sample("abcde", 2), strict=True)) for _ in range(24)]
    with closing(ShiftSimulation(site, [JobRequest("deliver", trip, at=at) for trip in trips], 0.05)) as simulation:
        began_s, trace = simulation.shift.clock.now(), defaultdict(list)
        for bodies in simulation.samples(1200):
            for robot, body in bodies.items():
                trace[robot].append((simulation.shift.clock.now(), body))
        yield simulation, began_s, trace, trips


def rows(played, name, **scope):
    return played[0].station.history.figure(name, Scope(**{"since_s": played[1], **scope})).records()


def test_jobs_and_their_times_equal_those_of_the_jobs_themselves(played):
    jobs, trips = played[0].figures().jobs, played[3]
    took_s, waits_s = [job.ended_s - job.started_s for job in jobs], [job.started_s - job.due_s for job in jobs]
    (counts,), (times,) = rows(played, "jobs"), rows(played, "job_times")
    assert (counts["done"], counts["failed"]) == (24, 0)
    assert 0 < counts["late"] == sum(wait_s > 60 for wait_s in waits_s) < 24
    assert counts["done_an_hour"] == pytest.approx(24 * 3600 / played[0].elapsed_s, abs=0.1)
    for prefix, values in (("", took_s), ("wait_", waits_s)):
        measured = [times[f"{prefix}{name}_s"] for name in ("median", "mean", "longest")]
        assert measured == pytest.approx([median(values), fmean(values), max(values)], abs=0.06)
    assert {row["robot"]: row["done"] for row in rows(played, "jobs_by_robot")} == Counter(job.robot for job in jobs)
    assert rows(played, "jobs", place="A")[0]["done"] == sum("a" in trip.values() for trip in trips)
    by_minute = Counter((played[1] + job.ended_s) // 60 for job in jobs)
    assert {row["at_s"] // 60: row["done"] for row in rows(played, "jobs", bucket_s=60) if row["done"]} == by_minute


@pytest.mark.parametrize(("after_s", "until_s"), [(0, math.inf), (77, 203)])
def test_each_robots_time_way_and_battery_equal_those_of_its_trace(played, after_s, until_s):
    simulation, began_s, trace, _ = played
    period = {"since_s": began_s + after_s, "until_s": min(began_s + until_s, simulation.shift.clock.now())}
    jobs, plugged_in_s = simulation.figures().jobs, 0
    for robot, samples in trace.items():
        bodies = [body for at_s, body in samples if period["since_s"] <= at_s < period["until_s"]]
        (used,), (power,) = (rows(played, name, robot=robot, **period) for name in ("utilisation", "charging"))
        own = [job for job in jobs if job.robot == robot]
        on_jobs_s = sum(max(0, min(job.ended_s, until_s) - max(job.started_s, after_s)) for job in own)
        # The record has a sample every 0.5 s, so each change may be that much late.
        assert used["working_s"] - 3 <= on_jobs_s <= used["working_s"] + used["in_traffic_s"] + 3
        assert used["carrying_s"] == pytest.approx(STEP_S * sum(bool(body.carrying) for body in bodies), abs=3)
        driven_m = sum(math.dist(a.position, b.position) for a, b in pairwise(bodies))
        assert used["driven_m"] == pytest.approx(driven_m, rel=0.03, abs=1.5)
        spent = ("working", "in_traffic", "charging", "idle", "held", "stuck", "silent", "unrecorded")
        assert sum(used[f"{state}_s"] for state in spent) == pytest.approx(STEP_S * len(bodies), abs=0.5)
        assert power["battery_lowest"] == pytest.approx(min(body.battery for body in bodies), abs=2)
        assert power["battery_mean"] == pytest.approx(fmean(body.battery for body in bodies), abs=2)
        if not after_s:
            assert power["charges"] == sum(b.charging and not a.charging for a, b in pairwise(bodies))
            gained = sum(b.battery - a.battery for a, b in pairwise(bodies) if b.charging)
            assert power["charged_percent"] == pytest.approx(gained, abs=1)
        plugged_in_s += STEP_S * sum(body.charging for _, body in samples)
    assert plugged_in_s > 0


def test_robots_waited_only_where_their_trace_has_them_standing(played):
    standing_s = Counter()
    for samples in played[2].values():
        for (_, before), (_, body) in pairwise(samples):
            standing_s[tuple(map(round, body.position))] += STEP_S * (body.position == before.position)
    waits = rows(played, "waits_by_cell")
    assert sum(row["lost_s"] for row in waits) == pytest.approx(rows(played, "utilisation")[0]["in_traffic_s"], abs=1)
    assert waits[0]["lost_s"] > 5 and waits[0]["row"] is not None
    for row in waits:
        assert row["lost_s"] <= standing_s[row["row"], row["col"]] + row["waits"] + 0.5


def test_the_track_is_where_the_twin_was(played):
    played[0].station.history.flush()
    tracks = Tracks(played[0].station.store)
    for at in range(5, len(played[2]["r1"]) - 5, 97):
        for point in tracks.at(played[2]["r1"][at][0]):
            # A track has a point a second, and holds it until the next.
            recent = [body.position for _, body in played[2][point.robot][max(0, at - 8) : at + 1]]
            assert min(math.dist(point.position, position) for position in recent) < 0.25
        assert len(tracks.at(played[2]["r1"][at][0])) == 3


def test_an_incident_is_counted_with_its_cause_and_place_and_its_robot_as_stuck(yard):
    shift = yard("a1.......b")
    shift.add("ab")
    shift.run_until(lambda: shift.station.world.twins["r1"].body.position[1] > 6, 60)
    shift.station.world.inject("r1", known_faults()["controller"])
    shift.run(40)
    (incident,), (waits,) = (shift.station.history.figure(name, Scope()).records() for name in ("incidents", "waits"))
    assert [incident[key] for key in ("robot", "cause", "place", "outcome")] == ["r1", "drive_fault", "b", "unfinished"]
    assert (waits["times_stuck"], waits["stuck_s"]) == (1, pytest.approx(35, abs=6))


def test_time_with_no_station_is_not_recorded_and_old_history_is_deleted(yard):
    with closing(Store()) as store:
        clock, began_s = SimulatedClock(), SimulatedClock().now()
        for _ in range(6):
            with yard("a1.b", store=store, clock=clock) as shift:
                shift.run(10)
                (used,) = shift.station.history.figure("utilisation", Scope(since_s=began_s)).records()
            clock.advance(3590)
        assert (used["idle_s"], used["unrecorded_s"]) == pytest.approx((60, 5 * 3590), abs=4)
        prune(store, 4 * 3600 - 1800)
        assert Tracks(store).at(began_s + 5 * 3600 + 5) and store.rows("SELECT count(*) FROM hours") != [(0,)]
        prune(store, 3600)
        assert Tracks(store).at(began_s + 5 * 3600 + 5)


def test_what_could_not_be_written_is_written_later(yard, monkeypatch):
    def refuse(*_):
        raise StoreError("the disk is full")

    shift = yard("a1.b")
    with monkeypatch.context() as patch:
        patch.setattr(History, "write", refuse)
        shift.run(90)
        assert shift.station.history.figure("utilisation", Scope()).records()[0]["utilisation"] is None
    assert shift.station.history.figure("utilisation", Scope()).records()[0]["idle_s"] == pytest.approx(90, abs=2)
