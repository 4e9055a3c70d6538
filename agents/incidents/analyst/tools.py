"""The queries that the Analyst, a language model or an operator can run on a recording."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from agents.incidents.analyst.templates import Template, fold, lines_of, shortened
from agents.trace import ToolCall
from robots.core.recording import Level, LogRecord, Recording, Series
from robots.core.text import did_you_mean, plain

MAX_RESULT_CHARS = 4000
_SAMPLES = 8


class _Query(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class _TimeWindow(_Query):
    from_s: float | None = Field(None, description="Start, in seconds after the recording began")
    to_s: float | None = Field(None, description="End, in seconds after the recording began")

    def holds(self, offset_s: float) -> bool:
        return (self.from_s is None or offset_s >= self.from_s) and (self.to_s is None or offset_s <= self.to_s)


class _Records(_TimeWindow):
    level: Literal["debug", "info", "warn", "error", "fatal"] = Field("debug", description="The lowest level")
    source: str = Field("", description="Part of the name of the node or program")
    text: str = Field("", description="Words that the message holds, in any case")
    limit: int = Field(15, ge=1, le=40)


class _Around(_Query):
    text: str = Field(min_length=1, description="Words of the line, in any case")
    before: int = Field(8, ge=0, le=20)
    after: int = Field(0, ge=0, le=20)


class _Rate(_Query):
    topic: str = Field("", description="Part of the topic's name; every topic if empty")


class _Values(_Rate, _TimeWindow):
    pass


Q = TypeVar("Q", bound=_Query)


@dataclass(frozen=True)
class RecordingTool(Generic[Q]):
    """One query on a recording, with its typed arguments."""

    name: str
    description: str
    query: type[Q]
    answer: Callable[[Recording, Q], Sequence[str]]

    @property
    def schema(self) -> dict[str, Any]:
        """The JSON schema of its arguments."""
        return self.query.model_json_schema() | {"title": self.name}

    def run(self, recording: Recording, arguments: Mapping[str, object]) -> str:
        """Return at most `MAX_RESULT_CHARS` of plain text. Wrong arguments give a sentence that a model can act on."""
        try:
            query = self.query.model_validate(arguments)
        except ValidationError as failure:
            error = failure.errors()[0]
            return plain(shortened(f"Wrong argument {'.'.join(map(str, error['loc']))}: {error['msg']}."))
        return bounded(self.answer(recording, query))


def call_tool(recording: Recording, name: str, arguments: Mapping[str, object]) -> ToolCall:
    """Run the named query, and return it with its result, for the trace."""
    tool = TOOLS.get(name)
    result = tool.run(recording, arguments) if tool else f"There is no such tool. {did_you_mean(name, TOOLS)}"
    return ToolCall(name, json.dumps(arguments, ensure_ascii=False, default=str), result)


def bounded(rows: Sequence[str]) -> str:
    """Join rows into plain text of at most `MAX_RESULT_CHARS`."""
    text = plain("\n".join(rows))
    return text if len(text) <= MAX_RESULT_CHARS else text[: MAX_RESULT_CHARS - 1] + "…"


def began_s(recording: Recording) -> float:
    """Return the time of the recording's first line or message."""
    firsts = [
        next((r.at_s for r in rows if r.at_s is not None), None) for rows in (recording.records, recording.statuses)
    ]
    firsts += [topic.first_s for topic in recording.activity]
    firsts += [series.times_s[0] for series in recording.series if len(series.times_s)]
    return min((first for first in firsts if first is not None), default=0.0)


def _row(record: LogRecord, start_s: float, count: int = 1) -> str:
    when = "" if record.at_s is None else f"{record.at_s - start_s:+.1f} s"
    source = record.source and shortened(record.source, 60) + ":"
    parts = (when, record.level.name, source, shortened(record.message, 200), f"×{count}" * (count > 1))
    return " ".join(filter(None, parts))


def template_rows(templates: Sequence[Template], start_s: float, limit: int) -> list[str]:
    """Format the most severe templates, in order of first appearance."""
    shown = sorted(sorted(templates, key=lambda each: -each.record.level)[:limit], key=lambda each: each.places[0])
    rows = [_row(template.record, start_s, template.count) for template in shown]
    if len(templates) > limit:
        rows.append(f"… and {len(templates) - limit} more kinds of line")
    return rows or ["No line matches."]


def _find_records(recording: Recording, query: _Records) -> list[str]:
    start_s, level = began_s(recording), Level[query.level.upper()]
    source, text = query.source.lower(), query.text.lower()
    timed = query.from_s is not None or query.to_s is not None
    found = [
        record
        for record in lines_of(recording)
        if record.level >= level
        and source in record.source.lower()
        and text in record.message.lower()
        and (not timed or (record.at_s is not None and query.holds(record.at_s - start_s)))
    ]
    return template_rows(fold(found), start_s, query.limit)


def _records_around(recording: Recording, query: _Around) -> list[str]:
    lines, text, start_s = lines_of(recording), query.text.lower(), began_s(recording)
    place = next((place for place, record in enumerate(lines) if text in record.message.lower()), None)
    if place is None:
        return ["No line matches."]
    return [_row(record, start_s) for record in lines[max(0, place - query.before) : place + query.after + 1]]


def _no_topic(asked: str, known: Sequence[str]) -> list[str]:
    return [f"No topic matches. {did_you_mean(asked, set(known))}" if known else "The recording has no such topics."]


def _topic_rate(recording: Recording, query: _Rate) -> list[str]:
    start_s = began_s(recording)
    rows = [
        f"{topic.topic}: {topic.count} messages from {topic.first_s - start_s:+.1f} to {topic.last_s - start_s:+.1f} s"
        + (f", {(topic.count - 1) / span_s:.1f} Hz" if (span_s := topic.last_s - topic.first_s) > 0 else "")
        + f", longest gap {topic.longest_gap_s:.1f} s"
        for topic in recording.activity
        if query.topic.lower() in topic.topic.lower()
    ]
    return rows or _no_topic(query.topic, [topic.topic for topic in recording.activity])


def _values_row(series: Series, query: _Values, start_s: float) -> str:
    pairs = zip(series.times_s, series.values, strict=True)
    points = [(at_s - start_s, value) for at_s, value in pairs if value == value and query.holds(at_s - start_s)]
    if not points:
        return f"{series.topic} {series.quantity}: no values in that stretch"
    values = [value for _, value in points]
    picked = sorted({n * (len(points) - 1) // (_SAMPLES - 1) for n in range(_SAMPLES)})
    return (
        f"{series.topic} {series.quantity}: {len(values)} values, least {min(values):.4g}, mean {fmean(values):.4g}, "
        f"most {max(values):.4g}; " + ", ".join(f"{points[n][1]:.4g} at {points[n][0]:+.1f} s" for n in picked)
    )


def _topic_values(recording: Recording, query: _Values) -> list[str]:
    start_s, asked = began_s(recording), query.topic.lower()
    found = [series for series in recording.series if asked in f"{series.topic} {series.quantity}".lower()]
    rows = [_values_row(series, query, start_s) for series in found]
    return rows or _no_topic(query.topic, [series.topic for series in recording.series])


_ALL: tuple[RecordingTool[Any], ...] = (
    RecordingTool(
        "find_records", "Log lines by time, level, source or text, with repeats counted.", _Records, _find_records
    ),
    RecordingTool(
        "records_around", "The lines before and after the first one that holds some words.", _Around, _records_around
    ),
    RecordingTool(
        "topic_rate", "How often a topic spoke, when it began and ended, and its longest gap.", _Rate, _topic_rate
    ),
    RecordingTool(
        "topic_values", "A topic's battery, speed, variance, range or temperature over time.", _Values, _topic_values
    ),
)
TOOLS: Mapping[str, RecordingTool[Any]] = {tool.name: tool for tool in _ALL}
