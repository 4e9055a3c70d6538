"""What a person does about alerts: acknowledges them, shelves them, or takes their robot out of service."""

from collections.abc import Sequence

from agents.alerts.board import OutOfService
from agents.alerts.health_monitor import HealthMonitor
from agents.alerts.lifecycle import HAZARD, LEAST_SHELF_MINUTES, MOST_SHELF_MINUTES, Alert, Shelf
from agents.execution.fleet import Fleet
from agents.execution.run import Work
from agents.safety.proposals import Proposals
from memory.journal import Entry
from robots.core.clock import Clock
from robots.core.message import Message, msg
from robots.core.text import did_you_mean, plain

MOST_REASON = 200
_NOT_KEPT = " The journal cannot be written, so a restart may undo this."


class AlertActionRefused(Exception):
    """An operator's action on an alert cannot be done. The text says why, for that operator."""


class AlertActions:
    """Carries out operators' actions on alerts, and returns a line for every console.

    Only the station's loop calls it.
    """

    def __init__(self, health: HealthMonitor, fleet: Fleet, proposals: Proposals[Work], clock: Clock) -> None:
        self._board, self._record = health.board, health.record
        self._fleet, self._proposals, self._clock = fleet, proposals, clock
        self.restore_outages()

    def restore_outages(self) -> None:
        """Bar each robot that the board has as out of service, at the start and when robots have joined."""
        for outage in self._board.out_of_service():
            self._fleet.agents[outage.robot].out_of_service = _refusal(outage)

    def acknowledge(self, ids: Sequence[int], who: str) -> None:
        self._board.acknowledge(ids, who)
        self._record.write()

    def shelve(self, ids: Sequence[int], minutes: float, why: str, who: str) -> str:
        if not LEAST_SHELF_MINUTES <= minutes <= MOST_SHELF_MINUTES:
            raise AlertActionRefused(f"An alert is shelved for {LEAST_SHELF_MINUTES} to {MOST_SHELF_MINUTES} minutes.")
        shelf = Shelf(who, checked_reason(why), self._clock.now() + minutes * 60)
        if not (alerts := self._board.shelve(ids, shelf)):
            hazards = [alert for alert in self._board.listed() if alert.id in ids and alert.topic == HAZARD]
            raise AlertActionRefused("A hazard cannot be shelved." if hazards else "That alert is no longer open.")
        return self._kept(f"{who} shelved {_named(alerts)} for {minutes:g} min: {shelf.why}.")

    def unshelve(self, ids: Sequence[int], who: str) -> str:
        if not (alerts := self._board.unshelve(ids, who, self._clock.now())):
            raise AlertActionRefused("That alert is not shelved.")
        return self._kept(f"{who} took {_named(alerts)} off the shelf.")

    def take_out(self, robot: str, why: str, who: str) -> str:
        if earlier := self._outage(robot):
            raise AlertActionRefused(str(_refusal(earlier)))
        outage = OutOfService(robot, who, checked_reason(why), self._clock.now())
        self._fleet.agents[robot].take_out(_refusal(outage))
        self._proposals.withdraw_for([robot], "the robot is out of service")
        self._record.add(Entry(outage.since_s, "out_of_service", who, outage.why, robot))
        self._board.take_out(outage)
        return self._kept(f"{who} took {robot} out of service: {outage.why}.")

    def put_back(self, robot: str, who: str) -> str:
        if self._outage(robot) is None:
            raise AlertActionRefused(f"{robot} is in service already.")
        self._record.add(Entry(self._clock.now(), "in_service", who, "back in service", robot))
        self._board.put_back(robot, self._clock.now())
        self._fleet.agents[robot].out_of_service = None
        return self._kept(f"{who} put {robot} back in service.")

    def _outage(self, robot: str) -> OutOfService | None:
        if robot not in self._fleet.agents:
            raise AlertActionRefused(
                f"There is no robot “{robot[:40]}”. {did_you_mean(robot[:40], self._fleet.agents)}"
            )
        return self._board.outage(robot)

    def _kept(self, line: str) -> str:
        return line if self._record.write() else line + _NOT_KEPT


def checked_reason(why: str) -> str:
    """Return an operator's reason as one plain line. Raises `AlertActionRefused` if it is empty or too long."""
    if len(why) > MOST_REASON or not (reason := " ".join(plain(why).split()).rstrip(". ")):
        raise AlertActionRefused(
            f"Give a reason, of at most {MOST_REASON} characters: the next supervisor will read it."
        )
    return reason


def _refusal(outage: OutOfService) -> Message:
    return msg(
        "{robot} is out of service: {who} took it out ({why}). Put it back in service first.",
        robot=outage.robot,
        who=outage.who,
        why=outage.why,
    )


def _named(alerts: Sequence[Alert]) -> str:
    return f"“{alerts[0].robot} {alerts[0].text}”" if len(alerts) == 1 else f"{len(alerts)} alerts"
