"""Sends robots to charge before they run low, and parks idle ones out of the way. Real work displaces both."""

import math
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future
from functools import partial
from statistics import median
from typing import Literal

from agents.dispatch.batteries import MARGIN, RECHARGE_S, Batteries, enough_percent, will_queue
from agents.dispatch.parking import ParkingSpots
from agents.dispatch.starter import DETOUR_FACTOR, JobStarter
from agents.execution.fleet import Fleet
from agents.execution.job_runner import CANCELLED_BY
from agents.execution.robot_agent import RobotAgent
from agents.execution.run import Work
from agents.jobs import UPKEEP, Job, JobState, Source
from agents.journal_writer import STATION
from agents.safety.proposal import Intent
from agents.safety.proposals import Proposals
from agents.traffic.controller import ZoneTraffic
from agents.worker import Worker
from grids.frame import Position
from grids.grid import Cell
from robots.core.action import Action
from robots.core.state import AUTONOMOUS
from robots.skills.ways import no_way_back, open_way

EARLY_PERCENT = 10.0
"""A robot takes a free charger when its battery is within so many points of low."""
TOPPED_UP_PERCENT = 90.0
"""One that has charged so far leaves its charger to a robot that only tops up."""
PARKING_PERCENT = 0.5
"""A robot needs so many points above low to be sent to park, since the trip is refused once it is low."""
TIMED_STAYS = 20
IDLE_S = 20.0
"""How long a robot has had nothing to do before it tops up or parks."""
AGAIN_S = 300.0
"""How long a robot is left alone after its card went unanswered, or its charging or parking failed or was cancelled."""


class Upkeep:
    """Looks after one zone's robots, each move under a standing approval or a card. Only the loop calls it."""

    def __init__(
        self,
        fleet: Fleet,
        traffic: ZoneTraffic,
        starter: JobStarter,
        batteries: Batteries,
        proposals: Proposals[Work],
        worker: Worker,
    ) -> None:
        self._fleet, self._starter, self._batteries = fleet, starter, batteries
        self._proposals, self._worker, self._floor = proposals, worker, traffic.floor
        self._traffic = traffic
        self._zone, self._agents = traffic.floor.zone, [mover.agent for mover in traffic.movers.values()]
        self._chargers = {self._zone.places[name].cell: name for name in self._zone.chargers}
        self._in_use: dict[str, str] = {}
        for agent in self._agents:
            agent.chargers_in_use = self._in_use
        self._spots, self._is_finding_spots = ParkingSpots(traffic.floor), False
        self._busy_s = dict.fromkeys(traffic.movers, fleet.running_s)
        self._not_before_s: dict[tuple[str, Source], float] = {}
        self._left_standing: set[str] = set()
        """The robots that stand wherever the dispatcher's last job left them. One that a person sent stays."""
        self._sent_s: dict[str, float] = {}
        self._stays_s: deque[float] = deque(maxlen=TIMED_STAYS)
        """How long it took of late from sending a robot to charge until it had enough."""
        self._expects_queue = False
        self._may_act_alone = _are_twins(self._agents)
        """After a start no real robot moves by itself, until other work has begun in its zone."""

    def take_over(self, earlier: "Upkeep") -> None:
        """Go on from the zone's upkeep before the site file changed. A real robot that is new is as after a start."""
        self._busy_s |= earlier._busy_s
        self._not_before_s, self._left_standing = earlier._not_before_s, earlier._left_standing
        self._may_act_alone |= earlier._may_act_alone and _are_twins([*set(self._agents) - set(earlier._agents)])
        self.note_chargers()

    def job_changed(self, job: Job) -> None:
        robot = job.robot or ""
        if job.source in UPKEEP:
            if job.state is JobState.FAILED or (job.reason and job.reason.template == CANCELLED_BY.template):
                self._not_before_s[robot, job.source] = self._fleet.running_s + AGAIN_S
        elif job.state is JobState.RUNNING:
            self._may_act_alone = True
            self._batteries.topping_up.discard(robot)
            ends_at_a_stop = job.steps[-1].skill not in ("goto", "route", "dock") and job.resumable and not job.edition
            is_dispatched = ends_at_a_stop and (len(job.robots) > 1 or job.source in ("script", "api"))
            (self._left_standing.add if is_dispatched else self._left_standing.discard)(robot)

    def note_chargers(self) -> None:
        """Note which robot is at each charger, or on its way there."""
        self._in_use.clear()
        for agent in self._agents if self._chargers else ():
            state = agent.run.steps[-1].forecast.after if agent.run else agent.link.state()
            if state.charging and state.position:
                nearest = min(self._chargers, key=partial(math.dist, state.position))
                if agent.run or self._chargers[nearest] not in self._in_use:
                    self._in_use[self._chargers[nearest]] = agent.robot.id

    def sends_to_charge(self, agent: RobotAgent) -> bool:
        """Send a robot that has no work to a charger, or ask for that, if it needs one and one can be had."""
        robot, state = agent.robot, agent.link.state()
        is_low = (state.battery or 100.0) < robot.limits.low_battery + EARLY_PERCENT
        is_needed = is_low or robot.id in self._batteries.short
        is_early = self._expects_queue and (state.battery or 100.0) < enough_percent(robot)
        if not (is_needed or is_early) or not self._can_go_to_charge(agent):
            return False
        if (charger := self._nearest_charger(agent, enough_percent(robot), spares_early=not is_needed)) is None:
            if robot.id in self._batteries.short:
                # Or it would be moved aside again and again while it waits, on what is left in its battery.
                self._left_standing.add(robot.id)
            return False
        return self._dock(agent, charger, need="now" if is_needed else "soon")

    def tick(self, *, has_work: bool) -> None:
        now_s, idle = self._fleet.running_s, []
        if self._zone.name in self._fleet.paused:
            return
        self._foresee_queue(has_work=has_work)
        for agent in emptiest_first(self._agents):
            self._change_charger(agent)
            if agent.run or agent.mode != AUTONOMOUS:
                self._busy_s[agent.robot.id] = now_s
            elif not self.sends_to_charge(agent) and now_s - self._busy_s[agent.robot.id] >= IDLE_S:
                idle.append(agent)
        idle = [agent for agent in idle if not agent.link.state().charging and self._starter.is_free(agent)]
        for agent in idle if not has_work else ():
            wants_more = (agent.link.state().battery or 100.0) < enough_percent(agent.robot)
            if (
                wants_more
                and self._can_go_to_charge(agent)
                and (free := self._nearest_charger(agent, TOPPED_UP_PERCENT))
            ):
                self._dock(agent, free, need="none")
        self._find_spots([agent for agent in idle if not agent.run and agent.robot.id in self._left_standing])

    def _foresee_queue(self, *, has_work: bool) -> None:
        """Time the stays at the chargers, and decide whether robots are to use those that are free ahead of need."""
        docked, lasts_s = set(self._in_use.values()), []
        for agent in self._agents if self._chargers else ():
            robot, state = agent.robot, agent.link.state()
            if robot.id not in docked:
                self._sent_s.pop(robot.id, None)
                self._batteries.came_with.pop(robot.id, None)
                if (reserve := self._batteries.reserve(robot, state.battery)).can_charge and not agent.out_of_service:
                    lasts_s.append(reserve.lasts_s)
            elif state.charging and robot.id in self._sent_s and not self._batteries.is_recharging(robot, state):
                self._stays_s.append(self._fleet.running_s - self._sent_s.pop(robot.id))
        stay_s = MARGIN * median(self._stays_s) if self._stays_s else RECHARGE_S
        is_busy = has_work or all(agent.run for agent in self._agents if agent.robot.id not in docked)
        self._expects_queue = is_busy and will_queue(lasts_s, max(1, len(self._chargers)), stay_s)

    def _can_go_to_charge(self, agent: RobotAgent) -> bool:
        robot, state = agent.robot, agent.link.state()
        if state.charging or agent.run or self._zone.name in self._fleet.paused or robot.id in self._starter.spoken_for:
            return False
        reserve = self._batteries.reserve(robot, state.battery)
        is_due = self._fleet.running_s >= self._not_before_s.get((robot.id, "charging"), 0.0)
        is_able = agent.mode == AUTONOMOUS and agent.why_unavailable() is None
        return is_due and reserve.can_charge and not reserve.is_full and is_able

    def _nearest_charger(self, agent: RobotAgent, charged_percent: float, *, spares_early: bool = False) -> str | None:
        """Find the nearest charger that is free, or else one whose idle robot has charged this far.

        It has an open way there, if any of them has. Otherwise traffic will say who is in the way.
        """
        position, closed = agent.link.state().position, self._floor.keep_outs
        free = []
        for cell, name in self._chargers.items() if position else ():
            other = self._fleet.agents.get(self._in_use.get(name, ""))
            has_enough = other and not other.run and (other.link.state().battery or 0.0) >= charged_percent
            if other and spares_early and self._batteries.is_recharging(other.robot, other.link.state()):
                continue
            blockers = {robot for _, robot in self._floor.reservations.too_near(agent.robot.id, cell)}
            is_blocked = any(self._fleet.agents[robot].why_unavailable() for robot in blockers)
            if position and cell not in closed and not is_blocked and (other is None or has_enough):
                free.append((other is not None, math.dist(position, cell), name))
        reach_cells = self._reach_cells(agent) if free else 0.0
        names = [name for _, cells, name in sorted(free) if cells <= reach_cells]
        names = [name for name in names if position and self._is_round_trip(position, name)]
        reachable = (name for name in names if len(names) > 1 and self._has_a_way(agent, name))
        return next(reachable, next(iter(names), None))

    def _reach_cells(self, agent: RobotAgent) -> float:
        """Measure how far off a charger may be: as far as the robot gets before it is critical, or the nearest."""
        robot, state = agent.robot, agent.link.state()
        reserve = self._batteries.reserve(robot, state.battery)
        lasts_s = reserve._replace(can_charge=False).lasts_s
        sure_cells = lasts_s * robot.limits.speed_m_s / self._zone.cell_m / (MARGIN * DETOUR_FACTOR)
        open_cells = self._chargers.keys() - self._floor.keep_outs
        return max(sure_cells, min(math.dist(state.position or cell, cell) for cell in open_cells))

    def _has_a_way(self, agent: RobotAgent, charger: str) -> bool:
        state, goal = agent.link.state(), self._zone.position_of(self._zone.places[charger])
        blocked = self._traffic.jams.blocked
        return bool(state.position and self._floor.open_route(state.position, goal, blocked, state.heading_deg))

    def _is_round_trip(self, start: Position, charger: str) -> bool:
        """Tell whether lanes and one-way stretches let a robot get to a charger, and away from it again."""
        zone = self._zone
        if not (zone.graph or zone.one_way):
            return True
        way = open_way(zone, start, zone.position_of(zone.places[charger]))
        return bool(way) and no_way_back(zone, way) is None

    def _change_charger(self, agent: RobotAgent) -> None:
        """Turn a robot round that finds no way to its charger, if it has one to another."""
        no_way = agent.traffic.no_way if agent.traffic else None
        job = self._fleet.board.open.get(agent.run.job) if agent.run else None
        if job and job.source == "charging" and no_way:
            other = self._nearest_charger(agent, enough_percent(agent.robot))
            if other and self._has_a_way(agent, other):
                self._fleet.runner.cancel(job, no_way)

    def _dock(self, agent: RobotAgent, charger: str, *, need: Literal["now", "soon", "none"]) -> bool:
        robot, battery = agent.robot.id, agent.link.state().battery or 0.0
        why, action = f"Its battery is at {battery:.0f} %.", Action(robot, "dock", {"place": charger})
        (self._batteries.topping_up.add if need == "none" else self._batteries.topping_up.discard)(robot)
        self._batteries.came_with[robot] = battery if need == "soon" else 0.0
        if need != "none":
            self._sent_s[robot] = self._fleet.running_s
        intent = Intent("charging", STATION, why, (action,), finding=f"{robot} needs charging", urgency=1)
        is_sent = self._send(robot, intent, may_ask=need == "now")
        self._batteries.short.discard(robot)
        self.note_chargers()
        return is_sent

    def _find_spots(self, agents: Sequence[RobotAgent]) -> None:
        now_s = self._fleet.running_s
        due = [agent for agent in agents if now_s >= self._not_before_s.get((agent.robot.id, "parking"), 0.0)]
        able = (a for a in due if (a.link.state().battery or 100.0) >= a.robot.limits.low_battery + PARKING_PERCENT)
        cells = {a.robot.id: cell for a in able if "goto" in a.robot.skills and (cell := a.link.state().cell)}
        if not cells or self._is_finding_spots or not (self._zone.parking or len(self._agents) > 1):
            return
        others = (agent for agent in self._agents if agent.robot.id not in cells)
        ends = ((a.run.steps[-1].forecast.after if a.run else a.link.state()).cell for a in others)
        self._is_finding_spots = True
        self._worker.run(
            partial(self._spots.choose, cells, list(filter(None, ends)), self._floor.keep_outs), self._park
        )

    def _park(self, spots: Future[Mapping[str, Cell | None]]) -> None:
        self._is_finding_spots = False
        for robot, cell in spots.result().items():
            agent = self._fleet.agents[robot]
            if not agent.run and self._starter.is_free(agent) and self._zone.name not in self._fleet.paused:
                self._left_standing.discard(robot)
                if cell:
                    where = {"place": place} if (place := self._zone.place_at(cell)) else {"cell": list(cell)}
                    why, action = "It is idle, and stands where others drive.", Action(robot, "goto", where)
                    self._send(robot, Intent("parking", STATION, why, (action,), finding=f"park {robot}"), may_ask=True)

    def _send(self, robot: str, intent: Intent, *, may_ask: bool) -> bool:
        if self._may_act_alone and self._proposals.unattended(intent):
            return True
        self._not_before_s[robot, intent.source] = self._fleet.running_s + (AGAIN_S if may_ask else IDLE_S)
        if not may_ask:
            return False
        self._proposals.ask(intent)
        return intent.source == "charging"


def _are_twins(agents: Sequence[RobotAgent]) -> bool:
    return all(agent.robot.simulated for agent in agents)


def emptiest_first(agents: Iterable[RobotAgent]) -> list[RobotAgent]:
    """Sort robots into the order in which they get a charger."""
    return sorted(agents, key=lambda agent: agent.link.state().battery or 100.0)
