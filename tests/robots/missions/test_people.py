import math

import pytest

from console.protocol import codec
from console.protocol.requests import PlacePerson

LIFT = "forklift-1"


@pytest.fixture
def hindered(start_shift):
    shift = start_shift(unasked=True)
    shift.twin("tello-1").place(position=(1, 1))
    shift.send(PlacePerson("warehouse", (4, 15)))
    shift.order(LIFT, "goto", cell=[2, 15])
    shift.work = shift.confirm().work
    return shift


def view(shift):
    update = codec.decode(codec.encode(shift.station.fleet_update()), codec.EVENTS)
    return next(robot for robot in update.robots if robot.id == LIFT)


def test_a_twin_slows_waits_and_goes_on_when_the_way_is_free(hindered):
    twin = hindered.twin(LIFT)
    assert hindered.run_until(lambda: twin.body.giving_way, 10) and view(hindered).state == "slowing"
    row = twin.body.position[0]
    hindered.run(1)
    assert row - twin.body.position[0] == pytest.approx(0.4)
    hindered.run(50)
    assert (view(hindered).state, view(hindered).task[:17]) == ("yielding", "person in its way")
    assert math.dist(twin.body.position, (4, 15)) > 1.4
    assert hindered.work.progress == "running" and hindered.journal("alert") == []
    hindered.send(PlacePerson("warehouse"))
    hindered.settle()
    assert hindered.work.progress == "succeeded" and hindered.journal("alert") == []


def test_a_long_wait_raises_an_alert_and_a_very_long_one_ends_the_step(hindered):
    hindered.run_until(lambda: False, 80, 0.5)
    (alert,) = hindered.station.health.board.listed()
    assert "over 60 s for a person" in alert.text
    hindered.run_until(lambda: False, 200, 1.0)
    assert hindered.work.progress == "running"
    hindered.run_until(lambda: False, 70, 1.0)
    assert hindered.work.progress == "failed" and "person was in its way" in str(hindered.work.reason)


@pytest.mark.parametrize(("stands", "walks_to", "gives_way"), [((7, 16), None, False), ((4, 15), (12, 15), True)])
def test_someone_beside_the_way_is_passed_and_a_walker_is_let_by(shift, stands, walks_to, gives_way):
    shift.twin("tello-1").place(position=(1, 1))
    shift.send(PlacePerson("warehouse", stands, walks_to))
    shift.order(LIFT, "move", direction="forward", meters=8)
    work, seen = shift.confirm().work, set()
    shift.run_until(lambda: seen.add(shift.twin(LIFT).body.giving_way) or work.progress != "running")
    assert work.progress == "succeeded" and ("waiting" in seen) == gives_way


def test_a_person_needs_a_free_cell(shift):
    shift.send(PlacePerson("warehouse", (0, 99)))
    assert shift.said("refusal") == ["(0,99) is not a free cell of warehouse."]
