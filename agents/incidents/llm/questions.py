"""The Supervisor's model answers a question about the incident that no pattern does. It can only answer."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from agents.incidents.answers import ANSWERS, IncidentQuestion, headline
from agents.incidents.findings import SUPERVISOR, Brief, Diagnosis, FollowUp
from agents.incidents.followups import IncidentConversation
from agents.incidents.llm.consultation import Consultation, ModelSession
from agents.incidents.llm.tool_loop import ToolLoop, shown
from agents.incidents.phrases import Vocabulary, folded, sentence
from agents.incidents.translatable import (
    verbatim,
)
from agents.incidents.wording import quoted, sequence
from agents.knowledge import INCIDENT_QUESTIONS, Regex, load_layers, toml_reader
from agents.llm.outputs import TEXT, many, model_says, parsed, record, words
from agents.llm.prompting import clipped
from backends.chat.protocol import Tool
from robots.core.message import Message, msg
from robots.site.table import Table

MAX_CHARACTERS = 300
_MOST_ANSWER_CHARACTERS = 600
_ONE_CLAUSE = re.compile(r"(?:[^,;:?!.\n—]|\.(?=\w))+\?+")
_ANSWER = Tool("answer", "Give your answer. This ends the inquiry.", record(evidence=many(TEXT), text=TEXT))


class _Words(Table):
    openers: tuple[Regex, ...] = ()
    incident: tuple[Regex, ...] = ()
    past: tuple[Regex, ...] = ()
    elsewhere: tuple[Regex, ...] = ()


@dataclass(frozen=True)
class _Answer:
    text: str
    evidence: tuple[str, ...] = ()


def is_open_question(text: str, conversation: IncidentConversation) -> bool:
    """Decide whether the text is surely a question about the incident. Raises `InputError` for a bad site file."""
    if len(text) > MAX_CHARACTERS or not _ONE_CLAUSE.fullmatch(text.strip()):
        return False
    said, phrases = folded(sentence(text)), conversation.phrases
    words = load_words(conversation.site.knowledge)
    if words["elsewhere"].take(said)[0] or not words["openers"].take(said)[1].startswith(" "):
        return False
    if phrases.take("stop", said)[0] or phrases.skills.take(said)[0] or conversation.names_another_robot(said):
        return False
    if words["incident"].take(said)[0]:
        return True
    return bool(
        words["past"].take(said)[0] and (phrases.causes.take(said)[0] or _names_a_source(said, conversation.brief))
    )


def answered(text: str, conversation: IncidentConversation, consultation: Consultation) -> FollowUp:
    """Have the model answer the question. If it fails, answer as for "why?"."""
    brief, diagnosis = conversation.brief, conversation.diagnosis
    lines = consultation.ask(
        SUPERVISOR,
        sentence(text),
        lambda session: (_answer(session, text, brief, diagnosis), ()),
        lambda lines: str(lines[0]),
    )
    notices = map(verbatim, consultation.notices)
    if lines is None and not consultation.halted:
        return FollowUp((*notices, *ANSWERS["why"](IncidentQuestion({}, brief, diagnosis, conversation.now_s)).lines))
    return FollowUp((*(lines or ()), *notices))


@cache
def load_words(knowledge: Path | None) -> Mapping[str, Vocabulary[str]]:
    """Load the words by which such questions are recognised. Raises `InputError`."""
    shipped = [Path(__file__).with_name("questions.toml")]
    files = [layer.content for layer in load_layers(shipped, knowledge, INCIDENT_QUESTIONS, toml_reader(_Words))]
    return {
        role: Vocabulary((role, pattern) for file in files for pattern in getattr(file, role))
        for role in _Words.model_fields
    }


def _names_a_source(said: str, brief: Brief) -> bool:
    recording = brief.recording
    names = {line.source for line in recording.records} | {each.topic for each in recording.activity}
    tokens = {token.strip("/") for token in re.findall(r"[\w/.-]+", said.casefold())}
    return bool(tokens & {name.strip("/").casefold() for name in names} - {brief.scene.robot.id.casefold()})


def _answer(session: ModelSession, text: str, brief: Brief, diagnosis: Diagnosis) -> tuple[Message, ...]:
    tool_loop = ToolLoop(session, brief, diagnosis.analysis)

    def facts(room: int) -> dict[str, object]:
        return {
            "robot": brief.scene.robot.id,
            "diagnosis": str(headline(diagnosis)),
            "evidence": shown(diagnosis.analysis.evidence[:room]),
            "timeline": shown(diagnosis.analysis.timeline[:room]),
            "past_cases": clipped(diagnosis.recall.account, 100 * room),
            "proposed_plan": str(sequence(diagnosis.plan.attempts)),
        }

    def read(given: str | Mapping[str, Any]) -> tuple[Message, ...]:
        answer = _Answer(given) if isinstance(given, str) else parsed(_Answer, given)
        grounds = [msg("From {line}", line=quoted(item)) for item in tool_loop.cited(answer.evidence, answer.text)]
        return model_says(words(answer.text, _MOST_ANSWER_CHARACTERS)), *grounds[:3]

    return tool_loop.run("supervisor", facts, _ANSWER, read, f"The operator asks: {sentence(text)}?")
