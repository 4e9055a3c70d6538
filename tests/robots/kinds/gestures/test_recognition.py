import math

import pytest

from backends.vision.detection import Hand
from robots.kinds.gestures.recognition import gesture_of, gestures_shown
from robots.kinds.gestures.settings import GESTURES
from tests.support.posed_hands import posed, showing


@pytest.mark.parametrize("gesture", GESTURES)
def test_a_gesture_is_known_at_any_size_and_a_little_askew(gesture):
    hands = [showing(gesture, tilt_deg, palm_px=palm_px) for tilt_deg in (-12, 0, 12) for palm_px in (8, 300)]
    assert {gesture_of(hand) for hand in hands} == {gesture}


def test_either_hand_will_do():
    assert gesture_of(posed("||..", mirrored=True)) == "victory"
    assert gesture_of(posed("....", True, 80, mirrored=True)) == "thumb_up"


@pytest.mark.parametrize(
    "hand",
    [
        pytest.param(posed("||..", spread_deg=0), id="two fingers together"),
        pytest.param(posed("||..", thumb=True), id="two fingers and the thumb"),
        pytest.param(posed("||..", turn_deg=90), id="a victory on its side"),
        pytest.param(posed("|?.."), id="a finger half bent"),
        pytest.param(posed("|...", turn_deg=60), id="between two directions"),
        pytest.param(Hand(tuple((x, z, -y) for x, y, z in posed("|...").points)), id="pointing at the camera"),
        pytest.param(Hand(((0.0, 0.0, 0.0),) * 21), id="a dot"),
        pytest.param(Hand(((math.nan, 0.0, 0.0), *posed("||..").points[1:])), id="not a number"),
    ],
)
def test_in_doubt_there_is_no_gesture(hand):
    assert gestures_shown([hand]) == (None,)


def test_a_hand_that_hangs_neither_orders_nor_objects():
    hanging = [posed("||||", turn_deg=175), posed("....", True, 180)]
    assert gestures_shown([*hanging, showing("victory")]) == ("victory",)
    assert gestures_shown([showing("point_down")]) == ("point_down",)
