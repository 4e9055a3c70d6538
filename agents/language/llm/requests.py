"""Builds the two requests that a sentence can lead to, each made to fit the model's context."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from agents.language.llm.figure_tool import FIGURE, FigureReading
from agents.language.llm.goal_tools import goal_tool, job_tool
from agents.language.llm.state import by_relevance, records, state
from agents.language.llm.tools import OWN_TOOLS, skill_tools
from agents.language.meaning import Answer, DialogueContext, ParseResult
from agents.llm.prompting import as_data, clipped, prompt
from agents.llm.repair import REPAIR_TOKENS
from backends.chat.context import estimated_tokens
from backends.chat.protocol import ChatMessage, ChatRequest
from robots.site.model import Site
from robots.site.robot import Robot

ROOMS = (32, 16, 8, 4, 2, 1)
"""How many robots, places and journal lines to show, in the order that they are tried."""


@dataclass(frozen=True)
class RequestBuilder:
    """Builds a model's requests for one sentence."""

    site: Site
    text: str
    situation: DialogueContext
    draft: ParseResult
    context_tokens: int

    def to_translate(self) -> ChatRequest:
        """Build the request that has tools, and sees no text from robots."""
        system = prompt("translate", self.draft.language, self.site.knowledge)

        def request(robots: Sequence[Robot], room: int) -> ChatRequest:
            asked = self._asked(state=state(self.text, self.situation, robots, room))
            built = ChatRequest(system, asked, (*skill_tools(robots), *job_tool(robots), *OWN_TOOLS), temperature=0.0)
            for spare in (goal_tool(robots), (FIGURE,) if self.situation.records else ()):
                wider = replace(built, tools=(*built.tools, *spare))
                built = wider if self._fits(wider) else built
            return built

        return self._fitted(request)

    def to_answer(self, figures: Sequence[FigureReading] = ()) -> ChatRequest:
        """Build the request that sees the records, and has no tools."""
        system = prompt("answer", self.draft.language, self.site.knowledge)
        lines = self.draft.meaning.lines if isinstance(self.draft.meaning, Answer) else ()

        def request(robots: Sequence[Robot], room: int) -> ChatRequest:
            written = records(self.situation, robots, room) | {"console_says": [clipped(line) for line in lines[:room]]}
            if figures and (stored := self.situation.records):
                written |= {"figures": [figure.facts(stored, room) for figure in figures], "console_says": []}
            asked = self._asked(state=state(self.text, self.situation, robots, room), records=written)
            return ChatRequest(system, asked, max_tokens=512, temperature=0.0)

        return self._fitted(request)

    @cached_property
    def _robots(self) -> list[Robot]:
        return by_relevance(self.text, self.situation, self.draft)

    def _asked(self, **data: object) -> tuple[ChatMessage, ...]:
        blocks = [f"<{tag}>{as_data(facts)}</{tag}>" for tag, facts in data.items()]
        return (ChatMessage("user", "\n".join((*blocks, f"The supervisor says: {self.text}"))),)

    def _fits(self, request: ChatRequest) -> bool:
        return estimated_tokens(request) + REPAIR_TOKENS <= self.context_tokens

    def _fitted(self, build: Callable[[Sequence[Robot], int], ChatRequest]) -> ChatRequest:
        for room in ROOMS:
            request = build(self._robots[:room], room)
            if self._fits(request):
                break
        return request
