"""One robot's control mode: who may steer it, under which yes and for how long, and the tree of a manual mode."""

from concurrent.futures import Future
from typing import Protocol, cast

from py_trees.common import Status

from agents.execution.observer import FleetObserver
from agents.journal_writer import STATION, UNWRITABLE, JournalWriter
from agents.safety.gate import Authorisation
from agents.safety.presence import CONSOLE_LEFT
from robots.core.action import Action, Command, Result
from robots.core.link import Link
from robots.core.message import Message, msg
from robots.core.state import AUTONOMOUS
from robots.site.robot import Robot, Scene
from robots.skills.camera_feed import CameraFeed
from robots.skills.modes import ModeTree
from robots.skills.steering import Stick, velocity

GRIP_S = 2.0
"""For this long after its last key, a console keeps a robot from other consoles that go by the same name."""


class Steered(Protocol):
    robot: Robot
    link: Link
    camera_feed: CameraFeed

    def scene(self) -> Scene: ...

    def drive(self, command: Command) -> Future[Result]: ...


class ControlMode:
    """Holds one robot's mode, and is the `Controls` of that mode's tree. Only the station's loop calls it."""

    def __init__(self, agent: Steered, journal_writer: JournalWriter, observer: FleetObserver) -> None:
        self._agent, self._journal_writer, self._observer = agent, journal_writer, observer
        self.permit = 0
        self.tree: ModeTree | None = None
        self._name = AUTONOMOUS
        self._yes: Authorisation | None = None
        self._grip = 0, 0.0
        self._used_s = 0.0

    @property
    def name(self) -> str:
        return self._name if self.permit == self._agent.link.stops else AUTONOMOUS

    @property
    def doing(self) -> Message | None:
        return self.tree.doing if self.tree and self.name != AUTONOMOUS else None

    def enter(self, name: str, yes: Authorisation) -> None:
        self.end()
        self._name, self._yes, self.permit = name, yes, yes.proposal.permits[self._agent.robot.id]
        mode = self._agent.robot.kind.mode(name)
        self.tree = cast(ModeTree, mode.tree(self)) if mode else None
        self.mark_used()

    def end(self) -> None:
        self.pause()
        self._name, self.tree = AUTONOMOUS, None

    def pause(self) -> None:
        if self.tree and self.tree.status != Status.INVALID:
            self.tree.stop(Status.INVALID)

    def tick(self) -> None:
        """While the robot has no job."""
        if self.name != AUTONOMOUS and (reason := self._why_over()):
            self._expire(reason)
        if self.tree is None or self.name == AUTONOMOUS:
            self.pause()
            self.tree = None
            return
        try:
            self.tree.tick_once()
        except Exception as error:
            self.tell("failure", self._leaving(msg("Its behaviour tree broke: {error}", error=repr(error))))
            self.end()
            raise

    def steer(self, stick: Stick, operator: str) -> Message | None:
        """In keyboard mode. Why not, if the velocity did not go out."""
        scene, pilot = self.scene(), self._confirmed.by
        elsewhere = stick.console != self._grip[0] and scene.now_s - self._grip[1] < GRIP_S
        if operator != pilot or elsewhere:
            return msg("{pilot} has control of {robot}.", pilot=pilot, robot=scene.robot.id)
        command = velocity(stick, scene)
        if isinstance(command, Message):
            return command
        if stick.life_s <= 0:
            return None
        self._grip = stick.console, scene.now_s
        self.mark_used()
        return self._send(command)

    def mark_used(self) -> None:
        """Start the mode's idle time again."""
        self._used_s = self.scene().now_s

    @property
    def camera_feed(self) -> CameraFeed:
        return self._agent.camera_feed

    def scene(self) -> Scene:
        return self._agent.scene()

    def barred(self) -> Message | None:
        if self.name == AUTONOMOUS:
            return msg("It was stopped.")
        return UNWRITABLE if self._journal_writer.fault else None

    def drive(self, stick: Stick) -> Message | None:
        command = self.barred() or velocity(stick, self.scene())
        if isinstance(command, Message):
            return command
        return self._send(command) if stick.life_s > 0 else None

    def halt(self) -> None:
        self._agent.link.halt()

    def rest(self, skill: str, why: Message) -> bool:
        return self._observer.rest_requested(Action(self._agent.robot.id, skill), why, self._confirmed)

    def note(self, line: Message) -> None:
        self._journal_writer.write_soon(
            "note", STATION, f"{self._name}: {line}", self._agent.robot.id, self._confirmed.proposal.id
        )

    def tell(self, kind: str, line: Message) -> None:
        self._observer.tell(kind, line, self._confirmed.proposal.intent.language)

    def _send(self, command: Command) -> Message | None:
        """Send one velocity. Return the reason if another robot is in its way, else None."""
        result = self._agent.drive(command)
        other = result.result().in_the_way if result.done() else ""
        return msg("{robot} is in the way.", robot=other) if other else None

    def _why_over(self) -> Message | None:
        presence, idle_s = self._confirmed.presence, self._agent.robot.limits.idle_s
        if presence is None or presence.ended:
            return CONSOLE_LEFT
        if self.scene().now_s - self._used_s >= idle_s:
            return msg("It has not been steered for {seconds:g} s.", seconds=idle_s)
        return self.tree.over if self.tree else None

    def _expire(self, reason: Message) -> None:
        robot, line = self._agent.robot.id, self._leaving(reason)
        self.end()
        self.halt()
        self._journal_writer.write_soon("note", STATION, line, robot, self._confirmed.proposal.id)
        self.tell("notice", line)

    def _leaving(self, reason: Message) -> Message:
        robot = self._agent.robot.id
        return msg("{robot} has left {mode} mode. {reason}", robot=robot, mode=Message(self._name), reason=reason)

    @property
    def _confirmed(self) -> Authorisation:
        assert self._yes is not None
        return self._yes
