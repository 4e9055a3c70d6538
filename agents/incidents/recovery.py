"""The life of an incident: open it, run attempt after attempt, observe the outcome, and have it remembered."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from itertools import count

from agents.alerts.health_monitor import HealthMonitor
from agents.alerts.lifecycle import HAZARD, HELP, LINK, Alert
from agents.alerts.operator_actions import AlertActionRefused, checked_reason
from agents.execution.work import Work
from agents.incidents.advice import Advice
from agents.incidents.findings import Brief, Outcome
from agents.incidents.hazard_monitor import HazardMonitor
from agents.incidents.hindsight import kind_of
from agents.incidents.incident import SUPERVISOR, Incident
from agents.incidents.subjects import FollowUpReader, Subjects
from agents.incidents.wording import HOW_TO_RELEASE
from agents.safety.proposal import Proposal
from robots.core.message import msg
from robots.core.recording import Recording
from robots.skills.skill import Scene, Step

OBSERVE_S = 3.0
"""How long a robot must stay well to count as recovered, and stay unwell for an attempt to count as failed."""
MOST_PLANS = 3
OPENING = (HAZARD, HELP, LINK)
"""The topics of the alerts that open an incident."""
LOOK_EVERY_S = 2.0
LOOK_RECORDS_S = 1000
"""A capture takes the loop's time, so the logs of a robot that writes much are looked at less often."""


class Incidents:
    """Only the station's loop calls it."""

    def __init__(self, advice: Advice, health: HealthMonitor, monitor: HazardMonitor) -> None:
        self._advice, self._health, self._monitor = advice, health, monitor
        self._fleet, self._journal_writer, self._clock = advice.fleet, advice.journal_writer, advice.clock
        self._numbers = count(self._journal_writer.journal.last_number("incident") + 1)
        self.open: dict[str, Incident] = {}
        self._subjects = Subjects(advice, self.open)

    @property
    def latest(self) -> Incident | None:
        return self._advice.latest

    def open_recording(self, recording: Recording, scene: Scene, operator: str) -> None:
        number = next(self._numbers)
        self._journal_writer.write("incident", operator, f"opened {recording.name}", ref=number)
        incident = Incident(number, None, Brief(recording, scene, incident=number), self._clock.now())
        self._subjects.turn_to(incident, operator)
        self._advice.diagnose(incident)

    def propose_again(self, robot: str, operator: str = "") -> int | None:
        """The id of the robot's recovery proposal, made afresh if the last one, or its whole incident, is gone."""
        if (alert := self._opening_alert(robot)) and robot not in self.open:
            self.alert_raised(alert)
        if (incident := self.open.get(robot)) is None:
            return None
        self._subjects.turn_to(incident, operator)
        if not self._advice.open_proposals(incident):
            self._advice.propose(incident)
        return next(iter(self._advice.open_proposals(incident)), None)

    def release(self, robot: str, shown: str, finding: str, operator: str) -> None:
        """End a robot's hazard on a person's word. Raises `AlertActionRefused`."""
        agent, board = self._fleet.agents.get(robot), self._health.board
        if agent is None or not agent.hazard or (alert := board.active(robot, HAZARD)) is None:
            raise AlertActionRefused(f"{robot[:40]} is not held for a hazard.")
        if not (shown == alert.text and shown.endswith(agent.hazard)):
            raise AlertActionRefused(f"{robot} has reported another hazard since: “{agent.hazard}”. It stays held.")
        if agent.coming_to_rest:
            raise AlertActionRefused(f"{robot} is still coming to rest.")
        still_reported = self._advice.holds.release(robot, checked_reason(finding), operator)
        board.acknowledge([alert.id], operator)
        board.clear(robot, HAZARD, self._clock.now())
        self._health.record.write()
        self._health.forget_logs(robot)
        if incident := self.open.get(robot):
            incident.operator = operator
            self._advice.withdraw(incident, "the hazard was released")
        if still_reported:
            return
        if incident:
            self._close(incident, "recovered" if self._is_well(robot) else "interrupted")
        if other := self._opening_alert(robot):
            self.alert_raised(replace(other, text=agent.link.state().trouble or other.text))

    def about(self, card_incident: int | None, selected: str | None, turned_s: float, operator: str) -> FollowUpReader:
        return self._subjects.reader(card_incident, selected, turned_s, operator)

    def tick(self) -> None:
        self._monitor.read(self._health.arrived, {r: a.link.state().trouble for r, a in self._fleet.agents.items()})
        self._advice.holds.tick()
        for robot, incident in list(self.open.items()):
            self._advice.heed_preferences(incident)
            well = self._is_well(robot)
            if incident.work is None and any(self._health.board.chatters(robot, topic) for topic in (HELP, LINK)):
                well = False
            every_s = max(LOOK_EVERY_S, len(incident.brief.recording.records) / LOOK_RECORDS_S)
            due = self._clock.now() - incident.looked_s >= every_s and not _is_hazard(incident)
            if incident.phase == "waiting" and not well and due:
                incident.looked_s = self._clock.now()
                self._advice.look_for_news(incident, self._fresh_brief(incident, robot))
            out_of_ideas = incident.attempts and incident.diagnosis and not incident.diagnosis.plan.attempts
            if incident.phase == "waiting" and out_of_ideas and not well:
                self._close(incident, "failed")
            elif incident.phase != "diagnosing":
                self._observe(incident, well=well)

    def close_all(self) -> None:
        """At the end of the station's run: what was tried or declined is still worth remembering."""
        incidents = list(self.open.values())
        self.open.clear()
        for incident in incidents:
            incident.end_attempt(recovered=False)
            if incident.attempts or incident.declined:
                self._remembering(incident, "interrupted" if incident.attempts else "declined")()

    def alert_raised(self, alert: Alert) -> None:
        if alert.topic not in OPENING:
            return
        if (incident := self.open.get(alert.robot)) is None:
            agent, number = self._fleet.agents[alert.robot], next(self._numbers)
            if not (agent.coming_to_rest or agent.hazard):
                agent.drop_jobs("failed", msg("It called for help: {alert}.", alert=alert.text))
            brief = Brief(self._health.capture(alert.robot), agent.scene(), alert.text, number, live=True)
            self.open[alert.robot] = incident = Incident(number, alert.robot, brief, self._clock.now())
            self._journal_writer.write("incident", SUPERVISOR, f"opened: {alert.text}", alert.robot, number)
            self._advice.diagnose(incident)
        elif _is_hazard(incident) and (alert.topic != HAZARD or self._knows(incident, alert)):
            self._advice.explain(incident)
        elif alert.topic == HAZARD:
            # The stop has ended whatever was under way, and no attempt of the earlier plan may follow.
            incident.work, incident.settled_s = None, None
            incident.brief = replace(incident.brief, alert=alert.text)
            self._advice.withdraw(incident, "the robot reported a hazard")
            self._diagnose_again(incident, alert.robot)
        elif incident.phase == "waiting" and not alert.chattering:
            incident.brief = replace(incident.brief, alert=alert.text)
            self._diagnose_again(incident, alert.robot)

    def _is_well(self, robot: str) -> bool:
        return not (self._opening_alert(robot) or self._fleet.agents[robot].hazard)

    def _opening_alert(self, robot: str) -> Alert | None:
        return next(filter(None, (self._health.board.active(robot, topic) for topic in OPENING)), None)

    def _knows(self, incident: Incident, alert: Alert) -> bool:
        """Whether the hazard's alert needs no new plan: its own diagnosis raised it, or a person is at the robot."""
        return incident.phase == "recovering" or (alert.count == 1 and bool(self._advice.open_proposals(incident)))

    def _diagnose_again(self, incident: Incident, robot: str) -> None:
        incident.brief = self._fresh_brief(incident, robot)
        self._advice.diagnose(incident)

    def _fresh_brief(self, incident: Incident, robot: str) -> Brief:
        return incident.briefed(self._health.capture(robot), self._fleet.agents[robot].scene())

    def work_started(self, work: Work) -> None:
        authorisation = work.authorisation
        for incident in filter(None, map(self.open.get, authorisation.proposal.permits)):
            if authorisation.by_person:
                incident.operator = authorisation.by
                for alert in self._health.board.listed():
                    if alert.incident == incident.number:
                        self._health.acknowledge(alert.id, authorisation.by)
            if authorisation.proposal.intent.incident == incident.number:
                self._advice.withdraw(incident, "another plan was confirmed")
                incident.phase, incident.work, incident.settled_s = "recovering", work, None
                incident.plans += work.attempt == 0
                incident.amended = False
                if authorisation.by_person and work.attempt == 0:
                    self._subjects.turn_to(incident, authorisation.by)

    def step_dispatched(self, step: Step) -> None:
        if incident := self.open.get(step.action.robot):
            incident.taken.append(step.action)

    def proposal_declined(self, proposal: Proposal, operator: str) -> None:
        for incident in self.open.values():
            if incident.number == proposal.intent.incident:
                incident.declined, incident.operator = True, operator
                self._subjects.turn_to(incident, operator)

    def _observe(self, incident: Incident, *, well: bool) -> None:
        work, now_s = incident.work, self._clock.now()
        running = work is not None and work.progress == "running"
        on_last_step = work is not None and len(work.dispatched) == len(work.steps)
        if (running and not (well and on_last_step)) or (work is None and not well):
            incident.settled_s = None
            return
        incident.settled_s = incident.settled_s or now_s
        observed = now_s - incident.settled_s >= OBSERVE_S
        if well and observed:
            self._close(incident, "recovered")
        elif not well and work and (observed or work.progress != "succeeded"):
            self._attempt_failed(incident, work)

    def _attempt_failed(self, incident: Incident, work: Work) -> None:
        incident.phase, incident.work, incident.settled_s = "waiting", None, None
        if work.progress == "cancelled":
            return
        looked = _has_inspected(work)
        if looked and self._fleet.agents[incident.subject].hazard:
            self._advice.tell(incident, f"It stays held, and the floor around it closed. {HOW_TO_RELEASE}")
            return
        if looked and incident.diagnosis:
            seen = map(kind_of, incident.diagnosis.analysis.unexplained)
            incident.brief = replace(incident.brief, inspected=incident.brief.inspected.union(seen))
        incident.end_attempt(recovered=False)
        self._go_on(incident, work, incident.subject)

    def _go_on(self, incident: Incident, work: Work, robot: str) -> None:
        """No attempt follows on an old diagnosis: the fresh logs and the operators' words are looked at first."""
        incident.brief = self._fresh_brief(incident, robot)
        following = work.authorisation.proposal.attempts[work.attempt + 1 :]
        if incident.amended:
            self._plan_again(incident, robot, "That did not help, and the plan has been changed.")
        elif following and incident.diagnosis:
            supervisor, actions = self._advice.supervisor, [step.action for step in following[0]]
            incident.phase = "diagnosing"
            looked = partial(self._looked, incident, work, incident.brief, supervisor.preferences_version)
            self._advice.worker.run(
                partial(supervisor.second_look, incident.brief, incident.diagnosis, actions), looked
            )
        else:
            self._plan_failed(incident, robot)

    def _looked(self, incident: Incident, work: Work, brief: Brief, version: object, news: Future[str | None]) -> None:
        robot, incident.phase = incident.subject, "waiting"
        stopped = self._fleet.agents[robot].link.stops != work.authorisation.proposal.permits[robot]
        if stopped or self.open.get(robot) is not incident or self._is_well(robot):
            return
        if (
            incident.amended
            or incident.brief is not brief
            or self._advice.supervisor.preferences_version is not version
        ):
            self._go_on(incident, work, robot)
        elif reason := news.result():
            self._plan_again(incident, robot, f"That did not help. {reason}")
        elif following := self._fleet.fall_back(work):
            titles = [step.title for step in following.steps]
            self._advice.tell(incident, str(msg("That did not help. Next: {steps}.", steps=titles)))
        else:
            self._plan_failed(incident, robot)

    def _plan_failed(self, incident: Incident, robot: str) -> None:
        if incident.plans < MOST_PLANS:
            self._plan_again(incident, robot, "The plan did not help.")
        else:
            self._close(incident, "failed")

    def _plan_again(self, incident: Incident, robot: str, why: str) -> None:
        self._advice.tell(incident, f"{why} Looking again.")
        self._diagnose_again(incident, robot)

    def _close(self, incident: Incident, outcome: Outcome) -> None:
        incident.end_attempt(recovered=outcome == "recovered")
        self._advice.withdraw(incident, "the incident is closed")
        incident.phase = "closed"
        del self.open[incident.robot or ""]
        took_s = self._clock.now() - incident.opened_s
        self._journal_writer.write("incident", SUPERVISOR, outcome, incident.robot, incident.number, seconds=took_s)
        good = outcome == "recovered"
        texts = {"recovered": f"Recovered after {took_s:.0f} s.", "interrupted": "Its hazard is over."}
        text = texts.get(outcome, "No plan helped. It needs a technician.")

        def remembered(case: Future[str | None]) -> None:
            stored = (
                "It could not be stored." if case.exception() else case.result() and f"Stored as case {case.result()}."
            )
            self._advice.tell(incident, f"{text} {stored or ''}".strip(), good=good)

        self._advice.worker.run(self._remembering(incident, outcome), remembered)

    def _remembering(self, incident: Incident, outcome: Outcome) -> Callable[[], str | None]:
        if incident.diagnosis is None:
            return lambda: None
        case = (incident.brief, incident.diagnosis, tuple(incident.attempts), outcome, incident.operator)
        return partial(self._advice.supervisor.remember, *case)


def _is_hazard(incident: Incident) -> bool:
    return incident.diagnosis is not None and incident.diagnosis.analysis.cause == "hazard"


def _has_inspected(work: Work) -> bool:
    """Whether a person marked a look as done. A step is dispatched only once the one before it has succeeded."""
    done = work.dispatched if work.progress == "succeeded" else work.dispatched[:-1]
    return any(action.skill == "inspect" for action in done)
