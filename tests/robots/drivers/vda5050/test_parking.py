"""Headings and curves, against the emulated vehicle."""

import math

import pytest

from grids.curves import Waypose
from tests.support.vda5050 import START, orders, rewrite

pytestmark = pytest.mark.full


def test_a_heading_is_the_last_node_s_theta_also_on_a_single_cell(rig):
    rig.do("follow", path=[START], speed=2.0, heading_deg=0)
    assert orders(rig.emulator)[-1]["nodes"][-1]["nodePosition"]["theta"] == 0
    rig.until(lambda: min(rig.state.heading_deg, 360 - rig.state.heading_deg) < 2)


def test_a_wide_vehicle_takes_only_curves_and_is_told_where_to_reverse(vehicle, connect):
    rewrite(started := vehicle(), "speed_m_s = 1.0", "turning_radius_m = 1.0\nspeed_m_s = 1.0")
    rig, path = connect(started), [START, (START[0] + 1, START[1])]
    assert rig.run("follow", path=path, speed=2.0).reason == "it cannot steer that route"
    rig.do("follow", path=path, speed=2.0, heading_deg=90, curve=[Waypose(*path[0], 90), Waypose(*path[1], 90, True)])
    assert orders(rig.emulator)[-1]["edges"][0]["orientation"] == pytest.approx(math.pi, abs=1e-3)
