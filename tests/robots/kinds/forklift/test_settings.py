from dataclasses import replace
from pathlib import Path

import pytest

from backends.errors import InputError
from robots.kinds.forklift.settings import check_sight, sight_settings
from robots.loader.site import load_site
from robots.site.robot import DriverType
from tests.support.barn import FORKLIFT, SITE, barn

CAMERA = "limits = { speed_m_s = 1.0 }", "camera = { height_m = 0.85 }"
ROOM = "truck_capacity = 20", "truck_capacity = 12"


def test_without_the_table_a_forklift_is_told_only_to_pick_and_drop(shift):
    assert shift.do(FORKLIFT, "load", aisle=1, pile=1).progress == "succeeded"
    assert [name for _, name in shift.commands()] == ["follow", "pick", "follow", "drop"]
    assert not shift.station.world.shared


def test_only_forklifts_work_by_sight(site_file):
    site = load_site(site_file(CAMERA, ROOM, append='\n[Vision.Bales]\nDetector = "models\\\\hay.onnx"\n'))
    assert [robot.id for robot in site.robots.values() if sight_settings(robot)] == [FORKLIFT]
    assert Path(sight_settings(site.robots[FORKLIFT]).detector) == site.path.parent / "models" / "hay.onnx"


@pytest.mark.parametrize(
    ("changes", "told"),
    [
        ({"bales": {"robots": ["forklfit-1"]}}, "vision.bales.robots.*forklift-1"),
        ({"bales": {"widht_m": 1}}, "widht_m.*width_m"),
        ({"bales": {"truck": {"dictionary": "4x4"}}}, "dictionary.*4x4_50"),
        ({"bales": {"truck": {"marker": 50}}}, "from 0 to 49"),
        ({"bales": {"truck": {"stacks": 5}}}, "side_m` of at least 1.00"),
        ({"bales": {"layers": 6}}, "lift_m` of at least 2.11"),
        ({"truck_capacity": 13}, "truck_capacity.*only 12 bales"),
        ({"robot": {"camera": {}}}, "camera.height_m.*missing"),
        ({"truck_heading_deg": None}, "truck_heading_deg.*missing"),
    ],
)
def test_a_mistake_names_its_key_and_its_remedy(changes, told):
    with pytest.raises(InputError, match=told) as raised:
        barn(0, **changes)
    assert str(SITE) in str(raised.value)


def test_a_driver_with_no_mast_commands_is_refused():
    options = dict.fromkeys(("manufacturer", "serial", "map_id", "station_type", "load_type"), "a")
    real = {"driver": "vda5050", "address": "127.0.0.1:1", "options": options}
    with pytest.raises(InputError, match="vda5050 of forklift-1 has no mast commands"):
        barn(0, robot=real)


def test_without_opencv_the_order_is_refused_with_what_to_install(start_shift, monkeypatch):
    monkeypatch.setattr("robots.kinds.forklift.markers.find_spec", lambda name: None)
    turn = start_shift(barn(0)).order(FORKLIFT, "load", aisle=1, pile=1)
    assert (turn.kind, "watchfloor[vision]" in turn.text) == ("refusal", True)


def test_a_real_forklift_needs_a_detector():
    site = barn(0)
    twin = site.robots[FORKLIFT]
    kind = replace(twin.kind, drivers={"own": DriverType(lambda robot, clock: None, mast=True)})
    with pytest.raises(InputError, match=r"vision.bales.detector.*real robot"):
        check_sight(SITE, sight_settings(site.robots[FORKLIFT]), {FORKLIFT: replace(twin, kind=kind, driver="own")})
