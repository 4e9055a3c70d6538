"""Nothing loads while robots move, and a stall of the station's own is no robot's fault."""

import json
import os
import subprocess
import sys

import pytest

STALL_S = 60


@pytest.fixture
def busy(start_shift):
    shift = start_shift(unasked=True, stall_s=1.0)
    shift.do("tello-1", "takeoff")
    shift.order("courier-1", "deliver", pickup="pharmacy", dropoff="bookshop")
    shift.work = shift.confirm().work
    shift.run(2)
    return shift


def assert_nobody_was_blamed(shift):
    shift.settle()
    assert shift.work.progress == "succeeded"
    assert (shift.journal("alert", "incident"), shift.twin("tello-1").body.posture) == ([], "flying")
    assert sum("stalled for 60" in line for line in shift.said("notice")) == 1


def test_a_stall_in_the_middle_of_a_tick(busy):
    twin = busy.twin("courier-1")
    advance = twin.advance

    def stall_once(seconds):
        twin.advance = advance
        busy.station.world.advance = lambda: None  # Nothing is heard for a moment after it.
        advance(seconds)
        busy.clock.advance(STALL_S)

    twin.advance = stall_once
    busy.run(1)
    del busy.station.world.advance
    assert_nobody_was_blamed(busy)


def test_a_frozen_process_hears_its_robots_again_before_it_judges_them(busy):
    busy.station.world.advance = lambda: None
    busy.clock.advance(STALL_S)
    busy.run(2)
    assert busy.order("courier-2", "goto", place="pharmacy").kind == "refusal"
    del busy.station.world.advance
    assert_nobody_was_blamed(busy)


def test_a_robot_that_fell_silent_during_a_stall_is_noticed_soon_after(busy):
    busy.twin("courier-1").set(connected=False)
    busy.clock.advance(STALL_S)
    busy.run(3.5)
    assert [(alert.robot, alert.topic) for alert in busy.station.health.board.listed()] == [("courier-1", "link")]


FIRST_SHIFT = """
import json, os, sys, time
from console.protocol.client import StationClient
from console.protocol.events import CardUpdate, Said
from console.protocol.home import find_home
from console.station.live import LiveStation
from console.protocol.requests import Confirm, InjectFault, Say
from robots.loader.site import load_site

home = find_home(sys.argv[1])
live = LiveStation(home, load_site(home.site))
client = StationClient(home)
events, answered = client.events(100), set()

def carry_out(request, until):
    client.send(request)
    card = next(e.card for e in events if isinstance(e, CardUpdate) and e.card and e.card.id not in answered)
    answered.add(card.id)
    time.sleep(1.1)
    client.send(Confirm(card.id))
    next(e for e in events if isinstance(e, Said) and until in e.text)

from numba.core.event import install_recorder
with install_recorder("numba:compile") as compiling:
    carry_out(Say("take two parcels from the food court to the north stand"), "Given to the fleet")
    while not any(agent.link.state().moving for agent in live.station.fleet.agents.values()):
        time.sleep(0.01)
    loaded = set(sys.modules)
    next(e for e in events if isinstance(e, Said) and "The fleet has finished" in e.text)
    carry_out(Say("spot, visit A and C with no cell twice, keeping to the top"), "Sent to")
    carry_out(InjectFault("courier-3", "localization"), "Recovered")
alerts = [entry.robot for entry in live.station.journal_writer.journal.since() if entry.kind == "alert"]
print(json.dumps([sorted(set(sys.modules) - loaded), len(compiling.buffer), alerts]), flush=True)
os._exit(0)
"""


@pytest.mark.full
def test_with_an_empty_compile_cache_nothing_compiles_here_or_loads_once_a_robot_moves(site_file, tmp_path):
    quiet = ("deliveries = true", "deliveries = false"), ("first_fault_s", "# first_fault_s")
    command = [sys.executable, "-c", FIRST_SHIFT.replace("sys.argv[1]", repr(str(site_file(*quiet))))]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=400)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == [[], 0, ["courier-3"]]
