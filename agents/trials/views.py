"""What the supervisor is shown of a batch. Plain values, light to import, that also travel as JSON."""

from dataclasses import dataclass

from grids.grid import Cell

Heat = tuple[tuple[int, int, int], ...]
"""The row, column and count of each marked cell."""


@dataclass(frozen=True)
class Rates:
    """The mean score and the outcomes of a set of attempts."""

    score: float
    shares: dict[str, float]
    """The share of trials, from 0 to 1, with each outcome and with each kind of violation."""


@dataclass(frozen=True)
class TrialGroup:
    """The figures of the trials that share a model, a prompt or a class of prompt."""

    name: str
    trials: int
    first: Rates
    final: Rates
    """The rates after repairs and guidance."""
    seconds: float
    """The mean time of a trial, without the wait for guidance."""
    text: str = ""


@dataclass(frozen=True)
class ModelStandings:
    """All figures of one model."""

    overall: TrialGroup
    by_class: tuple[TrialGroup, ...]
    by_admissions: tuple[TrialGroup, ...]
    """The trials, grouped by the number of admissions in their first attempt."""
    guidance: dict[str, int]
    heatmaps: dict[str, Heat]
    """The heatmaps of first attempts, since a repair hides what a model gets wrong."""
    errors: dict[str, int]
    tokens: int
    cost: float | None


@dataclass(frozen=True)
class Standings:
    """The figures of a whole batch, with its course."""

    course: str
    drawing: tuple[str, ...]
    start: Cell
    checkpoints: dict[str, Cell]
    trials: int
    planned: int
    notice: str
    models: tuple[ModelStandings, ...]
    """The models, the best first. The prompts are ranked likewise."""
    prompts: tuple[TrialGroup, ...]


@dataclass(frozen=True)
class GuidanceQuestion:
    """What the supervisor is shown when asked for guidance."""

    model: str
    prompt: str
    admissions: tuple[str, ...]
    score: int
    faults: tuple[str, ...]
