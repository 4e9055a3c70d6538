import pytest
from textual.events import Paste

from console.tui.commands import MOST_CELLS
from console.tui.widgets.text_input import cells_in, read_areas


async def paste(console, text):
    console.app.post_message(Paste(text))
    await console.run(0.1)


@pytest.mark.parametrize("line_end", ["\n", "\r", "\r\n\r\n"])
async def test_every_pasted_line_is_heard(open_console, line_end):
    async with open_console() as console:
        await paste(console, f"courier 1, go to the pharmacy{line_end}no wait, the bookshop{line_end}")
        assert console.main.prompt.value == "courier 1, go to the pharmacy; no wait, the bookshop "
        await console.press("enter")
        await console.run(0.2)
        console.sees("courier-1: go to bookshop")


async def test_a_paste_that_is_too_long_stays_to_be_shortened_and_a_stop_in_it_counts(open_console):
    async with open_console() as console:
        await paste(console, long := "the floor was wet. " * 107 + "at nine")
        await console.press("enter")
        console.sees("2,040 characters; a sentence has at most 2,000")
        assert console.main.prompt.value == long
        await paste(console, "\nstop!")
        await console.press("enter")
        console.sees("Stop sent to every robot")


async def test_a_paste_that_no_box_could_hold_is_refused_aloud(open_console):
    async with open_console() as console:
        await paste(console, "x" * 20_000)
        assert console.main.prompt.value == ""
        assert ["20,000 characters" in note.message for note in console.app._notifications] == [True]


async def test_the_other_boxes_keep_every_pasted_line_too(open_console):
    async with open_console() as console:
        await console.palette("take forklift-1 out of service")
        await paste(console, "The brakes failed.\nDo not\tuse\x1bit\nuntil Monday")
        assert console.app.focused.value == "The brakes failed. Do not use it; until Monday"
        await console.press("escape", "ctrl+p")
        await paste(console, "stop\nforklift-1")
        assert console.app.focused.value == "stop; forklift-1"
        await console.press("escape", "f6", "slash")
        await paste(console, "courier-3")
        console.sees("/courier-3")


async def test_the_keep_out_box_closes_and_opens_a_whole_rectangle(open_console):
    async with open_console() as console:
        closed = console.shift.station.fleet.keep_outs.cells
        await console.palette("keep out of cells in lab")
        await console.type("2,3 to 3,5 for 10 or 20 minutes")
        console.sees("Give only cells")
        assert not closed["lab"]
        await console.type("2,3 to 3,5")
        assert closed["lab"] == {(2, 3), (2, 4), (2, 5), (3, 3), (3, 4), (3, 5)}
        await console.run(1)
        await console.palette("lift keep-out cells in lab")
        await console.type("3,5 to 2,4")
        assert closed["lab"] == {(2, 3), (3, 3)}


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ("22,49 to 23,50", [(22, 49), (22, 50), (23, 49), (23, 50)]),
        ("(2, 3)-(2, 5); 0,0", [(2, 3), (2, 4), (2, 5), (0, 0)]),
        ("2,3-2,4 and 7,7", [(2, 3), (2, 4), (7, 7)]),
        ("2,3 até 2,5", [(2, 3), (2, 4), (2, 5)]),
        ("2,3 2,5", [(2, 3), (2, 5)]),
        ("(2,3),(2,5)", [(2, 3), (2, 5)]),
    ],
)
def test_cells_and_rectangles(text, cells):
    assert list(cells_in(read_areas(text), 100)) == cells


@pytest.mark.parametrize(
    "text", ["2,3 to", "2.5,3.5", "row 5 columns 3 to 6", "2-4,3-6", "2,3 not 2,4", "1,2,3", "-1,2"]
)
def test_anything_but_cells_is_refused(text):
    assert read_areas(text) is None


def test_a_vast_rectangle_is_not_listed():
    assert cells_in(read_areas("0,0 to 99999,99999"), MOST_CELLS) is None
