"""MediaPipe's networks, on painted hands and on photographs without one."""

import pytest
from PIL import Image

from backends.vision.detection import VisionUnavailable
from backends.vision.hands import HandModel, load_hands, locate_hands
from robots.kinds.gestures.recognition import gestures_shown
from robots.kinds.gestures.settings import DEFAULT_TABLE
from robots.sim import camera
from tests.support.hall import MIDDLE, astronaut
from tests.support.posed_hands import BOARD, holding_up, painted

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


def test_a_twin_obeys_the_person_who_gave_the_sign_and_not_the_one_beside_them(
    start_shift, site_with, hands, detr, photos, monkeypatch
):
    monkeypatch.setattr(camera, "SIZE", (640, 480))
    shift = start_shift(site_with(hands, detector=detr), reading_s=0.2)
    twin, people = shift.twin("tello"), shift.station.world.people
    twin.place(posture="flying")
    pilot, other = (people.add(twin.robot.zone, (0, 0)) for _ in range(2))
    pilot.path, other.path = [(MIDDLE - 0.7, 7)], [(MIDDLE + 0.7, 7)]
    height_m = twin.body.height_m

    def show(person, gesture, seconds):
        pilot.sprite = other.sprite = astronaut(photos)
        person.sprite = holding_up(person.sprite, gesture)
        shift.run(seconds)

    assert [shift.say(words).kind for words in ("put tello in gesture mode", "yes")] == ["proposal", "executed"]
    show(pilot, "open_palm", 1.6)
    show(pilot, "fist", 1.6)
    assert "obeys the person who gave the sign" in shift.said("notice")[-1]
    show(other, "thumb_up", 2)
    assert twin.body.height_m == height_m and str(shift.agent("tello").control.doing) == "someone else's hand"
    show(pilot, "thumb_up", 0)
    assert shift.run_until(lambda: twin.body.height_m > height_m + 0.1, 3) and twin.body.moving

    people.clear("hall")
    assert shift.run_until(lambda: not twin.body.moving, 0.6)
    assert shift.run_until(lambda: shift.agent("tello").mode == "autonomous", 2)
