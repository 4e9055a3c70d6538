"""The course that a trial is run on, and the prompt that it is given."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from backends.errors import InputError
from grids.grid import Cell, Grid

MAX_COURSE_CELLS = 256 * 256

PromptClass = Literal["low-level", "hybrid", "ambiguous", "high-level"]


@dataclass(frozen=True)
class Course:
    """A grid with a start and named checkpoints, small enough to show to a model."""

    name: str
    grid: Grid
    start: Cell
    checkpoints: Mapping[str, Cell]

    def __post_init__(self) -> None:
        if len(self.grid.blocked) > MAX_COURSE_CELLS:
            cause = f"{self.grid.rows} rows by {self.grid.cols} columns is too large to show to a model"
            raise InputError(self.name, "", cause, f"The limit is {MAX_COURSE_CELLS:,} cells: use wider cells.")

    def drawing(self) -> tuple[str, ...]:
        """Draw the grid with a character for each cell: `#` is an obstacle, `.` is free."""
        marks, cols = self.grid.blocked.translate(bytes.maketrans(b"\0\1", b".#")).decode(), self.grid.cols
        return tuple(marks[first : first + cols] for first in range(0, len(marks), cols))


@dataclass(frozen=True)
class TrialPrompt:
    """A request for a route, with what its score demands."""

    id: str
    text: str
    checkpoints: tuple[str, ...]
    """The checkpoints that the score demands. The model is not told them, nor whether the prompt is strict."""
    strict: bool = False
    """The checkpoints' order counts, and so does a cell that is entered twice."""


def written(cell: Cell) -> str:
    """Write a cell as "(row,col)"."""
    return f"({cell[0]},{cell[1]})"
