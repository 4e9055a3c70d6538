"""Interprets sentences with the built-in parser, and asks a language model where that is unsure."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from agents.language.answers.state import STATE_ANSWERS
from agents.language.llm.figure_tool import FIGURE, FigureReading, read_figures
from agents.language.llm.replies import ReplyReader, Said
from agents.language.llm.requests import RequestBuilder
from agents.language.llm.tools import RECORDS
from agents.language.meaning import Answer, DialogueContext, Interpreter, Meaning, Order, ParseResult, Unclear
from agents.llm.models import Models, total_usage, usage_line
from agents.llm.outputs import model_says
from agents.llm.prompting import clipped
from agents.llm.repair import RepairLoop
from agents.safety.envelope import Goal
from backends.chat.protocol import ChatError, ChatReply, ChatRequest, Failure, Usage
from backends.errors import InputError
from robots.core.message import Catalogue, Message, msg
from robots.site.model import Site

MAX_CHARACTERS = 2000


@dataclass(frozen=True)
class SentenceUsage:
    """What one sentence took of a model, and how that ended."""

    usage: Usage
    repaired: bool
    failure: Failure | None


class ModelInterpreter:
    """An `Interpreter` that falls back from the model to the parser's reading. Any thread may call it."""

    def __init__(
        self,
        site: Site,
        builtin: Interpreter,
        models: Models,
        on_consultation: Callable[[SentenceUsage], None] = lambda consultation: None,
    ) -> None:
        self._site, self._builtin, self._models, self._on_consultation = site, builtin, models, on_consultation
        self._replies = ReplyReader(site)

    def reflex(self, text: str, situation: DialogueContext) -> ParseResult | None:
        return self._builtin.reflex(text, situation)

    def added_stop(self, text: str, situation: DialogueContext) -> ParseResult | None:
        return self._builtin.added_stop(text, situation)

    def read(self, text: str, situation: DialogueContext) -> ParseResult:
        return self._builtin.read(text, situation)

    def prepare(self) -> None:
        self._builtin.prepare()

    def catalogue(self, language: str) -> Catalogue:
        return self._builtin.catalogue(language)

    def vocabulary(self) -> tuple[str, ...]:
        return self._builtin.vocabulary()

    def understand(self, text: str, situation: DialogueContext, draft: ParseResult | None = None) -> ParseResult:
        draft = self._builtin.understand(text, situation, draft)
        if not self._is_for_a_model(text, draft) or (model := self._models.for_agent("dialogue")) is None:
            return draft
        requests = RequestBuilder(self._site, text, situation, draft, self._models.context_tokens("dialogue"))
        loop, failure = RepairLoop(model, situation.interrupted, situation.on_text, advice="If in doubt, ask."), None
        try:
            said = self._said(loop, requests)
            understood = ParseResult(
                said, draft.language, notices=_doubts(draft, said), terms=replace(draft.terms, any_of=())
            )
        except (ChatError, InputError) as error:
            failure = error.failure if isinstance(error, ChatError) else "rejected"
            notice = msg(
                "{model} failed: {why}. The built-in reading stands.", model=model.name, why=clipped(error, 300)
            )
            understood = replace(draft, notices=(notice, *draft.notices))
        usage = total_usage(loop.usages)
        self._on_consultation(SentenceUsage(usage, loop.repaired, failure))
        return replace(understood, notices=(*understood.notices, Message(usage_line(model.name, usage))))

    def _is_for_a_model(self, text: str, draft: ParseResult) -> bool:
        wanted = not draft.sure or self._site.model.sentences == "all"
        # A goal that was read in full stands: it was made from the live stock, which a model is not shown whole.
        wanted = wanted and not isinstance(draft.meaning, Goal)
        wanted = wanted and not _is_the_consoles_own(draft.meaning)
        return wanted and isinstance(draft.meaning, Said) and 0 < len(text.strip()) <= MAX_CHARACTERS

    def _said(self, loop: RepairLoop, requests: RequestBuilder) -> Said:
        draft = requests.draft
        plainly_no_order = draft.sure and isinstance(draft.meaning, Answer)
        said: Said | list[FigureReading] = []
        if not plainly_no_order:
            said = loop.until_usable(requests.to_translate(), partial(self._translation, requests.situation))
        if isinstance(said, list):
            scopes = {str(figure.heading): figure.heading for figure in said}.values()
            words = loop.until_usable(requests.to_answer(said), lambda _, reply: model_says(reply.text))
            asked = draft.meaning.question if plainly_no_order and isinstance(draft.meaning, Answer) else None
            said = Answer((*scopes, words), question=asked)
        if isinstance(said, Answer) and requests.situation.card and not isinstance(draft.meaning, Answer):
            # An answer would leave the card open, after words that may have been against it.
            return Unclear(said.lines[-1])
        return said

    def _translation(self, situation: DialogueContext, _: ChatRequest, reply: ChatReply) -> Said | list[FigureReading]:
        """Return the reply's meaning. If the model asks for the records, return the figures that it wants of them."""
        if any(use.name in (RECORDS.name, FIGURE.name) for use in reply.tool_uses):
            return read_figures(reply.tool_uses, situation.records)
        return self._replies.meaning(reply)


def _is_the_consoles_own(meaning: Meaning) -> bool:
    """A model cannot open a view, and its rewording of a figure could only make that less true."""
    if not isinstance(meaning, Answer):
        return False
    return bool(meaning.show or meaning.looks) or (
        meaning.question is not None and meaning.question.subject not in STATE_ANSWERS
    )


def _doubts(draft: ParseResult, said: Meaning) -> tuple[Message, ...]:
    if isinstance(said, Goal):
        return (msg("The model read this order. Check each step."),)
    if isinstance(said, Order) and draft.sure and not _agree(draft.meaning, said):
        return (msg("The built-in parser read that differently. Read the card with care."),)
    return (msg("The model read this order. Check each step."),) if isinstance(said, Order) and not draft.sure else ()


def _agree(draft: Meaning, order: Order) -> bool:
    if not isinstance(draft, Order) or len(draft.actions) != len(order.actions):
        return False
    return all(
        (one.robot, one.skill) == (other.robot, other.skill)
        and all(other.args.get(name, False) == value for name, value in one.args.items())
        for one, other in zip(draft.actions, order.actions, strict=True)
    )
