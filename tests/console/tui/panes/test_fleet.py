async def test_the_fleet_shows_state_battery_task_and_age_and_can_be_filtered(open_console):
    async with open_console((120, 36)) as console:
        console.shift.twin("tello-1").set(connected=False)
        console.shift.order("courier-1", "dock")
        console.shift.confirm()
        await console.run(2.1)
        console.sees("courier-1   80% working    0s dock")
        await console.run(5)
        console.sees("tello-1     80% UNKNOWN    7s")
        await console.press("f3", "slash", *"spot", "enter", "down")
        assert "courier-4" not in console.screen
        await console.press("s")
        assert set(console.shift.halts) == {"spot-1"}


async def test_the_selected_robot_is_the_one_that_an_order_means(open_console):
    async with open_console() as console:
        await console.press("f3", "down", "down", "escape")
        await console.type("dock")
        assert console.main.card.card.robot == "courier-2"
