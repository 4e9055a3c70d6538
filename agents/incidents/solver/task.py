"""What the Solver is given, and the rules that bind any plan for it, whoever wrote the plan."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from agents.incidents.analysis import FOR_PEOPLE, Analysis, Cause, Evidence
from agents.incidents.findings import Brief, Recall, TrackRecord
from agents.incidents.reanalysis import kind_of
from agents.incidents.solver.playbooks import Playbooks
from agents.incidents.translatable import (
    as_clause,
)
from agents.incidents.wording import RETRY, is_part_of, named, quoted
from robots.core.action import Action
from robots.core.message import Message, msg
from robots.site.robot import ON_FOOT, Scene
from robots.skills.check import Checked, Lacking, check_actions

EMERGENCIES: dict[Cause, Message] = {"hazard": msg("a hazard"), "emergency_stop": msg("an emergency stop")}


@dataclass(frozen=True)
class SolverTask:
    """The incident for which the Solver is to plan, with the rules that any plan must keep."""

    brief: Brief
    analysis: Analysis
    recall: Recall
    playbooks: Playbooks
    further: tuple[tuple[Cause, tuple[TrackRecord, ...]], ...] = ()
    """What memory holds on the remedies for each contributing cause."""

    @property
    def scene(self) -> Scene:
        return self.brief.scene

    @property
    def robot(self) -> str:
        return self.scene.robot.id

    @cached_property
    def causes(self) -> tuple[Cause, ...]:
        """The causes, the main one first; none at all for a healthy robot."""
        named = dict.fromkeys((self.analysis.cause, *self.analysis.contributing))
        return () if self.analysis.cause == "none" else tuple(cause for cause in named if cause != "none")

    @property
    def emergency(self) -> Cause | None:
        """The hazard or the emergency stop, if there is one. Its plan is for people alone."""
        return next((cause for cause in FOR_PEOPLE if cause in self.causes), None)

    @cached_property
    def unexplained(self) -> tuple[Evidence, ...]:
        """The complaints that a person must look into before anything else is tried."""
        waiting = (item for item in self.analysis.unexplained if kind_of(item) not in self.brief.inspected)
        return tuple(waiting) if self.causes and not self.emergency else ()

    def after(self, attempt: Sequence[Action]) -> "SolverTask":
        """Return the task for the attempts after this one, taking its inspection as done.

        Their turn checks that again.
        """
        if not self.unexplained or all(action.skill != "inspect" for action in attempt):
            return self
        return replace(self, analysis=replace(self.analysis, unexplained=()))

    @cached_property
    def evidence_text(self) -> str:
        return "\n".join(f"{item.source} {item.message[:400]}" for item in self.analysis.evidence)

    @cached_property
    def barred(self) -> dict[str, Message]:
        """The skills that no plan may use, each with who said so. Nothing is barred for a hazard."""
        if self.emergency == "hazard":
            return {}
        bans = [preference for preference in self.recall.preferences if not preference.wanted]
        waived = {(ban, action.skill) for ban in self.brief.waived for action in self.brief.remedy}
        standing = {
            skill: msg("{who} said “{text}”", who=ban.operator, text=ban.text)
            for ban in bans
            for skill in ban.skills
            if (ban.id, skill) not in waived
        }
        return standing | dict.fromkeys(self.brief.without, msg("the operator ruled it out"))

    def records(self, cause: Cause) -> tuple[TrackRecord, ...]:
        return self.recall.records if cause == self.analysis.cause else dict(self.further).get(cause, ())

    def has_failed(self, actions: Sequence[Action]) -> bool:
        """Decide whether these actions have failed in this incident, alone or as part of an attempt."""
        return any(is_part_of(actions, attempt) for attempt in self.brief.failed)

    @property
    def named_fix_failed(self) -> bool:
        """Whether the operator's fix has failed since it was named. They may ask to retry what failed before."""
        remedy, since = self.brief.remedy, self.brief.failed[self.brief.named_after :]
        return bool(remedy) and any(is_part_of(remedy, attempt) for attempt in since)

    @property
    def precautions(self) -> set[str]:
        """The reason for each step that the evidence puts before all others."""
        remedies = (remedy for cause in self.causes for remedy in self.playbooks.causes[cause].remedies)
        return {remedy.why for remedy in remedies if remedy.before_all and remedy.fits(self.evidence_text)}

    def objection(self, attempt: Sequence[Action]) -> Message | None:
        """Return the reason why the attempt may not be proposed, or None if it may."""
        for action in attempt:
            if action.robot != self.robot:
                return msg("it is for {robot}", robot=action.robot)
            if action.skill in self.barred:
                return self.barred[action.skill]
            if self.emergency and action.skill not in ON_FOOT:
                what, skill = EMERGENCIES[self.emergency], named(action.skill)
                return msg("nothing is sent after {emergency}, not even {skill}", emergency=what, skill=skill)
        if self.unexplained and not self._looks_first(attempt):
            return msg("nothing explains {line}, so a person looks first", line=quoted(self.unexplained[0], 80))
        if not self.scene.fresh and attempt and attempt[0].skill not in ON_FOOT:
            return msg("a person must restore the link first")
        checked = check_actions(attempt, {self.robot: self.scene})
        if isinstance(checked, Lacking):
            return msg("it lacks `{argument}`", argument=checked.argument)
        if not isinstance(checked, Checked):
            return as_clause(checked.reasons[0])
        if all(step.action.skill == RETRY for step in checked.steps) and checked.already:
            return as_clause(checked.already[0])
        return None

    def _looks_first(self, attempt: Sequence[Action]) -> bool:
        """Decide whether the attempt begins with an inspection. Only a landing or a sit may come before it."""
        skills = self.scene.robot.skills
        steps = (a.skill for a in attempt if not (a.skill in skills and skills[a.skill].protective))
        return next(steps, "inspect") == "inspect" or [action.skill for action in attempt] == ["escalate"]
