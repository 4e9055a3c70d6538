"""Which incident an operator's words are about."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from agents.incidents.advice import Advice
from agents.incidents.findings import FollowUp
from agents.incidents.followups import robots_named
from agents.incidents.incident import Incident
from robots.core.text import plain


@dataclass(frozen=True)
class FollowUpReply:
    """The reply to words that were about an incident, not an order."""

    lines: tuple[str, ...]
    apply: Callable[[], None] = lambda: None
    """Runs on the station's loop."""


FollowUpReader = Callable[[str, Callable[[], bool]], FollowUpReply | None]
"""Given the words, and a way to ask whether the person has interrupted."""


STUDY_S = 900.0
"""How long a recording, or an incident that has ended, stays the subject after it was last spoken of."""


@dataclass(frozen=True)
class _Focus:
    """The incident that an operator last opened, answered or spoke of."""

    incident: Incident
    since_s: float


class Subjects:
    """Only the station's loop calls it."""

    def __init__(self, advice: Advice, live: Mapping[str, Incident]) -> None:
        self._advice, self._live = advice, live
        self._focus: dict[str, _Focus] = {}

    def turn_to(self, incident: Incident, operator: str) -> None:
        self._focus[operator] = _Focus(incident, self._advice.clock.now())

    def reader(self, card_incident: int | None, selected: str | None, turned_s: float, operator: str) -> FollowUpReader:
        """The function runs off the loop, on the incidents as they are now."""
        supervisor, subject = self._advice.supervisor, self._subject(card_incident, selected, turned_s, operator)
        ended = None if subject else self._just_ended(operator)
        known = [each for each in (subject, *self._live.values(), ended) if each]
        views = {each: (replace(each.brief, cameras=each.cameras), each.diagnosis) for each in known if each.diagnosis}
        robots = [brief.scene.robot for each, (brief, _) in views.items() if each.robot]

        def reply(text: str, interrupted: Callable[[], bool]) -> FollowUpReply | None:
            named = robots_named(robots, text)
            for incident, (brief, diagnosis) in views.items():
                # A rating or a correction can only be for the incident; a bare "why?" may be about what came since.
                afterword = incident is ended and not supervisor.is_question(text)
                meant = incident is subject or incident.robot in named or afterword
                if meant and (follow_up := supervisor.follow_up(text, brief, diagnosis, operator, interrupted)):
                    heading = f"About incident {incident.number}, {plain(incident.subject)}:"
                    return FollowUpReply(
                        (heading, *follow_up.lines), partial(self._answered, incident, follow_up, operator)
                    )
            kept = supervisor.prefer(text, operator)
            return FollowUpReply((kept,), self._heed_preferences) if kept else None

        return reply

    def _subject(self, card: int | None, selected: str | None, turned_s: float, operator: str) -> Incident | None:
        on_card = next((incident for incident in self._live.values() if incident.number == card), None)
        latest = self._advice.latest if self._advice.latest and self._advice.latest.told_s >= turned_s else None
        candidates = [on_card, latest, self._live.get(selected or "")]
        if focus := self._focus.get(operator):
            if latest and latest is not focus.incident and latest.told_s <= focus.since_s:
                candidates.remove(latest)
            if focus.incident.robot is not None:
                candidates.append(focus.incident if focus.incident.phase != "closed" else None)
            elif self._advice.clock.now() - focus.since_s <= STUDY_S:
                newer_card = on_card is not None and on_card.opened_s > focus.since_s
                candidates.insert(int(newer_card), focus.incident)
            elif latest is focus.incident:
                candidates.remove(latest)
        return next((each for each in candidates if each and each.diagnosis), None)

    def _just_ended(self, operator: str) -> Incident | None:
        focus, now_s = self._focus.get(operator), self._advice.clock.now()
        dealt_with = (focus.incident if focus else None, self._advice.latest)
        return next((i for i in dealt_with if i and i.phase == "closed" and now_s - i.told_s <= STUDY_S), None)

    def _answered(self, incident: Incident, follow_up: FollowUp, operator: str) -> None:
        self.turn_to(incident, operator)
        self._advice.followed_up(incident, follow_up)
        self._heed_preferences()

    def _heed_preferences(self) -> None:
        for incident in self._live.values():
            self._advice.heed_preferences(incident)
