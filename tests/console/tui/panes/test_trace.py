"""The pane of the agents' trace."""

import pytest

from robots.sim.faults import known_faults


@pytest.mark.slow
async def test_the_trace_has_a_line_for_each_incident_until_it_is_opened(open_console):
    async with open_console() as console:
        for robot, fault in (("courier-1", "sensor"), ("courier-2", "people")):
            console.shift.station.world.inject(robot, known_faults()[fault])
            await console.run(4)
        await console.press("f2", "a")
        await console.run(0.1)
        assert [alert.acknowledged_by for alert in console.state.fleet.alerts] == [None, "supervisor"]
        console.sees("Incident 1 courier-1 sensor fault", "Incident 2 courier-2 obstruction")
        assert "Analyst" not in console.screen
        await console.press("f6", "i", "i")
        console.sees("what is wrong with courier-1?")
        assert "what is wrong with courier-2?" not in console.screen and "tool " not in console.screen
        await console.press("down", "down", "enter")
        console.sees("tool ", "lidar_driver")
        await console.press("slash", *"wrong with courier-2", "enter", "f3")
        assert "Analyst" not in console.screen and "/wrong" not in console.screen
        console.sees("Incident 1 courier-1")


async def test_a_jobs_messages_share_a_line(open_console):
    async with open_console() as console:
        console.shift.do("spot-1", "sit")
        await console.run(0.2)
        assert [row.key for row in console.main.trace.listed()] == [("Job", 1)]
        await console.press("f6", "enter")
        console.sees("Gate → spot-1", "spot-1 → Gate  succeeded")
