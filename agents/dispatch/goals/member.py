"""A robot's agent within a goal: it takes tasks or objects, talks to its neighbours, and reports."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass, field, replace

from py_trees.behaviour import Behaviour
from py_trees.composites import Sequence

from agents.dispatch.goals.estimates import Distances, Outlook
from agents.dispatch.goals.fitness import cannot_take_up, cannot_work, check_task, unladen
from agents.dispatch.goals.reports import NeighbourSighting, RoundReport
from agents.dispatch.goals.travel import Travel, handling
from agents.dispatch.message_log import MessageLog
from agents.dispatch.pool_entries import PoolReader, RobotFact
from agents.execution.robot_agent import RobotAgent
from agents.execution.work import Job
from agents.safety.envelope import MAKE_WAY, Envelope, Teamwork
from agents.traffic.controller import Traffic
from agents.traffic.path_reservation import PathReservation
from grids.grid import Cell
from robots.core.action import Action
from robots.core.message import Message, msg
from robots.skills.skill import Forecast, Scene, Step
from robots.trees.build import guards

NEIGHBOURS_WITHIN_CELLS = 4


@dataclass
class Crew:
    """What the robots of one goal share."""

    number: int
    envelope: Envelope
    teamwork: Teamwork
    traffic: Traffic
    messages: MessageLog
    pool: PoolReader
    distances: Distances
    members: dict[str, Member] = field(default_factory=dict)
    """Those that have not dropped out."""
    alarms: list[tuple[str, Cell]] = field(default_factory=list)
    """Obstacles that the Manager has been told of, and has yet to deal with."""


class Member:
    """It is the `Guide` of its own jobs."""

    def __init__(self, agent: RobotAgent, crew: Crew) -> None:
        self.agent, self.crew, self.name = agent, crew, agent.robot.id
        self.queue: deque[int] = deque()
        self.task: int | None = None
        self.job: Job | None = None
        self.stops_left: tuple[Cell, ...] = ()
        self.handling = self.gave_up = False
        self.handled = False
        """It has begun to handle its task's load, which no other robot can then be sent for."""
        self.fetched = False
        """It has had that load aboard."""
        self.obstacles: set[Cell] = set()
        """Seen or heard of, and not yet in the pool."""
        self._heard: dict[str, tuple[int, int, NeighbourSighting]] = {}
        self._told_waiting: str | None = None

    @property
    def seated(self) -> bool:
        return self.name in self.crew.traffic.lanes

    @property
    def lane(self) -> PathReservation:
        return self.crew.traffic.lanes[self.name]

    @property
    def route(self) -> tuple[Cell, ...]:
        return self.lane.ahead if self.seated else ()

    def check(self, action: Action, scene: Scene) -> Step | Message:
        if self.task is not None:
            return check_task(self.crew.envelope.chores[self.task].task, scene)
        goto = scene.robot.skills["goto"]
        skill = replace(goto, name=MAKE_WAY, describe=lambda args: msg("make way"), mission=False)
        return Step(action, skill, Forecast((), scene.state, None))

    def body(self, step: Step) -> list[Behaviour]:
        leaves: list[Behaviour] = []
        for command in step.forecast.commands:
            leaves += [Travel(command, self)] if command.name == "follow" else handling(command, self)
        return [*guards(step, self.agent), Sequence(step.skill.name, True, leaves or [Travel(None, self)])]

    def outlook(self, queue: list[int] | deque[int] | None = None) -> Outlook:
        """Once it has done the task in hand, and then these or its own."""
        scene, workload, crew = self.agent.scene(), self.agent.workload(), self.crew
        if self.seated:
            now = Outlook.of(scene.robot, self.lane.cell, scene.state.battery)
        else:
            cell = (workload.after or scene.state).cell or scene.robot.start
            now = Outlook.of(scene.robot, cell, scene.state.battery, workload.left_s or 0.0)
        if self.task is not None:
            chore = crew.envelope.chores[self.task]
            handling_s = chore.handling_s * max(1, len(self.stops_left)) / max(1, len(chore.stops))
            now = now.by_way_of(self.stops_left, handling_s, crew.distances)
        return now.after((crew.envelope.chores[n] for n in (self.queue if queue is None else queue)), crew.distances)

    def objection(self, number: int, before: list[int] | deque[int] | None = None) -> Message | None:
        """Why it will not take this task on, after those `before` it or its own."""
        scene, chores = self.agent.scene(), self.crew.envelope.chores
        task, earlier = chores[number].task, self.queue if before is None else before
        if self.agent.jobs or any(chores[n].task.begun_by for n in earlier):
            scene = unladen(scene)
        if reason := cannot_take_up(scene, task) if task.begun_by else cannot_work(scene, task.skill):
            return reason
        outlook = self.outlook([*earlier, number])
        if outlook.busy_s == math.inf:
            return msg("No way there is open to {robot}.", robot=self.name)
        if not outlook.possible:
            return msg(
                "The battery of {robot} would run out {meters:.0f} m short.", robot=self.name, meters=-outlook.range_m
            )
        return None

    def head_for(self, goal: Cell) -> None:
        self.crew.traffic.head_for(self.name, goal)

    def next_leg(self) -> tuple[Cell, ...]:
        leg = self.lane.next_leg(self._has_reached, self.crew.traffic.closed | self.obstacles)
        if (first := self.lane.waits_for) != self._told_waiting and first and self.crew.teamwork.messages:
            row, col = self.lane.ahead[1]
            self.crew.messages.note(f"{self.name} → {first}: you first at ({row},{col}); I wait")
            self.crew.messages.count(news=True)
        self._told_waiting = first
        return leg

    def announce(self, leg: tuple[Cell, ...] = ()) -> None:
        """Tells how far it has got, and where it drives next: to its neighbours, and to whoever waits for it."""
        crew, lane = self.crew, self.lane
        if not crew.teamwork.messages:
            return
        followers = (crew.members[name] for name in sorted(lane.passage.followers) if name in crew.members)
        hearers = list(dict.fromkeys([*followers, *(self._neighbours() if leg else ())]))
        word = (
            crew.traffic.number,
            lane.at,
            NeighbourSighting(self.name, lane.cell, self.agent.link.state().at_s or 0.0),
        )
        for other in hearers:
            crew.messages.count(news=bool(leg) or not other._has_reached(self.name, lane.at))
            other._heard[self.name] = word
        if leg and hearers:
            crew.messages.note(
                f"{self.name} → {', '.join(o.name for o in hearers)}: driving to ({leg[-1][0]},{leg[-1][1]})"
            )

    def knows_blocked(self, cell: Cell) -> bool:
        return cell in self.obstacles or cell in self.agent.keep_out

    def found_blocked(self, cell: Cell) -> None:
        if self.knows_blocked(cell):
            return
        self.obstacles.add(cell)
        self.crew.alarms.append((self.name, cell))
        for other in self._neighbours() if self.crew.teamwork.messages else ():
            text = f"({cell[0]},{cell[1]}) is blocked, and the map does not show it."
            self.crew.messages.say(self.name, other.name, text, news=not other.knows_blocked(cell))
            other.obstacles.add(cell)

    def report(self, status: str = "") -> RoundReport:
        scene, outlook, crew = self.agent.scene(), self.outlook(), self.crew
        state, robot = scene.state, scene.robot
        waiting = self.seated and self.lane.waits_for
        doing = (
            "working" if self.task is not None else "making way" if self.job else "idle" if self.seated else "joining"
        )
        own = RobotFact(
            robot=self.name,
            zone=robot.zone.name,
            skills=tuple(name for name, skill in robot.skills.items() if skill.mission),
            cell=state.cell or robot.start,
            battery=state.battery and round(state.battery),
            range_m=round(outlook.range_m) if outlook.possible else 0,
            status=status or (f"waiting for {waiting}" if waiting else doing),
            at_s=state.at_s or 0.0,
            plan=(crew.number, crew.traffic.number),
            step=self.lane.at if self.seated else 0,
            free_at=outlook.cell,
            free_in_s=round(min(outlook.busy_s, crew.envelope.most_s)),
        )
        near = {other.name for other in self._neighbours()}
        sightings = tuple(sighting for name, (_, _, sighting) in self._heard.items() if name in near)
        return RoundReport(own, sightings, frozenset(self.obstacles))

    def _neighbours(self) -> list[Member]:
        if not self.seated:
            return []
        (row, col), members = self.lane.cell, self.crew.members
        cells = ((name, lane.cell) for name, lane in self.crew.traffic.lanes.items() if name != self.name)
        return [members[name] for name, (r, c) in cells if abs(r - row) + abs(c - col) <= NEIGHBOURS_WITHIN_CELLS]

    def _has_reached(self, robot: str, step: int) -> bool:
        crew, heard = self.crew, self._heard.get(robot)
        if heard and heard[0] == crew.traffic.number and heard[1] >= step:
            return True
        fact = crew.pool.robot(robot) if crew.teamwork.pool else None
        return bool(fact and fact.plan == (crew.number, crew.traffic.number) and fact.step >= step)
