"""Puts Spot on a dock and takes it off again, through its docking service."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from bosdyn.api.docking import docking_pb2
from bosdyn.api.docking.docking_pb2 import DockingCommandFeedbackResponse as Feedback
from bosdyn.api.docking.docking_pb2 import DockState

from grids.frame import Position
from grids.grid import Cell
from robots.core.action import Aborted
from robots.drivers.errand import Errand
from robots.drivers.spot.control import LeaseControl
from robots.drivers.spot.errors import status_words
from robots.drivers.spot.options import DOCK_S
from robots.drivers.spot.session import CALL_S, Session
from robots.site.robot import Robot

POLL_S = 0.2
LASTS_S = 5.0
"""How long Spot goes on with a docking command after the station last asked how it is going."""


class SpotDocking:
    """Knows which of the site's docks Spot is at. Its methods raise `Aborted` and the SDK's errors."""

    def __init__(self, robot: Robot, session: Session, control: LeaseControl) -> None:
        self._session, self._control = session, control
        self.take_up(robot)
        self._turn = threading.Lock()
        """Held for a whole manoeuvre, so that no older answer about the dock overwrites what that has found."""
        self.cell: Cell | None = None
        """The charger's cell, while Spot is on its dock or on the way between the two."""

    def take_up(self, robot: Robot) -> None:
        self._cells = {dock_id: robot.zone.places[name].cell for name, dock_id in robot.options.docks.items()}

    def look(self) -> None:
        """Ask whether Spot is on a dock, where the tablet may have put it."""
        if self._cells and self._turn.acquire(blocking=False):
            try:
                self._look()
            finally:
                self._turn.release()

    def dock(self, errand: Errand, position: Position, is_charging: Callable[[], bool]) -> None:
        """Go onto the dock of the charger that Spot stands at. It sits down there, and switches its motors off."""
        dock_id = min(self._cells, key=lambda dock_id: math.dist(position, self._cells[dock_id]))
        if math.dist(position, self._cells[dock_id]) >= 1:
            raise Aborted("it is not at a charger")
        with self._manoeuvre(self._cells[dock_id]):
            self._carry_out(errand, dock_id, docking_pb2.PREP_POSE_USE_POSE, Feedback.STATUS_DOCKED)
            errand.until(is_charging, DOCK_S, "it is not charging")

    def undock(self, errand: Errand, settle: Callable[[], None]) -> None:
        """Stand up, with the motors on, and step off the dock. `settle` waits for a state that shows it."""
        with self._manoeuvre(self.cell):
            self._carry_out(errand, 0, docking_pb2.PREP_POSE_UNDOCK, Feedback.STATUS_AT_PREP_POSE)
            settle()

    @contextmanager
    def _manoeuvre(self, cell: Cell | None) -> Iterator[None]:
        """After a failure, the next `look` finds out where Spot was left."""
        with self._turn:
            self.cell = cell
            yield
            self._look()

    def _look(self) -> None:
        state = self._session.clients.docking.get_docking_state(timeout=CALL_S)
        self.cell = self._cells.get(state.dock_id) if state.status == DockState.DOCK_STATUS_DOCKED else None

    def _carry_out(self, errand: Errand, dock_id: int, how: Any, wanted: Any) -> None:
        client, session = self._session.clients.docking, self._session
        command_id = self._control.send_docking(dock_id, how, errand, LASTS_S)

        def has_ended() -> bool:
            errand.wait(POLL_S)
            self._control.require()
            status = client.docking_command_feedback_full(command_id, session.stamp(LASTS_S), timeout=CALL_S).status
            if status not in (wanted, Feedback.STATUS_IN_PROGRESS):
                raise Aborted(f"its docking failed ({status_words(Feedback.Status, status)})")
            return bool(status == wanted)

        errand.until(has_ended, 2 * DOCK_S, "its docking did not end in time")
