"""The interface through which a behaviour reaches its robot. Each tree gets its own; there is no shared blackboard."""

from concurrent.futures import Future
from typing import Protocol

from grids.grid import Cell
from robots.core.action import Action, Command, Result
from robots.core.message import Message
from robots.site.robot import Scene, Step
from robots.skills.camera_feed import CameraFeed


class MissionRecorder(Protocol):
    """Keeps the record of a mission's inner steps."""

    @property
    def awaits_person(self) -> bool: ...

    def begin(self, step: Step) -> Message | None:
        """Journal a step's dispatch. Return why it must not be sent, if that failed."""

    def end(self, failure: Message | None) -> None: ...

    def allowance_s(self, step: Step) -> float | None: ...

    def bookmark(self, place: Action) -> None:
        """Note the order that would take the mission up from here."""

    def tell(self, kind: str, line: Message) -> None: ...


class Rig(Protocol):
    """All that a skill's tree may read of its robot, and do with it."""

    @property
    def ledger(self) -> MissionRecorder: ...

    @property
    def camera_feed(self) -> CameraFeed: ...

    @property
    def traffic_s(self) -> float:
        """The time that waits and detours in traffic have added to the robot's work, since the station started."""

    def scene(self) -> Scene:
        """Return the robot as it is now."""

    def send(self, command: Command) -> Future[Result]: ...

    def halt(self) -> None: ...

    def succeeded(self, command: Command) -> None:
        """Report a command that the robot has completed, once."""

    def blocked(self, cell: Cell) -> None:
        """Report a cell on the robot's route that it cannot enter."""

    def suggest(self, order: Action) -> None:
        """Have this order put to the operator on a card, once the running job has failed."""

    def verdict(self) -> bool | None:
        """Return whether a person has marked the current step done or failed, or None if nobody has yet."""
