"""Turns an incident's recovery plan into a proposal, and puts it before the gate."""

from dataclasses import replace

from agents.dispatch.follow_up import FollowUps
from agents.dispatch.intake import JobIntake
from agents.execution.run import Work
from agents.incidents.analysis import FOR_PEOPLE
from agents.incidents.findings import SUPERVISOR
from agents.incidents.incident import Incident
from agents.incidents.lifecycle import IncidentPhase
from agents.incidents.wording import HOW_TO_RELEASE, cause_name
from agents.safety.proposal import HAZARD_URGENCY, Intent
from agents.safety.proposals import Proposals
from robots.skills.check import Refusal

# What can hurt someone goes before a robot that is out of reach, and that before one that merely waits.
_URGENCY = {"emergency_stop": 3, "overheating": 3, "power": 2, "network": 2, "obstruction": 0, "unreachable_goal": 0}
_AIRBORNE = 3


class RecoveryProposals:
    """The open proposals of incidents. It reads an incident and never changes one. Only the station's loop calls it."""

    def __init__(self, proposals: Proposals[Work], intake: JobIntake, follow_ups: FollowUps) -> None:
        self._proposals, self._intake, self._follow_ups = proposals, intake, follow_ups

    def open_for(self, incident: Incident) -> list[int]:
        """Return the ids of the incident's proposals that wait for an answer."""
        return [p.id for p in self._proposals.open.values() if p.intent.incident == incident.number]

    def withdraw(self, incident: Incident, why: str) -> None:
        for proposal in self.open_for(incident):
            self._proposals.withdraw(proposal, why)

    def propose(self, incident: Incident) -> Refusal | None:
        """Run the plan under a standing approval, or else offer it in place of the incident's earlier proposals."""
        self.withdraw(incident, "the plan changed")
        if (intent := _intent(incident)) is None:
            return None
        unattended = self._proposals.unattended
        if _needs_a_person(incident) or not (unattended(intent) or unattended(replace(intent, fallbacks=()))):
            return self._offer(intent)
        return None

    def offer_model_plan(self, incident: Incident) -> Refusal | None:
        """Offer a model's plan behind the built-in one, which someone may be answering. It always needs a yes."""
        intent = _intent(incident)
        return self._offer(replace(intent, finding=f"{intent.finding}, the model's plan")) if intent else None

    def fall_back(self, work: Work) -> Work | None:
        """Begin the next attempt of a confirmed plan, unless other work has come to the robot since."""
        return self._intake.fall_back(work) if self._proposals.still_allows(work.authorisation) else None

    def work_goes_on(self, incident: Incident) -> bool:
        """Have the job of a robot that is well again go on, or ask for that. Return whether none is held up."""
        analysis = incident.diagnosis.analysis if incident.diagnosis else None
        is_explained = analysis is not None and not analysis.unexplained and analysis.cause not in FOR_PEOPLE
        return self._follow_ups.goes_on(incident.subject, may_be_unasked=is_explained)

    def _offer(self, intent: Intent) -> Refusal | None:
        return drafted if isinstance(drafted := self._proposals.ask(intent), Refusal) else None


def _needs_a_person(incident: Incident) -> bool:
    """Decide whether the plan is one that no standing approval may run."""
    if incident.attempts or incident.state.amended or (diagnosis := incident.diagnosis) is None:
        return True
    return bool(diagnosis.by_model or diagnosis.analysis.unexplained) or incident.is_hazard


def _intent(incident: Incident) -> Intent | None:
    """Return the plan as an intent, or None if there is nothing to propose now, as for a recording from disk."""
    diagnosis = incident.diagnosis
    if not (incident.robot and incident.phase is IncidentPhase.WAITING and diagnosis and diagnosis.plan.attempts):
        return None
    analysis, plan = diagnosis.analysis, diagnosis.plan
    finding = f"{incident.robot}, {cause_name(analysis.cause)} ({analysis.confidence:.0%})"
    first, *fallbacks = plan.attempts
    airborne = incident.brief.scene.state.height_m > 0
    urgency = max(_URGENCY.get(cause, 1) for cause in analysis.causes) + _AIRBORNE * airborne
    why = plan.justification
    if incident.is_hazard:
        urgency, why = HAZARD_URGENCY + airborne, f"{why} This yes moves nothing and releases nothing. {HOW_TO_RELEASE}"
    intent = Intent("diagnosis", SUPERVISOR, why, first, tuple(fallbacks))
    return replace(intent, incident=incident.number, finding=finding, urgency=urgency)
