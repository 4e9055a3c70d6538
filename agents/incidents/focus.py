"""Decides which incident an operator's words are about, and has the Supervisor reply to them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from agents.incidents.findings import FollowUp
from agents.incidents.followups import robots_named
from agents.incidents.incident import Incident
from agents.incidents.lifecycle import IncidentPhase
from agents.incidents.phrases import IncidentTalk
from agents.incidents.supervisor import Supervisor
from agents.incidents.translatable import (
    message_of,
)
from robots.core.clock import Clock
from robots.core.message import Message, msg
from robots.core.text import plain

STUDY_S = 900.0
"""How long a recording, or an incident that has ended, stays the subject after it was last spoken of."""


@dataclass(frozen=True)
class FollowUpReply:
    """The reply to words that were about an incident, not an order."""

    lines: tuple[Message, ...]
    apply: Callable[[], None] = lambda: None
    """Makes the changes that the words ask for. It runs on the station's loop."""


FollowUpReader = Callable[[IncidentTalk, Callable[[], bool]], FollowUpReply | None]
"""Takes the words and a way to ask whether the operator has interrupted. Returns None for words on other matters."""


@dataclass(frozen=True)
class _Focus:
    """The incident that an operator last opened, answered or spoke of."""

    incident: Incident
    since_s: float


class IncidentFocus:
    """Tracks the incident that each operator has in mind. Only the station's loop calls it."""

    def __init__(self, supervisor: Supervisor, live: Mapping[str, Incident], clock: Clock) -> None:
        self._supervisor, self._live, self._clock = supervisor, live, clock
        self._focus: dict[str, _Focus] = {}
        self.latest: Incident | None = None
        """The incident that the operators last heard of."""

    def bring_up(self, incident: Incident) -> None:
        """Note that the operators are hearing of this incident now."""
        incident.told_s, self.latest = self._clock.now(), incident

    def turn_to(self, incident: Incident, operator: str) -> None:
        """Note that this operator has just dealt with the incident."""
        self._focus[operator] = _Focus(incident, self._clock.now())

    def reader(
        self,
        card_incident: int | None,
        selected: str | None,
        turned_s: float,
        operator: str,
        apply_follow_up: Callable[[Incident, FollowUp, str], None],
        apply_preferences: Callable[[], None],
    ) -> FollowUpReader:
        """Return a function that replies off the loop, from the incidents as they are now."""
        supervisor, subject = self._supervisor, self._subject(card_incident, selected, turned_s, operator)
        ended = None if subject else self._just_ended(operator)
        known = [each for each in (subject, *self._live.values(), ended) if each]
        views = {each: (replace(each.brief, cameras=each.cameras), each.diagnosis) for each in known if each.diagnosis}
        robots = [brief.scene.robot for each, (brief, _) in views.items() if each.robot]

        def reply(talk: IncidentTalk, interrupted: Callable[[], bool]) -> FollowUpReply | None:
            named = robots_named(robots, talk.text)
            for incident, (brief, diagnosis) in views.items():
                # A rating or a correction can only be for the incident; a bare "why?" may be about what came since.
                is_late_comment = incident is ended and not supervisor.is_question(talk)
                meant = incident is subject or incident.robot in named or is_late_comment
                if meant and (follow_up := supervisor.follow_up(talk, brief, diagnosis, operator, interrupted)):
                    heading = msg(
                        "About incident {number}, {subject}:", number=incident.number, subject=plain(incident.subject)
                    )
                    apply = partial(apply_follow_up, incident, follow_up, operator)
                    return FollowUpReply((heading, *follow_up.lines), apply)
            kept = supervisor.prefer(talk.text, operator)
            return FollowUpReply((message_of(kept),), apply_preferences) if kept else None

        return reply

    def _subject(self, card: int | None, selected: str | None, turned_s: float, operator: str) -> Incident | None:
        on_card = next((incident for incident in self._live.values() if incident.number == card), None)
        latest = self.latest if self.latest and self.latest.told_s >= turned_s else None
        candidates = [on_card, latest, self._live.get(selected or "")]
        if focus := self._focus.get(operator):
            if latest and latest is not focus.incident and latest.told_s <= focus.since_s:
                candidates.remove(latest)
            if focus.incident.robot is not None:
                candidates.append(focus.incident if focus.incident.phase is not IncidentPhase.CLOSED else None)
            elif self._clock.now() - focus.since_s <= STUDY_S:
                newer_card = on_card is not None and on_card.opened_s > focus.since_s
                candidates.insert(int(newer_card), focus.incident)
            elif latest is focus.incident:
                candidates.remove(latest)
        return next((each for each in candidates if each and each.diagnosis), None)

    def _just_ended(self, operator: str) -> Incident | None:
        focus, now_s = self._focus.get(operator), self._clock.now()
        dealt_with = filter(None, (focus.incident if focus else None, self.latest))
        return next((i for i in dealt_with if i.phase is IncidentPhase.CLOSED and now_s - i.told_s <= STUDY_S), None)
