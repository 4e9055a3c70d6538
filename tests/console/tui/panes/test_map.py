"""The map pane."""

from dataclasses import replace

import pytest
from textual import events

from console.protocol import site_edits
from console.protocol.events import SiteChanged
from console.protocol.requests import Say
from console.tui.panes.map_edits import read_closure, read_place
from grids.grid import Grid
from robots.loader.site import load_site
from robots.site.merging import with_zones


def picture(console):
    pane = console.main.map
    return [pane.render_line(y).text for y in range(pane.size.height)]


def offset_of(console, text):
    """Return where a text begins on the map, counted from the pane's border as the pilot counts."""
    return next((line.index(text) + 1, y + 1) for y, line in enumerate(picture(console)) if text in line)


def edits_of(console):
    """Keep the edits that the console sends from now on, in place of carrying them out."""
    sent, send = [], console.app.connection.send
    console.app.connection.send = lambda r: sent.append(r) if isinstance(r, site_edits.SiteEdit) else send(r)
    return sent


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
        await console.press("f3", "down", "f5", *["plus"] * 9)
        console.sees("c1→", "◇ food court")
        await console.press("right", "right")
        assert "c1" not in console.screen
        await console.press("0")
        console.sees("c4")


@pytest.mark.slow
async def test_the_keys_of_the_cursor_make_each_edit_and_say_when_they_cannot(open_console):
    async with open_console((120, 36)) as console:
        sent = edits_of(console)
        await console.press("f5", "enter", "m")
        console.sees("x 12.50 y 6.50 m · cell 7,12 · obstacle", "There is no place under the cursor")
        await console.press("n")
        console.sees("A place cannot go here: obstacle")
        await console.press("down", "c")
        await console.type("Plug 2, up")
        await console.press("o", "enter")
        console.sees("Move the cursor to where the stretch ends", "⏎ one-way to here")
        await console.press("shift+right", "enter")
        await console.type("wide")
        console.sees("Give a width in metres")
        await console.type("1,5 m")
        await console.press("v", "up", "enter")
        await console.type("0.3")
        await console.press("slash")
        await console.type("PHARM")
        console.sees("cell 2,19 · pharmacy", "n rename · m move")
        await console.press("p", "delete")
        await console.type("y")
        await console.press("n")
        await console.type("chemist's")
        await console.press("t")
        await console.type("-90")
        await console.press("m", "left", "enter")
        assert sent == [
            site_edits.AddPlace("mall", "Plug 2", (8, 12), heading_deg=90, use="charger"),
            site_edits.MarkOneWay("mall", (8, 12), (8, 17), 1.5),
            site_edits.MarkSlow("mall", (8, 17), (7, 17), 0.3),
            site_edits.SetPlaceUse("mall", "pharmacy", "parking"),
            site_edits.RemovePlace("mall", "pharmacy"),
            site_edits.RenamePlace("mall", "pharmacy", "chemist's"),
            site_edits.MovePlace("mall", "pharmacy", (2, 19), heading_deg=270),
            site_edits.MovePlace("mall", "pharmacy", (2, 18)),
        ]
        await console.press("x", "escape", "escape")
        assert console.main.map.has_focus and "cell 2," not in console.screen
        await console.press("escape")
        assert console.main.prompt.has_focus


@pytest.mark.full
async def test_edits_reach_the_site_file_and_come_back_to_the_map(open_console, site_file):
    path = site_file()
    async with open_console((120, 36), load_site(path), follows_file=True) as console:

        async def answer(*lines):
            for line in lines:
                await console.type(line)
            await console.run(1.5)
            if console.main.card.card:
                await console.press("ctrl+y")
                await console.run(1.5)
            return load_site(path).zones["mall"]

        await console.press("f5", "enter", "down", "c")
        mall = await answer("Plug, 90")
        assert mall.places["Plug"].cell == (8, 12) and "Plug" in mall.chargers
        console.sees("ϟ", "Plug (charger, faces 90° ↑)")
        await console.press("m", "left", "enter")
        assert (await answer()).places["Plug"].cell == (8, 11)
        await console.press("o", "shift+right", "enter")
        assert (await answer("1")).one_way[8, 14] == (0, 1)
        await console.press("v", "left", "enter")
        assert (await answer("0.3")).speed_limits_m_s == {(8, 15): 0.3, (8, 16): 0.3}
        console.sees("one-way →", "slow: 0.3 m/s", "o two-way · v not slow", "▸")
        await console.press("o")
        assert not (await answer()).one_way and "▸" not in "".join(picture(console))


async def test_a_place_too_near_a_wall_goes_to_where_a_robot_fits(open_console, site):
    mall = site.zones["mall"]
    mall = replace(mall, grid=mall.grid.with_obstacles([(8, 12), (8, 13), (9, 12)]), outline=mall.grid, outline_m=1.0)
    async with open_console((120, 36), with_zones(site, {**site.zones, "mall": mall})) as console:
        sent = edits_of(console)
        await console.press("f5", "enter", "down", "n")
        console.sees("Name the place, 1.0 m from here where a robot fits")
        await console.type("Kiosk")
        assert sent == [site_edits.AddPlace("mall", "Kiosk", (8, 11))]


async def test_a_place_takes_the_spot_of_the_selected_robot_also_from_the_palette(open_console):
    async with open_console((120, 36)) as console:
        sent = edits_of(console)
        await console.press("f3", "down")
        await console.palette("map name new place")
        console.sees("Name the place where courier-1 stands")
        await console.type("Dock 1")
        assert sent == [site_edits.AddPlace("mall", "Dock 1", robot="courier-1")]


async def test_an_area_is_closed_with_the_mouse_tells_its_reason_and_is_reopened(open_console):
    async with open_console((120, 36)) as console:
        await console.pilot.click("#map", offset_of(console, "◇ bookshop"))
        await console.press("up", "x")
        await console.pilot.click("#map", (offset_of(console, "◇ bookshop")[0] + 9, offset_of(console, "◇ book")[1]))
        await console.settle()
        await console.type("wet floor, 90 min")
        await console.run(0.5)
        assert console.state.fleet.keep_out["mall"] == tuple((row, col) for row in (10, 11) for col in range(19, 23))
        console.sees("closed: wet floor, opens in 1 h 30 min", "x reopen", "╱╱")
        await console.press("x")
        await console.type("no")
        console.sees("Reopen this area to robots (wet floor)? Type yes, or press Esc")
        assert console.state.fleet.keep_out
        await console.type("yes")
        await console.run(0.5)
        assert not console.state.fleet.keep_out and "╱" not in "".join(picture(console))


async def test_the_mouse_selects_zooms_and_drags(open_console):
    async with open_console((120, 36)) as console:
        await console.pilot.click("#map", offset_of(console, "c3"))
        await console.settle()
        assert console.main.fleet.selected == "courier-3"
        before, apart = offset_of(console, "c1"), offset_of(console, "c2")[0] - offset_of(console, "c1")[0]
        await console.pilot._post_mouse_events([events.MouseScrollUp], "#map", before)
        x, y = offset_of(console, "c1")
        assert abs(x - before[0]) <= 1 and offset_of(console, "c2")[0] - x == pytest.approx(1.5 * apart, abs=1.5)
        await console.pilot.mouse_down("#map", (40, 10))
        await console.pilot.hover("#map", (33, 10))
        await console.pilot.mouse_up("#map", (33, 10))
        assert offset_of(console, "c1") == (x - 7, y)
        console.sees("cell 8,6")


async def test_a_followed_robot_stays_in_view(open_console):
    async with open_console((120, 36)) as console:
        await console.press("f5", "g")
        console.sees("Point at a robot or select one")
        await console.press("f3", "down", "f5", "g")
        console.sees("following courier-1")
        assert "bookshop" not in "".join(picture(console))
        console.shift.say("courier-1 go to the bookshop")
        console.shift.say("yes")
        for _ in range(5):
            await console.run(7)
            assert "c1" in "".join(picture(console))
        assert "bookshop" in "".join(picture(console))


async def test_only_what_changes_is_drawn_again(open_console, monkeypatch):
    async with open_console((120, 36)) as console:
        pane, areas = console.main.map, []
        await console.press("f5", "enter", "down")
        monkeypatch.setattr(pane._here.floor, "draw", lambda *_: pytest.fail("the walls were drawn again"))
        monkeypatch.setattr(pane, "refresh", lambda *regions, **_: areas.extend(regions or [pane.size]))
        await console.run(3)
        assert areas == []
        await console.press("left")
        assert 0 < sum(region.area for region in areas) < 40


async def test_the_view_and_the_cursor_outlast_a_change_of_the_site_and_a_card_for_another_zone(open_console):
    async with open_console((120, 36)) as console:
        await console.press("f5", "enter", "down", "plus")
        before, welcome = offset_of(console, "c3"), console.state.welcome
        mall = replace(welcome.zones[0], places={"Dock 9": (8, 12)}, chargers=())
        console.app.receive([SiteChanged(replace(welcome, zones=(mall, *welcome.zones[1:]), readonly=True))])
        assert offset_of(console, "c3") == before
        console.main.send(Say("spot-1 go to B"))
        await console.press("m")
        console.sees("cell 8,12 · Dock 9", "This console is read-only.", "Map: mall", "Proposal")
        assert "Del remove" not in console.screen


@pytest.mark.parametrize(
    ("text", "closure"),
    [
        ("spill, 30 min", ("spill", 1800)),
        ("2h new racks", ("new racks", 7200)),
        ("paint for 1,5 hours", ("paint", 5400)),
        ("2 pallets down", ("2 pallets down", None)),
        ("leak in aisle 3", ("leak in aisle 3", None)),
        ("a hole of 2 m", ("a hole of 2 m", None)),
        ("30 min", None),
        ("spill, 0 min", None),
    ],
)
def test_a_closure_has_a_reason_and_expires_only_if_a_time_is_plainly_given(text, closure):
    assert read_closure(text) == closure


def test_a_number_is_a_heading_only_after_a_comma():
    names = ["Dock 90", "Dock 1, 90°", "Bay 2, north side"]
    assert [*map(read_place, names)] == [("Dock 90", None), ("Dock 1", 90), ("Bay 2, north side", None)]
