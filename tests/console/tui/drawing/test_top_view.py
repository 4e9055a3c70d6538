import pytest

from console.tui.drawing.top_view import draw_top_view
from robots.core.workspace import Figure, Patch, Thing, TopView
from robots.loader.site import load_site


def cube(name, x, y, height_m=0.04):
    return Thing(name, (x, y), name[0].upper(), f"{name.split()[0]} cube", name.split()[0], height_m)


STACK = [cube(f"red {n}", 1.7, 0.3, 0.04 * n) for n in (1, 2, 3)]
VIEW = TopView(
    (0, 0, 2, 2),
    (Patch("red stack", (1.65, 0.25, 1.75, 0.35)),),
    (*STACK, cube("blue 1", 0.5, 1.5), cube("green 1", 0.5, 1.53), cube("yellow 1", 1.0, 1.0)),
    (Figure("mover-1", ((0.2, 1.0), (1.0, 1.0)), "yellow 1"),),
)


def lines(size, live=True):
    return ["".join(mark for mark, _ in line) for line in draw_top_view(VIEW, {}, size, live=live, selected=None)]


@pytest.mark.parametrize("size", [(78, 8), (52, 20), (158, 44)])
def test_everything_can_be_told_without_colour(size):
    picture = [line.partition("▕")[2].partition("▏")[0] for line in lines(size)]
    assert all(any(mark in line for line in picture) for mark in ("R3", "B", "G", "─[Y]", "m1", "red stack"))
    assert all(f"{name[0].upper()} {name} cube" in "".join(lines(size)) for name in ("red", "blue", "green", "yellow"))
    rows = {mark: next(y for y, line in enumerate(picture) if mark in line) for mark in ("B", "[Y]", "R3")}
    assert rows["B"] < rows["[Y]"] < rows["R3"]


def test_a_shallow_link_is_a_line_that_steps_down():
    view = TopView((0, 0, 2, 2), figures=(Figure("mover-1", ((0.2, 1.0), (1.8, 0.85))),))
    picture = "".join(mark for line in draw_top_view(view, {}, (52, 20), live=True, selected=None) for mark, _ in line)
    assert picture.count("╲") == 1 and picture.count("─") > 20


@pytest.mark.parametrize("size", [(1, 1), (3, 40), (20, 2), (200, 1)])
def test_any_pane_is_filled_exactly(size):
    assert [len(line) for line in lines(size)] == [size[0]] * size[1]


@pytest.mark.full
async def test_a_small_screen_shows_the_view_with_the_card_and_follows_the_work(open_console, crane_site_file):
    async with open_console((80, 24), load_site(crane_site_file())) as console:
        await console.type("sort the pegs by colour")
        console.sees("Map: rail", "r red peg", "c1", "Goal: sort the pegs by colour (4 tasks)", "crane-2: hands 1 to")
        assert "[r]" not in console.screen
        await console.type("yes")
        await console.run(1)
        console.sees("goal: 0 of 4 tasks", "[r]")
