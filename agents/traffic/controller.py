"""A crew's traffic: it gives out orders of passage, and plans anew when destinations, obstacles or the crew change."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future
from functools import partial

from agents.traffic.path_reservation import PathReservation
from agents.traffic.routing import Routes, routes
from agents.worker import Worker
from grids.grid import Cell, Grid
from grids.traffic.dependency_graph import passages, ring
from grids.traffic.oneshot.journeys import Journey

STANDSTILL_S = 3.0
"""With every robot waiting for this long, the traffic is planned anew."""
OVERDUE_S = 30.0
"""A robot that has stood this long has its turn before those that are nearer, until it arrives."""
PAUSE_A_ROBOT_S = 0.02
"""Between plans. A large crew gains more from a few good plans than from one for each new destination."""


class Traffic:
    def __init__(self, grid: Grid, worker: Worker, tell: Callable[[str], None]) -> None:
        self._grid, self._worker, self._tell = grid, worker, tell
        self.lanes: dict[str, PathReservation] = {}
        self.number = 0
        """Of the plan in force."""
        self.cut_off: frozenset[str] = frozenset()
        self.closed: frozenset[Cell] = frozenset()
        """No robot is sent into these."""
        self.deadlocks = 0
        self._obstacles: frozenset[Cell] = frozenset()
        self._wanted = self._void = self._planning = False
        self._jams, self._planned_s = 0, 0.0
        self._flowing_s: float | None = None
        self._moved_s: dict[str, float] = {}
        self._overdue: list[str] = []

    @property
    def open(self) -> bool:
        """Whether a robot may be sent further by the plan that it has."""
        return not self._void and not self._planning

    def seat(self, robot: str, cells: tuple[Cell, ...]) -> bool:
        """False if another robot holds one of the cells. That one is then asked to step aside."""
        others = [lane for name, lane in self.lanes.items() if name != robot and not set(cells).isdisjoint(lane.held)]
        for lane in (lane for lane in others if lane.aside is None):
            free = (cell for cell in self._grid.neighbours(lane.held[-1]) if cell not in (*cells, *self.closed))
            lane.aside = next(free, None)
            self._wanted |= lane.aside is not None
        if others:
            return False
        self.lanes.setdefault(robot, PathReservation(cells)).seat(cells)
        self._void = True
        return True

    def leave(self, robot: str) -> None:
        self._void |= self.lanes.pop(robot, None) is not None

    def head_for(self, robot: str, goal: Cell | None) -> None:
        if lane := self.lanes.get(robot):
            self._jams = 0 if lane.arrived else self._jams
            lane.goal, lane.waits_for, self._wanted = goal, None, True

    def tick(self, now_s: float, obstacles: Callable[[], frozenset[Cell]], *, working: bool) -> None:
        """`working`: some robot is driving or handling a load, so those that wait have something to wait for."""
        if self._planning:
            return
        for lane in self.lanes.values():
            lane.aside = None if lane.goal or lane.held == (lane.aside,) else lane.aside
        self._note_who_is_overdue(now_s)
        if working or self._flowing_s is None or not any(lane.goal for lane in self.lanes.values()):
            self._flowing_s = now_s
        if self.open and not self._wanted and (robots := ring(self._waits())):
            self._tell(f"Deadlock: {', '.join(robots)} each wait for the next. Planning anew.")
            self.deadlocks, self._jams, self._wanted = self.deadlocks + 1, self._jams + 1, True
        elif now_s - self._flowing_s >= STANDSTILL_S:
            self._flowing_s, self._jams, self._wanted = now_s, self._jams + 1, True
        if self._void or (self._wanted and now_s - self._planned_s >= PAUSE_A_ROBOT_S * len(self.lanes)):
            self._planned_s = now_s
            self._obstacles = obstacles()
            self._plan()

    def reconsider(self) -> None:
        self._wanted = True

    def _waits(self) -> dict[str, str]:
        """Who waits for whom, without those that have only yet to hear that the other has gone by."""
        firsts = {robot: lane.passage.after.get(lane.sent + 1) for robot, lane in self.lanes.items() if lane.waits_for}
        return {robot: first[0] for robot, first in firsts.items() if first and self.lanes[first[0]].at < first[1]}

    def _note_who_is_overdue(self, now_s: float) -> None:
        bound = {robot: lane for robot, lane in self.lanes.items() if lane.goal and not lane.arrived}
        self._moved_s = {r: now_s if lane.driving else self._moved_s.get(r, now_s) for r, lane in bound.items()}
        late = [robot for robot, moved_s in self._moved_s.items() if now_s - moved_s >= OVERDUE_S]
        self._overdue = [robot for robot in dict.fromkeys([*self._overdue, *late]) if robot in bound]

    def _plan(self) -> None:
        self._wanted, self._void, self._planning = False, False, True
        held = {robot: lane.held for robot, lane in self.lanes.items()}
        trips = {robot: Journey(lane.held[-1], lane.goal or lane.aside) for robot, lane in self.lanes.items()}
        grid = self._grid.with_obstacles(self._obstacles - {trip.start for trip in trips.values()})
        job = partial(routes, grid, trips, self.number, one_at_a_time=self._jams > 1, overdue=tuple(self._overdue))
        self._worker.run(job, partial(self._planned, held, {robot: lane.at for robot, lane in self.lanes.items()}))

    def _planned(
        self, held: Mapping[str, tuple[Cell, ...]], behind: Mapping[str, int], outcome: Future[Routes]
    ) -> None:
        self._planning, overtaken, self._void = False, self._void, True
        planned = outcome.result()
        if overtaken:
            return
        for robot, passage in passages(held, planned.plans).items():
            self.lanes[robot].adopt(passage, behind[robot])
        self.number, self.cut_off, self._void = self.number + 1, planned.cut_off, False
