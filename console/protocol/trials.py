"""The requests and events of the batch screen. Plain values, light to import, that also travel as JSON."""

from dataclasses import dataclass, field

from agents.trials.options import Options
from agents.trials.views import Question, Standings


@dataclass(frozen=True)
class StartBatch:
    file: str | None = None
    """With none, the baseline set."""
    zone: str | None = None
    map: str | None = None
    """With neither a zone nor a map, the demo's lab."""
    models: tuple[str, ...] = ()
    """With none, the site's planner."""
    strict: bool = False
    attended: bool = True
    options: Options = field(default_factory=Options)


@dataclass(frozen=True)
class CancelBatch:
    pass


@dataclass(frozen=True)
class GuideTrial:
    question: int
    text: str = ""
    """Empty to skip."""


@dataclass(frozen=True)
class SaveBatch:
    path: str


@dataclass(frozen=True)
class BatchProgress:
    running: bool
    done: int = 0
    total: int = 0
    """0 while the batch is being put together."""


@dataclass(frozen=True)
class BatchResults:
    standings: Standings


@dataclass(frozen=True)
class GuidanceWanted:
    """The question that has waited longest; none once all are answered."""

    id: int = 0
    question: Question | None = None
    waiting: int = 0


@dataclass(frozen=True)
class BatchNotice:
    text: str
    failed: bool = False


TrialRequest = StartBatch | CancelBatch | GuideTrial | SaveBatch
TrialEvent = BatchProgress | BatchResults | GuidanceWanted | BatchNotice
