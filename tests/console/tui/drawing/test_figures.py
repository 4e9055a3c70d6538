"""Bars over two periods, the heatmap's shades, and replay's timeline."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from console.protocol.comparison import Measure
from console.protocol.figures import Column, Scope, Table
from console.protocol.replay import Timeline
from console.protocol.zones import ZoneView
from console.tui.drawing.charts import time_axis
from console.tui.drawing.figures import series_lines, shade
from console.tui.drawing.glyphs import GLYPH_SETS
from console.tui.drawing.timeline import timeline_cells
from console.tui.panes.map_navigation import MapNavigation


def period(done, shares):
    def table(name, column, values):
        rows = tuple((3600.0 * hour, value) for hour, value in enumerate(values))
        return Table(name, "", Scope(bucket_s=3600), "", (Column("at_s", ""), Column(column, "")), rows)

    return {"jobs": table("jobs", "done", done), "utilisation": table("utilisation", "utilisation", shares)}


def test_two_periods_share_one_scale_and_a_gap_differs_from_a_zero():
    periods = [period([8, 4, 8, 2], [1, 1, 1, 1]), period([4, 0, 0], [1, 1, None])]
    lines = series_lines(Measure("", "jobs", "done"), periods, (17, 3), UTC, "")
    top, bottom, _ = ("".join(text for text, _ in line.body) for line in lines)
    assert (top, bottom) == ("    8 █ █  │     ", "    0 ███▄ │ █ · ")


def test_the_longest_wait_has_the_darkest_shade_and_the_key_gives_its_length():
    navigation = MapNavigation(ZoneView("yard", ("." * 9,) * 3, 1.0, {}, {}))
    navigation.size = 20, 4
    canvas = navigation.canvas(GLYPH_SETS["quadrants"], ())
    key = shade(canvas, {(1, 1): 100, (1, 4): 30, (1, 7): 1}, str)
    spots = (canvas.spot_of((1, col)) for col in (1, 4, 7, 2))
    assert "".join(canvas.cells[y][x][0] for y, x in spots) == "▓▒░ "
    assert "".join(text for text, _ in key).split() == ["░░", "to", "10", "▒▒", "to", "40", "▓▓", "to", "100"]


def test_the_timeline_has_marks_gaps_and_the_playhead():
    marks = ((15.0, "incident"), (16.0, "alert"), (85.0, "stop"))
    timeline = Timeline(1, 0.0, 100.0, ((0.0, 39.0, 1.0), (80.0, 100.0, 0.0)), marks)
    lines = ["".join(mark for mark, _ in row) for row in timeline_cells(timeline, 25.0, (10, 3), UTC)]
    assert lines[:2] == [" ✗      ■ ", "██┃█····▁▁"]


def test_the_axis_follows_the_sites_clock_into_summer_time():
    since_s = datetime(2027, 3, 28, tzinfo=(berlin := ZoneInfo("Europe/Berlin"))).timestamp()
    axis = time_axis(since_s, since_s + 4 * 3600, 40, berlin)
    assert axis.split() == ["╵28", "Mar", "╵01:00", "╵03:00", "╵04:00"] and axis.index("╵03:00") == 20
