"""The twin forgives nothing, or the loop's tests would prove nothing."""

import numpy as np
import pytest

from grids.frame import Pose
from robots.core.action import Command


def advance(barn, seconds):
    """Without the station, which halts a robot that does what it did not order."""
    for _ in range(round(10 * seconds)):
        barn.twin.advance(0.1)


def run(barn, name, **args):
    result = barn.twin.start(Command(name, {"speed": 2.0, **args}))
    advance(barn, 3)
    return result.result(0).reason


@pytest.mark.full
@pytest.mark.parametrize(
    ("left_m", "up_m", "reason"),
    [(0.25, 0.45, ""), (0.18, 0.45, "no bale between its jaws"), (0.25, 0.15, "another bale lies on that one")],
)
def test_the_clamp_grips_only_a_free_bale_between_its_jaws(open_barn, left_m, up_m, reason):
    barn = open_barn()
    barn.stack(2, 0)
    barn.twin.slip, barn.twin.side_m, barn.twin.lift_m, barn.twin.reach_m = Pose(), left_m, up_m, 0.75
    assert reason in run(barn, "clamp")
    assert barn.twin.body.carrying == (not reason)


def test_a_load_strikes_the_truck_and_is_not_let_go_in_the_air(open_barn):
    barn = open_barn().at_truck()
    assert run(barn, "reach", meters=0.8) == "its load struck something"
    assert run(barn, "release") == "the bale does not rest on anything"


def test_a_velocity_stows_the_mast_before_it_drives_and_only_while_it_is_good(open_barn):
    barn = open_barn()
    barn.twin.reach_m = 0.5
    steer = Command("velocity", {"forward": -0.5, "left": 0, "up": 0, "turn_deg_s": 0, "seconds": 0.4})
    barn.twin.start(steer)
    advance(barn, 2)
    assert (barn.twin.body.position, barn.twin.reach_m) == ((5, 3), pytest.approx(0.3, abs=0.06))
    for _ in range(4):
        barn.twin.start(steer)
        advance(barn, 0.5)
    assert barn.twin.reach_m == 0
    assert barn.twin.body.position[0] > 5


@pytest.mark.full
@pytest.mark.parametrize(("heading_deg", "wall_m"), [(0, 4.9), (90, 2.9), (180, 5.9), (270, 3.9)])
def test_the_depth_is_that_of_the_map_with_noise_and_holes(open_barn, heading_deg, wall_m):
    barn = open_barn(robot={"start": [3, 6], "heading_deg": heading_deg}, truck_bales=0, pile_bales=0)
    barn.twin.slip = Pose()
    patch = barn.twin.pictures()["front"].depth_m[210:240, 305:335]
    assert np.nanmedian(patch) == pytest.approx(wall_m, rel=0.015)
    assert np.nanstd(patch) == pytest.approx(0.002 + 0.004 * wall_m**2, rel=0.2)
    assert 0.01 < np.isnan(patch).mean() < 0.06
