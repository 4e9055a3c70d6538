"""Gesture mode obeys the person who began it, and nobody else."""

from types import SimpleNamespace

import pytest

from backends.vision.detection import Box, VisionUnavailable
from robots.core.inference_workers import InlineInference

PASSER_BY = 46
either_way = pytest.mark.parametrize("detector", [True, False], ids=["with a detector", "without one"])


@either_way
def test_no_gesture_is_obeyed_before_the_begin_sign(signal, detector):
    drone = signal(detector=detector).confirm_mode()
    for gesture, seconds in (("victory", 2), ("fist", 2), ("three", 2), ("open_palm", 0.3), ("fist", 2)):
        assert not drone.show(seconds, gesture) and drone.task == "to begin: open palm, then fist"
    assert drone.shift.commands() == [("tello", "set_mode")]
    assert drone.begin().show(0.5, "victory") and "gave the sign" in drone.shift.said("notice")[-1]


def test_the_begin_sign_is_one_hands_and_a_known_persons(signal):
    drone = signal().confirm_mode()
    drone.people = [drone.column, PASSER_BY]
    drone.show(1, "open_palm")
    drone.show(1, "fist", at=PASSER_BY)
    assert not drone.show(1, "victory", at=PASSER_BY) and not drone.show(1, "victory")
    drone.people = []
    assert not drone.begin().show(1, "victory")


def test_a_passer_by_can_halt_it_but_neither_steer_it_nor_take_it_over(signal):
    drone = signal().enter()
    drone.people.append(PASSER_BY)
    for gesture in ("victory", "open_palm", "fist", "three"):
        assert not drone.show(1.5, gesture, at=PASSER_BY) and drone.task == "someone else's hand"
    assert drone.twin.body.posture == "flying" and drone.show(1, "thumb_up")
    assert not drone.show(0.1, "thumb_up", "open_palm") and drone.shift.halts


def test_the_pilot_may_lower_their_hand_and_raise_it_again(signal):
    drone = signal(reading_s=0.2).enter()
    assert not drone.show(20) and drone.task == "no hand"
    assert drone.show(1.5, "victory", at=drone.column - 6)


@pytest.mark.parametrize(
    ("others", "at", "palm_px"),
    [([34], 27, 2.0), ([], 55, 2.0), ([], 20, 6.0)],
    ids=["between two people", "with no body in view", "far in front of the pilot"],
)
def test_a_hand_that_may_be_anothers_is_not_obeyed(signal, others, at, palm_px):
    drone = signal().enter()
    drone.people += others
    assert not drone.show(1.5, "point_up", at=at, palm_px=palm_px) and drone.task == "cannot tell whose hand"


def test_a_hand_is_not_obeyed_while_someone_may_be_hidden_behind_the_pilot(signal):
    drone = signal().enter()
    for column in (44, 40, 36, 32, 28, 24):
        drone.people = [drone.column, Box(column - 3, 16, column + 3, 30)]
        drone.show(0.2)
    drone.people = [drone.column]
    assert not drone.show(1.5, "point_up", at=23) and drone.task == "cannot tell whose hand"


def test_the_mode_ends_when_the_pilot_walks_off_and_a_double_does_not_inherit_it(signal):
    drone = signal().enter()
    drone.people = []
    drone.show(1.5)
    assert "left gesture mode. It has lost sight of the person" in drone.shift.said("notice")[-1]
    drone.people = [drone.column]
    assert not drone.begin().show(1, "victory") and drone.agent.mode == "autonomous"


def test_the_mode_ends_when_a_double_has_been_too_close_to_tell_apart(signal):
    drone = signal().enter()
    for column in range(44, -6, -2):
        drone.people = [drone.column, column] if abs(column - drone.column) > 4 else [drone.column]
        drone.show(0.1)
    assert not drone.show(4, "victory") and "too close to tell them apart" in drone.shift.said("notice")[-1]


def test_no_hand_is_obeyed_once_the_detector_has_failed(signal):
    def broken(image, min_score):
        raise VisionUnavailable("The detector crashed.")

    drone = signal().enter()
    assert drone.show(0.5, "victory")
    drone.detect = broken
    assert not drone.show(1, "victory") and "detector crashed" in drone.shift.said("failure")[0]


def test_it_does_not_drive_at_a_bystander_who_is_near(signal):
    drone = signal().enter()
    drone.people.append(Box(36, 0, 62, 48))
    assert not drone.show(1, "victory") and drone.task == "victory: too close"


def test_without_a_detector_it_obeys_only_the_hand_that_began_while_that_stays_up(signal):
    drone = signal(detector=False)
    drone.shift.order("tello", "set_mode", mode="gesture")
    assert "only that hand, for as long as it stays up" in drone.shift.card.fallbacks[0]
    assert drone.enter().show(0.5, "victory")
    assert not drone.show(0.8, "victory", at=PASSER_BY) and drone.task == "someone else's hand"
    assert not drone.show(1, "victory", at=PASSER_BY) and drone.agent.mode == "autonomous"


def test_only_the_pilots_orders_put_off_the_idle_limit(signal):
    drone = signal(more="[limits]\nidle_s = 10\n").enter()
    drone.people.append(PASSER_BY)
    drone.show(8)
    assert drone.show(0.6, "thumb_up")
    drone.show(9, "victory", at=PASSER_BY)
    assert drone.agent.mode == "gesture"
    drone.show(1.5, "victory", at=PASSER_BY)
    assert drone.agent.mode == "autonomous"


def test_a_held_gesture_stops_counting_when_the_console_closes(signal):
    drone = signal().enter()
    assert drone.show(0.5, "victory")
    drone.shift.session.close()
    assert not drone.show(0.2, "victory") and not drone.twin.body.moving


@pytest.mark.parametrize(("hands_s", "people_s"), [(0.2, 0.0), (0.1, 0.6)])
def test_it_steers_without_a_break_whichever_network_is_the_slower(signal, hands_s, people_s):
    drone = signal()
    inference_workers = {
        "hand model": InlineInference(drone.shift.clock, hands_s),
        "detector": InlineInference(drone.shift.clock, people_s),
    }
    drone.agent.camera_feed.inference_workers = SimpleNamespace(
        submit=lambda worker, prepare: inference_workers[worker].submit(worker, prepare)
    )
    drone.enter().show(2, "thumb_left")
    assert len(drone.show(3, "thumb_left")) == 30
