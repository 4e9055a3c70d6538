"""The battery's chart and the ranges from above."""

from console.tui.drawing.charts import battery_lines, scan_lines


def texts(lines):
    return ["".join(text for text, _ in line.body) for line in lines]


def test_a_column_shows_the_lowest_of_its_samples_and_a_gap_stays_empty():
    top, bottom, _ = texts(battery_lines([100, 100, None, None, 100, 25], 60, 7, 3))
    assert (top, bottom) == ("100 █  ", "  0 █ ▄")


def test_what_is_ahead_is_drawn_above_the_robot_and_what_is_on_its_left_to_the_left():
    rows = texts(scan_lines([(1.5, 0.0), (0.0, 1.5)], 2.0, 21, 11))
    marks = {(y, x): mark for y, row in enumerate(rows) for x, mark in enumerate(row) if mark != " "}
    assert list(marks) == [(1, 10), (5, 2), (5, 10)] and marks[5, 10] == "▲"
