"""The workers that run vision models. Each does one job at a time, and keeps its models loaded between jobs."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Protocol, TypeVar

from robots.core.clock import Clock

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)
Prepare = Callable[[], Callable[[], T] | None]
"""Makes a job's picklable work when its turn has come, so that the work can take the newest picture."""


class PendingResult(Protocol[T_co]):
    """The result of a job that a worker may still be doing."""

    def done(self) -> bool: ...

    def result(self) -> T_co:
        """Return what the job returned, or raise what it raised."""


class InferenceWorkers(Protocol):
    """A set of workers, each known by a name, that read pictures away from the station's loop."""

    def submit(self, worker: str, prepare: Prepare[T]) -> PendingResult[T | None]:
        """Queue a job from any thread, and return at once. The result is None if `prepare` gave no work."""

    def run(self, worker: str, work: Callable[[], T]) -> T:
        """Run a job and wait for its result. Never call this from the station's loop."""


class InlineInference:
    """Workers for simulated time: the work is done on the spot, and its result is kept back for `takes_s`."""

    def __init__(self, clock: Clock, takes_s: float = 0.0) -> None:
        self._clock, self._takes_s = clock, takes_s

    def submit(self, worker: str, prepare: Prepare[T]) -> PendingResult[T | None]:
        future: _KeptBack[T | None] = _KeptBack(self._clock, self._clock.now() + self._takes_s)
        try:
            work = prepare()
            future.set_result(work() if work else None)
        except Exception as error:  # noqa: BLE001 - raised again wherever the result is read
            future.set_exception(error)
        return future

    def run(self, worker: str, work: Callable[[], T]) -> T:
        return work()


class _KeptBack(Future[T]):
    def __init__(self, clock: Clock, due_s: float) -> None:
        super().__init__()
        self._clock, self._due_s = clock, due_s

    def done(self) -> bool:
        return self._clock.now() >= self._due_s - 1e-5


@dataclass(frozen=True)
class VisionModel:
    """A model that a site needs in order to read pictures. Both calls raise `VisionUnavailable`."""

    subject: str
    fetch: Callable[[], None]
    try_out: Callable[[], str]
    """Reads a blank picture with the model, and says what it is and how long that took."""
    chosen: bool
    """Whether the site file names the model, and so means to use it."""
