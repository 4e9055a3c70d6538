"""Feeds the page of the robot that one console watches."""

from __future__ import annotations

import math
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from itertools import dropwhile
from typing import TYPE_CHECKING

from agents.dispatch.control import foremost
from agents.execution.robot_agent import RobotAgent
from agents.incidents.cameras.detections import MOST_CAMERAS
from console.protocol.events import CameraWatched, EventListener, Thumbnail
from console.protocol.robot_page import BatteryHistory, Logged, LogLine, RobotDetail, Scanned
from console.station.handlers.camera_queries import thumbnail_jpeg
from console.station.job_views import job_view
from console.station.recorder import Recorder
from memory.figures.table import Scope
from memory.store import StoreError
from robots.core.driver import RangeScan
from robots.core.text import redact
from robots.sim.range_scan import has_lidar, scanner
from robots.skills.camera_feed import CameraFeed

if TYPE_CHECKING:
    from console.station.station import Station

UPDATE_S = 1.0
MOST_JOBS = 20
MOST_LINES, MOST_LINE_CHARACTERS = 200, 400
"""Of one update's log."""
MOST_POINTS = 360
BATTERY_EVERY_S, BATTERY_PERIOD = 60.0, "the last 8 h"
_Made = BatteryHistory | Scanned | CameraWatched


class RobotPageFeed:
    """Sends one console the page of one robot, once a second. Only the station's loop calls it."""

    def __init__(self, station: Station, emit: EventListener, *, readonly: bool) -> None:
        self._station, self._emit, self._readonly = station, emit, readonly
        self._robot: str | None = None
        self._sent: dict[type, object] = {}
        self._updated_s = self._logged_s = self._sampled_s = -math.inf
        self._busy: set[type] = set()
        """The kinds of event that the worker is making."""

    def watch(self, robot: str | None) -> None:
        self._robot, self._sent = robot, {}
        self._updated_s = self._logged_s = self._sampled_s = -math.inf
        self.publish()

    def publish(self) -> None:
        station = self._station
        agent, now_s = station.fleet.agents.get(self._robot or ""), station.clock.now()
        if agent is None or now_s < self._updated_s + UPDATE_S - 1e-4:
            return
        self._updated_s, robot = now_s, agent.robot.id
        self._send(self._detail(agent))
        if now_s >= self._sampled_s + BATTERY_EVERY_S and BatteryHistory not in self._busy:
            self._sampled_s = now_s
            self._off_the_loop(BatteryHistory, partial(_battery_history, station.history, robot))
        self._send_log(robot)
        self._off_the_loop(Scanned, partial(_scanned, robot, self._scanner(agent), now_s))
        if problem := self._why_no_camera(robot):
            self._send(CameraWatched(robot, problem=problem))
        else:
            self._off_the_loop(CameraWatched, partial(_watched, agent.camera_feed, now_s))

    def _send(self, event: RobotDetail | _Made) -> None:
        if event.robot == self._robot and event != self._sent.get(type(event)):
            self._sent[type(event)] = event
            self._emit(event)

    def _off_the_loop(self, kind: type, make: Callable[[], _Made]) -> None:
        def made(event: Future[_Made]) -> None:
            self._busy.discard(kind)
            self._send(event.result())

        if kind not in self._busy:
            self._busy.add(kind)
            self._station.worker.run(make, made)

    def _detail(self, agent: RobotAgent) -> RobotDetail:
        station, robot, state = self._station, agent.robot, agent.link.state()
        now_s, outlook = station.calendar.now(), station.outlook
        jobs = foremost(station.fleet.board.owned[robot.id].values(), MOST_JOBS, now_s) + outlook.ended_by(robot.id)
        point = robot.zone.frame.to_metres(state.position) if state.position else None
        problem = state.trouble or state.link_problem or agent.hold_reason * agent.link.held or agent.why_stopped
        return RobotDetail(
            robot=robot.id,
            driver=robot.driver,
            point_m=point and (round(point[0], 1), round(point[1], 1)),
            place=robot.zone.place_at(state.cell) or "",
            problem=redact(str(problem or "")),
            jobs=tuple(job_view(job, now_s, outlook.ends_s, station.site.timezone) for job in jobs),
        )

    def _send_log(self, robot: str) -> None:
        records, skipped = self._station.health.logged_since(robot, self._logged_s, MOST_LINES)
        if records:
            self._logged_s = records[-1].at_s or 0.0
            lines = (LogLine(r.at_s or 0.0, r.level.name, _brief(r.source), _brief(r.message)) for r in records)
            self._emit(Logged(robot, tuple(lines), skipped))

    def _scanner(self, agent: RobotAgent) -> Callable[[], RangeScan | None] | str:
        """Return what takes the robot's scan, from any thread, or else why it has none."""
        robot, twins = agent.robot, self._station.world.twins
        if robot.id in twins:
            return scanner(twins[robot.id], twins.values()) if has_lidar(robot) else f"{robot.id} has no range sensor."
        if not agent.link.has_range_sensor:
            return f"{robot.id} reports no ranges through its {robot.driver} driver."
        return agent.link.scan

    def _why_no_camera(self, robot: str) -> str:
        if robot not in self._station.frame_buffer.feeds:
            return f"{robot} has no camera."
        return "A read-only console does not switch cameras on." * self._readonly


def _brief(text: str) -> str:
    return redact(text[: 4 * MOST_LINE_CHARACTERS])[:MOST_LINE_CHARACTERS]


def _battery_history(history: Recorder, robot: str) -> BatteryHistory:
    try:
        rows = history.figure("charging", Scope(BATTERY_PERIOD, robot=robot, bucket_s=BATTERY_EVERY_S)).records()
    except StoreError:
        rows = []
    percents = (None if (percent := row["battery_mean"]) is None else round(float(percent)) for row in rows)
    return BatteryHistory(robot, BATTERY_EVERY_S, tuple(dropwhile(lambda percent: percent is None, percents)))


def _scanned(robot: str, take: Callable[[], RangeScan | None] | str, now_s: float) -> Scanned:
    if isinstance(take, str):
        return Scanned(robot, problem=take)
    if (scan := take()) is None:
        return Scanned(robot, problem=f"No scan is coming from {robot}.")
    # Thinning keeps the nearest of each few, which is the one that matters.
    step, points = math.ceil(len(scan.points_m) / MOST_POINTS) or 1, scan.points_m
    kept = (min(points[at : at + step], key=lambda point: math.hypot(*point)) for at in range(0, len(points), step))
    return Scanned(robot, tuple((round(x, 2), round(y, 2)) for x, y in kept), max(0, round(now_s - scan.at_s)))


def _watched(feed: CameraFeed, now_s: float) -> CameraWatched:
    pictures, robot = feed.pictures(), feed.robot.id
    shown = tuple(
        Thumbnail(name, round(max(0.0, now_s - pictures[name].at_s), 1), thumbnail_jpeg(pictures[name].image))
        for name in sorted(pictures)[:MOST_CAMERAS]
    )
    return CameraWatched(robot, shown, "" if shown else f"No picture is coming from {robot}.")
