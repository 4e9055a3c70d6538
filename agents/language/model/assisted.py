"""The built-in understanding, with a language model for what it is unsure of."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

from agents.language.meaning import Answer, DialogueContext, Interpreter, Meaning, Order, ParseResult, Unclear
from agents.language.model.replies import Replies, Said, Unusable, as_the_models
from agents.language.model.requests import Requests
from agents.language.model.tools import RECORDS
from agents.llm.models import Models, total_usage, usage_line
from agents.llm.prompting import clipped
from agents.safety.envelope import Goal
from backends.chat.protocol import ChatError, ChatMessage, ChatModel, ChatReply, ChatRequest, Failure, Usage
from backends.errors import InputError
from robots.core.message import Catalogue, Message, msg
from robots.site.model import Site

MAX_CHARACTERS = 2000
T = TypeVar("T")


@dataclass(frozen=True)
class Consultation:
    """What one sentence took of a model."""

    usage: Usage
    repaired: bool
    failure: Failure | None


class Assisted:
    """Any thread may call it."""

    def __init__(
        self,
        site: Site,
        builtin: Interpreter,
        models: Models,
        on_consultation: Callable[[Consultation], None] = lambda consultation: None,
    ) -> None:
        self._site, self._builtin, self._models, self._on_consultation = site, builtin, models, on_consultation
        self._replies = Replies(site)

    def reflex(self, text: str, situation: DialogueContext) -> ParseResult | None:
        return self._builtin.reflex(text, situation)

    def look(self, text: str, situation: DialogueContext) -> ParseResult | None:
        return self._builtin.look(text, situation)

    def catalogue(self, language: str) -> Catalogue:
        return self._builtin.catalogue(language)

    def vocabulary(self) -> tuple[str, ...]:
        return self._builtin.vocabulary()

    def understand(self, text: str, situation: DialogueContext) -> ParseResult:
        draft = self._builtin.understand(text, situation)
        if not self._is_for_a_model(text, draft) or (model := self._models.for_agent("dialogue")) is None:
            return draft
        requests = Requests(self._site, text, situation, draft, self._models.context_tokens("dialogue"))
        talk, failure = _Talk(model, situation), None
        try:
            said = self._said(talk, requests)
            understood = ParseResult(said, draft.language, notices=_doubts(draft, said))
        except (ChatError, InputError) as error:
            failure = error.failure if isinstance(error, ChatError) else "rejected"
            notice = msg(
                "{model} failed: {why}. The built-in reading stands.", model=model.name, why=clipped(error, 300)
            )
            understood = replace(draft, notices=(notice, *draft.notices))
        usage = total_usage(talk.usages)
        self._on_consultation(Consultation(usage, talk.repaired, failure))
        return replace(understood, notices=(*understood.notices, Message(usage_line(model.name, usage))))

    def _is_for_a_model(self, text: str, draft: ParseResult) -> bool:
        wanted = not draft.sure or self._site.model.sentences == "all"
        # A goal that was read in full stands: it was made from the live stock, which a model is not shown whole.
        wanted = wanted and not isinstance(draft.meaning, Goal) and draft.note is None
        return wanted and isinstance(draft.meaning, Said) and 0 < len(text.strip()) <= MAX_CHARACTERS

    def _said(self, talk: "_Talk", requests: Requests) -> Said:
        draft = requests.draft
        plainly_no_order = draft.sure and isinstance(draft.meaning, Answer)
        said = None if plainly_no_order else talk.until_usable(requests.to_translate(), self._translation)
        if said is None:
            said = talk.until_usable(requests.to_answer(), lambda reply: Answer((as_the_models(reply.text),)))
        if isinstance(said, Answer) and requests.situation.card and not isinstance(draft.meaning, Answer):
            # An answer would leave the card open, after words that may have been against it.
            return Unclear(said.lines[0])
        return said

    def _translation(self, reply: ChatReply) -> Said | None:
        """None where it asks for the records."""
        return None if any(use.name == RECORDS.name for use in reply.tool_uses) else self._replies.meaning(reply)


class _Talk:
    """The calls for one sentence. They share one repair."""

    def __init__(self, model: ChatModel, situation: DialogueContext) -> None:
        self._model, self._situation = model, situation
        self.usages: list[Usage] = []
        self.repaired = False

    def until_usable(self, request: ChatRequest, read: Callable[[ChatReply], T]) -> T:
        while True:
            reply = None
            try:
                return read(reply := self._reply(request))
            except Unusable as unusable:
                if self.repaired:
                    raise ChatError("invalid", str(unusable)) from None
                self.repaired = True
                mend = f"That reply could not be used: {unusable}. Reply again, in full. If in doubt, ask."
                request = replace(request, messages=followed(request.messages, reply, mend))

    def _reply(self, request: ChatRequest) -> ChatReply:
        try:
            reply = self._model.reply(request, self._situation.on_text, self._situation.interrupted)
        except ChatError as error:
            self.usages.append(error.usage)
            if error.failure == "invalid":
                raise Unusable(str(error)) from None
            raise
        self.usages.append(reply.usage)
        return reply


def followed(messages: tuple[ChatMessage, ...], reply: ChatReply | None, mend: str) -> tuple[ChatMessage, ...]:
    """Some chat templates take only turns that alternate."""
    if reply:
        return (*messages, ChatMessage("assistant", _gist(reply)), ChatMessage("user", mend))
    return (*messages[:-1], replace(messages[-1], text=f"{messages[-1].text}\n\n{mend}"))


def _gist(reply: ChatReply) -> str:
    return (
        clipped(" ".join([*(f"{use.name}({dict(use.arguments)})" for use in reply.tool_uses), reply.text]), 600) or "…"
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
