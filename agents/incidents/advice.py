"""Gets an incident its diagnosis, tells the operators, and puts the plan before the gate."""

import math
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from functools import partial

from agents.alerts.board import AlertBoard
from agents.alerts.lifecycle import HAZARD, HELP, LINK
from agents.dispatch.drafting import draft
from agents.execution.fleet import Fleet
from agents.execution.work import Work
from agents.incidents.analysis import FOR_PEOPLE, Analysis
from agents.incidents.findings import Brief, Diagnosis, FollowUp
from agents.incidents.hazard_holds import HazardHolds
from agents.incidents.hindsight import kinds_of_line
from agents.incidents.incident import SUPERVISOR, Audience, Incident
from agents.incidents.solver.task import EMERGENCIES
from agents.incidents.supervisor import Supervisor
from agents.incidents.wording import HOW_TO_RELEASE
from agents.journal_writer import JournalWriter
from agents.safety.proposal import HAZARD_URGENCY, Intent, Proposal
from agents.safety.proposals import Proposals
from agents.worker import Worker
from robots.core.clock import Clock
from robots.skills.check import Refusal

# What can hurt someone goes before a robot that is out of reach, and that before one that merely waits.
_URGENCY = {"emergency_stop": 3, "overheating": 3, "power": 2, "network": 2, "obstruction": 0, "unreachable_goal": 0}
_AIRBORNE = 3


@dataclass
class Advice:
    """Only the station's loop calls it."""

    supervisor: Supervisor
    board: AlertBoard
    fleet: Fleet
    proposals: Proposals[Work]
    journal_writer: JournalWriter
    worker: Worker
    clock: Clock
    audience: Audience
    holds: HazardHolds
    latest: Incident | None = None
    """The one that the operators last heard of."""
    on_diagnosed: list[Callable[[Incident], None]] = field(default_factory=list)

    def diagnose(self, incident: Incident) -> None:
        incident.phase, incident.preferences_version = "diagnosing", self.supervisor.preferences_version
        brief = incident.brief
        self.worker.run(partial(self.supervisor.diagnose, brief), partial(self._drafted, incident, brief))

    def propose(self, incident: Incident) -> None:
        self.withdraw(incident, "the plan changed")
        if (intent := _intent(incident)) is None:
            return
        unattended = self.proposals.unattended
        if _needs_a_person(incident) or not (unattended(intent) or unattended(replace(intent, fallbacks=()))):
            self._offer(incident, intent)

    def explain(self, incident: Incident) -> None:
        """Put the diagnosed cause on the robot's alerts. A lost link is a fault of its own beside a hazard."""
        if incident.robot and incident.diagnosis:
            analysis = incident.diagnosis.analysis
            for topic in (HELP, HAZARD if analysis.cause == "hazard" else LINK):
                self.board.explain(incident.robot, topic, _cause(analysis), incident.number)

    def open_proposals(self, incident: Incident) -> list[int]:
        return [proposal.id for proposal in self.proposals.open.values() if proposal.intent.incident == incident.number]

    def withdraw(self, incident: Incident, why: str) -> None:
        for proposal in self.open_proposals(incident):
            self.proposals.withdraw(proposal, why)

    def tell(self, incident: Incident, text: str, *, good: bool = False) -> None:
        self._bring_up(incident)
        self.audience.told(incident, text, good=good)

    def heed_preferences(self, incident: Incident) -> None:
        """Plans a waiting incident again if the standing preferences have changed, from whatever console or shell."""
        version, earlier = self.supervisor.preferences_version, incident.diagnosis
        if incident.phase == "waiting" and earlier and incident.preferences_version is not version:
            incident.preferences_version = version
            replan = partial(self.supervisor.plan_again, incident.brief, earlier)
            self.worker.run(replan, partial(self._heeded, incident, earlier))

    def look_for_news(self, incident: Incident, fresh: Brief) -> None:
        """While a plan waits for its yes, the robot may log what makes it the wrong one."""
        diagnosis, earlier, heard = incident.diagnosis, incident.brief.recording, incident.heard
        if diagnosis is None or not diagnosis.plan.attempts:
            return

        def look() -> tuple[frozenset[int], str | None]:
            known, kinds = heard or kinds_of_line(earlier), kinds_of_line(fresh.recording)
            first = diagnosis.plan.attempts[0]
            return known | kinds, None if kinds <= known else self.supervisor.second_look(fresh, diagnosis, first)

        def looked(future: Future[tuple[frozenset[int], str | None]]) -> None:
            incident.looked_s = self.clock.now()
            incident.heard, news = future.result()
            if news and incident.phase != "closed":
                incident.amended = True
                self.tell(incident, news)
                if incident.phase == "waiting":
                    self.withdraw(incident, "the robot logged something new")
                    incident.brief = incident.briefed(fresh.recording, fresh.scene)
                    self.diagnose(incident)

        incident.looked_s = math.inf
        self.worker.run(look, looked)

    def followed_up(self, incident: Incident, follow_up: FollowUp) -> None:
        self._bring_up(incident)
        if said := follow_up.brief:
            # The robot's part of the brief may have moved on while the reply was worked out.
            words = ("without", "cause", "remedy", "named_after", "waived")
            incident.brief = replace(incident.brief, **{name: getattr(said, name) for name in words})
        if follow_up.diagnosis and follow_up.diagnosis != incident.diagnosis:
            incident.amended = True
            self._adopt(incident, follow_up.diagnosis)
            self.propose(incident)

    def _heeded(self, incident: Incident, earlier: Diagnosis, future: Future[Diagnosis]) -> None:
        diagnosis, cards = future.result(), self.open_proposals(incident)
        if incident.diagnosis is not earlier or incident.phase != "waiting":
            incident.preferences_version = None
        elif diagnosis.recall.preferences == earlier.recall.preferences:
            return
        elif diagnosis.plan.attempts == earlier.plan.attempts and len(cards) < 2:
            incident.diagnosis = diagnosis
        else:
            # It is not brought up: the operator was speaking of something else.
            latest, told_s, incident.amended = self.latest, incident.told_s, True
            self._adopt(incident, diagnosis)
            self.audience.told(incident, "A standing preference has changed its plan.")
            self.latest, incident.told_s = latest, told_s
            if cards:
                self.propose(incident)

    def _drafted(self, incident: Incident, brief: Brief, future: Future[Diagnosis]) -> None:
        if incident.phase == "closed":
            return
        if incident.brief is not brief or incident.preferences_version is not self.supervisor.preferences_version:
            self.diagnose(incident)
            return
        incident.phase = "waiting"
        self._adopt(incident, first := future.result())
        self.propose(incident)
        if self.supervisor.uses_model():

            def overtaken() -> bool:
                return incident.diagnosis is not first or incident.phase != "waiting"

            refine = partial(self.supervisor.refine, incident.brief, first, overtaken)
            self.worker.run(refine, partial(self._refined, incident, first, overtaken))

    def _refined(
        self, incident: Incident, first: Diagnosis, overtaken: Callable[[], bool], future: Future[Diagnosis]
    ) -> None:
        """A model's plan waits behind the built-in one, which someone may be answering, and always needs a yes."""
        if overtaken():
            return
        refined = future.result()
        if replace(refined, notices=()) != replace(first, notices=()):
            self._adopt(incident, refined)
        if notices := [notice for notice in refined.notices if notice not in first.notices]:
            self.tell(incident, " ".join(notices))
        if (cause := refined.analysis.cause) in FOR_PEOPLE and cause != first.analysis.cause:
            self.withdraw(incident, f"the model found {EMERGENCIES[cause]}")
        if refined.plan.attempts != first.plan.attempts and (intent := _intent(incident)):
            self._offer(incident, replace(intent, finding=f"{intent.finding}, the model's plan"))

    def _adopt(self, incident: Incident, diagnosis: Diagnosis) -> None:
        incident.diagnosis, analysis = diagnosis, diagnosis.analysis
        detail = {"cause": analysis.cause, "confidence": analysis.confidence}
        self.journal_writer.write("incident", SUPERVISOR, analysis.summary, incident.robot, incident.number, **detail)
        self._bring_up(incident)
        self.audience.diagnosed(incident)
        if incident.robot and incident.phase != "closed":
            if analysis.cause == "hazard":
                self.holds.hold_for_diagnosis(incident.robot, _report(incident, analysis))
            self.explain(incident)
        for listener in self.on_diagnosed:
            listener(incident)

    def _offer(self, incident: Incident, intent: Intent) -> None:
        match drafted := draft(intent, self.fleet.snapshot()):
            case Proposal():
                self.proposals.offer(drafted)
            case Refusal(reasons):
                self.tell(incident, "The plan cannot run now. " + " ".join(map(str, reasons)))

    def _bring_up(self, incident: Incident) -> None:
        incident.told_s, self.latest = self.clock.now(), incident


def _needs_a_person(incident: Incident) -> bool:
    """Whether no standing approval may run its plan."""
    if incident.attempts or incident.amended or (diagnosis := incident.diagnosis) is None:
        return True
    return bool(diagnosis.by_model or diagnosis.analysis.unexplained) or diagnosis.analysis.cause == "hazard"


def _report(incident: Incident, analysis: Analysis) -> str:
    """The line that tells of the hazard, or else whose word it is."""
    named = incident.brief.cause or (incident.diagnosis and incident.diagnosis.diagnosed)
    return analysis.summary if named or not analysis.evidence else analysis.evidence[0].message


def _intent(incident: Incident) -> Intent | None:
    """None if there is nothing to propose now, as for a recording from disk."""
    if not (incident.robot and incident.phase == "waiting" and incident.diagnosis and incident.diagnosis.plan.attempts):
        return None
    analysis, plan = incident.diagnosis.analysis, incident.diagnosis.plan
    finding = f"{incident.robot}, {_cause(analysis)} ({analysis.confidence:.0%})"
    first, *fallbacks = plan.attempts
    airborne = incident.brief.scene.state.height_m > 0
    urgency = max(_URGENCY.get(cause, 1) for cause in analysis.causes) + _AIRBORNE * airborne
    why = plan.justification
    if analysis.cause == "hazard":
        urgency, why = HAZARD_URGENCY + airborne, f"{why} This yes moves nothing and releases nothing. {HOW_TO_RELEASE}"
    intent = Intent("diagnosis", SUPERVISOR, why, first, tuple(fallbacks))
    return replace(intent, incident=incident.number, finding=finding, urgency=urgency)


def _cause(analysis: Analysis) -> str:
    return "cause unknown" if analysis.cause == "unknown" else analysis.cause.replace("_", " ")
