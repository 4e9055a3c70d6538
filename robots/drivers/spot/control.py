"""The right to command a Spot: its lease, and the keepalive policy that sits it down if the station falls silent.

No lease is ever taken by force, and no one's e-stop endpoint or policy is touched.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from bosdyn.api import power_pb2
from bosdyn.client import exceptions, keepalive, lease, power, robot_command

from robots.core.action import Aborted
from robots.core.recording import Level
from robots.drivers.errand import Errand
from robots.drivers.remote import LinkDown
from robots.drivers.running_time import running_s
from robots.drivers.spot.errors import describe, status_words
from robots.drivers.spot.options import SpotOptions
from robots.drivers.spot.session import CALL_S, CLIENT, Session

POWER_ON_S = 20.0
_AT_REST = (robot_command.NotPoweredOnError, robot_command.BehaviorFaultError, robot_command.DockedError)


class LeaseControl:
    """Holds Spot's lease and sends commands under it, from any thread. It raises `Aborted` and the SDK's errors."""

    def __init__(self, session: Session, options: SpotOptions, log: Callable[[Level, str, str], None]) -> None:
        self._session, self._options, self._log = session, options, log
        self._lock = threading.Lock()
        self._granted: Any = None
        self._latest: Any = None
        self._policy_id: int | None = None
        self._why_not = "the station does not have control"
        self.goal_until_s = 0.0
        """Until when the robot may be pursuing a goal of ours, even if it stands still."""

    @property
    def held(self) -> bool:
        return self._granted is not None

    def require(self) -> None:
        """Raise `Aborted` unless the station holds the lease."""
        if not self.held:
            raise Aborted(self._why_not)

    def listed(self) -> Any:
        """Ask the robot who holds the lease on its body."""
        resources = self._session.clients.lease.list_leases(timeout=CALL_S)
        if (body := next((each for each in resources if each.resource == "body"), None)) is None:
            raise Aborted("it does not say who has control")
        return body

    def refuse_if_owned(self) -> None:
        """Raise `Aborted` if another client holds the lease."""
        body = self.listed()
        owner = body.lease_owner
        if not (owner.client_name or owner.user_name):
            return
        if not body.is_stale:
            raise Aborted(_owned_by(owner))
        # The robot would hand over a stale lease, but its owner may only have walked out of range.
        if not (owner.client_name.startswith(CLIENT) or self._options.take_stale_lease):
            raise Aborted(f"{_owned_by(owner)}. It has gone silent; see `take_stale_lease` if it cannot come back")

    def take(self, errand: Errand) -> None:
        """Acquire the lease and add the keepalive policy. Call this only for a command that a person has confirmed."""
        if not self.held:
            self.refuse_if_owned()
            errand.check()
            try:
                granted = self._session.clients.lease.acquire(timeout=CALL_S)
            except lease.ResourceAlreadyClaimedError as claimed:
                raise Aborted(_owned_by(claimed.response.lease_owner)) from None
            with self._lock:
                self._granted, self._latest = granted, granted.create_sublease(self._session.name)
                self._policy_id = None
            self._log(Level.INFO, "control", "The station has control")
        if self._policy_id is None:
            self._add_policy()

    def check_in(self) -> None:
        """Renew the lease and the keepalive policy."""
        clients, latest, policy_id = self._session.clients, self._latest, self._policy_id
        if latest is None:
            return
        with suppress(exceptions.LeaseUseError), self._watching_the_lease():
            clients.lease.retain_lease(latest, timeout=CALL_S)
        if policy_id is not None:
            try:
                clients.keepalive.check_in(policy_id, timeout=CALL_S)
            except keepalive.InvalidPolicyError:
                if self._policy_id == policy_id:
                    self._policy_id = None

    def release(self) -> None:
        """Return the lease. The keepalive policy is tied to it, and goes too."""
        if granted := self._granted:
            self._drop("the station does not have control")
            self._session.clients.lease.return_lease(granted, timeout=CALL_S)

    def send(self, command: Any, errand: Errand | None, lasts_s: float = 0.0) -> int:
        """Send a command and return its id. The robot drops a goal or a velocity by itself after `lasts_s`."""
        proto = self._next_lease(errand)
        if lasts_s:
            mobility = command.synchronized_command.mobility_command
            request = getattr(mobility, mobility.WhichOneof("command"))
            request.end_time.CopyFrom(self._session.stamp(lasts_s))
            self.goal_until_s = max(self.goal_until_s, time.monotonic() + lasts_s)
        with self._watching_the_lease():
            return int(self._session.clients.command.robot_command(command, lease=proto, timeout=CALL_S))

    def send_docking(self, dock_id: int, how: Any, errand: Errand, lasts_s: float) -> int:
        """Send a docking command and return its id. The robot drops it by itself after `lasts_s`."""
        session, proto = self._session, self._next_lease(errand)
        with self._watching_the_lease():
            send = session.clients.docking.docking_command
            return int(send(dock_id, session.clock_id, session.stamp(lasts_s), how, proto, timeout=CALL_S))

    def stop(self) -> None:
        """Send a stop, unless another client controls the robot. Raises only `LinkDown`."""
        try:
            with suppress(Aborted, *_AT_REST):
                self.send(robot_command.RobotCommandBuilder.stop_command(), None)
        except exceptions.Error as error:
            raise LinkDown(describe(error)) from None
        self.goal_until_s = 0.0

    def clear_fault(self, fault_id: int, errand: Errand) -> None:
        with self._watching_the_lease():
            self._session.clients.command.clear_behavior_fault(fault_id, self._next_lease(errand), timeout=CALL_S)

    def power_on(self, errand: Errand) -> None:
        client, request = self._session.clients.power, power_pb2.PowerCommandRequest.REQUEST_ON_MOTORS
        try:
            with self._watching_the_lease():
                response = client.power_command(request, self._next_lease(errand), timeout=CALL_S)
        except power.KeepaliveMotorsOffError:
            raise Aborted(self._overdue_policies()) from None
        status, deadline_s = response.status, running_s() + POWER_ON_S
        while status == power_pb2.STATUS_IN_PROGRESS and running_s() < deadline_s:
            errand.wait(0.1)
            status = client.power_command_feedback(response.power_command_id, timeout=CALL_S)
        if status != power_pb2.STATUS_SUCCESS:
            raise Aborted(f"its motors did not come on ({status_words(power_pb2.PowerCommandStatus, status)})")

    def _add_policy(self) -> None:
        client, name, policy = self._session.clients.keepalive, self._session.name, keepalive.Policy()
        if (granted := self._granted) is None:
            raise Aborted(self._why_not)
        policy.name = name
        policy.add_associated_lease(granted)
        policy.add_controlled_motors_off_action(self._options.sit_after_s)
        # One that was added, but whose reply was lost, would get no check-ins and cut the power in mid-route.
        orphans = [live.policy_id for live in client.get_status(timeout=CALL_S).status if live.policy.name == name]
        self._policy_id = client.modify_policy(policy, orphans, timeout=CALL_S).added_policy.policy_id

    def _overdue_policies(self) -> str:
        now_s = self._session.robot_now_s()
        overdue = [
            f"“{live.policy.name}” of {live.client_name}"
            for live in self._session.clients.keepalive.get_status(timeout=CALL_S).status
            if any(
                (action.WhichOneof("action") or "").endswith("motors_off")
                and live.last_checkin.seconds + action.after.seconds <= now_s
                for action in live.policy.actions
            )
        ]
        which = f"the keepalive policy {', '.join(overdue)}" if overdue else "a keepalive policy"
        return f"{which} keeps its motors off. Reconnect that client and have it release its motor cut authority"

    def _next_lease(self, errand: Errand | None) -> Any:
        """Make a newer lease for each command, so that the robot refuses one that a later stop overtook on the way."""
        with self._lock:
            self.require()
            if errand:
                errand.check()
            self._latest = self._latest.create_newer()
            return self._latest.lease_proto

    @contextmanager
    def _watching_the_lease(self) -> Iterator[None]:
        """Notice from a call's error that the lease is lost, and then drop it and raise `Aborted`."""
        granted = self._granted
        try:
            yield
        except exceptions.LeaseUseError as error:
            result = error.lease_use_result
            if granted is None or granted is not self._granted:
                raise Aborted(self._why_not) from None
            mine = list(granted.lease_proto.sequence)
            overtaken = result.status == result.STATUS_OLDER and result.latest_known_lease.sequence[: len(mine)] == mine
            if overtaken or result.status == result.STATUS_UNKNOWN:
                raise
            taken = result.owner.client_name not in ("", self._session.name)
            self._drop(
                f"{_name(result.owner)} has taken control" if taken else "it has withdrawn the station's control"
            )
            self._log(Level.WARN, "control", f"Control lost: {self._why_not}")
            raise Aborted(self._why_not) from None

    def _drop(self, why: str) -> None:
        with self._lock:
            self._why_not, self.goal_until_s = why, 0.0
            self._granted = self._latest = self._policy_id = None


def _name(owner: Any) -> str:
    user = f" (user {owner.user_name})" if owner.user_name else ""
    return f"{owner.client_name or 'another client'}{user}"


def _owned_by(owner: Any) -> str:
    if owner.client_name.startswith(CLIENT):
        return f"the station {_name(owner)} has control; if that has ended, try again in a few seconds"
    return f"{_name(owner)} has control; release it there first"
