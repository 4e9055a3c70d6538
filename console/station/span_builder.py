"""Turns one robot's samples into spans. It knows nothing of the station or the store."""

import math
from typing import NamedTuple

from grids.frame import nearest_cell
from grids.grid import Cell
from memory.history import PATH_STEP_MS, SPAN_MS, STEPS_A_CELL, Span, State
from robots.core.state import RobotState
from robots.site.zone import Zone

POINT_EVERY_MS = 950
"""A moving robot's path gets a point a second. A tick may come a little early."""
PLACE_EVERY_MS = 5000
"""A robot that drives past many places begins a span for a new one no more often than this."""
BATTERY_STEP = 2.0
"""A span has one battery level, so it ends once that has changed by so many percent."""
MOST_REMEMBERED_CELLS = 100_000
_FARTHEST_STEPS, _MOST_DRIVEN_CM = 10**8, 10**5
"""A robot's wild report must still fit the store's columns."""
_STANDING = ("in_traffic", "stuck")


class Activity(NamedTuple):
    """What is the same all through a span."""

    state: State
    is_heard: bool
    is_plugged_in: bool
    carrying: int
    job: int | None
    waits_for: str | None


class NearestPlaces:
    """Finds the named place that is nearest to a cell of one zone, in a straight line."""

    def __init__(self, zone: Zone) -> None:
        self.zone = zone
        self._found: dict[Cell, str | None] = {}

    def to(self, cell: Cell) -> str | None:
        if cell not in self._found:
            if len(self._found) >= MOST_REMEMBERED_CELLS:
                self._found.clear()
            nearest = min(self.zone.places.values(), key=lambda place: math.dist(place.cell, cell), default=None)
            self._found[cell] = nearest.name if nearest else None
        return self._found[cell]


class SpanBuilder:
    """Builds the spans of one robot, for a stretch in which it is sampled without a break.

    A sample holds until the next one. A span ends with a change of activity, minute, nearest place or battery.
    """

    def __init__(self, robot: str, places: NearestPlaces, at_ms: int, activity: Activity, state: RobotState) -> None:
        self._robot, self.places, self._activity = robot, places, activity
        self._position: tuple[float, float] | None = None
        self._heading_deg = 0.0
        self._battery: int | None = None
        self._moved_ms = 0
        """When it last moved, if that is not in the path yet."""
        self._is_located = self._see(state)
        self._begin(at_ms, _episode(activity))

    def add(self, at_ms: int, activity: Activity, state: RobotState) -> Span | None:
        """Take the next sample, and return the span that it ends, if any."""
        position = state.position if activity.is_heard else None
        has_moved = position is not None and (position != self._position or state.heading_deg != self._heading_deg)
        is_next_minute = at_ms >= self._ends_by_ms
        is_over = is_next_minute or activity != self._activity or (position is not None) != self._is_located
        if self._first_battery is not None and state.battery is not None:
            is_over = is_over or abs(state.battery - self._first_battery / 10) >= BATTERY_STEP
        if has_moved and position and not is_over:
            is_over = self._has_left(position, at_ms)
        if has_moved and position and self._position and self._is_located and _is_on_a_map(position):
            self._driven_cells += math.dist(position, self._position)
        ended = self.span(self._ends_by_ms if is_next_minute else at_ms) if is_over else None
        before, battery = self._activity, self._battery
        self._activity = activity
        self._is_located = self._see(state)
        if ended:
            episode = _episode(activity)
            self._begin(ended.at_ms + ended.ms, episode if episode != _episode(before) else None)
        elif has_moved or self._moved_ms:
            self._moved_ms = at_ms if has_moved else self._moved_ms
            if at_ms - self._point_ms >= POINT_EVERY_MS:
                self._add_point()
        if activity.is_plugged_in and battery is not None and self._battery is not None:
            self._charged += self._battery - battery
        return ended

    def span(self, until_ms: int) -> Span:
        """Return the span so far."""
        state, is_heard, _, carrying, job, waits_for = self._activity
        row, col, heading = self._pose()
        path = [*self._path, *self._move()] if self._moved_ms else self._path.copy()
        driven_cm = round(100 * self._driven_cells * self.places.zone.cell_m)
        is_placed = self._is_located or (self._position and not is_heard)
        return Span(
            self._robot,
            self._at_ms,
            until_ms - self._at_ms,
            self.places.zone.name,
            self._place,
            state,
            self._begins,
            carrying,
            job,
            waits_for,
            self._battery,
            self._charged,
            min(driven_cm, _MOST_DRIVEN_CM),
            row if is_placed else None,
            col if is_placed else None,
            heading,
            path,
        )

    def _see(self, state: RobotState) -> bool:
        """Keep a sample's values, and return whether it has a position. A silent robot stays where it was last seen."""
        if not self._activity.is_heard:
            self._battery = None
            return False
        self._battery = round(10 * state.battery) if state.battery is not None and 0 <= state.battery <= 1000 else None
        if state.position is None or not _is_on_a_map(state.position):
            return False
        self._position = state.position
        self._heading_deg = state.heading_deg if math.isfinite(state.heading_deg) else 0.0
        return True

    def _begin(self, at_ms: int, begins: str | None) -> None:
        self._at_ms = self._point_ms = at_ms
        self._ends_by_ms, self._begins = (at_ms // SPAN_MS + 1) * SPAN_MS, begins
        is_placed = self._is_located or not self._activity.is_heard
        self._cell = nearest_cell(self._position) if self._position and is_placed else None
        self._place = self.places.to(self._cell) if self._cell else None
        self._charged, self._driven_cells, self._point = 0, 0.0, self._pose()
        self._first_battery = self._battery
        self._path: list[int] = []
        self._moved_ms = 0

    def _has_left(self, position: tuple[float, float], at_ms: int) -> bool:
        """Decide whether the span's cell or place no longer tells where the robot is."""
        if not _is_on_a_map(position):
            return True
        if self._activity.state in _STANDING:
            return nearest_cell(position) != self._cell and at_ms - self._at_ms >= POINT_EVERY_MS
        return at_ms - self._at_ms >= PLACE_EVERY_MS and self.places.to(nearest_cell(position)) != self._place

    def _pose(self) -> tuple[int, int, int]:
        row, col = self._position or (0.0, 0.0)
        return round(row * STEPS_A_CELL), round(col * STEPS_A_CELL), round(self._heading_deg) % 360

    def _move(self) -> tuple[int, ...]:
        """Return the change from the path's last point to the last sample, or nothing if it is too small to keep."""
        (row, col, heading), (last_row, last_col, last_heading) = self._pose(), self._point
        move = (row - last_row, col - last_col, (heading - last_heading + 180) % 360 - 180)
        return ((self._moved_ms - self._point_ms) // PATH_STEP_MS, *move) if any(move) else ()

    def _add_point(self) -> None:
        if move := self._move():
            self._path += move
            self._point, self._point_ms = self._pose(), self._point_ms + move[0] * PATH_STEP_MS
        self._moved_ms = 0


def _episode(activity: Activity) -> str | None:
    """Name what the figures count the beginnings of."""
    return activity.state if activity.state in _STANDING else "charge" if activity.is_plugged_in else None


def _is_on_a_map(position: tuple[float, float]) -> bool:
    return abs(position[0]) + abs(position[1]) < _FARTHEST_STEPS / STEPS_A_CELL
