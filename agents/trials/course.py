"""What a trial is run on, and what it is asked."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from backends.errors import InputError
from grids.grid import Cell, Grid

MAX_COURSE_CELLS = 256 * 256

PromptClass = Literal["low-level", "hybrid", "ambiguous", "high-level"]


@dataclass(frozen=True)
class Course:
    name: str
    grid: Grid
    start: Cell
    checkpoints: Mapping[str, Cell]

    def __post_init__(self) -> None:
        if len(self.grid.blocked) > MAX_COURSE_CELLS:
            cause = f"{self.grid.rows} rows by {self.grid.cols} columns is too large to show to a model"
            raise InputError(self.name, "", cause, f"The limit is {MAX_COURSE_CELLS:,} cells: use wider cells.")

    def drawing(self) -> tuple[str, ...]:
        """A character a cell: `#` is an obstacle, `.` is free."""
        marks, cols = self.grid.blocked.translate(bytes.maketrans(b"\0\1", b".#")).decode(), self.grid.cols
        return tuple(marks[first : first + cols] for first in range(0, len(marks), cols))


@dataclass(frozen=True)
class TrialPrompt:
    id: str
    text: str
    checkpoints: tuple[str, ...]
    """Those that the score demands. The model is not told them, nor whether the prompt is strict."""
    strict: bool = False
    """Their order counts, and so does a cell that is entered twice."""


def written(cell: Cell) -> str:
    return f"({cell[0]},{cell[1]})"
