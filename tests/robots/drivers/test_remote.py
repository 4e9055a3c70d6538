"""The base of all drivers, under a robot that a test scripts."""

import threading

import pytest

from robots.core.action import Aborted, Command
from robots.core.clock import SystemClock
from robots.core.link import Link
from robots.drivers import remote
from robots.drivers.remote import LinkDown, RemoteDriver
from tests.support.real_drivers import DriverRig


class Scripted(RemoteDriver):
    BLIND = frozenset({"land"})

    def __init__(self, robot, clock):
        super().__init__(robot, clock)
        self.wire, self.down, self.connections = [], None, 0
        self.unhung = threading.Event()

    def converse(self):
        self.connections += 1
        while not self.closing.wait(0.005):
            if self.down:
                raise self.down
            self.report(battery=50.0)

    def stop_robot(self):
        if self.down:
            raise self.down
        self.wire.append("stop")

    def drive(self, velocity):
        self.wire.append(velocity.forward_m_s)

    def do_go(self, errand):
        self.wire.append("go")
        errand.wait(600)

    def do_hang(self, errand):
        self.wire.append("hang")
        self.unhung.wait()
        self.wire.append("slipped out")

    def do_fail(self, errand, error):
        raise error

    def do_nod(self, errand):
        self.wire.append("nod")

    def do_land(self, errand):
        self.wire.append("land")
        errand.until(self.unhung.is_set, 600, "it has not landed")


@pytest.fixture
def rig(site, stack, monkeypatch):
    monkeypatch.setattr(remote, "FIRST_RETRY_S", 0.01)
    robot, clock = site.robots["courier-1"], SystemClock()
    rig = DriverRig(robot, Scripted.connect(robot, clock), clock)
    stack.callback(rig.driver.close)
    stack.callback(rig.driver.unhung.set)
    rig.until(lambda: rig.fresh)
    return rig


def test_a_stop_passes_a_command_that_hangs_and_follows_it_again(rig):
    future = rig.start("hang")
    rig.until(lambda: rig.driver.wire)
    rig.driver.halt()
    assert future.result(0).reason == "it was stopped"
    rig.until(lambda: rig.driver.wire == ["hang", "stop"])
    assert rig.state.busy
    rig.driver.unhung.set()
    rig.until(lambda: rig.driver.wire == ["hang", "stop", "slipped out", "stop"] and not rig.state.busy)


@pytest.mark.parametrize("error", [Aborted("it is stuck"), KeyError("a bug")])
def test_a_failed_command_is_followed_by_a_stop_before_the_next(rig, error):
    assert error.args[0] in rig.run("fail", error=error).reason
    rig.do("nod")
    assert rig.driver.wire == ["stop", "nod"]


def test_a_stop_that_is_owed_goes_out_on_the_new_connection_and_the_command_does_not(rig):
    future = rig.start("go")
    rig.until(lambda: rig.driver.wire)
    rig.driver.down = LinkDown("the cable is out")
    assert rig.result(future).reason == "the link was lost"
    assert rig.state.link_problem == "the cable is out" and not rig.run("nod").ok
    rig.driver.down = None
    rig.until(lambda: "stop" in rig.driver.wire and rig.fresh)
    assert set(rig.driver.wire[1:]) == {"stop"} and not rig.state.link_problem


def test_retries_back_off_and_a_wrong_password_ends_them(rig, monkeypatch):
    pauses, wait = [], rig.driver.closing.wait
    monkeypatch.setattr(remote, "uniform", lambda low, high: 1.0)
    monkeypatch.setattr(rig.driver.closing, "wait", lambda seconds: (pauses.append(seconds), wait(0.001))[1])
    rig.driver.down = LinkDown("no answer")
    rig.until(lambda: pauses.count(remote.LAST_RETRY_S) > 1)
    assert [pause for pause in pauses if pause != 0.005][:4] == [0.01, 0.02, 0.04, 0.08]
    rig.driver.down = LinkDown("wrong password", retry=False)
    rig.until(lambda: rig.state.link_problem == "wrong password")
    connections = rig.driver.connections
    rig.pause(0.1)
    assert rig.driver.connections == connections


def test_steering_is_not_interrupted_between_keys_and_ends_in_a_stop(rig):
    for forward, seconds in ((0.1, 60), (0.2, 60), (0.3, 0.5)):
        future = rig.start("velocity", forward=forward, left=0, up=0, turn_deg_s=0, seconds=seconds)
        rig.until(lambda forward=forward: forward in rig.driver.wire)
    assert rig.result(future).ok
    rig.until(lambda: "stop" in rig.driver.wire)
    assert list(dict.fromkeys(rig.driver.wire)) == [0.1, 0.2, 0.3, "stop"]


def test_a_velocity_that_waited_out_its_life_is_never_sent(rig):
    rig.start("hang")
    rig.until(lambda: rig.driver.wire)
    future = rig.start("velocity", forward=0.5, left=0, up=0, turn_deg_s=0, seconds=0.05)
    rig.pause(0.1)
    rig.driver.unhung.set()
    rig.result(future)
    assert 0.5 not in rig.driver.wire


def lose_link(rig):
    rig.driver.down = LinkDown("the cable is out")
    rig.until(lambda: not rig.fresh)


@pytest.mark.parametrize("then", ["nod", "close"])
def test_steering_ends_in_a_stop_even_if_its_next_key_is_never_taken_up(rig, monkeypatch, then):
    driver, between, take = rig.driver, threading.Event(), rig.driver._take
    steer = {"forward": 0.5, "left": 0, "up": 0, "turn_deg_s": 0, "seconds": 60}
    rig.start("velocity", **steer)
    rig.until(lambda: driver.wire)
    monkeypatch.setattr(driver, "_take", lambda: (between.set(), driver.unhung.wait(), take())[2])
    rig.start("velocity", **steer)
    rig.until(between.is_set)
    ending = threading.Thread(target=driver.close if then == "close" else lambda: rig.start("nod"))
    ending.start()
    rig.until(lambda: "stop" in driver.wire, 5)
    driver.unhung.set()
    ending.join()


def test_a_command_that_queued_through_a_silence_is_not_sent_after_it(rig):
    rig.start("hang")
    rig.until(lambda: rig.driver.wire)
    future = rig.start("nod")
    lose_link(rig)
    rig.driver.down = None
    rig.until(lambda: rig.fresh)
    rig.driver.unhung.set()
    assert rig.result(future).reason == "the link was lost" and "nod" not in rig.driver.wire


def test_an_old_stop_does_not_cut_a_landing_short_when_the_link_is_back(rig):
    lose_link(rig)
    rig.driver.halt()
    future = rig.start("land")
    rig.until(lambda: rig.driver.wire)
    rig.driver.down = None
    rig.until(lambda: rig.fresh)
    rig.pause(0.1)
    assert rig.driver.wire == ["land"]
    rig.driver.unhung.set()
    assert rig.result(future).ok


def test_closing_lets_a_landing_go_out_and_sends_no_stop_after_it(rig, monkeypatch):
    monkeypatch.setattr(remote, "REST_BEFORE_CLOSE_S", 1.0)
    rig.start("land")
    rig.driver.close()
    assert rig.driver.wire == ["land"]


def test_a_repeated_stop_does_not_overtake_a_landing_that_was_sent_meanwhile(rig, monkeypatch):
    link, landings, state = Link(rig.driver, rig.clock), [], rig.driver.state
    rig.driver.report(moving=True)
    link.hold()
    link.halt()
    rig.pause(0.25)

    def overtaken():
        landings.append(link.send(Command("land"), link.stops))
        return state()

    with monkeypatch.context() as patched:
        patched.setattr(rig.driver, "state", overtaken)
        link.repeat_halt()
    rig.driver.unhung.set()
    assert rig.result(landings[0]).ok
