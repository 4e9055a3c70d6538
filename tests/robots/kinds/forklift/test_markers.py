import math

import numpy as np
import pytest
from PIL import Image

from robots.core.driver import Lens
from robots.kinds.forklift.markers import find_markers, pattern
from robots.kinds.forklift.simulation.renderer import Panel, render
from robots.kinds.forklift.vision.point_cloud import camera_axes
from robots.logs.frames import read_pictures

SIDE_M = 0.14
APART_M = {100: 1.969, 103: 2.211, 106: 0.22, 107: 0.344, 110: 0.702, 112: 0.3}
"""From marker 111, in the map that the bag's publisher, Ubiquity Robotics, expects of its own software."""


def test_the_markers_of_a_real_bag_are_found_with_their_poses(samples, opencv):
    (picture,) = read_pictures(samples / "bags" / "aruco_images.bag")
    lens = picture.lens
    found = {m.number: m for m in find_markers(picture.image, "5x5_1000", SIDE_M, (lens.fx, lens.fy, lens.cx, lens.cy))}
    assert sorted(found) == [100, 103, 106, 107, 110, 111, 112]
    assert max(marker.error_px for marker in found.values()) < 1.5
    for number, apart_m in APART_M.items():
        assert math.dist(found[number].position_m, found[111].position_m) == pytest.approx(apart_m, abs=0.03)
    for number in (106, 107, 110, 112):
        assert np.dot(found[number].normal, found[111].normal) > math.cos(math.radians(15))  # one cardboard
    assert min(found[n].position_m[2] for n in (100, 103)) > 2 * found[111].position_m[2]  # on the ceiling


@pytest.mark.parametrize("turn_deg", [0, 30])
def test_a_drawn_marker_gives_its_pose_and_its_depth_back(opencv, turn_deg):
    skin = np.repeat(np.pad(pattern("4x4_50", 3), 1, constant_values=True)[..., None], 3, axis=2).astype(np.uint8) * 255
    across = 0.4 * np.array([math.sin(math.radians(turn_deg)), -math.cos(math.radians(turn_deg)), 0])
    panel = Panel(tuple((1.0, 0.2, 0.3) - across / 2), tuple(across), (0, 0, -0.4), skin)
    colour, depth_m = render([panel], (0, 0, 0), camera_axes(0, 0), Lens(500, 500, 320, 240), (640, 480), (90, 90, 90))
    (marker,) = find_markers(Image.fromarray(colour), "4x4_50", 0.3, (500, 500, 320, 240))
    assert marker.number == 3
    assert marker.position_m == pytest.approx((-0.2, -0.1, 1.0), abs=0.01)
    assert math.degrees(math.asin(marker.normal[0])) == pytest.approx(turn_deg, abs=2)
    assert (depth_m[190, 220], depth_m[0, 0]) == (pytest.approx(1.0, abs=1e-4), math.inf)
