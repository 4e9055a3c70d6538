"""Calls the services, topics and actions to which the site file maps a skill."""

from collections.abc import Sequence
from concurrent.futures import Future
from typing import TypeVar

from robots.core.action import Aborted
from robots.drivers.errand import Errand
from robots.drivers.ros.bridge import Bridge
from robots.drivers.ros.connection import Connection
from robots.drivers.ros.goals import ActionClient, outcome_of
from robots.drivers.ros.localization import Localization
from robots.drivers.ros.options import Call, filled

COMPLAINT_S = 0.3
"""How long the bridge's error about a message may take to arrive through the robot's log."""
T = TypeVar("T")


class CallRunner:
    """Makes the calls of one command, and waits for each."""

    def __init__(self, errand: Errand, bridge: Bridge, goals: ActionClient, localization: Localization) -> None:
        self._errand, self._bridge, self._goals, self._localization = errand, bridge, goals, localization

    def run(self, calls: Sequence[Call], mark: str = "", value: str | float = "") -> None:
        """Make the calls in turn, with `value` where their arguments have `mark`. Raises `Aborted` when one fails."""
        for call in calls:
            args: object = filled(call.args, mark, value) if mark else call.args
            connection = self._bridge.calls.free()
            self._errand.check()
            if call.service:
                self._serve(connection, call, args)
            elif call.action:
                self._act(call, args)
            else:
                self._publish(connection, call, self._initial_pose() if call.initial_pose else args)

    def _serve(self, connection: Connection, call: Call, args: object) -> None:
        answer = self._awaited(self._bridge.call(connection, call.name, args, call.seconds), connection, call)
        outcome = outcome_of(answer.get("values"))
        if answer.get("result") is not True or not outcome.success:
            raise _failed(call, outcome.message)

    def _act(self, call: Call, args: object) -> None:
        goal = self._goals.act(call.name, call.type or "", args)
        ending = self._awaited(goal.ending, goal.connection, call)
        if ending.status not in (self._bridge.dialect.succeeded, None) or not ending.outcome.success:
            raise _failed(call, ending.outcome.message)

    def _publish(self, connection: Connection, call: Call, message: object) -> None:
        self._bridge.publish(connection, call.name, message)
        self._awaited(self._bridge.receipt(connection), connection, call)
        if self._errand.comes_true(lambda: self._bridge.error_for(call.name), COMPLAINT_S):
            raise Aborted(f"{call.name} failed{self._bridge.error_for(call.name)}")

    def _initial_pose(self) -> object:
        if (pose := self._localization.sure_pose) is None:
            raise Aborted("it has not been sure of its pose since it connected; set that by hand")
        return self._bridge.dialect.initial_pose(self._bridge.options.map_frame, pose)

    def _awaited(self, answer: Future[T], connection: Connection, call: Call) -> T:
        late = f"{call.name} did not answer within {call.seconds:g} s"
        self._errand.until(lambda: answer.done() or connection.problem, call.seconds, late)
        if not answer.done():
            raise Aborted("the link was lost")
        return answer.result()


def _failed(call: Call, why: str) -> Aborted:
    return Aborted(f"{call.name} failed" + f": {why.strip()[:300]}" * bool(why.strip()))
