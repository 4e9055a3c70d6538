import asyncio
from contextlib import asynccontextmanager

import pytest
from textual import events

from console.tui.panes.map_steering import KeyBurstFilter, KeyPress


@pytest.fixture
def steering(open_console, monkeypatch):
    """The map pane, with courier-1 in keyboard mode. No key ages, however slow the machine."""
    monkeypatch.setattr("console.station.session.monotonic", lambda: 0.0)

    @asynccontextmanager
    async def opened():
        async with open_console() as console:
            await console.press("f5", "w")
            console.sees("keyboard mode")
            console.shift.do("courier-1", "set_mode", mode="keyboard")
            await console.settle()
            yield console

    return opened


async def steer(console):
    await console.press("w")
    while "velocity" not in dict(console.shift.commands()).values():
        await console.pilot.pause(0.02)


def column(console):
    return console.shift.twin("courier-1").body.position[1]


async def test_a_key_moves_the_robot_for_a_moment(steering):
    async with steering() as console:
        await steer(console)
        await console.run(0.5)
        assert not console.shift.twin("courier-1").body.moving
        assert column(console) == pytest.approx(6.32, abs=0.01)


async def test_losing_the_focus_stops_it_at_once(steering):
    async with steering() as console:
        await steer(console)
        await console.run(0.1)
        console.app.post_message(events.AppBlur())
        await console.settle()
        await console.run(1)
        assert column(console) == pytest.approx(6.08, abs=0.01)


async def test_keys_that_piled_up_are_dropped(steering):
    async with steering() as console:
        burst = [events.Key("w", "w") for _ in range(40)]
        for key in burst:
            key.time = burst[0].time
            console.app.focused.on_key(key)
        await asyncio.sleep(0.1)
        await console.run(1)
        assert column(console) == 6


async def test_any_key_shows_that_the_operator_still_watches_a_robot_that_follows(open_console):
    async with open_console() as console:
        await console.type("spot, follow whoever has the umbrella")
        await console.type("yes")
        presence = console.shift.agent("spot-1").run.authorisation.presence
        for key in ("x", "f2", "down"):
            await console.run(1)
            assert presence.active_s < console.shift.clock.now()
            await console.press(key)
            assert presence.active_s == console.shift.clock.now()


def test_a_held_key_counts_again_after_a_burst():
    presses, taken = KeyBurstFilter(), []
    for arrivals in ([0.0], [0.03], [2.0, 2.0001, 2.0002], [2.03]):
        for at_s in arrivals:
            presses.add(KeyPress("w", at_s))
        taken.append((press := presses.take()) and press.at_s)
    assert taken == [0.0, 0.03, None, 2.03]
