"""A robot's agent within a goal: it takes tasks or objects, talks to its neighbours, and reports."""

from __future__ import annotations

import math
from collections import deque
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from py_trees.behaviour import Behaviour
from py_trees.common import Status
from py_trees.composites import Sequence
from py_trees.decorators import Decorator

from agents.dispatch.goals.estimates import Distances, Outlook
from agents.dispatch.goals.fitness import cannot_take_up, cannot_work, check_task, unladen
from agents.dispatch.goals.reports import NeighbourSighting, RoundReport
from agents.dispatch.message_log import MessageLog
from agents.dispatch.pool_entries import PoolReader, RobotFact
from agents.execution.robot_agent import RobotAgent
from agents.execution.work import Job
from agents.safety.envelope import MAKE_WAY, Envelope, Teamwork
from agents.traffic.controller import Traffic
from agents.traffic.path_reservation import PathReservation, footprint
from grids.grid import Cell
from grids.route import RouteRequest
from grids.verify import verify_path
from robots.core.action import Action, Command, Result
from robots.core.message import Message, msg
from robots.core.state import RobotState
from robots.site.robot import Forecast, Scene, Step
from robots.skills.trees import Guard, Leaf, Send, guards

if TYPE_CHECKING:
    pass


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
            return check_task(self.crew.envelope.checked_tasks[self.task].task, scene)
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
            chore = crew.envelope.checked_tasks[self.task]
            handling_s = chore.handling_s * max(1, len(self.stops_left)) / max(1, len(chore.stops))
            now = now.by_way_of(self.stops_left, handling_s, crew.distances)
        return now.after(
            (crew.envelope.checked_tasks[n] for n in (self.queue if queue is None else queue)), crew.distances
        )

    def objection(self, number: int, before: list[int] | deque[int] | None = None) -> Message | None:
        """Why it will not take this task on, after those `before` it or its own."""
        scene, chores = self.agent.scene(), self.crew.envelope.checked_tasks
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


CUT_OFF_S = 20.0
"""How long it waits for a way to open."""
PATIENCE_S = 120.0
"""How long it waits in traffic without moving."""


def handling(command: Command, member: Member) -> list[Behaviour]:
    """The stock is looked at again, since other robots work on the same stacks."""
    handle = HandleInParts(command.tree(member.agent), member) if command.tree else Handle(command, member)
    if command.stock_change is None:
        return [handle]
    name, change = command.stock_change

    def lacking() -> Message | None:
        reason = member.agent.robot.zone.stacks[name].refusal(member.agent.scene().stock, change)
        member.gave_up |= reason is not None
        return reason

    return [Guard("stock", lacking), handle]


class Handle(Send):
    """Any command but a drive."""

    def __init__(self, command: Command, member: Member) -> None:
        super().__init__(command, member.agent)
        self._member = member

    def update(self) -> Status:
        return _noted(super().update(), self._member)


class HandleInParts(Decorator):
    """A command that has a tree of its own."""

    def __init__(self, tree: Behaviour, member: Member) -> None:
        super().__init__("handle", tree)
        self._member = member

    def update(self) -> Status:
        return _noted(self.decorated.status, self._member)


def _noted(status: Status, member: Member) -> Status:
    member.handled = True
    member.fetched |= status == Status.SUCCESS
    member.handling = status == Status.RUNNING
    if status != Status.RUNNING:
        member.crew.messages.acted(well=status == Status.SUCCESS)
    return status


class Travel(Leaf):
    """To where `drive` ends, by whatever way the traffic gives. With no `drive`, it only makes way."""

    def __init__(self, drive: Command | None, member: Member) -> None:
        super().__init__(drive.label if drive else "make way")
        self._drive, self._member, self._traffic = drive, member, member.crew.traffic
        self._goal: Cell | None = drive.args["path"][-1] if drive else None
        self._leg: Future[Result] | None = None
        self._interrupted = self._ended_on_goal = False
        self._moved_s = 0.0
        self._distances: Distances | None = None

    def initialise(self) -> None:
        self._moved_s = self._member.agent.scene().now_s
        if self._goal:
            self._member.head_for(self._goal)

    def update(self) -> Status:
        member, lane, scene = self._member, self._member.lane, self._member.agent.scene()
        if scene.state.trouble:
            return self.fail(msg("{robot} is calling for help: {text}.", robot=member.name, text=scene.state.trouble))
        if self._leg and (failure := self._watch_leg(self._leg, scene.state)):
            return self.fail(failure)
        if self._interrupted and not (scene.state.moving or scene.state.busy or member.agent.link.halting):
            if not self._seat(scene.state.position):
                return self.fail(msg("It has left its route, and stands in another robot's way."))
            self._interrupted = self._ended_on_goal = lane.driving = False
        if lane.driving:
            self._moved_s = scene.now_s
            return Status.RUNNING
        if self._is_pointless():
            return self._give_up(msg("No way there is open to {robot}.", robot=member.name))
        if self._is_done():
            member.stops_left = member.stops_left[bool(self._goal) :]
            return Status.SUCCESS
        if self._traffic.open and (leg := (lane.held if lane.arrived else member.next_leg())):
            return self._send(leg)
        return self._wait(scene.now_s - self._moved_s)

    def terminate(self, new_status: Status) -> None:
        if self._leg and not self._leg.done():
            self._member.agent.halt()
        if self._goal:
            self._traffic.head_for(self._member.name, None)

    def _is_pointless(self) -> bool:
        """A load that could not be brought to its end is better left where it is."""
        member, known = self._member, self._distances
        self._distances = member.crew.distances
        changed = known is not self._distances
        return changed and bool(self._goal) and not member.handled and member.outlook([]).busy_s == math.inf

    def _is_done(self) -> bool:
        lane = self._member.lane
        if self._drive is None:
            return len(lane.ahead) == 1 or (lane.at == lane.sent and bool(self._member.queue))
        # A drive that asks for more than a place, such as a heading, gets that on its last leg.
        return lane.arrived and (self._ended_on_goal or self._drive.args.keys() <= {"path", "speed"})

    def _send(self, leg: tuple[Cell, ...]) -> Status:
        agent = self._member.agent
        grid = agent.robot.zone.grid.with_obstacles(agent.scene().keep_out - {leg[0]})
        if len(leg) > 1 and verify_path(grid, RouteRequest(leg[0], (leg[-1],)), leg):
            return self.fail(msg("The route that was found did not pass verification."))
        command = Command("follow", {"path": leg, "speed": agent.robot.limits.speed_m_s}, self.name)
        self._ended_on_goal = leg[-1] == self._goal
        if self._drive and self._ended_on_goal:
            command = replace(self._drive, args={**self._drive.args, "path": leg})
        self._member.lane.driving = True
        self._member.announce(leg)
        self._leg = agent.send(command)
        return Status.RUNNING

    def _watch_leg(self, leg: Future[Result], state: RobotState) -> Message | None:
        member, lane = self._member, self._member.lane
        step = lane.at
        if leg.done():
            self._leg, result = None, leg.result()
            member.crew.messages.acted(well=result.ok)
            if result.ok:
                lane.finish_leg()
            elif result.blocked:
                self._interrupted = True
                member.found_blocked(result.blocked)
            else:
                return msg("It could not {do}: {reason}.", do=Message(self.name), reason=Message(result.reason))
        elif any(member.knows_blocked(cell) for cell in lane.held[1:]):
            member.agent.halt()
            self._leg, self._interrupted = None, True
        elif state.position and state.at_s is not None:
            lane.observe(state.position, state.at_s)
        if lane.at != step:
            member.announce()
        return None

    def _seat(self, position: tuple[float, float] | None) -> bool:
        cells = sorted(footprint(position) if position else (), key=lambda cell: not self._member.knows_blocked(cell))
        return bool(cells) and self._traffic.seat(self._member.name, tuple(cells))

    def _wait(self, waited_s: float) -> Status:
        member = self._member
        self.feedback_message = f"waits for {member.lane.waits_for}" if member.lane.waits_for else "waits for a way"
        if self._goal and member.name in self._traffic.cut_off and waited_s > CUT_OFF_S:
            return self._give_up(msg("No way to {cell} is open.", cell=self._goal), jammed=True)
        if waited_s > PATIENCE_S:
            return self._give_up(
                msg("The traffic has not let it move for {seconds:.0f} s.", seconds=PATIENCE_S), jammed=True
            )
        return Status.RUNNING

    def _give_up(self, reason: Message, *, jammed: bool = False) -> Status:
        self._member.gave_up = True
        if jammed:
            self._member.agent.jam = f"deadlocked. {reason}"
        return self.fail(reason)
