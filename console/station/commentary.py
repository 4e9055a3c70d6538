"""Explanations from the site's language model, if it has one. None of them decides what a robot may do."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import Any

from agents.execution.robot_agent import RobotAgent
from agents.execution.run import Run
from agents.language.llm.explain import explain_failure
from agents.language.llm.person_choice import choose_person
from agents.llm.models import Models, usage_line
from agents.llm.prompting import as_data, clipped, prompt
from agents.trace import OBJECTION, AgentMessage
from agents.worker import Worker
from backends.chat.protocol import ChatError, ChatMessage, ChatModel, ChatReply, ChatRequest
from backends.errors import InputError
from console.protocol.events import Traced
from console.station.broadcast import Broadcast
from robots.core.clock import Clock
from robots.core.recording import Recording
from robots.core.tree_view import outline
from robots.site.model import Site

MOST_OBJECTIONS_A_GOAL = 3
MAX_CHARS = 240


class ModelCommentary:
    """Asks the model off the loop, and broadcasts its reply. Only the station's loop calls it."""

    def __init__(self, site: Site, models: Models, worker: Worker, clock: Clock, broadcast: Broadcast) -> None:
        self._knowledge, self._models, self._worker = site.knowledge, models, worker
        self._clock, self._broadcast = clock, broadcast
        self._objections_left = 0

    @property
    def available(self) -> bool:
        return self._models.for_agent("dialogue") is not None

    def explain_failure(self, agent: RobotAgent, run: Run, logs: Recording) -> None:
        """Put a failure into plain words. The failed node's own words have been shown already."""
        if model := self._models.for_agent("dialogue"):
            nodes, steps = tuple(outline(agent.tree)) if agent.tree else (), ", ".join(str(s.title) for s in run.steps)
            language = run.authorisation.proposal.intent.language
            facts = (agent.robot, steps, str(run.reason), nodes, logs.records, language)
            explain = partial(explain_failure, model, *facts, knowledge=self._knowledge)
            self._worker.run(explain, partial(self._show_explanation, run.robot, model.name))

    def choose_person(
        self, robot: str, description: str, people: Sequence[Mapping[str, Any]]
    ) -> Future[int | None] | None:
        """Ask which of the people in a robot's view a description means. Return None if there is no model."""
        if (model := self._models.for_agent("dialogue")) is None:
            return None
        answer: Future[int | None] = Future()

        def tell(reply: Future[int | None]) -> None:
            number = None
            try:
                number = reply.result()
            except (ChatError, InputError) as error:
                self._broadcast.say("notice", f"{model.name} could not choose a person for {robot}: {error}.")
            finally:
                answer.set_result(number)
            for person in people:
                if person["number"] == number:
                    looks = f"a {person['top']} top, {person['ahead_m']:g} m ahead of {robot}"
                    self._broadcast.say("notice", f"{model.name} takes “{description}” to be the person with {looks}.")

        self._worker.run(partial(choose_person, model, description, people, self._knowledge), tell)
        return answer

    def goal_started(self) -> None:
        self._objections_left = MOST_OBJECTIONS_A_GOAL

    def reword_objection(self, message: AgentMessage) -> None:
        """Add the model's wording of a robot's objection to the trace, for the first few of a goal."""
        if message.topic == OBJECTION and self._objections_left and (model := self._models.for_agent("dialogue")):
            self._objections_left -= 1
            self._worker.run(partial(self._reword, model, message), partial(self._show_objection, model.name, message))

    def _show_explanation(self, robot: str, model: str, reply: Future[ChatReply]) -> None:
        try:
            self._broadcast.say("answer", f"{model} on {robot}: {reply.result().text}")
            self._broadcast.say("notice", usage_line(model, reply.result().usage))
        except ChatError as error:
            self._broadcast.say("notice", f"{model} could not explain the failure: {error}.")

    def _reword(self, model: ChatModel, message: AgentMessage) -> ChatReply:
        facts = as_data({"robot": message.sender, "objection": clipped(message.text, 400)})
        system, asked = prompt("objection", "en", self._knowledge), ChatMessage("user", f"<data>{facts}</data>")
        reply = model.reply(ChatRequest(system, (asked,), max_tokens=100, temperature=0.0))
        if not clipped(reply.text):
            raise ChatError("invalid", "its reply was empty")
        return reply

    def _show_objection(self, model: str, message: AgentMessage, reply: Future[ChatReply]) -> None:
        try:
            text = f"As {model} words it: {clipped(reply.result().text, MAX_CHARS)}"
            evidence: tuple[str, ...] = (message.text, usage_line(model, reply.result().usage))
        except (ChatError, InputError) as error:
            text, evidence = f"{model} could not word the objection: {clipped(error)}", (message.text,)
            self._objections_left = 0
        self._broadcast.send(Traced(replace(message, at_s=self._clock.now(), text=text, evidence=evidence, topic="")))
