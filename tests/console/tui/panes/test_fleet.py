async def test_the_fleet_shows_state_battery_task_and_age_and_can_be_filtered(open_console):
    async with open_console((120, 36)) as console:
        console.shift.twin("tello-1").set(connected=False)
        console.shift.order("courier-1", "dock")
        console.shift.confirm()
        await console.run(2.1)
        console.sees("courier-1   80% → charger 0:")
        await console.run(5)
        console.sees("tello-1     80% UNKNOWN 7s")
        await console.press("f3", "slash", *"spot", "enter", "down")
        console.sees("/spot Fleet 1 of 7")
        assert "courier-4" not in console.screen
        await console.press("s")
        assert set(console.shift.halts) == {"spot-1"}
        await console.press("f10")
        console.sees("courier-4", "Fleet 7")


async def test_robots_that_need_attention_come_first_but_no_row_moves_under_the_cursor(open_console, monkeypatch):
    monkeypatch.setattr("console.tui.panes.fleet.COUNTED_FROM", 7)
    async with open_console((120, 36)) as console:
        await console.press("f3", "down")
        console.shift.twin("spot-1").set(connected=False)
        await console.run(7)
        console.sees("1\u00a0UNKNOWN", "5\u00a0idle")
        assert console.main.fleet.listed()[-1].key == "spot-1"
        await console.press("escape")
        assert console.main.fleet.listed()[0].key == "spot-1" and console.main.fleet.selected == "courier-1"


async def test_the_selected_robot_is_the_one_that_an_order_means(open_console):
    async with open_console() as console:
        await console.press("f3", "down", "down", "escape")
        await console.type("dock")
        assert console.main.card.card.robot == "courier-2"
