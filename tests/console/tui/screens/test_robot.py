"""A robot's page."""

import pytest

from console.protocol.events import CameraWatched, TreeUpdate
from console.protocol.robot_page import RobotPageEvent
from robots.core.recording import Level
from robots.sim.faults import known_faults


async def test_f7_shows_each_nodes_status_of_the_robot_last_dealt_with(open_console):
    async with open_console((80, 24)) as console:
        await console.type("spot-1 go to B")
        await console.press("ctrl+y", "f7")
        await console.run(1)
        console.sees("spot-1  legged", "✓ success   ├ connected", "▶ running   └ go to B")


async def test_the_page_shows_a_robot_takes_stops_but_no_yes_and_is_fed_only_while_open(open_console):
    async with open_console((120, 36)) as console:
        shift, heard = console.shift, []
        console.state.events.subscribe(console.main, heard.append)
        shift.order("courier-1", "deliver", pickup="pharmacy", dropoff="bookshop")
        shift.confirm()
        await console.press("f3", "down", "enter")
        for text in ("[bold]wheel slips", "[bold]wheel slips", "password=hunter2"):
            shift.twin("courier-1").log(Level.WARN, "base", text)
        await console.run(1.2)
        console.sees("To   pharmacy in 0:", "pharmacy → bookshop", "Battery 80%", "nearest", "▲", "front, ")
        await console.press("slash", *"warn base", "enter")
        console.sees("[bold]wheel slips ×2")
        assert "hunter2" not in console.screen and "controller_server" not in console.screen
        shift.station.world.inject("courier-2", known_faults()["sensor"])
        await console.run(5)
        console.sees("HIGH courier-2", "a card waits")
        sent = len(shift.sent)
        await console.press("ctrl+y", "s")
        assert (len(shift.sent), set(shift.halts) - {"courier-2"}) == (sent, {"courier-1"})
        await console.press("ctrl+x")
        await console.run(0.5)
        console.sees("STOPPED 7/7")
        await console.press("f2")
        heard.clear()
        await console.run(3)
        assert heard and not [
            event for event in heard if isinstance(event, RobotPageEvent | CameraWatched | TreeUpdate)
        ]


@pytest.mark.full
async def test_the_page_says_what_a_robot_lacks_and_turns_to_the_next(open_console):
    async with open_console((120, 36)) as console:
        await console.palette("page of tello-1")
        console.sees("tello-1 has no range sensor.")
        await console.palette("page of forklift-1")
        await console.press("right_square_bracket", "right_square_bracket")
        await console.run(1)
        console.sees("spot-1  legged", "nearest")
        await console.press("escape")
        assert console.app.screen is console.main
