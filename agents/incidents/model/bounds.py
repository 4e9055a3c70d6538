"""What a model's plan may hold. Code puts precautions and operators' wishes first, and adds the retry and the end."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from agents.incidents import review
from agents.incidents.findings import Plan
from agents.incidents.model.outputs import many, one_of, record, words
from agents.incidents.solver.attempts import MOST_REMEDIES, completed
from agents.incidents.solver.draft import Draft, from_playbooks
from agents.incidents.solver.remedies import NEVER_LEARNT
from agents.incidents.solver.task import Task
from agents.incidents.wording import RETRY, remedy_name, treatment
from agents.language.model.replies import Unusable
from agents.language.model.tools import Schema
from agents.llm.prompting import clipped
from robots.core.action import Action
from robots.skills.skill import ON_FOOT, Skill

MOST_STEPS = 6
Steps = tuple[Action, ...]


@dataclass(frozen=True)
class Step:
    skill: str
    args: Mapping[str, bool | int | float | str | None] | None = None


@dataclass(frozen=True)
class Bounds:
    task: Task
    built_in: Draft

    @cached_property
    def settled(self) -> tuple[Steps, ...]:
        """The first attempts, which a precaution or an operator's word has decided."""
        leads = (takewhile(lambda o: o.precaution or o.wanted, options) for options in self.built_in.options.values())
        return tuple(self.built_in.attempts[: max((len(list(lead)) for lead in leads), default=0)])

    @cached_property
    def skills(self) -> Mapping[str, Skill]:
        """No errand and no lift-off; and where a playbook forbids guessing, only its own remedies and a person."""
        task = self.task
        known = {*ON_FOOT, *(action.skill for option in self.built_in.every() for action in option.actions)}
        free = all(task.playbooks.causes[cause].improvise for cause in task.causes)

        def allowed(skill: Skill) -> bool:
            errand = skill.mission and skill.name not in task.playbooks.skills
            return skill.name in known or (free and not errand and skill.name not in (*NEVER_LEARNT, RETRY))

        return {
            name: skill for name, skill in task.scene.robot.skills.items() if allowed(skill) and name not in task.barred
        }

    def schema(self) -> Schema:
        robot = self.task.scene.robot
        steps = [record(skill=one_of([name]), args=skill.schema(robot)) for name, skill in self.skills.items()]
        return many(many({"anyOf": steps}))

    def attempts(self, proposed: Sequence[Sequence[Step]]) -> tuple[Steps, ...]:
        """Raises `Unusable`."""
        if not len(proposed) + len(self.settled) > 0 or len(proposed) > MOST_REMEDIES + 1:
            raise Unusable(f"a plan has 1 to {MOST_REMEDIES + 1} attempts")
        own, task = [], self.task.after(self.settled[0]) if self.settled else self.task
        for steps in proposed:
            own.append(self._attempt(steps, task))
            task = task.after(own[-1])
        if any(action.skill == "escalate" for attempt in own for action in attempt if attempt != own[-1][:1]):
            raise Unusable("`escalate` stands alone, as the last attempt")
        last = [attempt for attempt in self.built_in.attempts if treatment(attempt) == ("escalate",)]
        distinct: dict[tuple[str, ...], Steps] = {}
        for attempt in (*self.settled, *own, *last):
            distinct.setdefault(treatment(attempt), attempt)
        plan, objections = review.reviewed(Plan(tuple(distinct.values()), (), ""), self.task)
        if objections:
            raise Unusable(clipped(objections[0].replace("Left out", "it cannot", 1), 300).rstrip("."))
        return plan.attempts

    def _attempt(self, steps: Sequence[Step], task: Task) -> Steps:
        actions = tuple(self._action(step) for step in steps if step.skill != RETRY)
        if not 0 < len(actions) <= MOST_STEPS:
            raise Unusable(f"an attempt has 1 to {MOST_STEPS} steps, besides the retry")
        if any(treatment(actions) == treatment(attempt) for attempt in self.settled):
            return completed(task, actions)
        if self.task.has_failed(actions):
            raise Unusable(f"{remedy_name(actions)} has already failed in this incident")
        for option in from_playbooks(self.task).every():
            if not option.fits and set(option.skills) <= set(treatment(actions)):
                raise Unusable(f"the evidence rules out {option.name}")
        return actions if treatment(actions) == ("escalate",) else completed(task, actions)

    def _action(self, step: Step) -> Action:
        if step.skill not in self.skills:
            why = self.task.barred.get(step.skill, f"the skills for this plan are {', '.join(self.skills)}")
            raise Unusable(f"`{clipped(step.skill, 40)}` may not be used: {clipped(why, 300)}")
        given = {name: value for name, value in (step.args or {}).items() if value not in (None, "")}
        args = {name: words(value, 200) if isinstance(value, str) else value for name, value in given.items()}
        return self.task.playbooks.action(self.task.robot, step.skill, args)
