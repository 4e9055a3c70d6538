"""What a behaviour may touch. Each tree gets its own rig; there is no shared blackboard."""

from concurrent.futures import Future
from typing import Protocol

from grids.grid import Cell
from robots.core.action import Action, Command, Result
from robots.core.message import Message
from robots.site.robot import Scene, Step
from robots.skills.camera_feed import CameraFeed


class Ledger(Protocol):
    """Keeps the record of a mission's inner steps."""

    @property
    def awaits_person(self) -> bool: ...

    def begin(self, step: Step) -> Message | None:
        """Journals its dispatch. Why it must not be sent, if that failed."""

    def end(self, failure: Message | None) -> None: ...

    def allowance_s(self, step: Step) -> float | None: ...

    def bookmark(self, place: Action) -> None:
        """Told the order that would take the mission up from here."""

    def tell(self, kind: str, line: Message) -> None: ...


class Rig(Protocol):
    @property
    def ledger(self) -> Ledger: ...

    @property
    def camera_feed(self) -> CameraFeed: ...

    def scene(self) -> Scene:
        """The robot as it is now."""

    def send(self, command: Command) -> Future[Result]: ...

    def halt(self) -> None: ...

    def succeeded(self, command: Command) -> None:
        """Told once of each command that the robot completed."""

    def blocked(self, cell: Cell) -> None:
        """Told of a cell on the robot's route that it cannot enter."""

    def suggest(self, order: Action) -> None:
        """Have this order put to the operator on a card, once the running job has failed."""

    def verdict(self) -> bool | None:
        """Whether a person has marked the current step done or failed."""
