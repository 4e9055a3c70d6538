"""Reads where the robots were, and in what state."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from memory.history import PATH_STEP_MS, SPAN_MS, STEPS_A_CELL, Span, State
from memory.store import Store

_SPANS = "(FROM spans UNION ALL FROM open_spans)"


@dataclass(frozen=True)
class RobotAt:
    """One robot at one moment of the past."""

    robot: str
    at_s: float
    zone: str
    state: State
    position: tuple[float, float] | None
    """None while it was silent, or did not know."""
    heading_deg: float
    battery: float | None
    carrying: int
    job: int | None
    waits_for: str | None
    place: str | None
    """The nearest named place."""


class Tracks:
    """Reads the spans. Its methods raise `StoreError`."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def at(self, at_s: float) -> list[RobotAt]:
        """Return every robot that is on record at this time, by name. While no station ran there are none."""
        found: dict[str, RobotAt] = {}
        for span in self._spans(at_s, at_s, None):
            first, *later = _points(span)
            found[span.robot] = replace([first, *(point for point in later if point.at_s <= at_s)][-1], at_s=at_s)
        return [found[robot] for robot in sorted(found)]

    def between(self, since_s: float, until_s: float, robot: str | None = None) -> list[RobotAt]:
        """Return how the robots stood at the start, and each change after it, in order of time."""
        found: list[RobotAt] = []
        for span in self._spans(since_s, until_s, robot):
            points = list(_points(span))
            found += [replace(point, at_s=since_s) for point in points if point.at_s <= since_s][-1:]
            found += [point for point in points if since_s < point.at_s <= until_s]
        return sorted(found, key=lambda point: (point.at_s, point.robot))

    def _spans(self, since_s: float, until_s: float, robot: str | None) -> list[Span]:
        since_ms, until_ms = round(1000 * since_s), round(1000 * until_s)
        rows = self._store.rows(
            f"""SELECT {", ".join(Span._fields)} FROM {_SPANS}
            WHERE at_ms BETWEEN ? AND ? AND at_ms + ms >= ? AND (robot = ? OR ?) ORDER BY at_ms, ms""",
            [since_ms - SPAN_MS, until_ms, since_ms, robot, robot is None],
        )
        spans = [Span(*row) for row in rows]
        # A span that ends at the very start counts only if no other takes over from it.
        begun = {span.robot: span for span in spans if span.at_ms <= since_ms}
        return [span for span in spans if span.at_ms > since_ms or begun[span.robot] is span]


def _points(span: Span) -> Iterator[RobotAt]:
    """Yield a span's first moment, and each move. The path leads to the span's position, so it is first undone."""
    times, rows, cols, turns = (span.path[part::4] for part in range(4))
    is_located = span.row is not None and span.state != "silent"
    at_ms, heading = span.at_ms, span.heading - sum(turns)
    row, col = (span.row or 0) - sum(rows), (span.col or 0) - sum(cols)
    battery = None if span.battery is None else span.battery / 10
    rest = (battery, span.carrying, span.job, span.waits_for, span.place)
    for steps, down, right, turn in ((0, 0, 0, 0), *zip(times, rows, cols, turns, strict=True)):
        at_ms, row, col, heading = at_ms + steps * PATH_STEP_MS, row + down, col + right, heading + turn
        position = (row / STEPS_A_CELL, col / STEPS_A_CELL) if is_located else None
        yield RobotAt(span.robot, at_ms / 1000, span.zone, span.state, position, float(heading % 360), *rest)
