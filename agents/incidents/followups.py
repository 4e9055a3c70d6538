"""Replies to what an operator says about an incident: a question, a constraint, a correction, a remark or a rating."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from agents.incidents.analysis import CAUSES
from agents.incidents.answers import ANSWERS, IncidentQuestion, headline
from agents.incidents.case_index import CaseIndex
from agents.incidents.findings import Brief, Diagnosis, FollowUp
from agents.incidents.phrases import Heard, IncidentTalk, Phrases, Vocabulary, folded
from agents.incidents.translatable import (
    distinct,
    joined,
    message_of,
)
from agents.incidents.wording import (
    HOW_TO_RELEASE,
    all_of,
    any_of,
    clipped,
    named,
    remedy_label,
    sequence,
)
from agents.trace import ToolCall
from memory.store import StoreError
from robots.core.message import Message, msg
from robots.site.model import Site
from robots.site.robot import Robot


def robots_named(robots: Iterable[Robot], text: str) -> tuple[str, ...]:
    """Return the ids of the robots that the text names."""
    names = ((r.id, re.escape(folded(n)).replace(r"\-", "[ -]?")) for r in robots for n in (r.id, *r.aliases))
    return Vocabulary(names).take(text)[0]


@dataclass(frozen=True)
class IncidentConversation:
    """Handles one sentence of an operator's about one incident."""

    site: Site
    phrases: Phrases
    case_index: CaseIndex
    brief: Brief
    diagnosis: Diagnosis
    operator: str
    now_s: float
    replan: Callable[[Brief, Diagnosis], Diagnosis]
    on_tools: Callable[[tuple[ToolCall, ...]], None]

    def reply(self, talk: IncidentTalk) -> FollowUp | None:
        """Return the reply, or None if the words are not about the incident."""
        heard = self.phrases.hear(talk)
        if not heard or (heard[0].intent not in ("remark", "rating") and self.names_another_robot(talk.text)):
            return None
        first = self._reply_to(heard[0], talk.text)
        if first is None or not heard[1:] or heard[1].intent != "fix":
            return first
        later = replace(self, brief=first.brief or self.brief, diagnosis=first.diagnosis or self.diagnosis)
        second = later._reply_to(heard[1], talk.text) or FollowUp(())
        lines = first.lines[:1] + second.lines if second.diagnosis else first.lines + second.lines[:1]
        return FollowUp(lines, second.brief or first.brief, second.diagnosis or first.diagnosis)

    def _reply_to(self, heard: Heard, text: str) -> FollowUp | None:
        if heard.intent in ANSWERS:
            answer = ANSWERS[heard.intent](IncidentQuestion(heard.slots, self.brief, self.diagnosis, self.now_s))
            if answer.tools:
                self.on_tools(answer.tools)
            return FollowUp(answer.lines)
        what = heard.slots.get("what", "")
        match heard.intent:
            case "remark" | "rating":
                return self._comment(what, heard.slots.get("rating"))
            case "fix":
                return None if text.rstrip().endswith("?") else self._fix(what)
            case "cause" | "named_cause":
                return (
                    None if text.rstrip().endswith("?") else self._cause(what, is_named=heard.intent == "named_cause")
                )
        return self._without(heard)

    def replanned(self, brief: Brief, *lines: Message) -> FollowUp:
        """Plan again for the changed brief, and say what changed. A robot that has recovered needs no new plan."""
        if self.case_index.outcome(brief) == "recovered":
            return FollowUp(lines)
        diagnosis = self.replan(brief, self.diagnosis)
        new_cause = diagnosis.analysis.cause != self.diagnosis.analysis.cause
        if not new_cause and diagnosis.plan.attempts == self.diagnosis.plan.attempts:
            return FollowUp((*lines, msg("The plan stays as it is.")), brief)
        plan = diagnosis.plan
        news = (
            msg("New plan: {plan}.", plan=sequence(plan.attempts)) if plan.attempts else message_of(plan.justification)
        )
        return FollowUp((*lines, *[headline(diagnosis)] * new_cause, news), brief, diagnosis)

    def names_another_robot(self, text: str) -> bool:
        return any(robot != self.brief.scene.robot.id for robot in robots_named(self.site.robots.values(), text))

    def _without(self, heard: Heard) -> FollowUp | None:
        what = heard.slots.get("what") or heard.slots.get("noun", "")
        skills, rest = (self.phrases.nouns if "noun" in heard.slots else self.phrases.skills).take(what)
        rest = self.phrases.take("ban", rest)[1]
        planned = {action.skill for attempt in self.diagnosis.plan.attempts for action in attempt}
        if not skills or self.phrases.unexplained(rest.replace(self.brief.scene.robot.id, "")):
            return None
        if heard.intent == "leave_out" and not planned & set(skills):
            return None
        brief = replace(self.brief, without=tuple(dict.fromkeys((*self.brief.without, *skills))))
        return self.replanned(brief, msg("Without {skills}, for this incident.", skills=any_of(skills)))

    def _cause(self, what: str, *, is_named: bool) -> FollowUp | None:
        cause = self.phrases.cause_in(what, spare_words=3 * is_named)
        if self.phrases.unexplained(self.phrases.skills.take(what)[1]) != self.phrases.unexplained(what):
            return None
        if cause is None:
            known = [named(name) for name in CAUSES if name not in ("none", "unknown")]
            question = msg("Which cause was it? Say “it was …” with one of: {causes}.", causes=known)
            return FollowUp((question,)) if is_named else None
        if self.diagnosis.analysis.cause == "hazard" != cause:
            stands = msg("The hazard stands: correcting the cause cannot clear it.")
            return FollowUp((joined([stands, HOW_TO_RELEASE]) if self.brief.live else stands,))
        stored = self._noted(cause=cause, cause_by=self.operator)
        corrected = msg("The cause is now {cause}.", cause=named(cause))
        return self.replanned(replace(self.brief, cause=cause), joined([corrected, stored]))

    def _fix(self, what: str) -> FollowUp:
        robot = self.brief.scene.robot
        remedy = self.phrases.remedy_in(what, robot.id)
        if lacking := [action.skill for action in remedy if action.skill not in robot.skills]:
            return FollowUp((msg("Not kept: {robot} cannot {skills}.", robot=robot.id, skills=all_of(lacking)),))
        name = msg("a person's job, “{note}”", note=remedy[0].args["note"]) if remedy[0].args else remedy_label(remedy)
        stored = self._noted(remedy=remedy, remedy_by=self.operator)
        skills = {action.skill for action in remedy}
        bans = [rule for rule in self.diagnosis.recall.preferences if not rule.wanted and skills & set(rule.skills)]
        brief = replace(
            self.brief,
            remedy=remedy,
            named_after=len(self.brief.failed),
            without=tuple(skill for skill in self.brief.without if skill not in skills),
            waived=tuple(ban.id for ban in bans),
        )
        standing = distinct(msg("“{text}” still holds for other incidents.", text=ban.text) for ban in bans)
        return self.replanned(brief, joined([msg("The fix: {remedy}.", remedy=name), stored, *standing]))

    def _comment(self, remark: str, rating: str | None) -> FollowUp:
        if rating is not None and not 1 <= int(rating) <= 5:
            return FollowUp((msg("A rating runs from 1 to 5."),))
        changes = ({"remark": clipped(remark, 1000)} if remark else {}) | ({"rating": int(rating)} if rating else {})
        taken = msg("Rated {rating} of 5.", rating=int(rating)) if rating else msg("Noted.")
        return FollowUp((joined([taken, self._noted(**changes)]),))

    def _noted(self, **changes: Any) -> Message:
        try:
            case = self.case_index.note(self.brief, self.diagnosis, self.operator, **changes)
        except StoreError as error:
            return msg("It could not be stored ({error}).", error=str(error))
        return msg("Stored in case {case}.", case=case) if case else msg("Memory is off, so it is not stored.")
