"""One ground robot in traffic. Its commands pass through here, and it is sent only into floor that it holds."""

import math
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from itertools import pairwise

from agents.execution.robot_agent import RobotAgent
from agents.safety.proposal import SLACK_FACTOR
from agents.traffic.floor import Floor
from agents.traffic.reservations import Position, footprint, swept
from grids.frame import ahead
from grids.grid import Cell
from robots.core.action import Command, Result
from robots.core.link import failed
from robots.core.message import Message
from robots.core.state import RobotState
from robots.skills.motion import BEARINGS_DEG

BRAKING_S = 0.5
"""A steered robot holds the floor that it covers in this time after its velocity has run out."""
MOST_STEERED_S = 5.0
LEG_M = 8.0
"""How far a robot is sent at a time, if its driver cannot lengthen a route."""
LEG_START_S = 3.0
MOST_OBSTACLES = 20
"""A robot gives a drive up when it has found so many cells blocked."""
_PLAIN_DRIVE = {"path", "speed"}


@dataclass(eq=False)
class Drive:
    """A `follow` or a `move` that the robot's tree waits for."""

    command: Command
    permit: int
    is_planned: bool
    """The planner chooses its way, a few cells at a time. Otherwise it waits until its whole route is clear."""
    result: Future[Result] = field(default_factory=Future)
    obstacles: int = 0

    @property
    def goal(self) -> Cell:
        goal: Cell = self.command.args["path"][-1]
        return goal


class Mover:
    """Holds floor for one robot, and turns its drives into legs. Only the station's loop calls it."""

    def __init__(self, agent: RobotAgent, floor: Floor, now_s: float) -> None:
        self.agent, self.name, self._floor, self._link = agent, agent.robot.id, floor, agent.link
        self.state, self.fresh = RobotState(), False
        self.path: list[Cell] = []
        """The last cell that it has reached, and those that it has been released into. Empty off the free floor."""
        self.version = 0
        """Changes whenever `path` does other than by the planner's grants and the robot's progress."""
        self.drive: Drive | None = None
        self.leg: Future[Result] | None = None
        """The result of the motion that its driver has been sent."""
        self.is_settling = False
        """It has left the plan, and keeps all that it holds until it is seen at rest."""
        self.waits_for: str | None = None
        self.no_way: Message | None = None
        """Why it cannot get to its goal, once that has lasted."""
        self.making_way = False
        self.planned_route: tuple[Cell, ...] = ()
        self.added_s = 0.0
        self.active_s = self._now_s = now_s
        """When it last had a leg, or began a drive."""
        self.moved_s = now_s
        """When it last moved, or had no leg to move on."""
        self._roams = any(skill.name in ("goto", "route", "move") for skill in agent.robot.kind.skills)
        self._claim: frozenset[Cell] = frozenset()
        self._footprint: tuple[Cell, ...] = ()
        self._is_carried_off = False
        self._keep_outs, self._is_last_leg = floor.keep_outs, False

    @property
    def is_waiting(self) -> bool:
        return self.drive is not None and self.leg is None

    @property
    def is_off_centre(self) -> bool:
        return len(self._footprint) > 1

    @property
    def position(self) -> Position:
        return self.state.position or (self._footprint or (self.agent.robot.start,))[0]

    @property
    def wanted_cells(self) -> int:
        """How many more cells it should be released into, so that it need not halt."""
        speed_m_s, cell_m = self.agent.robot.limits.speed_m_s, self._floor.zone.cell_m
        if not self._link.extends_routes:
            return 0 if self.leg else math.ceil(LEG_M / cell_m)
        return max(0, 2 + math.ceil(speed_m_s * 2 * self._floor.round_s / cell_m) - len(self.path))

    # What the robot's agent calls.

    def send(self, command: Command, permit: int) -> Future[Result]:
        """Send a command now, or once the floor for it is held. The result is that of the whole command."""
        self._look(self._link.state())
        self._drop_drive(Result(False, "another command took its place"))
        if command.name == "velocity":
            return self._steer(command, permit)
        if command.name != "follow" and (command.name != "move" or command.args["direction"] not in BEARINGS_DEG):
            return self._link.send(command, permit)
        drive = self.drive = Drive(command, permit, command.reroutable and self._floor.is_planned and bool(self.path))
        self.active_s = self._now_s
        if not drive.is_planned:
            self.take_route(self.wanted_route())
        return drive.result

    def halt(self) -> None:
        self._link.halt()
        self._drop_drive(Result(False, "it was stopped"))
        self._leave_plan()

    # What the zone's traffic calls.

    def observe(self, now_s: float) -> list[Cell]:
        """Follow the robot by its newest report. Return the cells that it has entered without holding them."""
        state, seconds, self._now_s = self._link.state(), now_s - self._now_s, now_s
        self.fresh = state.is_fresh(now_s + self.agent.stalled_s, self.agent.robot.limits.stale_s)
        strayed = self._look(state)
        if self.leg:
            self.active_s = now_s
            self._watch(self.leg)
        elif self.drive:
            self.added_s += seconds
        if self.is_settling and not self.leg and self.fresh and not (state.moving or state.busy or self._link.halting):
            self.is_settling, self._claim = False, frozenset()
            self._seat()
        elif self.is_off_centre and self.path and not (self.leg or self.is_settling) and self._is_crowded(self.path[0]):
            self._seat()
        self.moved_s = now_s if state.moving or not self.leg else self.moved_s
        drive = self.drive
        if drive and drive.is_planned and not (self.leg or self.is_settling):
            if not self.path:
                drive.is_planned = False
            elif self.path == [drive.goal]:
                self.advance((), drive.permit)
        return strayed

    def advance(self, cells: Sequence[Cell], permit: int) -> bool:
        """Release the robot into cells that the planner has granted. Return whether it was sent."""
        path, robot, drive = [*self.path, *cells], self.agent.robot, self.drive
        sideways = (abs(a[0] - b[0]) + abs(a[1] - b[1]) != 1 for a, b in pairwise(path[len(self.path) - 1 :]))
        if any(sideways) or not (self._floor.keep_outs.isdisjoint(cells) and all(map(robot.zone.grid.is_free, cells))):
            return False
        centring = self._floor.crowded_by(self.name, path[0]) if self.is_off_centre and not self.leg else None
        if blocker := centring or self._floor.blocker(self.name, self.path[-1], cells):
            self.waits_for = blocker
            return False
        if self.leg and not self._link.extend(cells, permit):
            return False
        self.path = path
        self._hold()
        cell_s = robot.zone.cell_m / robot.limits.speed_m_s + 90 / robot.limits.turn_deg_s
        self.added_s += SLACK_FACTOR * cell_s * len(cells) + LEG_START_S * (not self.leg)
        ends = drive is not None and path[-1] == drive.goal
        # A drive that asks for more than a place, such as a heading, gets that on a leg that is sent as its last.
        self._is_last_leg = ends and (not self.leg or (drive is not None and drive.command.args.keys() <= _PLAIN_DRIVE))
        if not self.leg:
            plain = Command("follow", {"speed": robot.limits.speed_m_s}, drive.command.label if drive else "make way")
            command = drive.command if drive and ends else plain
            self.leg = self._link.send(replace(command, args={**command.args, "path": tuple(path)}), permit)
        return True

    def wanted_route(self) -> tuple[Cell, ...]:
        """List the cells that a drive needs at once, if the planner does not choose its way."""
        assert self.drive is not None
        command, floor, cell = self.drive.command, self._floor, self.state.cell
        if command.name == "move":
            return self._cells_of(self._way_of_move(command))
        if curve := command.args.get("curve"):
            return tuple(cell for a, b in pairwise(curve) for cell in swept(a.point, b.point, floor.tolerance))
        route: tuple[Cell, ...] = tuple(command.args["path"])
        if not (command.reroutable and cell):
            return route
        if route[0] != cell or not floor.keep_outs.isdisjoint(route[1:]):
            route = floor.open_route(cell, self.drive.goal)
        if self._blocker(route):
            taken = floor.surroundings(floor.reservations.held_by_others(self.name))
            return floor.open_route(cell, self.drive.goal, taken) or route
        return route

    def take_route(self, cells: tuple[Cell, ...]) -> None:
        """Hold all these cells and send the drive, unless a robot is in the way."""
        assert self.drive is not None
        command = self.drive.command
        is_move = command.name == "move"
        self.waits_for = self._blocker_of_way(self._way_of_move(command)) if is_move else self._blocker(cells)
        if self.waits_for or (command.reroutable and (self.is_settling or not cells)):
            return
        if command.reroutable:
            self.added_s += SLACK_FACTOR * self._detour_s(cells, command.args["path"])
            command = replace(command, args={**command.args, "path": cells})
        if command.name == "follow" and not command.args.get("curve"):
            self._claim = self._floor.reservations.held(self.name) if self.is_settling else frozenset()
            self.path = list(cells)
        else:
            self._claim = self._floor.reservations.held(self.name).union(cells)
        self.version, self.is_settling, self._is_last_leg = self.version + 1, True, True
        self._hold()
        self.leg = self._link.send(command, self.drive.permit)

    def interrupt(self, why: str) -> None:
        """Halt the robot. A drive that may be rerouted goes on from where it comes to rest, and any other fails."""
        if self.leg:
            self._link.halt()
            self._leave_plan()
            if self.drive and not self.drive.command.reroutable:
                self._drop_drive(Result(False, why))

    def give_up(self, why: str) -> None:
        """Fail a drive that has not set off."""
        self._drop_drive(Result(False, why))

    def free_its_floor(self) -> None:
        """Take it to be off the floor, until it is heard again."""
        self._is_carried_off, self.path, self._claim, self._footprint = True, [], frozenset(), ()
        self._floor.positions.pop(self.name, None)
        self._hold()

    def _look(self, state: RobotState) -> list[Cell]:
        before, self.state = self.state.position, state
        if self._is_carried_off and self.fresh:
            self._is_carried_off, before = False, None
        elif self._is_carried_off:
            state = state.changed(position=None)
        is_lost = state.position is None and self._roams and not self.agent.out_of_service
        if is_lost and (state.moving or not self._footprint):
            self._floor.unlocated[self.name] = None
        elif self._floor.unlocated and not is_lost:
            self._floor.unlocated.pop(self.name, None)
        if state.position is None or state.position == before:
            return []
        self._floor.positions[self.name] = state.position
        passed = _passed(self.path, state.position, self._floor.tolerance)
        now = footprint(state.position, self._floor.tolerance)
        if not passed and now == self._footprint:
            return []
        held, self._footprint = self._floor.reservations.held(self.name), now
        del self.path[:passed]
        if self.leg or self.is_settling or (self.path and self.path[0] in now):
            self._hold()
        else:
            self._seat()
        return [cell for cell in now if cell not in held] if held else []

    def _watch(self, leg: Future[Result]) -> None:
        drive, closed = self.drive, self._floor.keep_outs
        if not leg.done():
            may_go_round = drive is None or drive.command.reroutable
            if closed is not self._keep_outs and may_go_round and not closed.isdisjoint(self.path[1:]):
                self.interrupt("its way was closed")
            self._keep_outs = closed
            return
        self.leg = None
        if not (result := leg.result()).ok:
            self._leave_plan()
            if not self._goes_round(result.blocked):
                self._drop_drive(result)
        elif self.is_settling:
            self._drop_drive(result)
        else:
            del self.path[:-1]
            self._hold()
            if self._is_last_leg:
                self._drop_drive(result)

    def _goes_round(self, cell: Cell | None) -> bool:
        """Close a cell that the robot found blocked, if its drive can go on by another way."""
        drive = self.drive
        if cell is None or (drive and (not drive.command.reroutable or drive.obstacles >= MOST_OBSTACLES)):
            return False
        if drive:
            drive.obstacles += 1
        if not self._is_crowded(cell):
            self.agent.found_blocked(cell)
        return True

    def _steer(self, command: Command, permit: int) -> Future[Result]:
        forward, left = command.args["forward"], command.args["left"]
        seconds = command.args["seconds"] + BRAKING_S + self.state.age_s(self._now_s + self.agent.stalled_s)
        seconds = min(seconds, MOST_STEERED_S)
        bearing_deg = self.state.heading_deg + math.degrees(math.atan2(left, forward))
        meters, turn_deg = math.hypot(forward, left) * seconds, command.args["turn_deg_s"] * seconds
        way = [*self._way(bearing_deg, meters), *self._way(bearing_deg, meters, turn_deg)]
        cells = self._cells_of(way)
        if (forward or left) and (blocker := self._blocker_of_way(way)):
            self._link.send(replace(command, args={**command.args, "forward": 0.0, "left": 0.0}), permit)
            return failed(f"{blocker} is in the way", blocker)
        self._leave_plan()
        self._claim = frozenset(cells)
        self._hold()
        return self._link.send(command, permit)

    def _blocker(self, route: Sequence[Cell]) -> str | None:
        """Name a robot that is in the way of a route over these cells."""
        floor, start = self._floor, route[0] if route else self.position
        return floor.crowded_by(self.name, start) or floor.blocker(self.name, start, route[1:])

    def _blocker_of_way(self, way: Sequence[Position]) -> str | None:
        """Name a robot that is in the way of a free move. One may be so within this robot's own footprint."""
        crowding = next(filter(None, (self._floor.crowded_by(self.name, point) for point in way)), None)
        new = [cell for cell in self._cells_of(way) if cell not in self._footprint]
        return crowding or self._floor.blocker(self.name, self.position, new)

    def _way_of_move(self, command: Command) -> list[Position]:
        return self._way(self.state.heading_deg + BEARINGS_DEG[command.args["direction"]], command.args["meters"])

    def _way(self, bearing_deg: float, meters: float, turn_deg: float = 0.0) -> list[Position]:
        """List points close together on a straight way from where the robot is, or on an arc."""
        cells = meters / self._floor.zone.cell_m
        way, count = [self.state.position] if self.state.position else [], max(4, math.ceil(8 * cells))
        for step in range(count if way else 0):
            way.append(ahead(way[-1], bearing_deg + turn_deg * (step + 0.5) / count, cells / count))
        return way

    def _cells_of(self, way: Sequence[Position]) -> tuple[Cell, ...]:
        return tuple(dict.fromkeys(cell for point in way for cell in footprint(point, self._floor.tolerance)))

    def _detour_s(self, cells: Sequence[Cell], shown: Sequence[Cell]) -> float:
        limits = self.agent.robot.limits
        cell_s = self._floor.zone.cell_m / limits.speed_m_s + 90 / limits.turn_deg_s
        return len(set(cells).difference(shown)) * cell_s

    def _drop_drive(self, result: Result) -> None:
        if drive := self.drive:
            self.drive, self.waits_for, self.no_way, self.planned_route = None, None, None, ()
            self._is_last_leg = False
            drive.result.set_result(result)

    def _leave_plan(self) -> None:
        self.leg, self.is_settling, self.version = None, True, self.version + 1

    def _seat(self) -> None:
        """Begin its path anew, on the nearest cell of its footprint or, beside another robot, on one away from that."""
        free = [cell for cell in self._footprint if self._floor.zone.grid.is_free(cell)]
        path = sorted(free, key=self._is_crowded)[:1]
        self.path, self.version = path, self.version + (path != self.path)
        self._hold()

    def _is_crowded(self, cell: Cell) -> bool:
        return any(self._floor.reservations.too_near(self.name, cell))

    def _hold(self) -> None:
        self._floor.reservations.hold(self.name, (*self.path, *self._claim, *self._footprint))


def _passed(path: Sequence[Cell], position: Position, tolerance: float) -> int:
    """Count the cells at the start of a path that a robot at this position has left behind."""
    passed = 0
    while passed + 1 < len(path):
        here, there = path[passed], path[passed + 1]
        is_beyond = passed + 2 < len(path) and _off(position, there, path[passed + 2]) < _off(position, here, there)
        if not is_beyond and math.dist(position, there) > tolerance:
            break
        passed += 1
    return passed


def _off(position: Position, start: Cell, end: Cell) -> float:
    """Measure the distance from a position to the way between two neighbouring cells."""
    row = min(max(position[0], min(start[0], end[0])), max(start[0], end[0]))
    col = min(max(position[1], min(start[1], end[1])), max(start[1], end[1]))
    return math.hypot(position[0] - row, position[1] - col)
