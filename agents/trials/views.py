"""What the supervisor is shown of a batch. Plain values, light to import, that also travel as JSON."""

from dataclasses import dataclass

from grids.grid import Cell

Heat = tuple[tuple[int, int, int], ...]
"""Row, column and count."""


@dataclass(frozen=True)
class Rates:
    score: float
    """The mean."""
    shares: dict[str, float]
    """Of the trials, from 0 to 1: those with each outcome, and those with each kind of violation."""


@dataclass(frozen=True)
class TrialGroup:
    name: str
    trials: int
    first: Rates
    final: Rates
    """After repairs and guidance."""
    seconds: float
    """The mean for a trial, without the wait for guidance."""
    text: str = ""


@dataclass(frozen=True)
class ModelStandings:
    overall: TrialGroup
    by_class: tuple[TrialGroup, ...]
    by_admissions: tuple[TrialGroup, ...]
    """By the admissions of the first attempt."""
    guidance: dict[str, int]
    heatmaps: dict[str, Heat]
    """Of first attempts, since a repair hides what a model gets wrong."""
    errors: dict[str, int]
    tokens: int
    cost: float | None


@dataclass(frozen=True)
class Standings:
    course: str
    drawing: tuple[str, ...]
    start: Cell
    checkpoints: dict[str, Cell]
    trials: int
    planned: int
    notice: str
    models: tuple[ModelStandings, ...]
    """Best first, as are the prompts."""
    prompts: tuple[TrialGroup, ...]


@dataclass(frozen=True)
class GuidanceQuestion:
    """What the supervisor is shown when asked for guidance."""

    model: str
    prompt: str
    admissions: tuple[str, ...]
    score: int
    faults: tuple[str, ...]
