"""The leaves of a robot that works on a goal. It drives leg by leg, as the order of passage lets it."""

from __future__ import annotations

import math
from concurrent.futures import Future
from dataclasses import replace
from typing import TYPE_CHECKING

from py_trees.behaviour import Behaviour
from py_trees.common import Status
from py_trees.decorators import Decorator

from agents.dispatch.goals.estimates import Distances
from agents.traffic.path_reservation import footprint
from grids.grid import Cell
from grids.route import RouteRequest
from grids.verify import verify_path
from robots.core.action import Command, Result
from robots.core.message import Message, msg
from robots.core.state import RobotState
from robots.skills.stacks import no_bale, no_room, storage_of
from robots.trees.leaves import Guard, Leaf, Send

if TYPE_CHECKING:
    from agents.dispatch.goals.member import Member

CUT_OFF_S = 20.0
"""How long it waits for a way to open."""
PATIENCE_S = 120.0
"""How long it waits in traffic without moving."""


def handling(command: Command, member: Member) -> list[Behaviour]:
    """The stock is looked at again, since other robots work on the same stacks."""
    handle = HandleInParts(command.tree(member.agent), member) if command.tree else Handle(command, member)
    if command.stock_change is None:
        return [handle]
    name, bales = command.stock_change
    storage = storage_of(member.agent.robot)
    stack = storage.stacks[name]

    def lacking() -> Message | None:
        scene, called = member.agent.scene(), msg("the truck") if stack is storage.truck else Message(name)
        reason = no_bale(scene, stack, called) if bales < 0 else no_room(scene, stack, called, bales)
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
