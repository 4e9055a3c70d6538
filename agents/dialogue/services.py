"""The parts of the station that every operator's dialogue session shares."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Protocol

from agents.alerts.lifecycle import Alert
from agents.alerts.operator_actions import AlertActionRefused, AlertActions
from agents.dispatch.control import JobControl
from agents.dispatch.dispatcher import Dispatcher
from agents.execution.fleet import Fleet
from agents.execution.run import Work
from agents.incidents.focus import FollowUpReader
from agents.jobs import JobState
from agents.journal_writer import JournalWriter
from agents.language.meaning import Interpreter, KeepOut, ShiftCommand
from agents.language.records import Records
from agents.safety.card_text import named
from agents.safety.proposals import Proposals
from agents.worker import Worker
from memory.journal import Entry
from robots.core.clock import Clock
from robots.core.message import Message, msg
from robots.site.model import Site


class FollowUpSource(Protocol):
    """Whatever answers an operator's words about an incident."""

    def follow_up_reader(self, card: int | None, selected: str | None, turned_s: float, who: str) -> FollowUpReader:
        """Return a function that replies, off the loop, to words about the incident that `who` has in mind."""


@dataclass
class DialogueServices:
    """What a dialogue session needs from its station. `site` and `understanding` change with the site file."""

    site: Site
    clock: Clock
    fleet: Fleet
    proposals: Proposals[Work]
    journal_writer: JournalWriter
    understanding: Interpreter
    worker: Worker
    follow_ups: FollowUpSource
    alerts: Callable[[], tuple[Alert, ...]]
    shift: Callable[[], Sequence[Entry]]
    records: Callable[[], Records]
    dispatcher: Dispatcher
    job_control: JobControl
    alert_actions: AlertActions

    def record_stop(self, robots: Collection[str], operator: str) -> None:
        self.fleet.record_stop(robots, operator)
        self.proposals.withdraw_for(robots, "a stop")

    def jobs_after_stop(self, robots: Collection[str], operator: str, *, cancel: bool) -> list[Message]:
        """Say what became of the stopped robots' jobs. A cancel is final, so it must be clear which job is meant."""
        agents = self.fleet.agents
        in_hand = {robot: job for robot in robots if robot in agents and (job := agents[robot].in_hand)}
        missions = {robot: job for robot, job in in_hand.items() if job.edition}
        if cancel and len(meant := missions or in_hand) == 1:
            ((robot, job),) = meant.items()
            self.fleet.runner.cancel(job, msg("{operator} cancelled it.", operator=operator), operator)
            return [msg("The mission of {robot} is cancelled: {title}.", robot=robot, title=job.title)]
        lines = [msg("The mission of {robot} is paused: {title}.", robot=r, title=j.title) for r, j in missions.items()]
        if len(lines) > 1:
            lines.append(msg("Name the robot to resume or cancel its mission."))
        elif lines:
            lines.append(msg("Say “resume the mission” or “cancel the mission”."))
        stopped = frozenset(robots)
        suspended = (job for job in self.fleet.board.open.values() if job.state is JobState.SUSPENDED)
        others = [j for j in suspended if not stopped.isdisjoint([j.robot] if j.robot else j.robots) and not j.edition]
        if others:
            lines.append(msg("Jobs suspended: {count}.", count=len(others)))
        if laden := [robot for robot, job in in_hand.items() if job.has_load]:
            lines.append(msg("Loads aboard: {robots}.", robots=named(laden)))
        return lines

    def keep_out(self, order: KeepOut, operator: str) -> Message:
        """Close or open an area, and return the reply."""
        keep_outs = self.fleet.keep_outs
        if not order.lift:
            return keep_outs.add(order.zone, order.cells, operator, order.reason, order.for_s)
        if order.area is not None:
            return keep_outs.lift_area(order.zone, order.area, operator)
        return keep_outs.lift(order.zone, order.cells, operator)

    def shift_command(self, command: ShiftCommand, operator: str) -> Message:
        """Carry out a command, and return the reply. A note is written by the console's session."""
        try:
            match command.name:
                case "acknowledge":
                    waiting = (alert for alert in self.alerts() if not alert.acknowledged_by)
                    ids = [alert.id for alert in waiting if alert.robot in command.robots or not command.robots]
                    self.alert_actions.acknowledge(ids, operator)
                    return msg("Alerts acknowledged: {count}.", count=len(ids))
                case "out_of_service":
                    self.alert_actions.take_out(command.robots[0], command.text or "no reason was given", operator)
                    return msg("{robot} is out of service.", robot=command.robots[0])
                case "in_service":
                    self.alert_actions.put_back(command.robots[0], operator)
                    return msg("{robot} is back in service.", robot=command.robots[0])
        except AlertActionRefused as refusal:
            return msg("{text}", text=str(refusal))
        if command.name == "note":
            return msg("Asked to keep that note for the handover.")
        return msg("No incident is open to talk about.")

    def mark(self, robot: str | None, selected: str | None, operator: str, *, done: bool) -> Message:
        """Mark the step that waits for a person as done or failed, and return the reply."""
        waiting = {name: a.doing for name, a in self.fleet.agents.items() if a.doing and a.doing.skill.by_person}
        if robot is None and len(waiting) > 1 and selected not in waiting:
            return msg("Steps wait on {robots}. Name the robot.", robots=list(waiting))
        robot = robot or (selected if selected in waiting else next(iter(waiting), None))
        if robot not in waiting:
            return msg("No step is waiting for a person.")
        step = waiting[robot]
        self.journal_writer.write("note", operator, f"{step.title}: marked {'done' if done else 'failed'}", robot)
        self.fleet.agents[robot].mark(done=done)
        if done:
            return msg("{robot}: marked as done: {step}.", robot=robot, step=step.title)
        return msg("{robot}: marked as failed: {step}.", robot=robot, step=step.title)
