"""MediaPipe's networks, on painted hands and on photographs without one."""

from dataclasses import replace

import pytest
from PIL import Image

from backends.vision.detection import VisionUnavailable
from backends.vision.hands import HandModel, load_hands, locate_hands
from benchmarks.hall import MIDDLE
from robots.sim.people import Looks
from robots.site.gestures import DEFAULT_TABLE
from robots.vision.gestures.shapes import gestures_shown
from tests.posed_hands import BOARD, painted

pytestmark = pytest.mark.full


@pytest.fixture
def model(hands):
    return HandModel(str(hands), str(hands))


@pytest.mark.parametrize("gesture", ["thumb_left", "thumb_right", "thumb_up", "thumb_down"])
def test_a_small_hand_off_the_middle_of_a_large_picture_is_read(model, gesture):
    picture = Image.new("RGB", (960, 720), BOARD)
    picture.paste(painted(gesture), (600, 60))
    assert gestures_shown(load_hands(model).find(picture)) == (gesture,)


def test_two_hands_are_both_found(model):
    picture = Image.new("RGB", (960, 720), BOARD)
    picture.paste(painted("thumb_up"), (100, 300))
    picture.paste(painted("thumb_down"), (600, 60))
    assert sorted(gestures_shown(load_hands(model).find(picture))) == ["thumb_down", "thumb_up"]


def test_photographs_of_other_things_give_no_order(model, photos):
    for name in ("astronaut", "camera", "chelsea", "coffee", "coins", "motorcycle_left"):
        assert not set(gestures_shown(load_hands(model).find(Image.open(photos / f"{name}.png")))) & set(DEFAULT_TABLE)


def test_networks_that_are_swapped_are_refused(model):
    palms, landmarks = map(str, locate_hands(model))
    with pytest.raises(VisionUnavailable, match="is not MediaPipe's palm network"):
        load_hands(HandModel(landmarks, palms))


def test_a_hand_in_a_twins_camera_moves_it_until_the_hand_goes(rehearse, site_with, hands):
    shift = rehearse(site_with(hands), reading_s=0.2)
    twin = shift.twin("tello")
    twin.place(posture="flying")
    poster = Looks(painted("thumb_up"), 2.2)
    person = shift.station.world.people.add(twin.robot.zone, (MIDDLE, 8), None, poster)
    height_m = twin.body.height_m
    assert [shift.say(words).kind for words in ("put tello in gesture mode", "yes")] == ["proposal", "executed"]
    assert shift.run_until(lambda: twin.body.height_m > height_m + 0.3, 4)

    person.looks = replace(poster, photo=painted("thumb_left"))
    assert shift.run_until(lambda: 5 < twin.body.heading_deg < 90, 4) and twin.body.moving

    shift.station.world.people.clear("hall")
    assert shift.run_until(lambda: not twin.body.moving, 0.6)
