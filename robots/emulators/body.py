"""The physical robot inside an emulator, which moves over its zone in real time, in the map's metres."""

import math
import threading
import time
from collections import deque
from collections.abc import Iterable
from dataclasses import replace

from grids.frame import Point, Pose, shortest_turn_deg
from grids.grid import Cell
from robots.site.robot import Robot

STEP_S = 0.02
TURN_DEG_S = 180.0


class Body:
    """An emulated robot's pose and motion, for any thread. Like a robot with no watchdog, it keeps its last command."""

    def __init__(self, robot: Robot) -> None:
        self._zone = robot.zone
        self.pose = robot.zone.frame.to_pose(robot.zone.position_of(robot.start), robot.heading_deg)
        self.battery = 80.0
        self.speed_m_s = self.turn_deg_s = 0.0
        """The speeds as measured over the last step."""
        self.travelled_m = 0.0
        self.obstacles: set[Cell] = set()
        """Things in the way that are on no map."""
        self.stalled = False
        """Whether the body is kept from moving, whatever it is told."""
        self.blocked = False
        """Whether the body is trying to move and cannot. It goes on once the way clears."""
        self._velocity, self._velocity_until_s = (0.0, 0.0, 0.0), 0.0
        self._points: deque[Point] = deque()
        self._path_m_s, self._faces_path = 0.0, True
        self._final_deg: float | None = None
        self._lock, self._closed = threading.Lock(), threading.Event()
        threading.Thread(target=self._run, name=f"{robot.id} body", daemon=True).start()

    @property
    def cell(self) -> Cell:
        return self._zone.frame.to_cell(self.pose.point)

    @property
    def moving(self) -> bool:
        return bool(self.speed_m_s or self.turn_deg_s)

    @property
    def under_way(self) -> bool:
        """Whether the body has yet to finish what `go` began."""
        return bool(self._points) or self._final_deg is not None

    def drive(self, forward_m_s: float, left_m_s: float, turn_deg_s: float, for_s: float = math.inf) -> None:
        """Move at a velocity in the body's own frame, for a time."""
        with self._lock:
            self._points, self._final_deg = deque(), None
            self._velocity, self._velocity_until_s = (forward_m_s, left_m_s, turn_deg_s), time.monotonic() + for_s

    def go(
        self, points: Iterable[Point], speed_m_s: float, heading_deg: float | None = None, *, facing: bool = True
    ) -> None:
        """Move straight from point to point, `facing` the way or not, and then turn to the heading."""
        with self._lock:
            self._velocity_until_s = 0.0
            self._points, self._path_m_s = deque(points), speed_m_s
            self._final_deg, self._faces_path = heading_deg, facing

    def stop(self) -> None:
        self.drive(0.0, 0.0, 0.0, 0.0)

    def close(self) -> None:
        self._closed.set()

    def _run(self) -> None:
        last_s = time.monotonic()
        while not self._closed.wait(STEP_S):
            with self._lock:
                before, seconds, last_s = self.pose, time.monotonic() - last_s, time.monotonic()
                self._step(min(seconds, 5 * STEP_S))
                gone_m = math.dist(before.point, self.pose.point)
                self.speed_m_s, self.travelled_m = gone_m / seconds, self.travelled_m + gone_m
                self.turn_deg_s = shortest_turn_deg(self.pose.heading_deg - before.heading_deg) / seconds

    def _step(self, seconds: float) -> None:
        wanted = self._wanted(seconds)
        cell = self._zone.frame.to_cell(wanted.point)
        passable = cell == self.cell or (self._zone.grid.is_free(cell) and cell not in self.obstacles)
        self.blocked = wanted != self.pose and (self.stalled or not passable)
        if self.blocked:
            return
        self.pose = wanted
        if self._points and self._points[0] == wanted.point:
            self._points.popleft()
        elif not self._points and self._final_deg == wanted.heading_deg:
            self._final_deg = None

    def _wanted(self, seconds: float) -> Pose:
        pose = self.pose
        if self._points:
            goal, reach_m = self._points[0], self._path_m_s * seconds
            gap_m = math.dist(pose.point, goal)
            if gap_m <= reach_m:
                return Pose(*goal, pose.heading_deg)
            bearing_deg = math.degrees(math.atan2(goal[1] - pose.y_m, goal[0] - pose.x_m))
            point = replace(pose, heading_deg=bearing_deg).from_own((reach_m, 0.0))
            return Pose(*point, bearing_deg if self._faces_path else pose.heading_deg)
        if self._final_deg is not None:
            gap_deg, reach_deg = shortest_turn_deg(self._final_deg - pose.heading_deg), TURN_DEG_S * seconds
            turned_deg = shortest_turn_deg(pose.heading_deg + math.copysign(reach_deg, gap_deg))
            return replace(pose, heading_deg=self._final_deg if abs(gap_deg) <= reach_deg else turned_deg)
        if any(self._velocity) and time.monotonic() < self._velocity_until_s:
            return pose.pose_from_own(Pose(*(rate * seconds for rate in self._velocity)))
        return pose
