"""Gives a zone's waiting jobs to its free robots: the robots bid, a worker assigns, and each robot may still object."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from statistics import median

from agents.dispatch.assignment import Assignment, Award, Bid, Demand, Itinerary, Objections, extrapolated
from agents.dispatch.batteries import Batteries
from agents.dispatch.distances import Distances, distances_in
from agents.dispatch.message_log import DISPATCHER, MessageLog
from agents.dispatch.starter import STARTS_A_TICK, JobStarter, never_lasts, short_of_charge
from agents.execution.fleet import Fleet
from agents.execution.robot_agent import RobotAgent
from agents.jobs import Job, JobState, JobStep
from agents.trace import OBJECTION
from agents.traffic.controller import ZoneTraffic
from agents.worker import Worker
from grids.frame import Position
from grids.grid import Cell
from robots.core.action import Unfit
from robots.core.clock import Clock
from robots.core.message import Message, msg
from robots.site.robot import Scene
from robots.site.zone import Zone
from robots.skills.check import unmet_needs

PRIORITY_S = {"low": -10_000.0, "normal": 0.0, "high": 10_000.0}
STARVING_S = 30_000.0
"""The advantage, beside its age, of a job that has waited long, when the turn of those has come."""
OVERTAKES, OVERTAKEN_S = 4, 600.0
"""A job that has waited so long goes first once so many younger ones have started."""
QUEUE_S = 4.0
"""What a job costs more for each robot that is already bound for one of its stops."""
MOST_REFUSALS = 3
"""A job fails when so many robots, or all that are in service and may do it, have found that they never could."""
OBJECTION_S = 30.0
"""A robot that has objected to a job is not offered it again for so long."""
MOST_WEIGHED = 2000
MOST_SCENES = 3
MOST_PLAYED = 200
"""An estimate plays so many waiting jobs out, and takes those behind them to last as long on average."""


@dataclass(frozen=True)
class _Market:
    """All that an assignment needs, as it stood at one moment. Any thread may use it."""

    bids: Sequence[Bid]
    jobs: Sequence[Job]
    holders: Mapping[int, Cell]
    """For each job that a robot is on its way to, where that robot is."""
    heading_for: Mapping[Position, int]
    """How many robots have each cell among their next stops."""
    scenes: Mapping[str, Sequence[Scene]]
    """For each skill, a few robots that have it."""
    closed: frozenset[Cell]
    favours_old: bool
    now_s: float
    zone: Zone

    def advantage_s(self, job: Job) -> float:
        age_s = self.now_s - job.due_s
        is_starving = self.favours_old and age_s > OVERTAKEN_S and job.id not in self.holders
        return STARVING_S + age_s if is_starving else PRIORITY_S[job.priority]


class Bidding:
    """Assigns the jobs of one zone that name no robot. Only the station's loop calls it."""

    def __init__(
        self,
        fleet: Fleet,
        traffic: ZoneTraffic,
        starter: JobStarter,
        batteries: Batteries,
        messages: MessageLog,
        worker: Worker,
        calendar: Clock,
    ) -> None:
        self._fleet, self._traffic, self._starter, self._batteries = fleet, traffic, starter, batteries
        self._messages, self._worker, self._calendar = messages, worker, calendar
        self.agents = [agent for agent in fleet.agents.values() if agent.robot.zone.name == self._zone.name]
        self._pooled = fleet.board.pooled[self._zone.name]
        self.is_assigning = False
        self._overtakes = 0
        self._refused: dict[int, dict[str, Message]] = defaultdict(dict)
        self._objected: dict[tuple[int, str], float] = {}
        self.objections: dict[str, Message] = {}
        """By robot, why it has taken no job since its last."""
        self._itineraries: dict[str, Itinerary] = {}
        self._tabled: tuple[Zone, frozenset[Cell], Distances] | None = None
        """The estimates that were last used, with what they were made from."""

    @property
    def _zone(self) -> Zone:
        return self._traffic.floor.zone

    @property
    def has_work(self) -> bool:
        """Whether a job that is due waits for a robot."""
        return any(not self._starter.why_not_due(job) for job in self._pooled.values())

    def offer(self, free: Sequence[RobotAgent], *, with_swaps: bool) -> None:
        """Begin to find jobs for these robots, among those that wait and those that another is still far from."""
        jobs = [job for job in self._pooled.values() if not (job.in_workcell or self._starter.why_not_due(job))]
        holders = self._holders() if with_swaps and len(jobs) < len(free) else {}
        if jobs or holders:
            self.is_assigning = True
            market = self._market(free, [*jobs, *(self._fleet.board.open[number] for number in holders)], holders)
            self._worker.run(partial(self._assign, market), self._assigned)

    def review(self) -> None:
        """Fail the jobs that no robot will do, and free each robot that has no way to a job which another could do."""
        for number, refusals in list(self._refused.items()):
            if waiting := self._pooled.get(number):
                at_work = [a for a in self.agents if a.robot.id in waiting.robots and not a.out_of_service]
                if len(refusals) >= MOST_REFUSALS or all(agent.robot.id in refusals for agent in at_work):
                    self._fleet.runner.fail(waiting, next(iter(refusals.values())))
        for mover in self._traffic.movers.values():
            job = mover.agent.in_hand
            if mover.no_way and job and job.state is JobState.RUNNING and _may_change_hands(job):
                self._messages.show(
                    mover.name, DISPATCHER, f"I hand back job {job.id}. {mover.no_way}", OBJECTION, job=job.id
                )
                mover.agent.gave_up = f"handed back job {job.id}. {mover.no_way}"
                self._fleet.runner.put_off(job, mover.no_way)

    def foresight(self, *, with_waiting: bool) -> Callable[[], dict[int, float]]:
        """Return a function, for any thread, that foresees in how many seconds each open job will be done."""
        board, able = self._fleet.board, [a for a in self.agents if a.run or not a.why_unavailable()]
        waiting = [j for j in board.open.values() if j.zone == self._zone.name and j.state is JobState.WAITING]
        now_s = self._calendar.now()
        waiting = [job for job in waiting if with_waiting and not job.in_workcell]
        waiting.sort(key=lambda job: (0.0 if job.is_due(now_s) else job.due_s, -PRIORITY_S[job.priority], job.id))
        market = self._market(able, waiting[:MOST_PLAYED], {})
        running = {a.run.job: _time_left_s(a) for a in self.agents if a.run and not a.run.guide}
        bids = [_once_free(bid, self._fleet.agents[bid.robot]) for bid in market.bids]

        def foresee() -> dict[int, float]:
            distances = self._distances(market)
            played = list(self._assignment(market, distances).play_out(bids))
            later = [(job.id, job.robots, job.due_s - now_s) for job in waiting[MOST_PLAYED:]]
            return running | {award.job: end_s for award, end_s in played} | extrapolated(played, later, bids)

        return foresee

    def job_ended(self, job: Job) -> None:
        self._refused.pop(job.id, None)

    def _holders(self) -> dict[int, Cell]:
        movers = self._traffic.movers.values()
        on_their_way = ((m.agent.in_hand, m) for m in movers if m.drive and m.agent.step and m.state.cell)
        return {
            job.id: mover.state.cell
            for job, mover in on_their_way
            if job and job.state is JobState.RUNNING and _may_change_hands(job) and mover.state.cell
        }

    def _market(self, agents: Iterable[RobotAgent], jobs: Sequence[Job], holders: Mapping[int, Cell]) -> _Market:
        skills, bids, now_s = {_step(job).skill for job in jobs}, [], self._calendar.now()
        scenes: dict[str, list[Scene]] = {skill: [] for skill in skills}
        for agent in agents:
            scene, robot = agent.scene(), agent.robot
            own = [name for name in skills & robot.skills.keys() if not unmet_needs(robot.skills[name], scene, {})]
            if cell := scene.state.cell:
                reserve, is_laden = self._batteries.reserve(robot, scene.state.battery), bool(scene.state.carrying)
                bids.append(Bid(robot.id, cell, Bid.pace_of(robot), reserve, frozenset(own), is_laden))
                for name in (name for name in own if len(scenes[name]) < MOST_SCENES):
                    scenes[name].append(scene)
        self._objected = {pair: until_s for pair, until_s in self._objected.items() if until_s > now_s}
        left_out = {number: set(refusals) for number, refusals in self._refused.items()}
        for number, objector in self._objected:
            left_out.setdefault(number, set()).add(objector)
        jobs = [_without(job, left_out[job.id]) if job.id in left_out else job for job in jobs]
        heading_for = Counter(cell for agent in self.agents for cell in _stops_left(agent))
        closed = self._traffic.floor.keep_outs | self._traffic.jams.blocked
        favours_old = self._overtakes >= OVERTAKES
        return _Market(bids, jobs, holders, heading_for, scenes, closed, favours_old, now_s, self._zone)

    def _assign(self, market: _Market) -> tuple[list[Award], Objections]:
        """Assign off the loop. Only one call runs at a time, so it may keep its tables."""
        if self._tabled is None or self._tabled[0] is not market.zone or self._tabled[1] != market.closed:
            if self._tabled and self._tabled[0] is not market.zone:
                self._itineraries = {}
            self._tabled = market.zone, market.closed, self._distances(market)
        assignment = self._assignment(market, self._tabled[2])
        return assignment.award(market.bids) if market.bids else [], assignment.objections

    def _distances(self, market: _Market) -> Distances:
        speed_m_s = median([agent.robot.limits.speed_m_s for agent in self.agents] or [1.0])
        return distances_in(market.zone, market.closed, speed_m_s)

    def _assignment(self, market: _Market, distances: Distances) -> Assignment:
        demands, jobs = [], market.jobs
        if len(jobs) > MOST_WEIGHED:
            jobs = sorted(jobs, key=lambda job: -market.advantage_s(job))[:MOST_WEIGHED]
        for job in jobs:
            step = _step(job)
            itinerary = self._itinerary(step, market.scenes[step.skill])
            if job.has_load:
                itinerary = Itinerary(itinerary.stops[-1:], itinerary.standing_s / 2)
            queue_s = QUEUE_S * sum(market.heading_for.get(stop, 0) for stop in itinerary.stops)
            advantage_s = market.advantage_s(job) - queue_s
            holder = market.holders.get(job.id)
            robots = (job.robot,) if job.robot and not holder else job.robots
            due_in_s = 0.0 if job.is_due(market.now_s) else job.due_s - market.now_s
            demands.append(Demand(job.id, step.skill, robots, itinerary, advantage_s, holder, due_in_s))
        zone = market.zone
        return Assignment(demands, distances, [zone.position_of(zone.places[name]) for name in zone.chargers])

    def _itinerary(self, step: JobStep, scenes: Sequence[Scene]) -> Itinerary:
        """Find a step's stops. It has none if no robot can plan it, and the check at its start then says why."""
        if known := self._itineraries.get(key := repr(step)):
            return known
        for scene in scenes:
            bare = replace(scene, state=scene.changed(carrying=0), keep_out=frozenset(), unfinished=None)
            try:
                itinerary = Itinerary.of(scene.robot.skills[step.skill].forecast(bare, step.args))
            except Unfit:
                continue
            if len(self._itineraries) > 10 * MOST_WEIGHED:
                self._itineraries.clear()
            return self._itineraries.setdefault(key, itinerary)
        return Itinerary()

    def _assigned(self, result: Future[tuple[list[Award], Objections]]) -> None:
        self.is_assigning = False
        awards, objections = result.result()
        with self._fleet.runner.gathering():
            for award in awards[:STARTS_A_TICK]:
                agent, job = self._fleet.agents[award.robot], self._fleet.board.open.get(award.job)
                if job and self._starter.is_free(agent):
                    self._swap(job, agent, award) if award.saves_s else self._give(job, agent)
        self._batteries.short.update(objections.short)
        for robot, number in objections.short.items():
            self._object(robot, number, short_of_charge(robot, number))
            agent = self._fleet.agents[robot]
            if number in self._pooled and self._batteries.reserve(agent.robot, agent.link.state().battery).is_full:
                self._refused[number][robot] = never_lasts(robot)
        for robot, number in objections.no_way.items():
            self._object(robot, number, msg("No way there is open to {robot}.", robot=robot))

    def _give(self, job: Job, agent: RobotAgent) -> None:
        robot = agent.robot.id
        if job.id not in self._pooled or robot not in job.robots or self._starter.why_not_due(job):
            return
        try:
            objection = self._starter.start(job, agent)
        except Unfit as unfit:
            objection = msg("{reasons}", reasons=list(unfit.reasons))
            self._refused[job.id][robot] = objection
        if objection:
            self._objected[job.id, robot] = self._calendar.now() + OBJECTION_S
            self._object(robot, job.id, objection)
            return
        self.objections.pop(robot, None)
        self._messages.show(DISPATCHER, robot, f"Job {job.id}: {job.title}", job=job.id)
        earliest_s = min((other.due_s for other in self._pooled.values()), default=job.due_s)
        had_its_turn = self._overtakes >= OVERTAKES and self._calendar.now() - job.due_s > OVERTAKEN_S
        self._overtakes = self._overtakes + 1 if job.due_s > earliest_s + 1 and not had_its_turn else 0

    def _swap(self, job: Job, agent: RobotAgent, award: Award) -> None:
        if job.state is JobState.RUNNING and _may_change_hands(job):
            text = f"We have agreed that {award.robot} takes job {job.id}; it saves {award.saves_s:.0f} s."
            self._messages.show(f"{award.robot}, {job.robot}", DISPATCHER, text, job=job.id)
            self._fleet.runner.put_off(job, msg("Another robot is nearer."))
            if waiting := self._pooled.get(job.id):
                self._give(waiting, agent)

    def _object(self, robot: str, job: int, reason: Message) -> None:
        before, self.objections[robot] = self.objections.get(robot), reason
        if before is None or before.template != reason.template:
            self._messages.show(robot, DISPATCHER, f"I object to job {job}. {reason}", OBJECTION, job=job)


def _step(job: Job) -> JobStep:
    return job.steps[job.steps_done]


def _may_change_hands(job: Job) -> bool:
    return len(job.robots) > 1 and not job.is_bound


def _stops_left(agent: RobotAgent) -> tuple[Position, ...]:
    stops = step.forecast.stops if (step := agent.next_step) else ()
    return stops[-1:] if agent.in_hand and agent.in_hand.has_load else stops


def _time_left_s(agent: RobotAgent) -> float:
    """Estimate how long a robot's run will still take, by the share of its route that is left."""
    steps, cell = (agent.run.left or agent.run.steps) if agent.run else (), agent.link.state().cell
    durations_s = [step.forecast.duration_s or 0.0 for step in steps]
    if steps and cell and len(path := steps[0].forecast.path) > 1:
        cells = (cell, *_stops_left(agent))
        left = sum(abs(a[0] - b[0]) + abs(a[1] - b[1]) for a, b in pairwise(cells))
        durations_s[0] *= min(1.0, (left + 2) / len(path))
    return sum(durations_s)


def _once_free(bid: Bid, agent: RobotAgent) -> Bid:
    after = agent.run.steps[-1].forecast.after if agent.run else agent.link.state()
    is_laden = bool(after.carrying) and not (agent.in_hand and agent.in_hand.has_load)
    skills = frozenset(agent.robot.skills)
    return bid._replace(cell=after.cell or bid.cell, skills=skills, is_laden=is_laden, free_in_s=_time_left_s(agent))


def _without(job: Job, robots: set[str]) -> Job:
    return replace(job, robots=tuple(robot for robot in job.robots if robot not in robots))
