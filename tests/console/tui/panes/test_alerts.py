import pytest

from console.tui.panes.alert_actions import parse_shelving
from console.tui.panes.alerts import AlertsPane
from robots.core.recording import Level
from tests.support.alerting import set_connected, with_couriers


@pytest.mark.parametrize("size", [(80, 24), (160, 48)])
async def test_a_flood_is_one_row_that_rings_once_expands_and_is_acknowledged_whole(open_console, site, size):
    async with open_console(size, with_couriers(site)) as console:
        rings = []
        console.app.bell = lambda: rings.append(1)
        console.shift.twin("spot-1").place(battery=15)
        await console.run(1)
        assert rings == []
        *mall, late = console.shift.station.site.robots_in("mall")
        set_connected(console.shift, mall, up=False)
        for _ in range(3):
            await console.run(5)
        console.sees("FLOOD", "mall: 13 robots")
        assert rings == [1]
        await console.press("f2", "e")
        assert len(console.main.pane(AlertsPane).listed()) == 15
        await console.press("down", "e", "a")
        set_connected(console.shift, [late], up=False)
        await console.run(5)
        assert {alert.robot for alert in console.state.fleet.alerts if alert.unanswered} == {late, "spot-1"}
        assert (rings, len(console.main.pane(AlertsPane).listed())) == ([1, 1], 2)


async def test_an_alert_is_shelved_and_a_robot_taken_out_and_both_are_undone(open_console):
    async with open_console() as console:
        console.shift.twin("spot-1").place(battery=15)
        await console.run(1)
        await console.press("f2", "h")
        await console.type("charging soon")
        console.sees("Give minutes or hours", "charging soon")
        await console.type("2h charging [b]soon")
        await console.palette("take courier-2 out")
        await console.type("loose wheel")
        await console.run(1)
        await console.press("f2", "e")
        console.sees("1 shelved, 1 out of service", "120\u00a0min", "[b]soon", "OUT")
        await console.press("down", "u")
        await console.press("f3", "down", "down", "down", "o")
        await console.run(1)
        fleet = console.state.fleet
        assert (fleet.shelved, fleet.out_of_service, [alert.unanswered for alert in fleet.alerts]) == ((), (), [True])


async def test_a_hazard_rings_says_how_it_is_released_and_is_released_with_a_finding(open_console):
    async with open_console((80, 24)) as console:
        rings = []
        console.app.bell = lambda: rings.append(1)
        console.shift.twin("courier-2").log(Level.INFO, "bms", "Smoke detected")
        await console.run(1)
        await console.press("f2")
        console.sees("CRIT", "hazard: Smoke", "F2, then r")
        await console.press("r")
        console.sees("Release courier-2")
        await console.type("dust on the detector")
        await console.run(1)
        assert (rings, console.state.fleet.alerts, console.state.fleet.keep_out) == ([1], (), {})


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
    assert parse_shelving(text) == terms


async def test_cleared_alerts_share_a_row_below_the_open_ones_and_are_acknowledged_together(open_console):
    async with open_console((120, 36)) as console:
        for battery in (15, 80):
            for robot in ("courier-1", "courier-2", "courier-3"):
                console.shift.twin(robot).place(battery=battery)
            await console.run(1)
        console.shift.twin("spot-1").place(battery=15)
        console.shift.run_until(lambda: sum(a.cleared for a in console.shift.station.health.board.listed()) == 3)
        await console.run(1)
        console.sees("spot-1 battery under", "▸ 3 cleared: courier-1")
        assert "courier-2 battery" not in console.screen
        await console.press("f2", "down", "a")
        await console.run(1)
        assert [alert.robot for alert in console.state.fleet.alerts if alert.unanswered] == ["spot-1"]
