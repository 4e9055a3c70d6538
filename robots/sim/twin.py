"""A simulated robot behind the `Driver` seam: it sends what a real one would, and nothing of its hidden faults."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from concurrent.futures import Future
from functools import cached_property, partial
from random import Random
from typing import TYPE_CHECKING, Any

from grids.frame import Position, ahead, between, heading_between, nearest_cell, shortest_turn_deg
from robots.core.action import Aborted, Command, Result
from robots.core.recording import Level, LogRecord
from robots.core.state import SLOWING, WAITING, RobotState
from robots.sim.faults import ActiveFaults, written
from robots.sim.people import SLOW_M, Point
from robots.site.settings import Limits
from robots.skills.docking import DOCKING_S
from robots.skills.motion import BEARINGS_DEG, CLEARANCE_CELLS

if TYPE_CHECKING:
    from robots.core.driver import Picture
    from robots.sim.camera import TwinCamera
    from robots.sim.world import World
    from robots.site.robot import Robot

Work = Generator[None, float, None]
"""A command under way. Each `yield` gives it the seconds that have passed; it raises `Aborted` to fail."""
TwinCommand = Callable[..., Work]
"""Called with the twin and the command's arguments."""

GIVE_UP_S = 3.0
LINK_WATCHDOG_S = 2.0
CHARGE_PERCENT_S = 0.5
NOISE_EVERY_S = 2.5
_NOTHING = 1e-5
"""Differences of epoch times are exact only to this."""
_IDLE_NOISE = (
    "INFO battery_monitor Cell balance OK, pack temperature {27..34} C",
    "INFO diagnostic_aggregator All {14..16} components OK",
    "INFO wifi_monitor wlan0 signal -{48..64} dBm",
    "DEBUG lifecycle_manager Bond heartbeat received",
)
_DRIVING_NOISE = (
    "INFO controller_server Passing new path to controller.",
    "INFO controller_server Passing new path to controller.",
    "INFO controller_server Passing new path to controller.",
    "WARN controller_server Control loop missed its desired rate of 20.0000 Hz. Current loop rate is {18.2..19.9} Hz.",
    "INFO wifi_monitor wlan0 signal -{48..68} dBm",
)


class Twin:
    """A command `x` is carried out by the method `do_x`, which subclasses add to."""

    idle_percent_s = 0.001
    moving_percent_s = 0.03

    def __init__(self, robot: Robot, world: World) -> None:
        self.robot, self.world = robot, world
        self.random = Random(f"{world.site.simulation.seed} {robot.id}")
        self.active_faults = ActiveFaults(robot.skills, self._write, self.random)
        self.workspace = world.workspaces.get(robot.zone.name)
        self.body = RobotState(
            connected=True,
            battery=world.site.simulation.battery,
            posture=next(iter(robot.kind.postures), None),
            position=robot.zone.position_of(robot.start),
            heading_deg=robot.heading_deg,
            survey=self.workspace.look() if self.workspace else None,
        )
        """The truth. The station sees only the copy that was last sent."""
        self._sent = self.body.changed(at_s=world.clock.now())
        self._logs: deque[LogRecord] = deque(maxlen=10_000)
        self._running: tuple[Command, Work, Future[Result]] | None = None
        self._unsent: deque[tuple[Future[Result], Result]] = deque()
        self._waypoints: deque[Position] = deque()
        self._halting = False
        self._unheard_s = 0.0
        self._pace = 1.0
        self.delayed = False
        """It stands still for now, as a robot does whose own software is slow."""

    def state(self) -> RobotState:
        return self._sent

    def drain(self) -> list[LogRecord]:
        return [self._logs.popleft() for _ in range(len(self._logs))]

    def pictures(self) -> Mapping[str, Picture]:
        return self.camera.pictures()

    @cached_property
    def camera(self) -> TwinCamera:
        from robots.sim.camera import TwinCamera

        return TwinCamera(self)

    def start(self, command: Command) -> Future[Result]:
        future: Future[Result] = Future()
        extra = self.robot.kind.twin_commands.get(command.name)
        method = partial(extra, self) if extra else getattr(self, f"do_{command.name}", None)
        if not self.linked or method is None:
            future.set_result(Result(False, "the robot did not answer" if method else "the robot lacks that command"))
            return future
        self._halting = False
        self._finish(Result(False, "another command took its place"))
        self._running = command, method(**command.args), future
        self._resume(None)
        return future

    def extend(self, points: Sequence[Position]) -> bool:
        if in_time := bool(self._waypoints) and self.linked:
            self._waypoints += points
        return in_time

    def halt(self) -> None:
        # Only a flag, because any thread may call this. Without a link the stop is lost, as a real one would be.
        if self.linked:
            self._halting = True

    def take_up(self, robot: Robot) -> None:
        self.robot = robot

    def assume_load(self) -> None:
        self.place(carrying=1)

    def close(self) -> None:
        self._finish(Result(False, "the driver was closed"))

    @property
    def linked(self) -> bool:
        return self.body.connected and not self.active_faults.silenced

    def set(self, **state: Any) -> None:
        self.body = self.body.changed(**state)

    def place(self, **state: Any) -> None:
        """Set the scene, as if the robot had reported this state before anything else happened."""
        self.set(**state)
        self._sent = self.body.changed(at_s=self.world.clock.now() if self.body.connected else None)

    def log(self, level: Level, source: str, message: str) -> None:
        if self.linked:
            self._logs.append(LogRecord(self.world.clock.now(), level, source, message))

    def advance(self, seconds: float) -> None:
        before, self._pace = self.body, 1.0
        self.active_faults.advance(self.world.clock.now())
        if self._halting:
            self._halting = False
            if self._running:
                self.log(Level.INFO, "bt_navigator", "Goal canceled")
            self._finish(Result(False, "it was stopped"))
        self._unheard_s = 0.0 if self.linked else self._unheard_s + seconds
        if self._unheard_s > LINK_WATCHDOG_S:
            self.on_link_lost(self._unheard_s)
        elif not self.delayed:
            self._resume(seconds)
        body = self.body
        moving = (before.position, before.heading_deg, before.height_m) != (
            body.position,
            body.heading_deg,
            body.height_m,
        )
        charging = body.charging and not moving
        change = CHARGE_PERCENT_S if charging else -self.drain_percent_s(moving)
        self.set(
            moving=moving,
            giving_way="" if self._pace == 1 else SLOWING if self._pace else WAITING,
            charging=charging,
            busy=self._running is not None,
            battery=min(100.0, max(0.0, (body.battery or 0.0) + change * seconds)),
            trouble="navigation aborted, needs help" if self.active_faults.calling else "",
        )
        if self.workspace:
            self.set(survey=self.workspace.look())
        if self.random.random() < seconds / NOISE_EVERY_S and not self.active_faults:
            self._write(self.random.choice(_DRIVING_NOISE if moving else _IDLE_NOISE))
        if self.linked:
            self._sent = self.body.changed(at_s=self.world.clock.now())
            self._deliver()

    def drain_percent_s(self, moving: bool) -> float:
        """`moving_percent_s` is for a battery of the default range."""
        return self.moving_percent_s * Limits.range_m / self.robot.limits.range_m if moving else self.idle_percent_s

    def on_link_lost(self, for_s: float) -> None:
        self._finish(Result(False, "the link was lost"))

    def pause(self, seconds: float) -> Work:
        while seconds > _NOTHING:
            seconds -= yield

    def able_for(self) -> Generator[None, float, float]:
        """The seconds of the next tick in which the robot can move. With a fault it tries for a while, and gives up."""
        stuck_s = 0.0
        while True:
            seconds = yield
            if not self.body.battery:
                raise Aborted("its battery is empty")
            if not self.active_faults.immobilised:
                return seconds
            stuck_s += seconds
            if stuck_s >= GIVE_UP_S:
                self.log(Level.ERROR, "bt_navigator", "Goal failed")
                raise Aborted("the robot aborted its goal")

    def pace(self, way: Iterable[Point]) -> float:
        """The share of its speed that the people on this way leave it, for one tick."""
        self._pace = self.world.people.pace(self.robot.zone, self.position, way)
        return self._pace

    def do_follow(self, path: Sequence[Position], speed: float, heading_deg: float | None = None) -> Work:
        """Drive from point to point within the speed limits, and turn on the spot at each corner."""
        self.log(Level.INFO, "bt_navigator", f"Begin navigating from current location to {nearest_cell(path[-1])}")
        self._waypoints = waypoints = deque(path)
        reached, turn_deg_s = path[0], self.robot.limits.turn_deg_s
        while waypoints:
            seconds = (yield from self.able_for()) * self.pace(waypoints)
            position, facing_deg = self.position, self.body.heading_deg
            while waypoints and seconds > 0:
                goal, zone = waypoints[0], self.robot.zone
                if not self.world.is_passable(zone, cell := nearest_cell(goal)):
                    self.set(position=position, heading_deg=facing_deg)
                    raise Aborted(f"the way is blocked at ({cell[0]},{cell[1]})", cell)
                cells_s = min(speed, zone.ways.limit_m_s(reached, goal)) / zone.cell_m
                if (gap := math.dist(position, goal)) > _NOTHING:
                    turn_deg = shortest_turn_deg((bearing_deg := heading_between(position, goal)) - facing_deg)
                    if abs(turn_deg) > seconds * turn_deg_s:
                        facing_deg = (facing_deg + math.copysign(seconds * turn_deg_s, turn_deg)) % 360
                        break
                    facing_deg, seconds = round(bearing_deg, 6) % 360, seconds - abs(turn_deg) / turn_deg_s
                reach = seconds * cells_s
                if gap <= reach + _NOTHING:
                    position = reached = waypoints.popleft()
                else:
                    position = between(position, goal, reach / gap)
                seconds -= gap / cells_s
            self.set(position=position, heading_deg=facing_deg)
        if heading_deg is not None:
            yield from self.do_turn(shortest_turn_deg(heading_deg - self.body.heading_deg), turn_deg_s)
        self.log(Level.INFO, "bt_navigator", "Goal succeeded")

    def do_move(self, direction: str, meters: float, speed: float) -> Work:
        while meters > _NOTHING:
            step_m = min(meters, (yield from self.able_for()) * self.pace_towards(direction, meters) * speed)
            meters -= step_m
            if not self.shift(direction, step_m) and meters > 0.01:
                raise Aborted("it halted before an obstacle")

    def do_turn(self, degrees: float, rate_deg_s: float) -> Work:
        while abs(degrees) > _NOTHING:
            step_deg = math.copysign(min(abs(degrees), (yield from self.able_for()) * rate_deg_s), degrees)
            degrees -= step_deg
            self.set(heading_deg=round(self.body.heading_deg + step_deg, 6) % 360)

    def do_velocity(self, forward: float, left: float, up: float, turn_deg_s: float, seconds: float) -> Work:
        while seconds > _NOTHING:
            step_s = min(seconds, (yield from self.able_for()))
            seconds -= step_s
            for speed, way, back in ((forward, "forward", "backward"), (left, "left", "right"), (up, "up", "down")):
                if speed:
                    direction = way if speed > 0 else back
                    self.shift(direction, abs(speed) * step_s * self.pace_towards(direction, SLOW_M))
            self.set(heading_deg=(self.body.heading_deg + turn_deg_s * step_s) % 360)

    def do_dock(self) -> Work:
        yield from self.pause(DOCKING_S)
        self.log(Level.INFO, "docking_server", "Docking was successful, charging")
        self.set(charging=True)

    def do_set_mode(self, mode: str) -> Work:
        self.log(Level.INFO, "twist_mux", f"Control source is now {mode}")
        yield

    def do_track_person(self, holding: str) -> Work:
        """For a plugin's own tracking skill."""
        while True:
            self.log(Level.INFO, "person_tracker", "No person detected")
            yield from self.pause(5.0)

    def shift(self, direction: str, meters: float) -> bool:
        """Move without turning. False, and no move, if an obstacle is in the way."""
        bearing_deg, cells = self.body.heading_deg + BEARINGS_DEG[direction], meters / self.robot.zone.cell_m
        front = nearest_cell(ahead(self.position, bearing_deg, cells + CLEARANCE_CELLS))
        if free := self.world.is_passable(self.robot.zone, front):
            self.set(position=ahead(self.position, bearing_deg, cells))
        return free

    def pace_towards(self, direction: str, meters: float) -> float:
        if direction not in BEARINGS_DEG:
            return 1.0
        bearing_deg = self.body.heading_deg + BEARINGS_DEG[direction]
        return self.pace([ahead(self.position, bearing_deg, meters / self.robot.zone.cell_m)])

    @property
    def position(self) -> tuple[float, float]:
        return self.body.position or self.robot.start

    def _write(self, line: str) -> None:
        record = written(line, 0.0, self.random)
        self.log(record.level, record.source, record.message)

    def _resume(self, seconds: float | None) -> None:
        if self._running is None:
            return
        command, work, _ = self._running
        try:
            next(work) if seconds is None else work.send(seconds)
        except StopIteration:
            self.active_faults.treat(command.name)
            self._finish(Result(True))
        except Aborted as aborted:
            self._finish(Result(False, str(aborted), aborted.blocked))

    def _finish(self, result: Result) -> None:
        if self._running:
            (_, work, future), self._running = self._running, None
            work.close()
            self._waypoints.clear()
            self._unsent.append((future, result))
        self._deliver()

    def _deliver(self) -> None:
        while self._unsent and self.linked:
            future, result = self._unsent.popleft()
            future.set_result(result)
