"""Pictures from bags and videos."""

import numpy as np
import pytest
from PIL import Image

from backends.errors import InputError
from robots.logs.frames import open_footage, read_pictures
from tests.support.camera_data import START_S, info, logged, packed, packed_bytes, raw, view, write_bag, write_video

ORANGE = 200, 100, 20


def filled(*values, kind=np.uint8):
    return np.full((4, 6, len(values)), values, kind)


@pytest.mark.parametrize(
    ("message", "colour"),
    [
        (raw(filled(*ORANGE), "rgb8"), ORANGE),
        (raw(filled(20, 100, 200), "bgr8", padding=2), ORANGE),
        (raw(filled(20, 100, 200, 255), "BGRA8"), ORANGE),
        (raw(filled(77), "mono8"), (77,) * 3),
        (raw(filled(4000, kind="<u2"), "mono16"), (250,) * 3),
        (raw(np.tile(np.uint8([[20, 100], [100, 200]]), (2, 3)), "bayer_bggr8"), ORANGE),
        (raw(np.tile(np.uint8([71, 121, 184, 121]), (4, 3)), "yuv422", width=6), ORANGE),
        (packed(Image.fromarray(filled(*ORANGE)), "JPEG"), ORANGE),
    ],
)
def test_each_encoding_gives_the_colours_that_were_seen(tmp_path, message, colour):
    (picture,) = read_pictures(write_bag(tmp_path / "a.bag", [(2, "/cam/image", message)]))
    assert (picture.camera, picture.at_s, picture.image.size) == ("/cam/image", START_S + 2, (6, 4))
    assert picture.image.getpixel((3, 2)) == pytest.approx(colour, abs=3)


def test_a_camera_gets_its_own_intrinsics_and_depth_and_is_listed_once(tmp_path):
    messages = {
        "/d435/color/image": raw(filled(*ORANGE), "rgb8"),
        "/d435/color/image/compressed": packed(Image.fromarray(filled(*ORANGE))),
        "/d435/color/camera_info": info(20, 12, 8),
        "/d435/aligned_depth_to_color/image": raw(filled(1500, kind="<u2"), "16UC1"),
        "/rear/image": raw(filled(9), "mono8"),
    }
    front, rear = read_pictures(write_bag(tmp_path / "a.bag", [(0, *each) for each in messages.items()]))
    assert (front.camera, front.lens.fx, front.lens.cx) == ("/d435/color/image/compressed", 10, 3)
    assert front.depth_m[0, 0] == pytest.approx(1.5)
    assert (rear.lens, rear.depth_m) == (None, None)


def test_a_damaged_picture_is_left_out_and_named(tmp_path):
    messages = [(0, "/cam", packed(view())), (1, "/cam", packed_bytes(b"\xff\xd8 cut")), (2, "/cam", packed(view()))]
    with open_footage(write_bag(tmp_path / "a.bag", messages)) as footage:
        assert [picture.at_s - START_S for picture in footage.pictures()] == [0, 2]
        assert footage.notices[0].startswith("/cam: 1 picture(s) could not be decoded: it is not a whole JPEG")


def test_a_video_is_read_at_any_frame_whatever_its_name(tmp_path):
    greys = [Image.new("RGB", (64, 48), (3 * n,) * 3) for n in range(80)]
    path = write_video(tmp_path / "a.mp4", greys, 10).rename(tmp_path / "clip")
    with open_footage(path, start_s=100) as footage:
        pictures = [footage.picture("clip", number) for number in (70, 20, 25)]
    assert [picture.at_s for picture in pictures] == [107, 102, 102.5]
    assert [picture.image.getpixel((9, 9))[1] for picture in pictures] == pytest.approx([210, 60, 75], abs=4)


def test_a_video_that_is_cut_off_is_refused(tmp_path):
    (cut := tmp_path / "cut.mp4").write_bytes(write_video(tmp_path / "a.mp4", [view()] * 4).read_bytes()[:500])
    with pytest.raises(InputError, match="cut off"):
        list(read_pictures(cut))


def test_what_holds_no_pictures_is_refused_with_the_cause(tmp_path):
    (text := tmp_path / "notes.mp4").write_text("not a film\n")
    quiet = write_bag(tmp_path / "a.bag", [(0, "/rosout", logged("amcl", "fine"))])
    causes = {text: "neither a bag nor a video", quiet: "no camera", tmp_path / "no": "no: "}
    for path, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            list(read_pictures(path))


def test_a_real_bag_gives_its_picture_with_the_calibration(samples):
    (picture,) = read_pictures(samples / "bags" / "aruco_images.bag")
    assert picture.camera == "/raspicam_node/image/compressed"
    assert picture.lens.cx == pytest.approx(picture.image.width / 2, rel=0.1)
