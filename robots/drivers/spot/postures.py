"""Stands Spot up, with all that has to come first, and sits it down."""

from collections.abc import Callable
from contextlib import suppress

from bosdyn.client import exceptions
from bosdyn.client.robot_command import RobotCommandBuilder

from robots.core.action import Aborted
from robots.drivers.errand import Errand
from robots.drivers.spot.control import LeaseControl
from robots.drivers.spot.docking import SpotDocking
from robots.drivers.spot.options import SELF_RIGHT_S
from robots.drivers.spot.session import CALL_S, Session
from robots.drivers.spot.telemetry import SpotReading

POSTURE_S = 10.0
POLL_S = 0.1


class Postures:
    """Carries out `stand` and `sit`."""

    def __init__(
        self, session: Session, control: LeaseControl, docking: SpotDocking, reading: Callable[[], SpotReading]
    ) -> None:
        self._session, self._control, self._docking, self._reading = session, control, docking, reading

    def stand(self, errand: Errand) -> None:
        """Take the lease, power on, clear faults, self-right if need be, and stand. From a dock, it steps off."""
        if estops := self._reading().estops:
            raise Aborted(f"an emergency stop is engaged ({', '.join(estops)}); release it where it was set")
        self._control.take(errand)
        reading = self._reading()
        if not reading.powered:
            self._power_on(errand)
        for fault_id in reading.behavior_faults:
            self._control.clear_fault(fault_id, errand)
        if self._docking.cell:
            self._docking.undock(errand, lambda: self._await(errand, "standing", "it did not get up"))
            return
        if reading.fallen:
            self._self_right(errand)
        self._control.send(RobotCommandBuilder.synchro_stand_command(), errand)
        self._await(errand, "standing", "it did not get up")

    def sit(self, errand: Errand, *, heard: bool) -> None:
        """Sit the robot down. This never takes the lease, because the station also orders it with no one's yes."""
        if heard and self._reading().posture == "sitting":
            return
        if heard and not self._control.held:
            self._control.refuse_if_owned()
            raise Aborted("the station does not have control; `stand`, a move or a turn takes it")
        self._control.send(RobotCommandBuilder.synchro_sit_command(), errand)
        self._await(errand, "sitting", "it was not seen to sit down")

    def _power_on(self, errand: Errand) -> None:
        try:
            self._control.power_on(errand)
        except (Aborted, exceptions.ResponseError):
            # It has refused. The remedy is often on the tablet, which should then find the robot free.
            if not errand.cancelled and not self._reading().powered:
                with suppress(exceptions.Error):
                    self._control.release()
            raise

    def _self_right(self, errand: Errand) -> None:
        command_id = self._control.send(RobotCommandBuilder.selfright_command(), errand)

        def righted() -> bool:
            errand.wait(POLL_S)
            self._control.require()
            response = self._session.clients.command.robot_command_feedback(command_id, timeout=CALL_S)
            feedback = response.feedback.full_body_feedback.selfright_feedback
            return bool(feedback.status == feedback.STATUS_COMPLETED)

        errand.until(righted, SELF_RIGHT_S, "it could not right itself")

    def _await(self, errand: Errand, posture: str, otherwise: str) -> None:
        def there() -> bool:
            self._control.require()
            return (reading := self._reading()).posture == posture and not reading.moving

        if not errand.comes_true(there, POSTURE_S):
            raise Aborted(self._reading().trouble or otherwise)
