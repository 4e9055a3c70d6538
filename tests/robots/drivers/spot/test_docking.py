import pytest

from backends.errors import InputError
from robots.loader.site import load_site
from tests.support.polling import eventually
from tests.support.real_drivers import FAST_LIMITS

CHARGER = ('aliases = ["laboratory"', 'places = { kennel = [2, 0] }\ncharger = "kennel"\naliases = ["laboratory"')
TWIN = 'kind = "legged"\n'


@pytest.fixture
def quiet_site(site_file):
    quiet = ("deliveries = true\nfirst_fault_s = 6\nfault_every_s = 90\n", "")
    return load_site(site_file(quiet, CHARGER, append=FAST_LIMITS))


@pytest.fixture
def spot(spot_with):
    """It stands before its dock."""
    spot = spot_with(docks={"kennel": 520})
    spot.do("stand")
    spot.do("follow", path=((3, 0), (2, 0)), speed=1.0)
    return spot


def test_it_has_the_skill_only_with_a_dock_for_each_charger(site_file):
    def skills(options):
        return load_site(site_file(CHARGER, (TWIN, f'{TWIN}like = "spot"\n{options}\n'))).robots["spot-1"].skills

    assert "dock" in skills("options = { docks = { kennel = 520 } }") and "dock" not in skills("")
    with pytest.raises(InputError, match=r"spot-1\.options: .*`kennel`"):
        skills("options = { docks = { kenel = 520 } }")


def test_from_a_sentence_onto_the_dock_and_off_it_again(emulated, start_live_shift):
    started = emulated("spot", docks={"kennel": 520})
    shift, controller = start_live_shift(started), started.emulator.controller
    assert shift.order("spot-1 stand up").kind == "success"
    assert shift.order("spot-1, go and charge").kind == "success"
    assert controller.docked and not controller.powered
    eventually(lambda: shift.view("spot-1").posture == "docked")
    assert shift.order("spot-1 go to (1,0)").kind == "success"
    assert started.emulator.body.cell == (1, 0) and not (controller.docked or shift.diagnoses())


def test_a_later_station_finds_it_docked_and_a_route_takes_it_off_first(spot, attach):
    spot.do("dock")
    assert spot.heard("DockingCommand")[0].request.docking_station_id == 520
    spot.driver.close()
    later = attach(spot.started)
    assert (later.state.posture, later.state.position, later.state.charging) == ("docked", (2, 0), True)
    assert later.refusal("move", direction="forward", meters=0.3, speed=1.0) == "it is not standing"
    later.do("follow", path=((2, 0), (1, 0)), speed=1.0)
    assert (later.state.posture, later.state.cell, later.state.charging) == ("standing", (1, 0), False)


def test_a_docking_that_fails_says_why(spot):
    spot.emulator.block()
    assert spot.refusal("dock") == "its docking failed (stuck)"
    spot.emulator.restore()
    spot.emulator.docking.docks.clear()
    assert spot.refusal("dock") == "it cannot dock or undock (dock not found)"
    spot.until(lambda: spot.state.posture == "standing")
    spot.do("follow", path=((2, 0), (1, 0), (0, 0)), speed=1.0)
    assert spot.refusal("dock") == "it is not at a charger"


def test_a_stop_ends_a_docking(spot, monkeypatch):
    monkeypatch.setattr("robots.emulators.spot.docking.SPEED_M_S", 0.01)
    future = spot.start("dock")
    spot.until(lambda: spot.heard("DockingCommandFeedback") and spot.emulator.body.moving)
    spot.driver.halt()
    assert not spot.result(future).ok
    spot.until(lambda: spot.state.posture == "standing" and not (spot.state.busy or spot.emulator.body.moving))
    assert not spot.emulator.controller.docked
