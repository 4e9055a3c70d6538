"""The pane of the agents' trace."""

from robots.sim.faults import known_faults


async def test_an_alert_is_acknowledged_and_the_trace_expands_and_filters_by_incident(open_console):
    async with open_console() as console:
        for robot, fault in (("courier-1", "sensor"), ("courier-2", "people")):
            console.shift.station.world.inject(robot, known_faults()[fault])
            await console.run(4)
        await console.press("f2", "a")
        await console.run(0.1)
        assert [alert.acknowledged_by for alert in console.state.fleet.alerts] == [None, "supervisor"]
        await console.press("f6", "f9", "i", "i")
        console.sees("Agents: incident 1")
        assert "#2" not in console.screen
        assert "seen " not in console.screen
        await console.press("up", *["up"] * 10, "down", "enter")
        console.sees("tool ")
        console.sees("lidar_driver")
