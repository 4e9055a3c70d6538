"""The built-in Solver, in Self-Discover's four stages: select reasoning modules, adapt, structure and fill them."""

import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from agents.incidents.findings import RecoveryPlan
from agents.incidents.solver import attempts, remedies
from agents.incidents.solver.draft import PlanDraft, from_playbooks
from agents.incidents.solver.task import SolverTask
from agents.incidents.translatable import (
    english,
    joined,
)
from agents.incidents.wording import listed, spoken
from agents.trace import ToolCall
from robots.core.message import Message, msg


@dataclass(frozen=True)
class ReasoningModule:
    """One way of thinking about an incident, from `modules.toml`."""

    name: str
    title: str
    guidance: str
    question: str

    def line(self, finding: Message) -> str:
        """Return a line of a plan's reasoning: the finding under this module's title."""
        return english(msg("{title}: {finding}", title=Message(self.title), finding=finding))


@dataclass(frozen=True)
class ModuleQuestion:
    """A reasoning module's question, worded for one incident."""

    module: ReasoningModule
    text: str


@dataclass(frozen=True)
class Solution:
    """The plan, and the checks that led to it."""

    plan: RecoveryPlan
    checks: tuple[ToolCall, ...]
    """Each question with what its check found, for the trace."""


@dataclass(frozen=True)
class _Check:
    run: Callable[[SolverTask, PlanDraft], Sequence[Message]]
    needed: Callable[[SolverTask], object] = lambda task: True
    even_if_healthy: bool = False


def _has_conditions(task: SolverTask) -> bool:
    return any(r.when or r.unless for cause in task.causes for r in task.playbooks.causes[cause].remedies)


def _has_lessons(task: SolverTask) -> bool:
    records = [record for cause in task.causes for record in task.records(cause)]
    return bool(task.brief.remedy) or any(record.taught_by or record.weight_against for record in records)


def _is_unsure(task: SolverTask) -> bool:
    return not task.brief.live or task.analysis.confidence < remedies.SURE or task.analysis.cause == "unknown"


def _may_improvise(task: SolverTask) -> bool:
    books = [task.playbooks.causes[cause] for cause in task.causes]
    wary = task.emergency or task.precautions
    return bool(task.brief.failed) and not wary and all(book.improvise for book in books)


_CHECKS: Mapping[str, _Check] = {
    "restating": _Check(remedies.restating, even_if_healthy=True),
    "root_causes": _Check(remedies.root_causes, lambda task: task.analysis.symptoms),
    "decomposition": _Check(remedies.decomposition, lambda task: len(task.causes) > 1),
    "relevant_data": _Check(remedies.relevant_data, _has_conditions),
    "past_cases": _Check(remedies.past_cases, even_if_healthy=True),
    "reflective": _Check(remedies.reflective, _has_lessons),
    "assumptions": _Check(remedies.assumptions, _is_unsure),
    "critical": _Check(remedies.critical, lambda task: task.brief.failed),
    "creative": _Check(remedies.creative, _may_improvise),
    "people_affected": _Check(remedies.people_affected, lambda task: task.barred or task.recall.preferences),
    "feasibility": _Check(remedies.feasibility),
    "risk": _Check(attempts.risk),
    "systems": _Check(attempts.systems, attempts.depends_on_state),
    "success_measures": _Check(attempts.success_measures),
    "verification": _Check(attempts.verification),
    "explanation": _Check(attempts.explanation, even_if_healthy=True),
}


@cache
def modules() -> Mapping[str, ReasoningModule]:
    tables = tomllib.loads(files("agents.incidents.solver").joinpath("modules.toml").read_text("utf-8"))
    return {name: ReasoningModule(name, **table) for name, table in tables.items()}


def select(task: SolverTask) -> tuple[ReasoningModule, ...]:
    """Choose the modules whose checks have something to work on."""

    def chosen(check: _Check) -> bool:
        return bool(check.needed(task)) if task.causes else check.even_if_healthy

    return tuple(modules()[name] for name, check in _CHECKS.items() if chosen(check))


def adapt(chosen: Sequence[ReasoningModule], task: SolverTask) -> tuple[ModuleQuestion, ...]:
    """Word each module's question for this incident."""
    facts = {
        "robot": task.robot,
        "kind": task.scene.robot.kind.nouns[0],
        "cause": spoken(task.analysis.cause) if task.analysis.cause not in ("none", "unknown") else "trouble",
        "others": listed(task.causes[1:]),
    }
    return tuple(ModuleQuestion(module, module.question.format(**facts)) for module in chosen)


def structure(questions: Sequence[ModuleQuestion]) -> tuple[ModuleQuestion, ...]:
    """Order the questions so that each answer is there before a later one needs it."""
    order = list(modules())
    return tuple(sorted(questions, key=lambda question: order.index(question.module.name)))


def fill(outline: Sequence[ModuleQuestion], task: SolverTask, draft: PlanDraft | None = None) -> Solution:
    """Run each module's check on the draft, once. The plan's reasoning lists the checks that found something."""
    draft = draft or from_playbooks(task)
    found = [(question, _CHECKS[question.module.name].run(task, draft)) for question in outline]
    reasoning = tuple(question.module.line(joined(finding)) for question, finding in found if finding)
    plan = RecoveryPlan(
        tuple(draft.attempts), reasoning, english(draft.justification), tuple(q.module.name for q in outline)
    )
    checks = (ToolCall(q.module.name, q.text, str(joined(finding)) or "Nothing found.") for q, finding in found)
    return Solution(plan, tuple(checks))


def solve(task: SolverTask) -> Solution:
    return fill(structure(adapt(select(task), task)), task)


def worked_draft(task: SolverTask) -> PlanDraft:
    """Return the draft as the checks leave it. It sets the limits for a model's plan."""
    fill(structure(adapt(select(task), task)), task, draft := from_playbooks(task))
    return draft
