"""Gesture mode in a station, with made-up landmarks in place of the networks."""

from dataclasses import replace

import pytest

from console.protocol.requests import Stop
from robots.core.action import Action
from robots.core.message import msg
from robots.core.tree_view import outline
from robots.sim.faults import injectable_faults
from robots.skills.steering import Stick


def test_nothing_is_read_before_the_yes_to_a_card_that_lists_the_gestures(signal):
    dog = signal("dog")
    assert dog.shift.say("put dog in gesture mode").kind == "proposal"
    (covered,) = dog.shift.card.fallbacks
    assert "victory → forward" in covered and "three → sit" in covered and "thumb up" not in covered
    assert not dog.show(0.5, "victory") and dog.reads == 0
    assert dog.shift.say("yes").kind == "executed"
    assert dog.begin().show(0.8, "victory") and dog.task == "victory → forward"
    assert [node.name for node in outline(dog.agent.tree)][-2:] == ["hand model", "obey the hand"]
    assert "gesture: victory → forward" in [entry.text for entry in dog.shift.journal("note")]


def test_each_gesture_moves_along_its_own_axis_at_half_pace(signal):
    drone = signal().enter()
    turn_deg_s = drone.twin.robot.limits.turn_deg_s / 2
    for gesture, wanted in {
        "victory": {"forward": 0.5},
        "point_up": {"forward": -0.5},
        "point_left": {"left": 0.5},
        "point_right": {"left": -0.5},
        "thumb_up": {"up": 0.5},
        "thumb_down": {"up": -0.5},
        "thumb_left": {"turn_deg_s": turn_deg_s},
        "thumb_right": {"turn_deg_s": -turn_deg_s},
    }.items():
        (sent,) = drone.show(0.3, gesture)
        assert {axis: value for axis, value in sent.items() if value} == wanted | {"seconds": 0.4}


def test_a_gesture_counts_only_once_it_has_been_held_without_a_break(signal):
    drone = signal(more="hold_frames = 4").enter()
    for other in ((), ("thumb_up",), ("fist",)):
        assert not drone.show(0.3, "victory") and drone.task == "victory: hold it"
        assert not drone.show(0.1, *other)
    assert len(drone.show(0.4, "victory")) == 1


def test_the_first_picture_without_the_gesture_halts_the_robot(signal):
    drone = signal().enter()
    for hands, why in {
        (): "no hand",
        ("open_palm",): "open palm → stop",
        ("horns",): "horns → stop",
        ("victory", "open_palm"): "hands disagree",
    }.items():
        assert drone.show(0.5, "victory") and drone.twin.body.moving
        drone.shift.halts.clear()
        assert not drone.show(0.1, *hands) and drone.shift.halts and drone.task == why


def test_a_frozen_picture_of_a_gesture_is_not_obeyed(signal):
    drone = signal().enter()
    assert drone.show(0.5, "victory")
    drone.shift.station.world.inject("tello", injectable_faults()["frozen"])
    assert not drone.show(1, "victory") and drone.task == "frozen picture" and not drone.twin.body.moving


def test_no_velocity_outlives_the_last_picture_by_more_than_six_tenths_of_a_second(signal, monkeypatch):
    drone = signal().enter()
    assert drone.show(0.5, "victory")
    monkeypatch.setattr(drone.twin, "pictures", dict)
    lives_s = [sent["seconds"] for sent in drone.show(5.5, "victory")]
    assert lives_s == pytest.approx([0.4, 0.4, 0.3, 0.2, 0.1], abs=1e-3) and not drone.twin.body.moving
    assert ["No picture is coming" in line for line in drone.shift.said("failure")] == [True]


@pytest.mark.parametrize(("reading_s", "commands"), [(0.2, 10), (0.7, 0)])
def test_a_slow_model_steers_at_every_tick_or_not_at_all(signal, reading_s, commands):
    drone = signal(reading_s=reading_s).enter()
    drone.show(2, "victory")
    assert len(drone.show(1, "victory")) == commands
    assert drone.task == ("victory → forward" if commands else "pictures come too late")


def test_it_comes_no_closer_to_a_near_hand_but_backs_away(signal):
    drone = signal().enter()
    assert not drone.show(0.5, "victory", palm_px=3.5) and drone.task == "victory: too close"
    assert drone.show(0.5, "point_up", palm_px=3.5)


@pytest.mark.parametrize(("robot", "skill", "posture"), [("tello", "land", "landed"), ("dog", "sit", "sitting")])
def test_a_rest_is_held_for_longer_and_journalled_before_it_is_sent(signal, robot, skill, posture):
    rests = signal(robot).enter()
    rests.show(0.9, "three")
    assert rests.shift.commands() == [(robot, "set_mode")]
    written = []
    rests.shift.before_send = lambda robot, command: written.extend(
        rests.shift.journal("proposed", "confirmed", "dispatched")[-3:]
    )
    rests.show(5, "three")
    assert rests.shift.commands()[1:] == [(robot, skill)] and rests.twin.body.posture == posture
    assert [entry.kind for entry in written] == ["proposed", "confirmed", "dispatched"]
    assert written[1].who == "yes of supervisor to gesture mode"
    assert rests.shift.said("notice")[-1].startswith(f"{robot} obeys a gesture: {skill}")
    assert not rests.show(0.5, "victory") and posture in rests.task


def test_the_yes_to_the_mode_covers_only_that_robots_rest_and_only_until_a_stop(signal):
    drone = signal()
    yes = drone.shift.do("tello", "set_mode", mode="gesture").authorisation
    keys = drone.shift.do("dog", "set_mode", mode="keyboard").authorisation

    def runs(robot, skill, under, **args):
        return drone.shift.station.proposals.under_mode(Action(robot, skill, args), msg("three"), under) is not None

    assert not runs("tello", "set_mode", yes, mode="keyboard")
    assert not runs("dog", "sit", yes) and not runs("dog", "sit", keys)
    drone.shift.send(Stop())
    assert not runs("tello", "land", yes)


def test_a_stop_ends_the_mode_and_a_resume_does_not_bring_it_back(signal):
    drone = signal().enter()
    assert drone.show(0.5, "victory")
    drone.shift.send(Stop())
    reads = drone.reads
    assert not drone.show(0.5, "victory") and drone.agent.mode == "autonomous"
    assert [drone.shift.say(words).kind for words in ("resume", "yes")] == ["proposal", "executed"]
    assert not drone.show(1.5, "three") and drone.reads == reads and drone.twin.body.posture == "flying"


def test_one_control_mode_is_active_at_a_time(signal):
    drone = signal()
    drone.shift.order("tello", "track_person", holding="umbrella")
    tracking = drone.shift.confirm().work
    drone.shift.run(0.2)
    drone.enter()
    assert tracking.progress == "cancelled" and drone.show(0.5, "victory")
    assert "not in keyboard mode" in str(drone.agent.steer(Stick(forward=1), "supervisor"))
    for order in ("tello, follow whoever has the umbrella", "tello, go forward 1 m"):
        assert "is in gesture mode" in drone.shift.say(order).text
    drone.shift.do("tello", "set_mode", mode="keyboard")
    assert not drone.show(0.5, "victory") and drone.agent.steer(Stick(forward=1), "supervisor") is None


def test_a_guard_that_fails_halts_it_and_the_gesture_must_be_held_anew(signal):
    drone = signal().enter()
    assert drone.show(0.5, "victory")
    drone.twin.place(battery=5)
    assert not drone.show(0.3, "victory") and "battery" in drone.task and not drone.twin.body.moving
    drone.twin.place(battery=80)
    assert not drone.show(0.2, "victory") and drone.show(0.2, "victory")


def test_a_protective_landing_is_not_disturbed_by_a_hand(signal):
    drone = signal(unasked=True).enter()
    assert drone.show(0.5, "thumb_up")
    drone.twin.place(battery=5)
    assert not drone.show(4, "thumb_up") and drone.twin.body.posture == "landed"


def test_a_robot_that_is_taken_out_of_service_leaves_the_mode(signal):
    drone = signal().enter()
    assert drone.show(0.5, "victory")
    drone.agent.take_out(msg("It is out of service."))
    assert not drone.show(0.5, "victory") and drone.agent.mode == "autonomous"


def test_a_yes_given_without_a_model_does_not_come_alive_when_one_turns_up(signal, models):
    drone = signal()
    (models / "palm.onnx").unlink()
    drone.shift.order("tello", "set_mode", mode="gesture")
    assert "It cannot see hands" in drone.shift.card.warnings[0] and not drone.shift.card.fallbacks
    drone.shift.confirm()
    drone.shift.settle()
    (models / "palm.onnx").touch()
    assert not drone.show(0.6, "victory") and drone.reads == 0


def test_the_card_warns_that_a_landed_drone_will_not_move(signal):
    drone = signal()
    drone.twin.place(posture="landed")
    drone.shift.order("tello", "set_mode", mode="gesture")
    assert drone.shift.card.warnings == ("No gesture will move it. tello is landed. Take off first.",)


def test_a_picture_that_is_stamped_by_a_clock_that_runs_ahead_ages_like_any_other(signal):
    drone = signal().enter()
    own = drone.twin.pictures
    drone.twin.pictures = lambda: {name: replace(p, at_s=p.at_s + 60) for name, p in own().items()}
    assert drone.show(0.5, "victory")
    last = drone.twin.pictures()
    drone.twin.pictures = lambda: last
    drone.show(0.9, "victory")
    assert not drone.twin.body.moving


def test_words_that_leave_the_mode_end_it(signal):
    drone = signal().enter()
    assert drone.shift.say("dog, leave gesture mode").kind == "answer"
    assert drone.shift.say("leave keyboard mode").text == "None of the robots is in keyboard mode."
    assert drone.shift.say("no more gestures").actions == (Action("tello", "set_mode", {"mode": "autonomous"}),)
    drone.shift.say("yes")
    assert not drone.show(0.6, "victory") and drone.agent.mode == "autonomous"


@pytest.mark.full
def test_a_lost_link_or_a_shutdown_ends_what_a_hand_ordered(signal):
    dog = signal("dog").enter()
    assert dog.show(0.5, "victory")
    dog.twin.place(connected=False)
    dog.show(dog.twin.robot.limits.stale_s + 0.2, "victory")
    assert not dog.show(0.5, "victory") and "not connected" in dog.task
    dog.twin.place(connected=True, posture="standing")
    assert not dog.show(1, "victory") and dog.agent.mode == "autonomous"
    assert dog.enter().show(1, "victory")
    dog.shift.station.wind_down()
    assert not dog.show(3, "victory") and dog.twin.body.posture == "sitting"


@pytest.mark.full
def test_no_hand_moves_it_while_the_journal_cannot_be_written(signal):
    drone = signal().enter()
    assert drone.show(0.5, "victory")
    drone.shift.station.journal_writer.fault = "the disk is full"
    assert not drone.show(0.3, "victory") and not drone.twin.body.moving


@pytest.mark.full
def test_a_picture_from_before_the_yes_is_not_read(signal):
    drone = signal()
    old = drone.twin.pictures()
    drone.twin.pictures = lambda: old
    drone.shift.run(0.2)
    assert not drone.enter().show(0.5, "victory") and drone.reads == 0
