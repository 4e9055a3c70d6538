"""Workers run slow jobs off the station's loop, and bring each result back to it."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing
from functools import partial
from typing import Protocol, TypeVar

from backends.process import WorkerProcess

T = TypeVar("T")


class Worker(Protocol):
    """Runs jobs that would hold up the station's loop."""

    def run(self, job: Callable[[], T], then: Callable[[Future[T]], None]) -> None:
        """Run `job` off the loop, then call `then` with its outcome on the loop.

        `job` must not touch the station's state.
        """

    def run_in_process(self, job: Callable[[], T]) -> T:
        """From within a job, run work that holds the GIL in another process and wait for it. It must be picklable."""


class InlineWorker:
    """The worker for simulated time, which runs each job on the spot."""

    def run(self, job: Callable[[], T], then: Callable[[Future[T]], None]) -> None:
        then(run_to_future(job))

    def run_in_process(self, job: Callable[[], T]) -> T:
        return job()


def run_to_future(job: Callable[[], T]) -> Future[T]:
    """Run a job now, and return a finished future that holds its result or its error."""
    future: Future[T] = Future()
    try:
        future.set_result(job())
    except Exception as error:  # noqa: BLE001 - raised again wherever the result is read
        future.set_exception(error)
    return future


class ThreadWorker:
    """The live station's worker.

    Each job gets a thread of its own, so one that hangs blocks neither others nor the exit.
    """

    def __init__(self, post: Callable[[Callable[[], None]], None]) -> None:
        self._post = post

    def run(self, job: Callable[[], T], then: Callable[[Future[T]], None]) -> None:
        threading.Thread(
            target=lambda: self._post(partial(then, run_to_future(job))), name="worker", daemon=True
        ).start()

    def run_in_process(self, job: Callable[[], T]) -> T:
        with closing(WorkerProcess()) as process:
            return process.call(job)


class RevocableWorker:
    """A worker for a part that may be replaced while a job of its own is under way."""

    def __init__(self, worker: Worker) -> None:
        self._worker, self._is_revoked = worker, False

    def revoke(self) -> None:
        """Drop the results that are still to come."""
        self._is_revoked = True

    def run(self, job: Callable[[], T], then: Callable[[Future[T]], None]) -> None:
        self._worker.run(job, lambda outcome: None if self._is_revoked else then(outcome))

    def run_in_process(self, job: Callable[[], T]) -> T:
        return self._worker.run_in_process(job)
