"""The requests and events of the batch screen. Plain values, light to import, that also travel as JSON."""

from dataclasses import dataclass, field

from agents.trials.options import TrialOptions
from agents.trials.views import GuidanceQuestion, Standings


@dataclass(frozen=True)
class StartBatch:
    """Run a file of prompts against models."""

    file: str | None = None
    """With none, the baseline set."""
    zone: str | None = None
    map: str | None = None
    """With neither a zone nor a map, the demo's lab."""
    models: tuple[str, ...] = ()
    """With none, the site's planner."""
    strict: bool = False
    attended: bool = True
    options: TrialOptions = field(default_factory=TrialOptions)


@dataclass(frozen=True)
class CancelBatch:
    """End the batch that is running."""


@dataclass(frozen=True)
class GuideTrial:
    """Answer a `GuidanceWanted`."""

    question: int
    text: str = ""
    """Empty to skip."""


@dataclass(frozen=True)
class SaveBatch:
    """Write the last batch's trials to a file."""

    path: str


@dataclass(frozen=True)
class BatchProgress:
    """How far the batch is."""

    running: bool
    done: int = 0
    total: int = 0
    """0 while the batch is being put together."""


@dataclass(frozen=True)
class BatchResults:
    """The batch's results so far."""

    standings: Standings


@dataclass(frozen=True)
class GuidanceWanted:
    """The question that has waited longest; none once all are answered."""

    id: int = 0
    question: GuidanceQuestion | None = None
    waiting: int = 0


@dataclass(frozen=True)
class BatchNotice:
    """A line for the batch screen's status."""

    text: str
    failed: bool = False


TrialRequest = StartBatch | CancelBatch | GuideTrial | SaveBatch
TrialEvent = BatchProgress | BatchResults | GuidanceWanted | BatchNotice
