"""One trial of a language model: it writes a plan, the verifier scores it, and the faults go back."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from agents.trials.course import Course, TrialPrompt, written
from agents.trials.knowledge import TrialKnowledge
from agents.trials.options import TrialOptions
from agents.trials.results import Guidance, Trial, TrialAttempt
from agents.trials.views import GuidanceQuestion
from backends.chat.protocol import ChatError, ChatMessage, ChatModel, ChatReply, ChatRequest
from backends.errors import InputError
from grids.scoring import WrittenPlan, parse_plan, score_plan
from grids.verify import Violation

GUIDANCE_AT = 2
"""The number of admissions at which the supervisor is asked."""
MAX_TOLD_FAULTS = 20
_THOUGHT = re.compile(r"<think>(.*?)(?:</think>|\Z)", re.DOTALL)
_PLAN_LINE = re.compile(r"[\s\d.):*•`-]{0,16}(?:(?i:move_to_cell)|FAIL\b)")
_FAULTS = {
    "collision": "runs into an obstacle at {cells}",
    "diagonal": "is diagonal",
    "off_grid": "leaves the grid",
    "revisit": "enters {cells} again",
    "wrong_order": "reaches the checkpoint at {cells} before its turn",
}


@dataclass(frozen=True)
class TrialControl:
    """How a running trial asks for guidance, and learns that it is cancelled."""

    guide: Callable[[GuidanceQuestion], str] | None = None
    """Blocks until the person answers; empty if they skip. None when nobody attends."""
    cancelled: Callable[[], bool] = bool


class TrialPlanner(Protocol):
    """Whatever answers a trial's prompt with a route."""

    @property
    def name(self) -> str: ...

    def trial(self, prompt: TrialPrompt, repeat: int, control: TrialControl) -> Trial:
        """Run one trial. It blocks, and any thread may call it."""


@dataclass(frozen=True)
class ModelPlanner:
    """Has a language model write the route, and tells it its faults."""

    name: str
    model: ChatModel
    course: Course
    knowledge: TrialKnowledge
    options: TrialOptions

    def trial(self, prompt: TrialPrompt, repeat: int, control: TrialControl) -> Trial:
        """Run one trial. Guidance is asked for once at most, and earns an attempt even when the repairs are used up."""
        messages = [ChatMessage("user", self._task(prompt))]
        attempts: list[TrialAttempt] = []
        guidance: Guidance = "not needed"
        guidance_text = ""
        while True:
            attempts.append(attempt := self._attempt(messages, prompt, control))
            if attempt.outcome == "error" or control.cancelled():
                break
            admissions, advice = tuple(phrase for each in attempts for phrase in each.admissions), ""
            faults = faults_of(attempt, self.course)
            if guidance == "not needed" and len(admissions) >= GUIDANCE_AT:
                question = GuidanceQuestion(self.name, prompt.text, admissions, attempt.score, faults)
                advice = guidance_text = control.guide(question).strip() if control.guide else ""
                guidance = "given" if advice else "skipped" if control.guide else "needed"
            repairable = attempt.outcome in ("violations", "unreadable") and len(attempts) <= self.options.repairs
            if not (advice or repairable) or control.cancelled():
                break
            # Some servers refuse a conversation that holds an empty message.
            messages.append(ChatMessage("assistant", attempt.reply.strip() or "(no answer)"))
            messages.append(ChatMessage("user", self._feedback(faults, advice)))
        prompt_class = self.knowledge.class_of(prompt.text)
        return Trial(self.name, prompt, prompt_class, repeat, tuple(attempts), guidance, guidance_text)

    def _attempt(self, messages: Sequence[ChatMessage], prompt: TrialPrompt, control: TrialControl) -> TrialAttempt:
        request = ChatRequest(
            self.knowledge.say("system"),
            tuple(messages),
            max_tokens=self.options.max_tokens,
            temperature=self.options.temperature,
            reasoning_tokens=self.options.reasoning_tokens,
        )
        try:
            reply = self.model.reply(request, interrupted=control.cancelled)
        except ChatError as error:
            return TrialAttempt("error", note=str(error))
        plan_text, reasoning = _plan_and_reasoning(reply)
        try:
            attempt = judged(parse_plan(plan_text, "The answer"), prompt, self.course)
        except InputError as error:
            attempt = TrialAttempt(
                "unreadable", note=f"The answer{':' * bool(error.place)} {error.cause}. {error.remedy}"
            )
        admissions = self.knowledge.admissions(reasoning)
        return replace(attempt, admissions=admissions, reply=reply.text, reasoning=reply.reasoning, usage=reply.usage)

    def _task(self, prompt: TrialPrompt) -> str:
        course = self.course
        return self.knowledge.say(
            "task",
            rows=course.grid.rows,
            cols=course.grid.cols,
            drawing="\n".join(f"row {row}: {' '.join(marks)}" for row, marks in enumerate(course.drawing())),
            checkpoints=", ".join(f"{name} at {written(cell)}" for name, cell in course.checkpoints.items()) or "none",
            start=written(course.start),
            prompt=prompt.text,
        )

    def _feedback(self, faults: Sequence[str], advice: str) -> str:
        say = self.knowledge.say
        parts = [say("faults", faults="\n".join(f"- {fault}" for fault in faults))] if faults else []
        parts += [say("guidance", guidance=advice)] if advice else []
        return "\n\n".join([*parts, say("again", start=written(self.course.start))])


def judged(plan: WrittenPlan, prompt: TrialPrompt, course: Course) -> TrialAttempt:
    """Score a written plan against what the prompt demands."""
    if plan.failure is not None:
        return TrialAttempt("refusal", note=plan.failure)
    stops = [course.checkpoints[name] for name in prompt.checkpoints]
    score = score_plan(course.grid, course.start, stops, plan, strict=prompt.strict)
    return TrialAttempt("violations" if score.violations else "success", score.points, plan.targets, score.violations)


def faults_of(attempt: TrialAttempt, course: Course) -> tuple[str, ...]:
    """Describe an attempt's faults, for the model and the operator."""
    if attempt.outcome in ("unreadable", "refusal"):
        return (attempt.note if attempt.outcome == "unreadable" else f"It gave up: FAIL {attempt.note}",)
    told = [_fault(violation, attempt, course) for violation in attempt.violations[:MAX_TOLD_FAULTS]]
    untold = len(attempt.violations) - len(told)
    return (*told, f"And {untold} more.") if untold else tuple(told)


def _fault(violation: Violation, attempt: TrialAttempt, course: Course) -> str:
    cells = " ".join(map(written, violation.cells[:5]))
    if (move := violation.move) is None:
        name = next(name for name, cell in course.checkpoints.items() if cell in violation.cells)
        return f"Checkpoint {name} at {cells} is never reached."
    here, there = (course.start, *attempt.targets)[move : move + 2]
    return f"Move {move + 1}, {written(here)} to {written(there)}, {_FAULTS[violation.kind].format(cells=cells)}."


def _plan_and_reasoning(reply: ChatReply) -> tuple[str, str]:
    """Split a reply into plan and reasoning. Some models think aloud, so any line that is no move is reasoning."""
    lines = _THOUGHT.sub("\n", reply.text).split("\n")
    plan = [line.replace("**", "") for line in lines if _PLAN_LINE.match(line)]
    aloud = [line for line in lines if not _PLAN_LINE.match(line)]
    return "\n".join(plan), "\n".join((reply.reasoning, *_THOUGHT.findall(reply.text), *aloud))
