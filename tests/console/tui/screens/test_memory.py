import pytest

from robots.sim.faults import known_faults


@pytest.mark.slow
async def test_a_case_is_found_corrected_and_retired(open_console):
    async with open_console((80, 24)) as console:
        console.shift.station.world.inject("courier-1", known_faults()["sensor"])
        await console.run(5)
        await console.press("ctrl+y")
        await console.run(10)
        await console.palette("memory")
        console.sees("courier-1 sensor fault  recovered  reset sensors", "SIMULATED")
        await console.press("s")
        await console.type("scanner timed out")
        await console.press("c")
        await console.type("gremlins")
        console.sees("gremlins", "sensor fault")
        await console.press("c")
        await console.type("power")
        await console.press("g")
        await console.type("2")
        await console.press("enter", "x")
        console.sees("courier-1 power  recovered, retired", "rating     2", "lidar_driver")
        assert console.shift.station.supervisor.memory_call("list", {})["cases"] == []
