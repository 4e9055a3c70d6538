"""Self-Discover with a model: one call each to select modules, adapt them, lay out a structure and fill it."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from agents.incidents.findings import Plan
from agents.incidents.model.bounds import Bounds, Step
from agents.incidents.model.inquiry import shown
from agents.incidents.model.outputs import TEXT, many, marked, one_of, parsed, record, words
from agents.incidents.model.talk import Talk
from agents.incidents.solver.solver import modules, worked_draft
from agents.incidents.solver.task import Task
from agents.incidents.wording import remedy_name, sequence, tally, treatment
from agents.language.model.replies import Unusable
from agents.language.model.tools import Schema
from agents.llm.prompting import clipped
from agents.trace import ToolCall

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
    attempts: list[list[Step]]
    justification: str


def solve(talk: Talk, task: Task) -> tuple[Plan, tuple[str, ...]]:
    """The plan, and how it departs from the built-in one. Raises `ChatError` and `InputError`."""
    stages = _Stages(talk, task, Bounds(task, worked_draft(task)))
    plan = stages.fill(stages.structure(stages.adapt(stages.select())))
    usual = stages.bounds.built_in.attempts[:1]
    differs = list(map(treatment, usual)) != list(map(treatment, plan.attempts[:1]))
    return plan, (f"the built-in plan would begin with {sequence(usual) or 'nothing'}.",) * differs


@dataclass(frozen=True)
class _Stages:
    talk: Talk
    task: Task
    bounds: Bounds

    def select(self) -> Sequence[str]:
        def read(text: str) -> list[str]:
            if unknown := [name for name in parsed(_Selection, text).modules if name not in modules()]:
                raise Unusable(f"there is no module `{clipped(unknown[0], 40)}`")
            return list(dict.fromkeys((ALWAYS, *parsed(_Selection, text).modules)))

        chosen = self._asked("select", record(modules=many(one_of(modules()))), read, modules=_guidance(modules()))
        self.talk.calls.append(ToolCall("select", f"from {len(modules())} modules", ", ".join(chosen)))
        return chosen

    def adapt(self, chosen: Sequence[str]) -> Mapping[str, str]:
        def read(text: str) -> dict[str, str]:
            return _for_each(chosen, parsed(dict[str, str], text))

        questions = self._asked("adapt", _texts(chosen), read, modules=_guidance(chosen))
        self.talk.calls.append(ToolCall("adapt", ", ".join(chosen), _rows(questions)))
        return questions

    def structure(self, questions: Mapping[str, str]) -> Mapping[str, str]:
        def read(text: str) -> dict[str, str]:
            return _for_each(questions, {part.module: part.establish for part in parsed(_Structure, text).steps})

        schema = record(steps=many(record(module=one_of(questions), establish=TEXT)))
        outline = self._asked("structure", schema, read, questions=questions)
        self.talk.calls.append(ToolCall("structure", ", ".join(questions), _rows(outline)))
        return {name: f"{questions[name]} Establish: {aim}" for name, aim in outline.items()}

    def fill(self, outline: Mapping[str, str]) -> Plan:
        def read(text: str) -> Plan:
            filled = parsed(_Filled, text)
            findings = _for_each(outline, filled.findings)
            reasoning = tuple(f"{modules()[name].title}: {findings[name]}" for name in outline)
            reasons = [self.bounds.built_in.justification] if self.bounds.settled else self.bounds.built_in.ruled_out
            justification = " ".join((*reasons, marked(filled.justification, 400)))
            return Plan(self.bounds.attempts(filled.attempts), reasoning, justification, tuple(outline))

        schema = record(findings=_texts(outline), attempts=self.bounds.schema(), justification=TEXT)
        skills = {name: skill.summary for name, skill in self.bounds.skills.items()}
        plan = self._asked("fill", schema, read, skills=skills, structure=outline)
        self.talk.calls.append(ToolCall("fill", ", ".join(outline), "\n".join(plan.reasoning)))
        return plan

    def _asked(self, stage: str, schema: Schema, read: Callable[[str], T], **more: object) -> T:
        request = self.talk.request(f"solver-{stage}", lambda room: self._facts(room) | more, schema=schema)
        return self.talk.until_usable(request, lambda _, reply: read(reply.text))

    def _facts(self, room: int) -> dict[str, object]:
        task, scene = self.task, self.task.scene
        state = {"connected": scene.fresh, "battery": scene.state.battery, "posture": scene.state.posture}
        usual = [
            {
                "for": cause,
                "steps": [{"skill": a.skill, "args": dict(a.args)} for a in option.actions],
                "why": option.why,
            }
            for cause, options in self.bounds.built_in.options.items()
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
            "settled_first": [remedy_name(attempt) for attempt in self.bounds.settled],
        }


def _guidance(names: Iterable[str]) -> dict[str, str]:
    return {name: modules()[name].guidance for name in names}


def _texts(names: Iterable[str]) -> Schema:
    return record(**dict.fromkeys(names, TEXT))


def _for_each(names: Collection[str], texts: Mapping[str, str]) -> dict[str, str]:
    if set(texts) != set(names):
        raise Unusable(f"it must have a text for each of these modules and no other: {', '.join(names)}")
    return {name: words(text) for name, text in texts.items()}


def _rows(texts: Mapping[str, str]) -> str:
    return "\n".join(f"{modules()[name].title}: {text}" for name, text in texts.items())
