"""The loop from a twin's pixels to its velocities, with a detector that knows plain colours."""

import json
from dataclasses import replace
from itertools import cycle

import pytest

from backends.chat.protocol import ChatError
from backends.vision.detection import Box, Detection
from console.protocol.requests import Stop
from robots.core.action import Command
from robots.perception.tracking.skill import forecast_tracking
from robots.site.robot import DriverType
from robots.site.settings import CameraSettings
from tests.support.coloured_people import BLUE, GREEN, RED, looks
from tests.support.hall import MIDDLE
from tests.support.scripted_chat import ScriptedModel


@pytest.mark.parametrize("robot", ["dog", "tello"])
def test_it_follows_the_one_with_the_umbrella_and_keeps_its_distance(walk, robot):
    walk = walk(robot)
    walk.person(4, -2, GREEN)
    owner = walk.person(6, 2, RED, umbrella=True)
    walk.follow()
    walk.run(5, (owner, 0.6, 0.3))
    walk.run(8)
    assert walk.faces(owner) and 2.5 <= walk.gap_m(owner) < 3.3
    assert not walk.twin.body.moving and walk.work.progress == "running"
    assert len(walk.velocities) >= 100
    assert all(0 <= v["forward"] <= 1 and abs(v["turn_deg_s"]) <= 45 and v["seconds"] <= 0.4 for v in walk.velocities)


def test_it_keeps_its_person_when_a_double_with_an_umbrella_crosses_in_front(walk):
    walk = walk()
    owner = walk.person(5, 0, RED, umbrella=True)
    walk.follow()
    walk.run(1.5)
    double = walk.person(4.3, -2.5, RED, umbrella=True)
    walk.run(7, (double, 0, 1.0), (owner, 0.2, -0.3))
    assert walk.faces(owner) and walk.work.progress == "running"


@pytest.mark.full
def test_one_missed_picture_does_not_hand_it_to_a_double_who_has_just_come(walk, detector):
    walk = walk()
    owner = walk.person(2.7, 0, RED, umbrella=True)
    walk.follow()
    walk.run(1.5)
    walk.person(3, 1.5, RED, umbrella=True)
    detect, first = detector.detect, detector.calls

    def blinking(image, min_score):
        found = detect(image, min_score)
        return tuple(d for d in found if detector.calls != first + 2 or abs(d.box.centre[0] - image.width / 2) > 15)

    detector.detect = blinking
    walk.run(4)
    assert walk.faces(owner)


@pytest.mark.full
@pytest.mark.parametrize(("seconds", "kept"), [(0.9, False), (12, True)])
def test_colours_may_change_slowly_as_with_the_light_and_not_as_a_box_slides_to_another(walk, detector, seconds, kept):
    walk = walk()
    owner = walk.person(2.7, 0, RED, umbrella=True)
    walk.follow()
    walk.run(1.5)
    box, steps = detector.detect(walk.twin.pictures()["front"].image, 0)[0], round(seconds * 10)
    detector.detect = lambda image, min_score: (box,)
    for step in range(steps + 60):
        owner.sprite = looks(RED)
        owner.sprite.photo.paste(BLUE, (0, 0, min(50, 10 + 30 * step // steps), 175))
        owner.sprite.photo.paste((step, 0, 0), (0, 0, 50, 5))
        walk.run(0.1)
    assert any("lost" in line or "other colours" in line for line in walk.shift.said()) != kept


@pytest.mark.full
def test_it_waits_for_someone_who_is_hidden_behind_a_passer_by(walk):
    walk = walk()
    owner, other = walk.person(5, 0, RED, umbrella=True), walk.person(2.5, -1, GREEN)
    walk.follow()
    walk.run(8, (other, 0, 0.2))
    assert walk.faces(owner) and not any("lost" in line for line in walk.shift.said())


@pytest.mark.full
def test_it_settles_on_video_that_comes_late(walk):
    walk = walk()
    owner, taken, clock = walk.person(2.6, 1.3, RED, umbrella=True), [], walk.shift.clock
    own = walk.twin.pictures

    def late():
        old = [picture for picture in taken if picture.at_s <= clock.now() - 0.3]
        return {"front": replace(old[-1], at_s=clock.now())} if old else {}

    walk.twin.pictures = late
    walk.follow()
    for _ in range(70):
        taken.append(own()["front"])
        walk.run(0.1)
    assert walk.faces(owner) and max(abs(v["turn_deg_s"]) for v in walk.velocities[-10:]) < 8


@pytest.mark.full
def test_it_keeps_its_person_when_the_umbrella_changes_hands(walk):
    walk = walk()
    owner, other = walk.person(5, 0, RED, umbrella=True), walk.person(5, 1.5, GREEN)
    walk.follow()
    walk.run(1.5)
    owner.sprite, other.sprite = looks(RED), looks(GREEN, umbrella=True)
    walk.run(4, (other, 0, 0.3))
    assert walk.faces(owner)


def test_it_comes_no_nearer_to_a_bystander_in_its_way(walk):
    walk = walk()
    walk.person(9, 0, RED, umbrella=True)
    walk.person(4, 0.8, GREEN)
    walk.follow()
    walk.run(6)
    assert 2.5 <= walk.nearest_m < 3.3


@pytest.mark.full
def test_it_does_not_back_away_or_advance_on_someone_who_fills_its_view(walk):
    walk = walk()
    owner = walk.person(2.6, 0, RED, umbrella=True)
    walk.follow()
    walk.run(3, (owner, -0.65, 0))
    assert {v["forward"] for v in walk.velocities} == {0}


def test_with_nobody_found_in_five_seconds_it_halts_and_says_so(walk):
    walk = walk()
    walk.person(4, 0, GREEN)
    walk.follow()
    walk.run(5)
    assert walk.work.progress == "running"
    walk.run(0.6)
    assert "found nobody with “umbrella” in 5 s" in walk.failure
    assert walk.shift.halts and not walk.velocities


@pytest.mark.full
@pytest.mark.parametrize("side", [1, -1])
def test_it_turns_to_where_they_were_last_and_gives_up_after_a_full_turn(walk, side):
    walk = walk()
    owner = walk.person(2.7, 0, RED, umbrella=True)
    walk.person(-3, 0, RED)
    walk.follow()
    walk.run(2, (owner, 0, 0.4 * side))
    owner.path = [(0, 40)]
    walk.run(1.5)
    del walk.shift.sent[:]
    walk.run(9)
    assert "full turn" in walk.failure and not walk.twin.body.moving
    assert {v["forward"] for v in walk.velocities} == {0}
    assert 340 < side * sum(v["turn_deg_s"] for v in walk.velocities) / 10 < 380


def test_after_a_loss_it_asks_before_it_follows_someone_who_looks_the_same(walk):
    walk = walk()
    owner = walk.person(2.7, 0.3, RED, umbrella=True)
    walk.follow()
    walk.run(1.5)
    owner.path = [(MIDDLE, -1)]
    walk.person(0, 3, GREEN, umbrella=True)
    walk.person(0, -3, BLUE, umbrella=True)
    double = walk.person(-4.5, 0, RED, umbrella=True)
    walk.run(8)
    assert "now sees someone who looks like them" in walk.failure and walk.gap_m(double) >= 4.5
    assert walk.shift.card.title.endswith("shall dog go on?") and not walk.twin.body.moving
    assert walk.shift.confirm().kind == "executed"
    walk.run(6)
    assert walk.faces(double) and walk.gap_m(double) < 3.3


@pytest.mark.parametrize(("gap_m", "sure"), [(0.1, False), (-0.8, False), (0.8, False), (-1.2, True)])
def test_it_does_not_go_on_behind_a_double_who_trades_course_with_its_person(walk, gap_m, sure):
    """Only a double who is well in front, and keeps their own course, leaves no doubt."""
    walk = walk()
    owner = walk.person(3.2, 0, RED, umbrella=True)
    walk.follow()
    walk.run(2)
    double = walk.person(3.2 + gap_m, -2, RED, umbrella=True)
    walk.run(2, (double, 0, 1.0))
    walk.run(2, (double if sure else owner, 0, 0.8))
    walk.run(3)
    if sure or walk.work.progress == "running":
        assert walk.faces(owner) and walk.work.progress == "running"
    else:
        assert "too close to tell them apart" in walk.failure and "go on?" in walk.shift.card.title


def test_it_stands_still_while_a_double_is_in_line_with_its_person_and_then_asks(walk):
    walk = walk()
    owner = walk.person(6, 0, RED, umbrella=True)
    walk.follow()
    walk.run(1.5)
    double = walk.person(6.2, -1.6, RED, umbrella=True)
    walk.run(1.5, (double, 0, 0.7))
    del walk.shift.sent[:]
    walk.run(5, (owner, 0.5, 0), (double, 0.5, 0))
    assert {(v["forward"], v["turn_deg_s"]) for v in walk.velocities} == {(0, 0)}
    assert "too close to tell them apart" in walk.failure


@pytest.mark.parametrize("speed_m_s", [0.4, 1.5])
def test_it_asks_about_a_double_who_is_first_seen_already_beside_its_person(walk, speed_m_s):
    """Nothing is known of which of the two was in front."""
    walk = walk()
    walk.person(3.2, 0, RED, umbrella=True)
    walk.follow()
    walk.run(2)
    double = walk.person(4.2, 0.75, RED, umbrella=True)
    walk.run(0.3)
    walk.run(1.2 / speed_m_s, (double, 0, speed_m_s))
    walk.run(1)
    assert "too close to tell them apart" in walk.failure


def test_a_double_who_shows_just_after_its_person_has_gone_is_not_taken_for_them(walk):
    walk = walk()
    owner = walk.person(3.2, 0, RED, umbrella=True)
    walk.follow()
    walk.run(2)
    owner.path = [(0, 40)]
    walk.run(0.4)
    walk.person(3.6, 1.4, RED, umbrella=True)
    walk.run(2)
    assert "not where the last one was heading" in walk.failure and abs(walk.twin.body.heading_deg) < 1


def test_it_asks_if_two_people_fit_and_neither_is_the_nearer(walk):
    walk = walk()
    walk.person(5, 1.5, RED, umbrella=True)
    walk.person(5, -1.5, GREEN, umbrella=True)
    walk.follow()
    walk.run(6)
    assert "none is clearly the nearest" in walk.failure and not walk.velocities
    assert "the nearest who fits" in walk.shift.card.steps[0]


def test_it_halts_when_its_operator_leaves(walk):
    walk = walk()
    walk.person(9, 0, RED, umbrella=True)
    walk.follow()
    walk.run(2)
    assert walk.twin.body.moving
    walk.shift.session.close()
    walk.run(0.2)
    assert walk.work.progress == "failed" and not walk.twin.body.moving


@pytest.mark.full
@pytest.mark.parametrize("fault", ["frozen", "silent"])
def test_a_camera_that_fails_stops_it_within_two_seconds(walk, fault):
    walk = walk()
    walk.person(8, 0, RED, umbrella=True)
    walk.follow()
    walk.run(2)
    assert walk.twin.body.moving
    last, clock = walk.twin.pictures()["front"], walk.shift.clock
    walk.twin.pictures = lambda: {"front": replace(last, at_s=clock.now()) if fault == "frozen" else last}
    walk.run(2)
    assert not walk.twin.body.moving
    walk.run(4)
    assert "picture" in walk.failure


@pytest.mark.full
def test_it_stays_out_of_a_keep_out_cell(walk):
    walk = walk()
    walk.person(9, 0, RED, umbrella=True)
    walk.shift.station.fleet.keep_outs.add("hall", [(MIDDLE, 8)], "supervisor")
    walk.follow()
    walk.run(5)
    assert 6 < walk.twin.body.position[1] < 7.5 and any("barred" in line for line in walk.shift.said())


@pytest.mark.parametrize("end", ["stop", "battery"])
def test_a_stop_or_a_guard_ends_both_its_motion_and_its_looking(walk, detector, end):
    walk = walk()
    walk.person(8, 0, RED, umbrella=True)
    walk.follow()
    walk.run(2)
    assert walk.twin.body.moving
    walk.shift.send(Stop("dog")) if end == "stop" else walk.twin.place(battery=5)
    sent, calls = len(walk.shift.sent), detector.calls
    walk.run(1)
    assert (len(walk.shift.sent), detector.calls) == (sent, calls) and not walk.twin.body.moving


def test_the_card_says_what_the_detector_does_not_know(walk):
    shift = walk().shift
    for holding, warning in (("a ladder", "does not know “a ladder”"), ("red brolly", "cannot check “red”")):
        shift.order("dog", "track_person", holding=holding)
        assert warning in " ".join(shift.card.warnings)
    shift.say("dog, follow whoever has the umbrella")
    assert not shift.card.warnings and "2.5 m behind" in shift.card.steps[0]


def test_a_model_chooses_among_the_detections_for_another_description(walk):
    def green(request):
        people = json.loads(request.messages[0].text[6:-7])["people"]
        return {"number": next(person["number"] for person in people if person["top"] == "green")}

    walk = walk(model=ScriptedModel(green))
    walk.person(4, -1.5, RED, umbrella=True)
    wanted = walk.person(5, 2, GREEN)
    walk.follow("green vest")
    walk.run(4)
    assert walk.faces(wanted) and any("a green top" in line for line in walk.shift.said("notice"))


@pytest.mark.full
@pytest.mark.parametrize(
    "line", [{"number": 99}, {"number": None}, {"number": True}, "him", ChatError("timeout", "slow")]
)
def test_a_model_that_names_nobody_in_view_moves_nothing(walk, line):
    walk = walk(model=ScriptedModel(line), reading_s=0.9)
    walk.person(5, 0, GREEN)
    walk.follow("green vest")
    walk.run(6.5)
    assert "found nobody" in walk.failure and not walk.velocities


def test_without_a_detector_the_card_and_the_failure_name_the_remedy(shift):
    shift.order("spot-1", "track_person", holding="umbrella")
    assert "vision fetch-model" in " ".join(shift.card.warnings)
    shift.confirm()
    shift.run(5.5)
    assert "vision fetch-model" in shift.said("failure")[0] and not shift.sent


@pytest.mark.full
def test_video_that_goes_round_its_last_pictures_stops_it(walk):
    walk = walk()
    walk.person(8, 0, RED, umbrella=True)
    walk.follow()
    last, clock = [], walk.shift.clock
    for _ in range(3):
        walk.run(0.5)
        last.append(walk.twin.pictures()["front"])
    again = cycle(last)
    walk.twin.pictures = lambda: {"front": replace(next(again), at_s=clock.now())}
    walk.run(3.5)
    assert not walk.twin.body.moving


@pytest.mark.full
def test_a_camera_that_is_said_to_be_under_the_floor_does_not_put_people_behind_it(walk):
    walk = walk(more="[robots.dog.camera]\nheight_m = -0.1\n")
    owner = walk.person(5, 1, RED, umbrella=True)
    walk.twin.robot = replace(walk.twin.robot, camera=CameraSettings())
    walk.follow()
    walk.run(4)
    assert walk.faces(owner) and walk.gap_m(owner) < 4


def test_only_a_driver_that_asks_for_it_is_steered_by_the_stations_tracker(walk):
    scene = walk().shift.agent("dog").scene()

    def forecast(**declared):
        kind = replace(scene.robot.kind, drivers={"own": DriverType(print, **declared)})
        real = replace(scene, robot=replace(scene.robot, kind=kind, driver="own"))
        return [command.name for command in forecast_tracking(real, {"holding": "umbrella"}).commands]

    assert forecast() == forecast(cameras=lambda options: True) == ["track_person"]
    assert forecast(cameras=lambda options: True, follows_by_sight=True) == []


def test_a_twin_still_takes_the_command_of_a_plugins_own_tracking(shift):
    shift.run(0.2)
    result = shift.twin("spot-1").start(Command("track_person", {"holding": "cup"}))
    shift.run(6)
    assert not result.done() and not shift.twin("spot-1").body.moving


@pytest.mark.full
@pytest.mark.parametrize("end", ["link", "order", "shutdown", "crash"])
def test_it_does_not_take_up_following_again_by_itself(walk, detector, monkeypatch, end):
    walk = walk()
    walk.person(8, 0, RED, umbrella=True)
    walk.follow()
    walk.run(2)
    assert walk.twin.body.moving
    with monkeypatch.context() as patch:
        {
            "link": lambda: walk.twin.place(connected=False),
            "order": lambda: walk.shift.do("dog", "turn", direction="left", degrees=10),
            "shutdown": walk.shift.station.wind_down,
            "crash": lambda: patch.setattr(detector, "detect", None),
        }[end]()
        walk.run(walk.twin.robot.limits.stale_s + 0.5)
    sent = len(walk.velocities)
    walk.twin.place(connected=True)
    walk.run(2)
    assert walk.work.progress != "running" and len(walk.velocities) == sent and not walk.twin.body.moving


@pytest.mark.full
def test_it_does_not_advance_on_a_narrow_box_with_neither_head_nor_feet(walk, detector):
    walk = walk(more="[robots.dog.camera]\nfov_deg = 25\n")
    boxes = {"person": Box(54, 0, 74, 96), "umbrella": Box(58, 30, 70, 50)}
    detector.detect = lambda image, min_score: tuple(Detection(label, 0.9, box) for label, box in boxes.items())
    walk.follow()
    walk.run(2)
    assert {v["forward"] for v in walk.velocities} == {0}


@pytest.mark.full
def test_it_stops_advancing_at_the_first_picture_without_its_person(walk):
    walk = walk(reading_s=0.1)
    walk.person(9, 0, RED, umbrella=True)
    walk.follow()
    walk.run(2)
    assert walk.velocities[-1]["forward"] > 0
    walk.shift.station.world.people.clear("hall")
    walk.run(0.4)
    assert walk.velocities[-1]["forward"] == 0 and not any("lost" in line for line in walk.shift.said())
