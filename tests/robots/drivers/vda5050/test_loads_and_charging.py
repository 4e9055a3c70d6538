import pytest

from robots.loader.site import load_site
from tests.support.real_drivers import FAST_LIMITS
from tests.support.vda5050 import START, at_rest, commands, north, orders

PLACES = ("[zones.warehouse.places]\n", 'charger = "plug"\n[zones.warehouse.places]\nplug = [10, 15]\nbay = [9, 15]\n')


@pytest.fixture
def quiet_site(site_file):
    quiet = ("deliveries = true\nfirst_fault_s = 6\nfault_every_s = 90\n", "")
    return load_site(site_file(quiet, PLACES, append=FAST_LIMITS))


def actions(emulator):
    return [action for order in orders(emulator) for node in order["nodes"] for action in node["actions"]]


def test_a_sentence_takes_a_load_between_places_and_another_has_it_charge(vehicle, start_live_shift):
    started = vehicle()
    shift, emulator = start_live_shift(started), started.emulator
    assert shift.order("forklift, dock").kind == "success" and emulator.vehicle.charging
    assert shift.order("forklift, deliver from the bay to the truck").kind == "success"
    assert [action["actionType"] for action in actions(emulator)] == ["startCharging", "pick", "drop"]
    assert {"key": "stationName", "value": "bay"} in actions(emulator)[1]["actionParameters"]
    assert commands(emulator) == ["stopCharging"] and shift.station.fleet.stock["warehouse"]["truck"] == 3


def test_it_gets_no_order_until_it_has_stopped_charging(rig):
    rig.do("dock")
    rig.emulator.mishaps()["station"][1]()
    assert "could not stop charging" in rig.run("follow", path=north(1), speed=1.0).reason
    assert len(orders(rig.emulator)) == 1 and rig.state.charging and rig.state.cell == START
    rig.emulator.restore()
    rig.do("follow", path=north(1), speed=1.0)
    assert "no contact with a charger" in rig.run("dock").reason and not rig.state.charging


def test_a_vehicle_that_reports_its_loads_is_believed(vehicle, connect):
    rig = connect(vehicle(), wait=False)
    rig.driver.assume_load()
    at_rest(rig)
    assert rig.state.carrying == 0
    rig.driver.assume_load()
    assert rig.state.carrying == 0


def test_one_that_cannot_is_known_by_a_pick_or_a_drop_that_ended_unheard(vehicle, connect):
    started = vehicle()
    started.emulator.vehicle.quirks.senses_loads = False
    rig, truth = connect(started), started.emulator.vehicle
    for name, loaded in (("pick", True), ("drop", False)):
        future = rig.start(name, stack="plug")
        rig.until(lambda: rig.driver.reported.busy)
        rig.emulator.cut()
        assert not rig.result(future).ok
        rig.until(lambda loaded=loaded: truth.loaded == loaded)
        rig.emulator.restore()
        at_rest(rig)
        assert rig.state.carrying == loaded
    rig.driver.close()
    (later := connect(started)).driver.assume_load()
    assert later.state.carrying == 0
