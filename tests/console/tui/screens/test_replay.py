"""Replay on the screen."""

import pytest

from console.protocol.replay import ReadMoment, ReadTimeline
from console.protocol.requests import SetKeepOut
from console.tui.screens.replay import ReplayScreen
from robots.sim.faults import known_faults
from tests.support.screen import screen_on

FLOOR = """
    a1.........b
    .####.####..
    c2.........d
"""


async def test_replay_says_so_changes_nothing_and_live_alerts_and_the_stop_still_work(yard):
    shift = yard(FLOOR)
    shift.add("ab", "cd")
    shift.station.world.inject("r1", known_faults()["sensor"])
    shift.run(12)
    async with screen_on(shift, (80, 24)) as console:
        rings, sent, send = [], [], console.app.connection.send
        await console.press("f2", "p")
        await console.settle()
        console.app.bell, console.app.connection.send = lambda: rings.append(1), lambda r: (sent.append(r), send(r))
        console.sees("REPLAY, NOT LIVE", "║", "following r1", "HALTED", "a card waits", "SIMULATED")
        shift.order("r2", "goto", place="a")
        await console.run(2)
        await console.press("ctrl+y", "tab", "s", "o", "tab", "a", "tab", "c", "tab", "enter", "x")
        console.sees("nothing is changed from here")
        assert {type(request) for request in sent} <= {ReadMoment, ReadTimeline} and shift.card and not rings
        assert isinstance(console.app.screen, ReplayScreen)
        shift.twin("r2").set(connected=False)
        await console.run(8)
        now = console.screen.splitlines()[-2]
        assert (rings, "Now" in now, "HIGH r" in now, "+1" in now) == ([1], True, True, True), now
        assert "UNKNOWN" not in console.screen
        shift.halts.clear()
        await console.press("ctrl+x")
        assert set(shift.halts) == {"r1", "r2"}


@pytest.mark.full
async def test_it_steps_plays_seeks_and_goes_to_a_typed_time(yard):
    shift = yard(FLOOR)
    began_s = shift.clock.now()
    shift.add("ab", "cd")
    shift.run(10)
    shift.send(SetKeepOut("yard", ((1, 5),), reason="spill", for_s=8))
    shift.run(10)
    shift.station.world.inject("r2", known_faults()["sensor"])
    shift.run(40)
    async with screen_on(shift, (120, 36)) as console:

        async def after(*keys):
            await console.press(*keys)
            await console.settle()
            return round(console.app.screen.moment.fleet.at_s - began_s)

        assert await after("ctrl+l") == 0
        assert await after("right", "right", "right", "comma") == 14
        console.sees("spill", "a → b", "Alerts none")
        assert await after("n") in range(20, 30)
        console.sees("following r2", "sensor fault", "Incident 1, r2")
        await console.press("t")
        await console.type("2 min ago")
        console.sees("GAP: no robot is on record before", "No robot is on record.")
        replay = console.app.screen
        replay.advance()
        assert await after() == 0
        await console.press("greater_than_sign", "greater_than_sign", "space")
        while replay.is_playing:
            await console.settle()
        assert await after() == 59
        console.sees("The record ends here")
        await console.press("t")
        await console.type("teatime")
        console.sees("That is no time")
        await console.press("ctrl+p")
        offered = [hit.text async for hit in console.app.screen._providers[0].discover()]
        assert {text.split()[0] for text in offered} == {"Replay:", "Help", "Stop"}


@pytest.mark.full
async def test_it_opens_from_an_incident_and_from_its_case(yard):
    shift = yard(FLOOR)
    shift.add("ab")
    shift.run(5)
    shift.station.world.inject("r1", known_faults()["localization"])
    shift.until(lambda: shift.card)
    shift.run(2)
    shift.confirm()
    shift.until(lambda: not shift.station.incidents.open)
    shift.run(5)
    opened_s = shift.journal("incident")[0].at_s
    async with screen_on(shift, (120, 36)) as console:
        for opening in (lambda: console.press("f8"), lambda: console.palette("memory search")):
            await opening()
            await console.press("p")
            await console.settle()
            assert console.app.screen.moment.fleet.at_s == opened_s + 1
            console.sees("following r1", "HALTED")
            await console.press("escape", "escape")
            assert console.app.screen is console.main
