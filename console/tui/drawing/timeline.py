"""Replay's timeline: the marks, how busy the fleet was, and the time of day."""

from datetime import tzinfo

from console.protocol.replay import Timeline
from console.tui.drawing.charts import UNRECORDED, bar_rows, time_axis
from console.tui.drawing.lines import ALARM, CAUTION, QUIET, STRONG, Span

MARKS: dict[str, Span] = {"stop": ("■", STRONG), "alert": ("!", CAUTION), "incident": ("✗", ALARM)}
"""From the least important up, since a later one covers an earlier one."""


def column_of(timeline: Timeline, at_s: float, width: int) -> int:
    share = (at_s - timeline.since_s) / (timeline.until_s - timeline.since_s)
    return max(0, min(width - 1, int(share * width)))


def time_of(timeline: Timeline, column: int, width: int) -> float:
    return timeline.since_s + (column + 0.5) / width * (timeline.until_s - timeline.since_s)


def timeline_cells(timeline: Timeline, at_s: float, size: tuple[int, int], timezone: tzinfo | None) -> list[list[Span]]:
    """Draw the marks on the first line and the times on the last. The bars between are the share of robots at work."""
    width, height = size
    marks: list[Span] = [(" ", "")] * width
    for mark_s, kind in sorted(timeline.marks, key=lambda mark: list(MARKS).index(mark[1])):
        marks[column_of(timeline, mark_s, width)] = MARKS[kind]
    shares: list[list[float]] = [[] for _ in range(width)]
    for since_s, until_s, share in timeline.activity:
        if until_s >= timeline.since_s:
            for column in range(column_of(timeline, since_s, width), column_of(timeline, until_s, width) + 1):
                shares[column].append(share)
    rows = bar_rows([sum(each) / len(each) if each else None for each in shares], max(1, height - 2))
    rows[-1] = rows[-1].replace(" ", UNRECORDED)
    here = column_of(timeline, at_s, width)
    bars = [
        [(mark, "blue" if x < here and mark != UNRECORDED else QUIET) for x, mark in enumerate(row)] for row in rows
    ]
    for row in bars:
        row[here] = "┃", STRONG
    axis: list[Span] = [(mark, QUIET) for mark in time_axis(timeline.since_s, timeline.until_s, width, timezone)]
    return [marks, *bars, axis]
