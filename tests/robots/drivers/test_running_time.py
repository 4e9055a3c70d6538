"""A station that is stopped by a signal while a real driver works. The emulator runs on, in the test's process."""

import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

import pytest

from console.protocol.client import StationClient
from console.protocol.errors import NoStation
from console.protocol.home import find_home
from tests.support.polling import eventually
from tests.support.real_drivers import LiveShift

pytestmark = pytest.mark.full
ORDERS = {
    "ros": ["courier 1, go to the bookshop"],
    "vda5050": ["load aisle 1 pile 1"],
    "tello": ["tello, take off", "tello, go forward 2 meters"],
    "spot": ["spot-1 stand up", "spot-1 go to A"],
}


class ServedShift(LiveShift):
    """One operator at a station in a process of its own."""

    def __init__(self, site_file, stack):
        self.process = subprocess.Popen([sys.executable, "-m", "console", "serve", "--site", site_file])
        stack.callback(self.process.wait)
        stack.callback(self.process.kill)

        def attached():
            with suppress(NoStation):
                return StationClient(find_home(site_file))

        self.session, self.events = stack.enter_context(eventually(attached, 120)), []
        threading.Thread(target=lambda: [self.events.append(e) for e in self.session.events()], daemon=True).start()

    def stall(self, seconds, meanwhile=lambda: None):
        self.process.send_signal(signal.SIGSTOP)
        meanwhile()
        time.sleep(seconds)
        self.process.send_signal(signal.SIGCONT)


@pytest.fixture
def under_way(emulated, stack):
    def start(driver):
        started = emulated(driver)
        shift, robot = ServedShift(started.site_file, stack), started.emulator.robot.id
        shift.await_contact(robot)
        *first, last = ORDERS[driver]
        assert all(shift.order(text).kind == "success" for text in first)
        since = shift.begin(last)
        eventually(lambda: shift.view(robot).moving)
        return shift, since, started.emulator

    return start


@pytest.mark.parametrize("driver", ORDERS)
def test_a_job_outlasts_a_stall_of_the_station(under_way, driver):
    shift, since, _ = under_way(driver)
    shift.stall(6)
    outcome = eventually(lambda: shift.said("success", "failure", since=since), 180)[0]
    assert outcome.kind == "success", outcome.text
    assert any("station stalled" in said.text for said in shift.said("notice"))
    assert not any(getattr(event, "alerts", ()) for event in shift.events[since:])


@pytest.mark.parametrize("driver", ["ros", "vda5050"])
def test_a_link_that_died_during_a_stall_is_noticed_soon_after_and_is_no_hazard(under_way, driver):
    shift, since, emulator = under_way(driver)
    shift.stall(6, emulator.cut)
    assert eventually(lambda: shift.said("success", "failure", since=since), 10)[0].kind == "failure"
    time.sleep(6)
    assert {alert.topic for event in shift.events[since:] for alert in getattr(event, "alerts", ())} <= {"link", "stop"}
