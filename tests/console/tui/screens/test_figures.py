"""The figures on the screen."""

import re

import pytest

from console.protocol.records import AcceptHandover
from console.tui.screens.replay import ReplayScreen
from robots.sim.faults import known_faults
from tests.support.screen import screen_on

FLOOR = """
    a1.........b
    .####.####..
    c2.........d
"""


@pytest.fixture
def two_shifts(yard):
    """One delivery in the first. In the second two more, and then an incident of r2."""
    shift = yard(FLOOR)
    shift.add("ab")
    shift.finish()
    shift.run(1)
    shift.send(AcceptHandover("Ana"))
    shift.add("ba", "cd")
    shift.finish()
    shift.station.world.inject("r2", known_faults()["sensor"])
    shift.run(10)
    return shift


async def shown(console, *keys):
    await console.press(*keys)
    while "reading…" in console.screen:
        await console.settle()
    await console.settle()
    return console.screen


async def test_a_small_screen_has_the_shift_beside_the_last_its_failures_and_their_place(two_shifts):
    async with screen_on(two_shifts, (80, 24)) as console:
        screen = await shown(console, "ctrl+g")
        assert re.search(r"Jobs done +2 was 1", screen) and re.search(r"Incidents +1 was 0", screen), screen
        console.sees("all robots, this shift (", "beside last shift (", "Robots at work", "HIGH r2", "SIMULATED")
        assert (await shown(console, "3")).count("✗") == 2
        await shown(console, "2")
        console.sees("r2 1 ━", "sensor fault 1 ━", "unfinished")
        await shown(console, "enter")
        assert isinstance(console.app.screen, ReplayScreen)
        console.sees("following r2", "HALTED")


@pytest.mark.full
async def test_keys_choose_the_period_robot_and_zone_and_a_refusal_keeps_what_is_shown(two_shifts):
    async with screen_on(two_shifts, (160, 48)) as console:
        await shown(console, "ctrl+g", "r")
        await console.type("R1")
        assert "r1, this shift (" in await shown(console) and "sensor fault" not in console.screen
        await console.press("t")
        await console.type("teatime")
        await shown(console)
        console.sees("`teatime` is not a period", "r1, this shift (")
        await shown(console, "p", "z")
        console.sees("all robots, in yard, last shift (", "Nothing is on record to compare it with")
        for _ in range(6):
            assert "Jobs done" in await shown(console, "p", "h")
        console.sees("this shift (")
        await shown(console, "tab", "enter")
        console.sees("r2, in yard, this shift (")
