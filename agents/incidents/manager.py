"""Drives each incident through its state machine: diagnose, propose, observe each attempt, store the case."""

import math
from collections.abc import Callable, Collection
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

from agents.alerts.health_monitor import HealthMonitor
from agents.alerts.lifecycle import HAZARD, HELP, LINK, TOPICS, Alert
from agents.execution.fleet import Fleet
from agents.execution.run import Work
from agents.incidents import lifecycle
from agents.incidents.analysis import FOR_PEOPLE
from agents.incidents.cameras.scheduler import CameraScheduler
from agents.incidents.findings import SUPERVISOR, Brief, Diagnosis, FollowUp, Outcome
from agents.incidents.focus import FollowUpReader, IncidentFocus
from agents.incidents.hazard_holds import HazardHolds
from agents.incidents.incident import Incident, IncidentListener
from agents.incidents.lifecycle import AttemptProgress, IncidentPhase, RecoveryVerdict
from agents.incidents.reanalysis import kind_of, kinds_of_line
from agents.incidents.recovery_proposals import RecoveryProposals
from agents.incidents.solver.task import EMERGENCIES
from agents.incidents.supervisor import Supervisor
from agents.incidents.wording import HOW_TO_RELEASE, cause_name
from agents.journal_writer import JournalWriter
from agents.safety.proposal import Proposal
from agents.worker import Worker
from robots.core.clock import LoopClock
from robots.core.message import msg
from robots.core.recording import Recording
from robots.site.robot import Scene, Step
from robots.skills.check import Refusal

OPENING = tuple(name for name, topic in TOPICS.items() if topic.opens_incident)
"""The topics of the alerts that open an incident."""
READ_LOGS_EVERY_S = 2.0
READ_RECORDS_S = 1000
"""A capture takes the loop's time, so the logs of a robot that writes much are read less often."""


@dataclass(eq=False)
class IncidentManager:
    """Opens, advances and closes incidents, by the events of `lifecycle`. Only the station's loop calls it."""

    supervisor: Supervisor
    health: HealthMonitor
    fleet: Fleet
    proposals: RecoveryProposals
    holds: HazardHolds
    cameras: CameraScheduler
    journal_writer: JournalWriter
    worker: Worker
    clock: LoopClock
    listener: IncidentListener

    def __post_init__(self) -> None:
        self.open: dict[str, Incident] = {}
        self._numbers = count(self.journal_writer.journal.last_number("incident") + 1)
        self._focus = IncidentFocus(self.supervisor, self.open, self.clock)

    @property
    def latest(self) -> Incident | None:
        """The incident that the operators last heard of."""
        return self._focus.latest

    def tick(self) -> None:
        for robot, incident in list(self.open.items()):
            self._replan_for_preferences(incident)
            chatters = incident.work is None and any(self.health.board.chatters(robot, t) for t in (HELP, LINK))
            well = self._is_well(robot) and not chatters
            if incident.phase is IncidentPhase.WAITING and not well:
                self._read_logs_for_news(incident)
            out_of_ideas = incident.attempts and incident.diagnosis and not incident.diagnosis.plan.attempts
            if incident.phase is IncidentPhase.WAITING and out_of_ideas and not well:
                self._close(incident, "failed")
            elif not self.fleet.agents[robot].excused:
                self._observe(incident, well=well)

    def alert_raised(self, alert: Alert) -> None:
        """Open an incident for the alert, or diagnose the robot's open one again if the alert is news."""
        if alert.topic not in OPENING:
            return
        if (incident := self.open.get(alert.robot)) is None:
            agent, number = self.fleet.agents[alert.robot], next(self._numbers)
            agent.in_incident = True
            if not (agent.coming_to_rest or agent.hazard):
                agent.end_run("failed", msg("It called for help: {alert}.", alert=alert.text))
            brief = Brief(self.health.capture(alert.robot), agent.scene(), alert.text, number, live=True)
            self.open[alert.robot] = incident = Incident(number, alert.robot, brief, self.clock.now())
            self.journal_writer.write("incident", SUPERVISOR, f"opened: {alert.text}", alert.robot, number)
            self._diagnose(incident)
        elif incident.is_hazard and (alert.topic != HAZARD or self._is_known_hazard(incident, alert)):
            self._explain_alerts(incident)
        elif alert.topic == HAZARD:
            # The stop has ended whatever was under way, and no attempt of the earlier plan may follow.
            incident.state, incident.work = lifecycle.attempt_interrupted(incident.state), None
            self.proposals.withdraw(incident, "the robot reported a hazard")
            self._diagnose(incident, replace(self._fresh_brief(incident), alert=alert.text))
        elif incident.phase is IncidentPhase.WAITING and not alert.chattering:
            self._diagnose(incident, replace(self._fresh_brief(incident), alert=alert.text))

    def abandon(self, robots: Collection[str]) -> None:
        """Close the incidents of robots that leave the station, and store those with an attempt or a declined plan."""
        for incident in [self.open.pop(robot) for robot in list(self.open) if robot in robots]:
            incident.state = lifecycle.closed(incident.state, recovered=False)
            if incident.attempts or incident.state.declined:
                self._case_writer(incident, "interrupted" if incident.attempts else "declined")()

    # What operators do.

    def open_recording(self, recording: Recording, scene: Scene, operator: str) -> None:
        number = next(self._numbers)
        self.journal_writer.write("incident", operator, f"opened {recording.name}", ref=number)
        incident = Incident(number, None, Brief(recording, scene, incident=number), self.clock.now())
        self._focus.turn_to(incident, operator)
        self._diagnose(incident)

    def propose_again(self, robot: str, operator: str = "") -> int | None:
        """Return the id of the robot's recovery proposal, made afresh if the last one, or its incident, is gone."""
        if (alert := self._opening_alert(robot)) and robot not in self.open:
            self.alert_raised(alert)
        if (incident := self.open.get(robot)) is None:
            return None
        self._focus.turn_to(incident, operator)
        if not self.proposals.open_for(incident):
            self._propose(incident)
        return next(iter(self.proposals.open_for(incident)), None)

    def proposal_declined(self, proposal: Proposal, operator: str) -> None:
        for incident in self.open.values():
            if incident.number == proposal.intent.incident:
                incident.state = lifecycle.plan_declined(incident.state, operator)
                self._focus.turn_to(incident, operator)

    def release(self, robot: str, shown: str, finding: str, operator: str) -> None:
        """End a robot's hazard on an operator's word. Raises `AlertActionRefused`."""
        still_reported = self.holds.release(robot, shown, finding, operator)
        if incident := self.open.get(robot):
            incident.state = lifecycle.operator_acted(incident.state, operator)
            self.proposals.withdraw(incident, "the hazard was released")
        if still_reported:
            return
        if incident:
            self._close(incident, "recovered" if self._is_well(robot) else "interrupted")
        if other := self._opening_alert(robot):
            self.alert_raised(replace(other, text=self.fleet.agents[robot].link.state().trouble or other.text))

    def follow_up_reader(self, card: int | None, selected: str | None, turned_s: float, who: str) -> FollowUpReader:
        """Return a function that replies, off the loop, to words about the incident that `who` has in mind."""
        return self._focus.reader(card, selected, turned_s, who, self._apply_follow_up, self._apply_preferences)

    def _apply_follow_up(self, incident: Incident, follow_up: FollowUp, operator: str) -> None:
        self._focus.turn_to(incident, operator)
        self._focus.bring_up(incident)
        if follow_up.brief:
            incident.brief = incident.brief.with_operator_input(follow_up.brief)
        if follow_up.diagnosis and follow_up.diagnosis != incident.diagnosis:
            incident.state = lifecycle.plan_amended(incident.state)
            self._adopt(incident, follow_up.diagnosis)
            self._propose(incident)
        self._apply_preferences()

    def _apply_preferences(self) -> None:
        for incident in self.open.values():
            self._replan_for_preferences(incident)

    # Diagnosing. The Supervisor works off the loop, so each result is checked against what has happened meanwhile.

    def _diagnose(self, incident: Incident, brief: Brief | None = None) -> None:
        incident.state = lifecycle.diagnosis_started(incident.state)
        incident.brief, incident.preferences_version = brief or incident.brief, self.supervisor.preferences_version
        diagnose = partial(self.supervisor.diagnose, incident.brief)
        self.worker.run(diagnose, partial(self._diagnosed, incident, incident.brief))

    def _diagnosed(self, incident: Incident, brief: Brief, future: Future[Diagnosis]) -> None:
        if incident.phase is IncidentPhase.CLOSED:
            return
        if incident.brief is not brief or incident.preferences_version is not self.supervisor.preferences_version:
            self._diagnose(incident)
            return
        incident.state = lifecycle.diagnosis_finished(incident.state)
        self._adopt(incident, first := future.result())
        self._propose(incident)
        if self.supervisor.uses_model():
            refine = partial(self.supervisor.refine, incident.brief, first, partial(_is_outdated, incident, first))
            self.worker.run(refine, partial(self._refined_by_model, incident, first))

    def _refined_by_model(self, incident: Incident, first: Diagnosis, future: Future[Diagnosis]) -> None:
        if _is_outdated(incident, first):
            return
        refined = future.result()
        if replace(refined, notices=()) != replace(first, notices=()):
            self._adopt(incident, refined)
        if notices := [notice for notice in refined.notices if notice not in first.notices]:
            self._tell(incident, " ".join(notices))
        if (cause := refined.analysis.cause) in FOR_PEOPLE and cause != first.analysis.cause:
            self.proposals.withdraw(incident, f"the model found {EMERGENCIES[cause]}")
        if refined.plan.attempts != first.plan.attempts:
            self._tell_refusal(incident, self.proposals.offer_model_plan(incident))

    def _replan_for_preferences(self, incident: Incident) -> None:
        """Plan a waiting incident again if the standing preferences have changed, from whatever console or shell."""
        version, earlier = self.supervisor.preferences_version, incident.diagnosis
        if incident.phase is IncidentPhase.WAITING and earlier and incident.preferences_version is not version:
            incident.preferences_version = version
            replan = partial(self.supervisor.plan_again, incident.brief, earlier)
            self.worker.run(replan, partial(self._replanned, incident, earlier))

    def _replanned(self, incident: Incident, earlier: Diagnosis, future: Future[Diagnosis]) -> None:
        diagnosis, cards = future.result(), self.proposals.open_for(incident)
        if _is_outdated(incident, earlier):
            incident.preferences_version = None
        elif diagnosis.recall.preferences == earlier.recall.preferences:
            return
        elif diagnosis.plan.attempts == earlier.plan.attempts and len(cards) < 2:
            incident.diagnosis = diagnosis
        else:
            # The incident does not become the subject: the operator was speaking of something else.
            latest, told_s = self._focus.latest, incident.told_s
            incident.state = lifecycle.plan_amended(incident.state)
            self._adopt(incident, diagnosis)
            self.listener.told(incident, "A standing preference has changed its plan.")
            self._focus.latest, incident.told_s = latest, told_s
            if cards:
                self._propose(incident)

    def _read_logs_for_news(self, incident: Incident) -> None:
        """Check now and then whether the robot has logged something that makes the waiting plan the wrong one."""
        diagnosis, earlier, known = incident.diagnosis, incident.brief.recording, incident.known_lines
        due = self.clock.now() - incident.logs_read_s >= max(READ_LOGS_EVERY_S, len(earlier.records) / READ_RECORDS_S)
        if not due or incident.is_hazard or diagnosis is None or not diagnosis.plan.attempts:
            return
        fresh, first = self._fresh_brief(incident), diagnosis.plan.attempts[0]

        def read() -> tuple[frozenset[int], str | None]:
            old, kinds = known or kinds_of_line(earlier), kinds_of_line(fresh.recording)
            return old | kinds, None if kinds <= old else self.supervisor.second_look(fresh, diagnosis, first)

        incident.logs_read_s = math.inf
        self.worker.run(read, partial(self._logs_read, incident, fresh))

    def _logs_read(self, incident: Incident, fresh: Brief, future: Future[tuple[frozenset[int], str | None]]) -> None:
        incident.logs_read_s = self.clock.now()
        incident.known_lines, news = future.result()
        if news and incident.phase is not IncidentPhase.CLOSED:
            incident.state = lifecycle.plan_amended(incident.state)
            self._tell(incident, news)
            if incident.phase is IncidentPhase.WAITING:
                self.proposals.withdraw(incident, "the robot logged something new")
                self._diagnose(incident, incident.updated_brief(fresh.recording, fresh.scene))

    def _adopt(self, incident: Incident, diagnosis: Diagnosis) -> None:
        """Make this the incident's diagnosis: journal it, show it, hold the robot for a hazard, check the cameras."""
        incident.diagnosis, analysis = diagnosis, diagnosis.analysis
        detail = {"cause": analysis.cause, "confidence": analysis.confidence}
        self.journal_writer.write("incident", SUPERVISOR, analysis.summary, incident.robot, incident.number, **detail)
        self._focus.bring_up(incident)
        self.listener.diagnosed(incident)
        if incident.robot and incident.phase is not IncidentPhase.CLOSED:
            if incident.is_hazard:
                self.holds.hold_for_diagnosis(incident.robot, incident.brief, diagnosis)
            self._explain_alerts(incident)
        self.cameras.look_at(incident)

    def _explain_alerts(self, incident: Incident) -> None:
        """Put the diagnosed cause on the robot's alerts. A lost link is a fault of its own beside a hazard."""
        if incident.robot and incident.diagnosis:
            cause = cause_name(incident.diagnosis.analysis.cause)
            for topic in (HELP, HAZARD if incident.is_hazard else LINK):
                self.health.board.explain(incident.robot, topic, cause, incident.number)

    def _propose(self, incident: Incident) -> None:
        self._tell_refusal(incident, self.proposals.propose(incident))

    # Running attempts.

    def work_started(self, work: Work) -> None:
        authorisation = work.authorisation
        for incident in filter(None, map(self.open.get, authorisation.proposal.permits)):
            if authorisation.by_person:
                incident.state = lifecycle.operator_acted(incident.state, authorisation.by)
                for alert in self.health.board.listed():
                    if alert.incident == incident.number:
                        self.health.acknowledge(alert.id, authorisation.by)
            if authorisation.proposal.intent.incident == incident.number:
                self.proposals.withdraw(incident, "another plan was confirmed")
                incident.state = lifecycle.attempt_started(incident.state, new_plan=work.attempt == 0)
                incident.work = work
                if authorisation.by_person and work.attempt == 0:
                    self._focus.turn_to(incident, authorisation.by)

    def step_dispatched(self, step: Step) -> None:
        if incident := self.open.get(step.action.robot):
            incident.state = lifecycle.action_sent(incident.state, step.action)

    def _observe(self, incident: Incident, *, well: bool) -> None:
        work, running_s = incident.work, self.clock.now() - self.clock.stalled_s
        incident.state, verdict = lifecycle.observed(incident.state, _progress(work), running_s, well=well)
        if verdict is RecoveryVerdict.RECOVERED:
            self.proposals.withdraw(incident, "the robot is well again")
            if self.proposals.work_goes_on(incident):
                self._close(incident, "recovered")
        elif verdict is RecoveryVerdict.ATTEMPT_FAILED and work:
            self._attempt_failed(incident, work)

    def _attempt_failed(self, incident: Incident, work: Work) -> None:
        incident.state, incident.work = lifecycle.attempt_interrupted(incident.state), None
        if work.progress == "cancelled":
            return
        inspected = _has_inspected(work)
        if inspected and self.fleet.agents[incident.subject].hazard:
            self._tell(incident, f"It stays held, and the floor around it closed. {HOW_TO_RELEASE}")
            return
        if inspected and incident.diagnosis:
            seen = map(kind_of, incident.diagnosis.analysis.unexplained)
            incident.brief = replace(incident.brief, inspected=incident.brief.inspected.union(seen))
        incident.state = lifecycle.attempt_failed(incident.state)
        self._check_fallback(incident, work)

    def _check_fallback(self, incident: Incident, work: Work) -> None:
        """Check the plan's next attempt against fresh logs and the operators' words, before it may run."""
        incident.brief = brief = self._fresh_brief(incident)
        following = work.authorisation.proposal.attempts[work.attempt + 1 :]
        if incident.state.amended:
            self._plan_again(incident, "That did not help, and the plan has been changed.")
        elif following and incident.diagnosis:
            incident.state = lifecycle.diagnosis_started(incident.state)
            check = partial(self.supervisor.second_look, brief, incident.diagnosis, [s.action for s in following[0]])
            version = self.supervisor.preferences_version
            self.worker.run(check, partial(self._fallback_checked, incident, work, brief, version))
        else:
            self._plan_failed(incident)

    def _fallback_checked(
        self, incident: Incident, work: Work, brief: Brief, version: object, news: Future[str | None]
    ) -> None:
        robot, incident.state = incident.subject, lifecycle.diagnosis_finished(incident.state)
        stopped = self.fleet.agents[robot].link.stops != work.authorisation.proposal.permits[robot]
        if stopped or incident.phase is IncidentPhase.CLOSED or self._is_well(robot):
            return
        if incident.state.amended or incident.brief is not brief or self.supervisor.preferences_version is not version:
            self._check_fallback(incident, work)
        elif reason := news.result():
            self._plan_again(incident, f"That did not help. {reason}")
        elif following := self.proposals.fall_back(work):
            titles = [step.title for step in following.steps]
            self._tell(incident, str(msg("That did not help. Next: {steps}.", steps=titles)))
        else:
            self._plan_failed(incident)

    def _plan_failed(self, incident: Incident) -> None:
        if incident.state.may_plan_again:
            self._plan_again(incident, "The plan did not help.")
        else:
            self._close(incident, "failed")

    def _plan_again(self, incident: Incident, why: str) -> None:
        self._tell(incident, f"{why} Looking again.")
        self._diagnose(incident, self._fresh_brief(incident))

    def _close(self, incident: Incident, outcome: Outcome) -> None:
        incident.state = lifecycle.closed(incident.state, recovered=outcome == "recovered")
        self.proposals.withdraw(incident, "the incident is closed")
        del self.open[incident.subject]
        self.fleet.agents[incident.subject].in_incident = False
        took_s = self.clock.now() - incident.opened_s
        self.journal_writer.write("incident", SUPERVISOR, outcome, incident.robot, incident.number, seconds=took_s)
        texts = {"recovered": f"Recovered after {took_s:.0f} s.", "interrupted": "Its hazard is over."}
        text = texts.get(outcome, "No plan helped. It needs a technician.")

        def stored(case: Future[str | None]) -> None:
            if case.exception():
                where = " It could not be stored."
            else:
                where = f" Stored as case {case.result()}." if case.result() else ""
            self._tell(incident, text + where, good=outcome == "recovered")

        self.worker.run(self._case_writer(incident, outcome), stored)

    def _case_writer(self, incident: Incident, outcome: Outcome) -> Callable[[], str | None]:
        if incident.diagnosis is None:
            return lambda: None
        case = (incident.brief, incident.diagnosis, incident.attempts, outcome, incident.state.operator)
        return partial(self.supervisor.remember, *case)

    def _is_well(self, robot: str) -> bool:
        return not (self._opening_alert(robot) or self.fleet.agents[robot].hazard)

    def _opening_alert(self, robot: str) -> Alert | None:
        return next(filter(None, (self.health.board.active(robot, topic) for topic in OPENING)), None)

    def _is_known_hazard(self, incident: Incident, alert: Alert) -> bool:
        """Decide whether a hazard alert needs no new plan: the diagnosis raised it, or a person is at the robot."""
        raised_by_diagnosis = alert.count == 1 and bool(self.proposals.open_for(incident))
        return incident.phase is IncidentPhase.RECOVERING or raised_by_diagnosis

    def _fresh_brief(self, incident: Incident) -> Brief:
        robot = incident.subject
        return incident.updated_brief(self.health.capture(robot), self.fleet.agents[robot].scene())

    def _tell(self, incident: Incident, text: str, *, good: bool = False) -> None:
        self._focus.bring_up(incident)
        self.listener.told(incident, text, good=good)

    def _tell_refusal(self, incident: Incident, refusal: Refusal | None) -> None:
        if refusal:
            self._tell(incident, "The plan cannot run now. " + " ".join(map(str, refusal.reasons)))


def _is_outdated(incident: Incident, diagnosis: Diagnosis) -> bool:
    return incident.diagnosis is not diagnosis or incident.phase is not IncidentPhase.WAITING


def _progress(work: Work | None) -> AttemptProgress:
    if work is None:
        return AttemptProgress.NONE
    if work.progress == "running":
        return AttemptProgress.ON_LAST_STEP if len(work.dispatched) == len(work.steps) else AttemptProgress.RUNNING
    return AttemptProgress.FINISHED if work.progress == "succeeded" else AttemptProgress.ENDED_EARLY


def _has_inspected(work: Work) -> bool:
    """Decide whether a person marked an inspection as done. A step is sent only once the one before has succeeded."""
    done = work.dispatched if work.progress == "succeeded" else work.dispatched[:-1]
    return any(action.skill == "inspect" for action in done)
