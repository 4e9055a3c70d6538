import asyncio
from contextlib import asynccontextmanager

import pytest
from textual import events

from console.tui.steering import Press, Presses


@pytest.fixture
def steering(sit, monkeypatch):
    """The map pane, with courier-1 in keyboard mode. No key ages, however slow the machine."""
    monkeypatch.setattr("console.station.session.monotonic", lambda: 0.0)

    @asynccontextmanager
    async def seated():
        async with sit() as seat:
            await seat.press("f5", "w")
            seat.sees("keyboard mode")
            seat.shift.do("courier-1", "set_mode", mode="keyboard")
            await seat.settle()
            yield seat

    return seated


async def steer(seat):
    await seat.press("w")
    while "velocity" not in dict(seat.shift.commands()).values():
        await seat.pilot.pause(0.02)


def column(seat):
    return seat.shift.twin("courier-1").body.position[1]


async def test_a_key_moves_the_robot_for_a_moment(steering):
    async with steering() as seat:
        await steer(seat)
        await seat.run(0.5)
        assert not seat.shift.twin("courier-1").body.moving
        assert column(seat) == pytest.approx(6.32, abs=0.01)


async def test_losing_the_focus_stops_it_at_once(steering):
    async with steering() as seat:
        await steer(seat)
        await seat.run(0.1)
        seat.app.post_message(events.AppBlur())
        await seat.settle()
        await seat.run(1)
        assert column(seat) == pytest.approx(6.08, abs=0.01)


async def test_keys_that_piled_up_are_dropped(steering):
    async with steering() as seat:
        burst = [events.Key("w", "w") for _ in range(40)]
        for key in burst:
            key.time = burst[0].time
            seat.app.focused.on_key(key)
        await asyncio.sleep(0.1)
        await seat.run(1)
        assert column(seat) == 6


async def test_any_key_shows_that_the_operator_still_watches_a_robot_that_follows(sit):
    async with sit() as seat:
        await seat.type("spot, follow whoever has the umbrella")
        await seat.type("yes")
        presence = seat.shift.agent("spot-1").jobs[0].work.authorisation.presence
        for key in ("x", "f2", "down"):
            await seat.run(1)
            assert presence.active_s < seat.shift.clock.now()
            await seat.press(key)
            assert presence.active_s == seat.shift.clock.now()


def test_a_held_key_counts_again_after_a_burst():
    presses, taken = Presses(), []
    for arrivals in ([0.0], [0.03], [2.0, 2.0001, 2.0002], [2.03]):
        for at_s in arrivals:
            presses.add(Press("w", at_s))
        taken.append((press := presses.take()) and press.at_s)
    assert taken == [0.0, 0.03, None, 2.03]
