from dataclasses import replace

from backends.errors import InputError
from console.protocol.events import Closed
from console.tui.app import WatchfloorApp
from console.tui.completion import completions
from grids.grid import Grid
from robots.core.text import keep_secret
from robots.sim.faults import known_faults


async def test_the_fleet_shows_state_battery_task_and_age_and_can_be_filtered(sit):
    async with sit((80, 24)) as seat:
        seat.shift.twin("tello-1").set(connected=False)
        seat.shift.order("courier-1", "dock")
        seat.shift.confirm()
        await seat.run(2.1)
        seat.sees("courier-1   80% working    0s dock")
        await seat.run(5)
        seat.sees("tello-1     80% UNKNOWN    7s")
        await seat.press("f3", "slash", *"spot", "enter", "down")
        assert "courier-4" not in seat.screen
        await seat.press("s")
        assert set(seat.shift.halts) == {"spot-1"}


async def test_the_selected_robot_is_the_one_that_an_order_means(sit):
    async with sit() as seat:
        await seat.press("f3", "down", "down", "escape")
        await seat.type("dock")
        assert seat.floor.card.card.robot == "courier-2"


async def test_an_alert_is_acknowledged_and_the_trace_expands_and_filters_by_incident(sit):
    async with sit() as seat:
        for robot, fault in (("courier-1", "sensor"), ("courier-2", "people")):
            seat.shift.station.world.inject(robot, known_faults()[fault])
            await seat.run(4)
        await seat.press("f2", "a")
        await seat.run(0.1)
        assert [alert.acknowledged_by for alert in seat.floor.latest.alerts] == [None, "supervisor"]
        await seat.press("f6", "f9", "i", "i")
        seat.sees("Agents: incident 1")
        assert "#2" not in seat.screen
        assert "seen " not in seat.screen
        await seat.press("up", *["up"] * 10, "down", "enter")
        seat.sees("tool ")
        seat.sees("lidar_driver")


async def test_the_preview_pauses_and_plays(sit, monkeypatch):
    monkeypatch.setattr("console.tui.panes.map.PREVIEW_FRAME_S", 3600)
    async with sit() as seat:
        await seat.type("spot-1 go to B")
        pane = seat.floor.map
        for steps in (1, 1, 2):
            pane._advance_preview()
            assert pane.preview_step == steps
            await seat.press("f5", "space")
        seat.sees("‖ preview 2/")
        seat.sees("●")


async def test_a_large_map_scales_to_fit_and_pans(sit, site):
    walls = Grid.empty(1000, 1000).with_obstacles((row, col) for row in range(900, 1000) for col in range(1000))
    mall = replace(site.zones["mall"], grid=walls)
    robots = {name: replace(r, zone=mall) if r.zone.name == "mall" else r for name, r in site.robots.items()}
    async with sit(site=replace(site, zones={**site.zones, "mall": mall}, robots=robots)) as seat:
        seat.sees("c4")
        seat.sees("████")
        await seat.press("f3", "down", "f5", *["plus"] * 10)
        seat.sees("c1")
        assert "██" not in seat.screen
        await seat.press("right", "right", "right")
        assert "c1" not in seat.screen
        await seat.press("0")
        seat.sees("████")


async def test_the_tree_view_shows_each_nodes_status(sit):
    async with sit((80, 24)) as seat:
        await seat.type("spot-1 go to B")
        await seat.press("ctrl+y", "f7")
        await seat.run(1)
        seat.sees("Tree: spot-1", "✓ success   ├ connected", "▶ running   └ go to B")


async def test_the_prompt_has_history_and_completion(sit):
    async with sit() as seat:
        await seat.press(*"fork", "tab")
        assert seat.floor.prompt.value.startswith("forklift")
        await seat.type("what can you do?")
        await seat.press("x", "up")
        assert seat.floor.prompt.value == "what can you do?"
        await seat.press("down")
        assert seat.floor.prompt.value == "x"


def test_completion_continues_the_longest_phrase_that_fits():
    vocabulary = ("food court", "courier-1", "courier-2")
    assert completions("go to Food co", vocabulary)[0] == "go to Food court"
    assert completions("spot,cou", vocabulary) == ["spot,courier-1", "spot,courier-2"]
    assert completions("go to ", vocabulary) == []


async def test_old_state_is_never_shown_as_live(sit):
    async with sit() as seat:
        seat.floor.receive([Closed("The station has stopped.")])
        await seat.settle()
        seat.sees("NOT LIVE. The station has stopped.")
        assert seat.screen.count("UNKNOWN") == 7


async def test_a_stalled_screen_rings_only_if_the_station_too_was_silent(sit):
    async with sit() as seat:
        rings = []
        seat.app.bell = lambda: rings.append(seat.floor.lost)
        seat.shift.run(5)
        seat.floor._each_second()
        assert rings == []
        seat.shift.clock.advance(5)
        seat.floor._each_second()
        assert rings == ["The station does not answer."]


async def test_a_bad_site_closes_the_screen_and_is_kept_for_the_command_line():
    def connect(listener):
        raise InputError("site.toml", "name", "it is missing")

    app = WatchfloorApp(connect)
    await app.run_async(headless=True)
    assert str(app.line.failure) == "site.toml: name: it is missing."


async def test_a_crash_report_holds_no_local_variable_and_no_secret(capsys):
    keep_secret("a-known-secret")

    async def crash(pilot):
        def fail():
            key = "only-" + "in-a-local"
            raise RuntimeError(f"{len(key)} " + "a-known-" + "secret")

        pilot.app.call_later(fail)

    await WatchfloorApp(lambda listener: None).run_async(headless=True, auto_pilot=crash)
    report = capsys.readouterr().err
    assert "RuntimeError: 15 [hidden]" in report
    assert "only-in-a-local" not in report


async def test_a_sentence_longer_than_the_prompt_shows_its_end(sit):
    async with sit((80, 24)) as seat:
        seat.floor.prompt.put("word " * 30 + "and las")
        await seat.press("t")
        seat.sees("word and last")
        seat.floor.prompt.put("short")
        await seat.settle()
        seat.sees("› short")
