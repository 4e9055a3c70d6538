"""The map pane."""

from dataclasses import replace

from grids.grid import Grid


async def test_the_preview_pauses_and_plays(open_console, monkeypatch):
    monkeypatch.setattr("console.tui.panes.map.PREVIEW_FRAME_S", 3600)
    async with open_console() as console:
        await console.type("spot-1 go to B")
        pane = console.main.map
        for steps in (1, 1, 2):
            pane._advance_preview()
            assert pane.preview_step == steps
            await console.press("f5", "space")
        console.sees("‖ preview 2/")
        console.sees("●")


async def test_a_large_map_scales_to_fit_and_pans(open_console, site):
    walls = Grid.empty(1000, 1000).with_obstacles((row, col) for row in range(900, 1000) for col in range(1000))
    mall = replace(site.zones["mall"], grid=walls)
    robots = {name: replace(r, zone=mall) if r.zone.name == "mall" else r for name, r in site.robots.items()}
    async with open_console((160, 37), replace(site, zones={**site.zones, "mall": mall}, robots=robots)) as console:
        console.sees("c4")
        console.sees("████")
        await console.press("f3", "down", "f5", *["plus"] * 10)
        console.sees("c1")
        assert "█" * 40 not in console.screen.split("c1")[-1]
        await console.press("right", "right", "right")
        assert "c1" not in console.screen
        await console.press("0")
        console.sees("████")
