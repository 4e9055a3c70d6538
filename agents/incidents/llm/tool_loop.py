"""Serves a model's queries of a recording, and checks the lines that it cites."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

from agents.incidents.analysis import Analysis, Evidence
from agents.incidents.analyst.templates import Template, fold, lines_of
from agents.incidents.analyst.tools import TOOLS, call_tool
from agents.incidents.findings import Brief
from agents.incidents.llm.consultation import Facts, ModelSession
from agents.llm.outputs import UnusableReply
from agents.llm.prompting import as_data, clipped
from backends.chat.context import CHARS_A_TOKEN
from backends.chat.protocol import ChatMessage, ChatReply, ChatRequest, Tool
from robots.core.recording import Level

MAX_ROUNDS, MAX_QUERIES_A_ROUND, MAX_CITED = 4, 4, 8
_LEAST_RESULT_CHARS, _LEAST_QUOTE_CHARS, _FRAME_CHARS = 200, 8, 120
_LAST = "No more queries can be run. Call `{name}` now."
_ROW = re.compile(r"(?:[+-][\d.]+ s )?(?:(?:DEBUG|INFO|WARN|ERROR|FATAL) (?:\S+: )?)?(.*?)…?(?: ×\d+)?")
_QUOTATION = re.compile(r'[“"]([^“”"]{12,})[”"]')
T = TypeVar("T")


@dataclass(frozen=True)
class ToolLoop:
    """One model's rounds of tool calls on one recording."""

    session: ModelSession
    brief: Brief
    analysis: Analysis

    def run(
        self, prompt: str, facts: Facts, last: Tool, read: Callable[[str | Mapping[str, Any]], T], said: str = ""
    ) -> T:
        """Serve queries until the model calls `last` or replies in words, which `read` checks. Raises `ChatError`."""

        def step(request: ChatRequest, reply: ChatReply) -> T | ChatRequest:
            if ending := next((use for use in reply.tool_uses if use.name == last.name), None):
                return read(ending.arguments)
            return self._served(request, reply, last.name) if reply.tool_uses else read(reply.text)

        tools = (*(Tool(tool.name, tool.description, tool.schema) for tool in TOOLS.values()), last)
        return self.session.until_usable(self.session.request(prompt, facts, tools=tools, said=said), step)

    def cited(self, quotes: Iterable[str], prose: str) -> tuple[Evidence, ...]:
        """Find the recording's line for each quote, also for those in the prose. Raises `UnusableReply`."""
        for quote in _QUOTATION.findall(prose):
            self._line(quote.rstrip(".,"))
        return tuple(dict.fromkeys(map(self._line, list(quotes)[:MAX_CITED])))

    def _served(self, request: ChatRequest, reply: ChatReply, last: str) -> ChatRequest:
        uses = reply.tool_uses[:MAX_QUERIES_A_ROUND]
        messages = (*request.messages, ChatMessage("assistant", clipped(reply.text, 400), uses))
        rounds = sum(bool(message.tool_uses) for message in messages)
        spare_chars = self.session.spare_tokens(replace(request, messages=messages)) * CHARS_A_TOKEN
        if rounds > MAX_ROUNDS or (share := spare_chars // len(uses) - _FRAME_CHARS) < _LEAST_RESULT_CHARS:
            raise UnusableReply(f"no more queries can be run, and `{last}` was not called")
        for use in uses:
            call = call_tool(self.brief.recording, use.name, use.arguments)
            self.session.calls.append(replace(call, name=clipped(call.name, 40), arguments=clipped(call.arguments)))
            closing = _LAST.format(name=last) * (rounds == MAX_ROUNDS and use is uses[-1])
            messages += (ChatMessage("tool", f"<data>{_within(call.result, share)}</data>{closing}", answers=use.id),)
        return replace(request, messages=messages)

    def _line(self, quote: str) -> Evidence:
        row = _ROW.fullmatch(clipped(quote, 400))
        wanted = (row[1] if row else "").strip("“”\"' ").casefold()
        for item in self._citable() if wanted else ():
            text = " ".join(item.message.split()).casefold()
            if wanted == text or (len(wanted) >= _LEAST_QUOTE_CHARS and wanted in text):
                return item
        raise UnusableReply(f"the recording has no line “{clipped(quote, 80)}”")

    def _citable(self) -> Iterator[Evidence]:
        yield from (*self.analysis.evidence, *self.analysis.symptoms)
        lines = lines_of(self.brief.recording)
        for template in self._templates:
            yield from (Evidence(*lines[place][:4], template.count) for place in template.places)
        topics = {each.topic for each in self.brief.recording.series} | {
            each.topic for each in self.brief.recording.activity
        }
        for call in (*self.analysis.tools, *self.session.calls):
            for row in call.result.splitlines() if call.name.startswith("topic_") else ():
                if (topic := row.partition(" ")[0].removesuffix(":")) in topics:
                    yield Evidence(None, Level.INFO, topic, row)

    @cached_property
    def _templates(self) -> list[Template]:
        return fold(lines_of(self.brief.recording))


def shown(items: Iterable[Evidence]) -> list[str]:
    """Format lines of evidence as the tools show them."""
    return [
        clipped(f"{item.level.name} {item.source + ':' if item.source else ''} {item.message}")
        + f" ×{item.count}" * (item.count > 1)
        for item in items
    ]


def _within(result: str, most_chars: int) -> str:
    rows = result.splitlines()
    while len(rows) > 1 and len(as_data(rows)) > most_chars:
        rows.pop()
    cut = ["… the rest was cut to fit"] * (len(rows) < len(result.splitlines()))
    return as_data([clipped(row, most_chars) for row in rows] + cut)
