"""The Solver with a model: one call for each stage of Self-Discover, inside limits that code sets."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import TypeVar

from agents.incidents import review
from agents.incidents.findings import RecoveryPlan
from agents.incidents.llm.consultation import ModelSession
from agents.incidents.llm.tool_loop import shown
from agents.incidents.solver.attempts import MOST_REMEDIES, completed
from agents.incidents.solver.draft import PlanDraft, from_playbooks
from agents.incidents.solver.remedies import NEVER_LEARNT
from agents.incidents.solver.solver import modules, worked_draft
from agents.incidents.solver.task import SolverTask
from agents.incidents.translatable import (
    english,
    joined,
    verbatim,
)
from agents.incidents.wording import RETRY, remedy_name, sequence, tally, treatment
from agents.llm.outputs import TEXT, Schema, UnusableReply, many, model_says, one_of, parsed, record, words
from agents.llm.prompting import clipped
from agents.trace import ToolCall
from robots.core.action import Action
from robots.site.robot import ON_FOOT, Skill

MOST_STEPS = 6
Steps = tuple[Action, ...]


@dataclass(frozen=True)
class ProposedStep:
    """One step of a plan as the model wrote it, before it is checked."""

    skill: str
    args: Mapping[str, bool | int | float | str | None] | None = None


@dataclass(frozen=True)
class PlanLimits:
    """What a model's plan may hold.

    Code puts precautions and operators' wishes first, and adds the retry and the end.
    """

    task: SolverTask
    built_in: PlanDraft

    @cached_property
    def settled(self) -> tuple[Steps, ...]:
        """The first attempts, which a precaution or an operator's word has decided."""
        leads = (takewhile(lambda o: o.precaution or o.wanted, options) for options in self.built_in.options.values())
        return tuple(self.built_in.attempts[: max((len(list(lead)) for lead in leads), default=0)])

    @cached_property
    def skills(self) -> Mapping[str, Skill]:
        """The skills that the model may use: no mission and no lift-off.

        Where a playbook forbids guessing, only its own remedies and the steps for a person are left.
        """
        task = self.task
        known = {*ON_FOOT, *(action.skill for option in self.built_in.every() for action in option.actions)}
        free = all(task.playbooks.causes[cause].improvise for cause in task.causes)

        def allowed(skill: Skill) -> bool:
            mission = skill.mission and skill.name not in task.playbooks.skills
            return skill.name in known or (free and not mission and skill.name not in (*NEVER_LEARNT, RETRY))

        return {
            name: skill for name, skill in task.scene.robot.skills.items() if allowed(skill) and name not in task.barred
        }

    def schema(self) -> Schema:
        robot = self.task.scene.robot
        steps = [record(skill=one_of([name]), args=skill.schema(robot)) for name, skill in self.skills.items()]
        return many(many({"anyOf": steps}))

    def attempts(self, proposed: Sequence[Sequence[ProposedStep]]) -> tuple[Steps, ...]:
        """Check and complete the model's attempts. Raises `UnusableReply`."""
        if not len(proposed) + len(self.settled) > 0 or len(proposed) > MOST_REMEDIES + 1:
            raise UnusableReply(f"a plan has 1 to {MOST_REMEDIES + 1} attempts")
        own, task = [], self.task.after(self.settled[0]) if self.settled else self.task
        for steps in proposed:
            own.append(self._attempt(steps, task))
            task = task.after(own[-1])
        if any(action.skill == "escalate" for attempt in own for action in attempt if attempt != own[-1][:1]):
            raise UnusableReply("`escalate` stands alone, as the last attempt")
        last = [attempt for attempt in self.built_in.attempts if treatment(attempt) == ("escalate",)]
        distinct: dict[tuple[str, ...], Steps] = {}
        for attempt in (*self.settled, *own, *last):
            distinct.setdefault(treatment(attempt), attempt)
        plan, objections = review.reviewed(RecoveryPlan(tuple(distinct.values()), (), ""), self.task)
        if objections:
            raise UnusableReply(clipped(objections[0].replace("Left out", "it cannot", 1), 300).rstrip("."))
        return plan.attempts

    def _attempt(self, steps: Sequence[ProposedStep], task: SolverTask) -> Steps:
        actions = tuple(self._action(step) for step in steps if step.skill != RETRY)
        if not 0 < len(actions) <= MOST_STEPS:
            raise UnusableReply(f"an attempt has 1 to {MOST_STEPS} steps, besides the retry")
        if any(treatment(actions) == treatment(attempt) for attempt in self.settled):
            return completed(task, actions)
        if self.task.has_failed(actions):
            raise UnusableReply(f"{remedy_name(actions)} has already failed in this incident")
        for option in from_playbooks(self.task).every():
            if not option.fits and set(option.skills) <= set(treatment(actions)):
                raise UnusableReply(f"the evidence rules out {option.name}")
        return actions if treatment(actions) == ("escalate",) else completed(task, actions)

    def _action(self, step: ProposedStep) -> Action:
        if step.skill not in self.skills:
            why = self.task.barred.get(step.skill, f"the skills for this plan are {', '.join(self.skills)}")
            raise UnusableReply(f"`{clipped(step.skill, 40)}` may not be used: {clipped(why, 300)}")
        given = {name: value for name, value in (step.args or {}).items() if value not in (None, "")}
        args = {name: words(value, 200) if isinstance(value, str) else value for name, value in given.items()}
        return self.task.playbooks.action(self.task.robot, step.skill, args)


ALWAYS = "past_cases"
T = TypeVar("T")


@dataclass(frozen=True)
class _Selection:
    modules: list[str]


@dataclass(frozen=True)
class _Part:
    module: str
    establish: str


@dataclass(frozen=True)
class _Structure:
    steps: list[_Part]


@dataclass(frozen=True)
class _Filled:
    findings: dict[str, str]
    attempts: list[list[ProposedStep]]
    justification: str


def solve(session: ModelSession, task: SolverTask) -> tuple[RecoveryPlan, tuple[str, ...]]:
    """Return the model's plan, with a notice if it departs from the built-in one.

    Raises `ChatError` and `InputError`.
    """
    stages = _Stages(session, task, PlanLimits(task, worked_draft(task)))
    plan = stages.fill(stages.structure(stages.adapt(stages.select())))
    usual = stages.limits.built_in.attempts[:1]
    differs = list(map(treatment, usual)) != list(map(treatment, plan.attempts[:1]))
    return plan, (f"the built-in plan would begin with {sequence(usual) if usual else 'nothing'}.",) * differs


@dataclass(frozen=True)
class _Stages:
    session: ModelSession
    task: SolverTask
    limits: PlanLimits

    def select(self) -> Sequence[str]:
        def read(text: str) -> list[str]:
            if unknown := [name for name in parsed(_Selection, text).modules if name not in modules()]:
                raise UnusableReply(f"there is no module `{clipped(unknown[0], 40)}`")
            return list(dict.fromkeys((ALWAYS, *parsed(_Selection, text).modules)))

        chosen = self._asked("select", record(modules=many(one_of(modules()))), read, modules=_guidance(modules()))
        self.session.calls.append(ToolCall("select", f"from {len(modules())} modules", ", ".join(chosen)))
        return chosen

    def adapt(self, chosen: Sequence[str]) -> Mapping[str, str]:
        def read(text: str) -> dict[str, str]:
            return _for_each(chosen, parsed(dict[str, str], text))

        questions = self._asked("adapt", _texts(chosen), read, modules=_guidance(chosen))
        self.session.calls.append(ToolCall("adapt", ", ".join(chosen), _rows(questions)))
        return questions

    def structure(self, questions: Mapping[str, str]) -> Mapping[str, str]:
        def read(text: str) -> dict[str, str]:
            return _for_each(questions, {part.module: part.establish for part in parsed(_Structure, text).steps})

        schema = record(steps=many(record(module=one_of(questions), establish=TEXT)))
        outline = self._asked("structure", schema, read, questions=questions)
        self.session.calls.append(ToolCall("structure", ", ".join(questions), _rows(outline)))
        return {name: f"{questions[name]} Establish: {aim}" for name, aim in outline.items()}

    def fill(self, outline: Mapping[str, str]) -> RecoveryPlan:
        def read(text: str) -> RecoveryPlan:
            filled = parsed(_Filled, text)
            findings = _for_each(outline, filled.findings)
            reasoning = tuple(modules()[name].line(verbatim(findings[name])) for name in outline)
            reasons = [self.limits.built_in.justification] if self.limits.settled else self.limits.built_in.ruled_out
            justification = english(joined((*reasons, model_says(words(filled.justification, 400)))))
            return RecoveryPlan(self.limits.attempts(filled.attempts), reasoning, justification, tuple(outline))

        schema = record(findings=_texts(outline), attempts=self.limits.schema(), justification=TEXT)
        skills = {name: skill.summary for name, skill in self.limits.skills.items()}
        plan = self._asked("fill", schema, read, skills=skills, structure=outline)
        self.session.calls.append(ToolCall("fill", ", ".join(outline), "\n".join(plan.reasoning)))
        return plan

    def _asked(self, stage: str, schema: Schema, read: Callable[[str], T], **more: object) -> T:
        request = self.session.request(f"solver-{stage}", lambda room: self._facts(room) | more, schema=schema)
        return self.session.until_usable(request, lambda _, reply: read(reply.text))

    def _facts(self, room: int) -> dict[str, object]:
        task, scene = self.task, self.task.scene
        state = {"connected": scene.fresh, "battery": scene.state.battery, "posture": scene.state.posture}
        usual = [
            {
                "for": cause,
                "steps": [{"skill": a.skill, "args": dict(a.args)} for a in option.actions],
                "why": str(option.why),
            }
            for cause, options in self.limits.built_in.options.items()
            for option in options[:room]
        ]
        records = [each for cause in task.causes for each in task.records(cause)[:room]]
        return {
            "robot": {"id": task.robot, "kind": scene.robot.kind.name, **state},
            "causes": task.causes,
            "confidence": task.analysis.confidence,
            "evidence": shown(task.analysis.evidence[:room]),
            "symptoms": shown(task.analysis.symptoms[: room // 4]),
            "past_cases": clipped(task.recall.account, 100 * room + 100),
            "outcomes": [clipped(f"{remedy_name(r.actions)} {tally(r)}") for r in records],
            "usual_remedies": usual,
            "failed_already": [remedy_name(attempt) for attempt in task.brief.failed[-room:]],
            "ruled_out": list(task.barred),
            "settled_first": [remedy_name(attempt) for attempt in self.limits.settled],
        }


def _guidance(names: Iterable[str]) -> dict[str, str]:
    return {name: modules()[name].guidance for name in names}


def _texts(names: Iterable[str]) -> Schema:
    return record(**dict.fromkeys(names, TEXT))


def _for_each(names: Collection[str], texts: Mapping[str, str]) -> dict[str, str]:
    if set(texts) != set(names):
        raise UnusableReply(f"it must have a text for each of these modules and no other: {', '.join(names)}")
    return {name: words(text) for name, text in texts.items()}


def _rows(texts: Mapping[str, str]) -> str:
    return "\n".join(f"{modules()[name].title}: {text}" for name, text in texts.items())
