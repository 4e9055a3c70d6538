"""Has the site's language model, if there is one, word the robots' objections for the trace. It decides nothing."""

from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from agents.execution.work import Work
from agents.llm.models import Models, usage_line
from agents.llm.prompting import as_data, clipped, prompt
from agents.trace import OBJECTION, AgentMessage, Tracer
from agents.worker import Worker
from backends.chat.protocol import ChatError, ChatMessage, ChatModel, ChatReply, ChatRequest
from backends.errors import InputError
from robots.core.clock import Clock
from robots.site.model import Site

MOST_A_GOAL = 3
MAX_CHARS = 240


class Objections:
    """Only the station's loop calls it."""

    def __init__(self, site: Site, models: Models, worker: Worker, clock: Clock, trace: Tracer) -> None:
        self._site, self._models, self._worker, self._clock, self._trace = site, models, worker, clock, trace
        self._left = 0

    def started(self, work: Work) -> None:
        if work.authorisation.proposal.envelope:
            self._left = MOST_A_GOAL

    def heard(self, message: AgentMessage) -> None:
        if message.topic == OBJECTION and self._left and (model := self._models.for_agent("dialogue")):
            self._left -= 1
            self._worker.run(partial(self._word, model, message), partial(self._show, model.name, message))

    def _word(self, model: ChatModel, message: AgentMessage) -> ChatReply:
        facts = as_data({"robot": message.sender, "objection": clipped(message.text, 400)})
        system, asked = prompt("objection", "en", self._site.knowledge), ChatMessage("user", f"<data>{facts}</data>")
        reply = model.reply(ChatRequest(system, (asked,), max_tokens=100, temperature=0.0))
        if not clipped(reply.text):
            raise ChatError("invalid", "its reply was empty")
        return reply

    def _show(self, model: str, message: AgentMessage, reply: Future[ChatReply]) -> None:
        try:
            text = f"As {model} words it: {clipped(reply.result().text, MAX_CHARS)}"
            evidence: tuple[str, ...] = (message.text, usage_line(model, reply.result().usage))
        except (ChatError, InputError) as error:
            self._left, text, evidence = 0, f"{model} could not word the objection: {clipped(error)}", (message.text,)
        self._trace(replace(message, at_s=self._clock.now(), text=text, evidence=evidence, topic=""))
