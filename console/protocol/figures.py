"""The request for a figure, and its answers. Plain values that also travel as JSON."""

from dataclasses import dataclass, field

from memory.figures.catalogue import FIGURES
from memory.figures.periods import PERIODS
from memory.figures.table import MOST_ROWS, Column, Scope, Table, Unit, Value, scope_text
from memory.figures.text import duration_text, value_text

__all__ = [
    "FIGURES",
    "MOST_ROWS",
    "PERIODS",
    "Column",
    "FigureEvent",
    "FigureRead",
    "FigureRefused",
    "ReadFigure",
    "Scope",
    "Table",
    "Unit",
    "Value",
    "duration_text",
    "scope_text",
    "value_text",
]


@dataclass(frozen=True)
class ReadFigure:
    """Ask for one of `FIGURES`. The answer has the same id."""

    id: int
    name: str
    scope: Scope = field(default_factory=Scope)


@dataclass(frozen=True)
class FigureRead:
    """The answer to a `ReadFigure`."""

    id: int
    table: Table


@dataclass(frozen=True)
class FigureRefused:
    """Why a figure was not read."""

    id: int
    cause: str
    remedy: str = ""
    bad_input: bool = True


FigureEvent = FigureRead | FigureRefused
