import pytest

from console.tui.alert_actions import shelf_terms
from robots.core.recording import Level
from tests.support.alerting import set_connected, with_couriers


@pytest.mark.parametrize("size", [(80, 24), (160, 48)])
async def test_a_flood_is_one_row_that_rings_once_expands_and_is_acknowledged_whole(sit, site, size):
    async with sit(size, with_couriers(site)) as seat:
        rings = []
        seat.app.bell = lambda: rings.append(1)
        seat.shift.twin("spot-1").place(battery=15)
        await seat.run(1)
        assert rings == []
        *mall, late = seat.shift.station.site.robots_in("mall")
        set_connected(seat.shift, mall, up=False)
        for _ in range(3):
            await seat.run(5)
        seat.sees("FLOOD", "mall: 13 robots")
        assert rings == [1]
        await seat.press("f2", "e")
        assert len(seat.floor.alerts.listed()) == 15
        await seat.press("down", "e", "a")
        set_connected(seat.shift, [late], up=False)
        await seat.run(5)
        assert {alert.robot for alert in seat.floor.latest.alerts if alert.unanswered} == {late, "spot-1"}
        assert (rings, len(seat.floor.alerts.listed())) == ([1, 1], 2)


async def test_an_alert_is_shelved_and_a_robot_taken_out_and_both_are_undone(sit):
    async with sit() as seat:
        seat.shift.twin("spot-1").place(battery=15)
        await seat.run(1)
        await seat.press("f2", "h")
        await seat.type("charging soon")
        seat.sees("Give minutes or hours", "charging soon")
        await seat.type("2h charging [b]soon")
        await seat.palette("take courier-2 out")
        await seat.type("loose wheel")
        await seat.run(1)
        await seat.press("f2", "e")
        seat.sees("1 shelved, 1 out of service", "120\u00a0min", "[b]soon", "OUT")
        await seat.press("down", "u")
        await seat.press("f3", "down", "down", "o")
        await seat.run(1)
        fleet = seat.floor.latest
        assert (fleet.shelved, fleet.out_of_service, [alert.unanswered for alert in fleet.alerts]) == ((), (), [True])


async def test_a_hazard_rings_says_how_it_is_released_and_is_released_with_a_finding(sit):
    async with sit((80, 24)) as seat:
        rings = []
        seat.app.bell = lambda: rings.append(1)
        seat.shift.twin("courier-2").log(Level.INFO, "bms", "Smoke detected")
        await seat.run(1)
        await seat.press("f2")
        seat.sees("CRIT", "hazard: Smoke", "F2, then r")
        await seat.press("r")
        seat.sees("Release courier-2")
        await seat.type("dust on the detector")
        await seat.run(1)
        assert (rings, seat.floor.latest.alerts, seat.floor.latest.keep_out) == ([1], (), {})


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("30 mapping run", (30, "mapping run")),
        ("30 min, hot day", (30, "hot day")),
        ("1,5 H new lidar", (90, "new lidar")),
        ("45m hall is shut", (45, "hall is shut")),
        ("30 min", None),
        ("2 days in repair", None),
        ("30 seconds for a test", None),
        ("later", None),
    ],
)
def test_how_long_and_why(text, terms):
    assert shelf_terms(text) == terms
