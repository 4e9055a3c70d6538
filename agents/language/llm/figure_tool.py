"""A model's tool for the figures, derived from their declarations. It only reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from agents.language.answers.figures import ScopedFigures
from agents.language.records import Records
from agents.llm.outputs import UnusableReply
from agents.llm.prompting import clipped
from backends.chat.protocol import Tool, ToolUse
from backends.errors import InputError
from memory.figures.catalogue import FIGURES
from memory.figures.periods import PERIODS
from memory.figures.table import Scope, Table
from memory.figures.text import value_text
from memory.store import StoreError
from robots.core.message import Message

MOST_CALLS = 4
_BY = "_by_"
_NAMES = ("robot", "place", "zone")


def _listing() -> str:
    """Name each figure once, with what it can be split by."""
    entries = []
    for name in (name for name in FIGURES if _BY not in name):
        keys = [other.removeprefix(name + _BY) for other in FIGURES if other.startswith(name + _BY)]
        summary = FIGURES[name].summary if keys else ""
        entries.append(f"{name} ({'|'.join(keys)}): {summary}" if keys else f"{name}.")
    return " ".join(entries)


_TEXT = {"type": "string"}
FIGURE = Tool(
    "read_figure",
    f"Read a figure of the past, split `by` one of its keys or not. {_listing()}",
    {
        "type": "object",
        "properties": {
            "figure": _TEXT,
            "by": _TEXT,
            "period": _TEXT | {"description": " | ".join((*PERIODS, "the last 2 h", "11:00 to 12:30"))},
            **dict.fromkeys(_NAMES, _TEXT),
        },
        "required": ["figure"],
        "additionalProperties": False,
    },
)


@dataclass(frozen=True)
class FigureReading:
    """One figure that a model asked for."""

    table: Table
    heading: Message
    """Its scope, for the operator. The console says it, since a model may not."""

    def facts(self, records: Records, room: int) -> dict[str, Any]:
        """Give the table as data, with at most `room` rows and each value in words."""
        table, timezone = self.table, records.site.timezone
        rows = [
            [
                clipped(value_text(value, column.unit, timezone), 60)
                for column, value in zip(table.columns, row, strict=True)
            ]
            for row in table.rows[:room]
        ]
        about = {"figure": table.title, "for": table.scope_text, "notes": list(table.notes)}
        return about | {"columns": [c.title for c in table.columns], "rows": rows, "rows_in_all": len(table.rows)}


def read_figures(uses: Sequence[ToolUse], records: Records | None) -> list[FigureReading]:
    """Carry out a reply's calls of the tool. Raises `UnusableReply` for one that the model should put right."""
    calls = [use.arguments for use in uses if use.name == FIGURE.name]
    if not calls or records is None:
        return []
    if len(calls) > MOST_CALLS:
        raise UnusableReply(f"`{FIGURE.name}` is called at most {MOST_CALLS} times")
    records.catch_up()
    readings = []
    for call in calls:
        given = {name: value for name, value in call.items() if value not in (None, "")}
        if given.keys() - FIGURE.schema["properties"].keys() or not all(isinstance(v, str) for v in given.values()):
            raise UnusableReply(f"`{FIGURE.name}` takes only {', '.join(FIGURE.schema['properties'])}, each as text")
        name = _BY.join(filter(None, (given.pop("figure", ""), given.pop("by", ""))))
        figures = ScopedFigures(records, Scope(**given))
        try:
            readings.append(FigureReading(figures.table(name), figures.heading()))
        except (InputError, StoreError) as error:
            raise UnusableReply(clipped(error, 300)) from None
    return readings
