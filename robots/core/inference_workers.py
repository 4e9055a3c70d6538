"""Where pictures are read. Each lane does one job at a time, and keeps its models loaded between jobs."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Protocol, TypeVar

from robots.core.clock import Clock

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)
Prepare = Callable[[], Callable[[], T] | None]
"""Called when the job's turn has come, so that it can take the newest picture. The work is picklable."""


class PendingResult(Protocol[T_co]):
    def done(self) -> bool: ...

    def result(self) -> T_co:
        """Raises what the job raised."""


class InferenceWorkers(Protocol):
    def submit(self, worker: str, prepare: Prepare[T]) -> PendingResult[T | None]:
        """From any thread, and it returns at once. The result is None if `prepare` gave no work."""

    def run(self, worker: str, work: Callable[[], T]) -> T:
        """Waits for the result, so never call it from the station's loop."""


class InlineInference:
    """For simulated time: the work is done on the spot, and its result is kept back for `takes_s`."""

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
