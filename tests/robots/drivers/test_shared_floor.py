"""Jobs and traffic through the real drivers, judged by where the emulators' bodies are and what they were sent."""

import time

import pytest

from console.protocol.requests import Confirm
from tests.support.emulated_floor import EmulatedFloor
from tests.support.polling import eventually
from tests.support.vda5050 import orders

pytestmark = pytest.mark.full
AISLE = """
    a1.####.3b
    ..........
    c2.####..d
"""
LANE = """
    1a.......b
    ..........
"""
DRIVERS = ("ros", "vda5050")


@pytest.fixture
def floor(stack, tmp_path, monkeypatch):
    return lambda drawing, **robots: EmulatedFloor(stack, tmp_path, monkeypatch.setenv, drawing, robots)


def handlings(emulator):
    """List what a robot was told to do with loads: 1 to take one, and -1 to leave it."""
    if hasattr(emulator, "vehicle"):
        names = [a["actionType"] for order in orders(emulator) for node in order["nodes"] for a in node["actions"]]
    else:
        names = [each.message.get("service") for each in list(emulator.heard)]
    changes = {"pick": 1, "drop": -1, "/parcel/collect": 1, "/parcel/hand_over": -1}
    return [changes[name] for name in names if name in changes]


def test_two_ros_robots_and_a_vda_5050_vehicle_share_one_aisle(floor):
    floor = floor(AISLE, r1=("ros", {}), r2=("ros", {"navigation": "move_base"}), r3=("vda5050", {}))
    for robot, deliveries in {"r1": ("ab", "da"), "r2": ("cd",), "r3": ("bc", "ad")}.items():
        floor.add(*deliveries, robot=robot)
    floor.add("bc")
    assert floor.finish() == ["done"] * 6
    for robot, emulator in floor.emulators.items():
        assert handlings(emulator) == [1, -1] * sum(job.robot == robot for job in floor.jobs())
    assert 2 * floor.zone.robot_radius_m <= floor.least_gap_m < 2


@pytest.mark.parametrize("driver", DRIVERS)
def test_a_robot_that_is_cut_off_stays_on_its_own_floor_and_then_goes_on(floor, driver):
    floor = floor(LANE.replace("..........", ".........2"), r1=(driver, {}), r2=("ros", {}))
    emulator, frame, points = floor.emulators["r1"], floor.zone.frame, []
    floor.add("ab", robot="r1")
    eventually(lambda: emulator.body.cell[1] >= 2, 120)
    emulator.cut()
    floor.add("ba", robot="r2")
    for _ in range(50):
        time.sleep(0.1)
        points.append((emulator.body.pose.point, floor.held("r1")))
    emulator.restore()
    assert all(frame.to_cell(point) in held for point, held in points) and not floor.shift.view("r1").fresh
    assert floor.finish() == ["done", "done"]
    assert handlings(emulator) == [1, -1] and floor.least_gap_m >= 2 * floor.zone.robot_radius_m


@pytest.mark.parametrize("driver", [*DRIVERS, "spot"])
def test_a_robot_beside_its_route_joins_it_at_the_first_cell(floor, driver):
    floor = floor(LANE, r1=(driver, {}))
    body, frame, agent = floor.emulators["r1"].body, floor.zone.frame, floor.shift.station.fleet.agents["r1"]
    if driver == "spot":
        floor.shift.order("r1, stand up")
    with body._lock:
        body.pose = frame.to_pose((0.4, 0), 0)
    eventually(lambda: agent.link.state().position[0] > 0.3 and not agent.link.state().moving)
    floor.shift.begin("r1, go to (0,5)")
    eventually(lambda: frame.to_position(body.pose.point)[1] > 0.5, 120)
    assert abs(frame.to_position(body.pose.point)[0]) < 0.15


@pytest.mark.parametrize("driver", DRIVERS)
def test_a_load_that_the_robot_cannot_sense_is_not_fetched_again_after_a_restart(floor, driver):
    floor = floor(LANE, r1=(driver, {}))
    emulator = floor.emulators["r1"]
    if driver == "vda5050":
        emulator.vehicle.quirks.senses_loads = False
    floor.add("ab")
    eventually(lambda: emulator.body.cell[1] >= 2, 120)
    floor.restart()
    card = eventually(lambda: floor.shift.card)
    assert floor.shift.view("r1").carrying == 1 and [job.state for job in floor.jobs()] == ["suspended"]
    eventually(lambda: floor.jobs()[0].state != "suspended" or floor.shift.session.send(Confirm(card.id)))
    assert floor.finish() == ["done"] and handlings(emulator) == [1, -1] and emulator.body.cell == (0, 9)
