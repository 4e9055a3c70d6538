"""Real drivers on a site's own layout. The emulated VDA 5050 vehicles are line-guided, and reject any other order."""

import math

import pytest

from console.protocol.requests import Confirm, Resume, Stop
from tests.support.emulated_floor import EmulatedFloor
from tests.support.layout_shift import layout_tables, write_lif
from tests.support.polling import eventually
from tests.support.vda5050 import orders

pytestmark = pytest.mark.full
NODES = {"a": (0, 0), "b": (4, 0.5), "c": (4.5, 3), "d": (0.5, 2.5), "s": (6, 0)}
EDGES = "a>b:0.6 b>c c>d d>a b-s"


@pytest.fixture
def floor(stack, tmp_path, monkeypatch):
    def start(starts, **robots):
        tables = layout_tables(write_lif(tmp_path / "lanes.json", NODES, EDGES), {n: n for n in NODES}, starts)
        tables["zones"]["yard"]["places"]["c"]["heading_deg"] = 30
        return EmulatedFloor(stack, tmp_path, monkeypatch.setenv, tables, robots)

    return start


def rejections(emulator):
    return [e["errorDescription"] for e in emulator.full_state()["errors"] if e["errorType"] != "noOrderToCancel"]


@pytest.mark.parametrize("cancels_at_nodes", [False, True])
def test_two_vehicles_get_the_layouts_ids_and_go_on_after_a_stop_between_nodes(floor, cancels_at_nodes):
    floor = floor("as", r1=("vda5050", {}), r2=("vda5050", {}))
    first, session = floor.emulators["r1"], floor.shift.session
    for emulator in floor.emulators.values():
        emulator.vehicle.quirks.cancels_at_nodes = cancels_at_nodes
    floor.add("bd", robot="r1")
    eventually(lambda: first.body.pose.x_m > 0.5, 120)
    session.send(Stop("r1"))
    eventually(lambda: floor.jobs()[0].state == "suspended" and not floor.shift.station.fleet.agents["r1"].link.halting)
    assert 0.5 < first.body.pose.x_m < 3.9
    floor.add("sa", robot="r2")
    session.send(Resume("r1"))
    card = eventually(lambda: floor.shift.card)
    eventually(lambda: floor.jobs()[0].state != "suspended" or session.send(Confirm(card.id)))
    assert floor.finish() == ["done", "done"] and floor.least_gap_m >= 2 * floor.zone.robot_radius_m
    assert [rejections(emulator) for emulator in floor.emulators.values()] == [[], []]
    sent = [order for emulator in floor.emulators.values() for order in orders(emulator)]
    speeds = {(edge["edgeId"], edge["maxSpeed"]) for order in sent for edge in order["edges"]}
    assert {("ab", 0.6), ("bc", 1.5), ("sb", 1.5)} <= speeds and ("ab", 1.5) not in speeds
    places = {(n["nodeId"], n["nodePosition"]["x"], n["nodePosition"]["y"]) for order in sent for n in order["nodes"]}
    assert places == {(name, *point) for name, point in NODES.items()}


def test_the_emulated_vehicle_rejects_what_is_not_on_its_layout(floor):
    emulator = floor("a", r1=("vda5050", {})).emulators["r1"]

    def rejection(start, end, edge="ab", speed=0.5, at=None):
        points = NODES | {"here": (0, 0)} | (at or {})
        nodes = [
            {"nodeId": name, "sequenceId": 2 * n, "released": True, "actions": []}
            | {"nodePosition": {"x": points[name][0], "y": points[name][1], "mapId": "floor"}}
            for n, name in enumerate((start, end))
        ]
        joins = {"edgeId": edge, "sequenceId": 1, "released": True, "startNodeId": start, "endNodeId": end}
        order = {"orderId": "x", "orderUpdateId": 0, "nodes": nodes, "edges": [joins | {"maxSpeed": speed}]}
        emulator.tell("order", order | {"version": "2.0.0"})
        return rejections(emulator)[-1]

    assert "not on the layout" in rejection("here", "b")
    assert "is elsewhere" in rejection("a", "b", at={"b": (2, 0.25)})
    assert "does not lead from a to d" in rejection("a", "d", "da")
    assert "limited to 0.6" in rejection("a", "b", speed=1)
    assert "begins neither" in rejection("b", "c", "bc")


@pytest.mark.parametrize("driver", ["vda5050", "ros", "spot"])
def test_a_real_robot_follows_slanted_lanes_and_faces_the_places_heading(floor, driver):
    floor = floor("s", r1=(driver, {}))
    body = floor.emulators["r1"].body
    if driver == "spot":
        floor.shift.order("r1, stand up")
    floor.shift.order("r1, go to c")
    assert math.dist(body.pose.point, NODES["c"]) < 0.2 and body.pose.heading_deg == pytest.approx(30, abs=10)
    assert body.travelled_m == pytest.approx(math.hypot(2, 0.5) + math.hypot(0.5, 2.5), abs=0.4)
