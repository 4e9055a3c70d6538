"""DETR finds photographs of people in a twin's pictures."""

import math

import pytest

from robots.sim.scenery import under_umbrella
from tests.support.hall import MIDDLE, astronaut, hall, photographer

pytestmark = pytest.mark.full


@pytest.mark.parametrize(("robot", "posture"), [("tello", "flying"), ("dog", "standing")])
def test_a_photograph_is_followed_lost_and_found_after_a_yes(tmp_path, start_shift, detr, photos, robot, posture):
    shift = start_shift(hall(tmp_path, detr), reading_s=0.4)
    twin, people = shift.twin(robot), shift.station.world.people
    twin.place(posture=posture)
    people.add(twin.robot.zone, (MIDDLE + 3, 11), None, photographer(photos))
    woman = people.add(twin.robot.zone, (MIDDLE - 1, 9), (MIDDLE - 1, 30), under_umbrella(astronaut(photos)))

    def off_deg():
        (row, col), (own_row, own_col) = woman.position, twin.body.position
        return abs((math.degrees(math.atan2(own_row - row, col - own_col)) - twin.body.heading_deg + 180) % 360 - 180)

    def told(words):
        return any(words in line for line in shift.said())

    assert shift.say(f"{robot}, follow whoever has the umbrella").kind == "proposal" and not shift.card.warnings
    assert shift.say("yes").kind == "executed"
    shift.run(10)
    assert twin.body.position[1] > 9 and off_deg() < 8 and 2.5 < math.dist(woman.position, twin.body.position) < 7
    assert not told("lost the person")

    woman.path = [(twin.body.position[0] - 5, twin.body.position[1] - 2)]
    assert shift.run_until(lambda: told("lost the person"), 3)
    assert shift.run_until(lambda: told("now sees someone who looks like them"), 10)
    shift.run(1.2)
    assert not twin.body.moving and shift.say("yes").kind == "executed"
    shift.run(4)
    assert off_deg() < 8

    people.clear("hall")
    assert shift.run_until(lambda: told("full turn"), 15)
    shift.run(0.3)
    assert not twin.body.moving
