"""A live station's inference workers. Each is a process of low priority, since loading a model holds the GIL."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeVar, cast

from backends.process import WorkerProcess
from backends.vision.detection import VisionUnavailable
from robots.core.inference_workers import Prepare

T = TypeVar("T")
NICENESS = 10
LONGEST_JOB_S = 60.0


class InferenceProcesses:
    """`InferenceWorkers` that run each worker's jobs in a child process of its own."""

    def __init__(self) -> None:
        self._workers: dict[str, _Worker] = {}
        self._lock = threading.Lock()
        self._closed = False

    def submit(self, worker: str, prepare: Prepare[T]) -> Future[T | None]:
        future: Future[T | None] = Future()
        with self._lock:
            if self._closed:
                future.set_exception(VisionUnavailable("The station has shut down."))
                return future
            if worker not in self._workers:
                self._workers[worker] = _Worker(worker)
            self._workers[worker].jobs.put((prepare, future))
        return future

    def run(self, worker: str, work: Callable[[], T]) -> T:
        return cast("T", self.submit(worker, lambda: work).result())

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for worker in self._workers.values():
                worker.close()


class _Worker:
    """One worker, whose process starts with its first job, and again after a crash."""

    def __init__(self, name: str) -> None:
        self.jobs: SimpleQueue[tuple[Prepare[Any], Future[Any]] | None] = SimpleQueue()
        self._name = name
        self._child: WorkerProcess | None = None
        self._closed = False
        threading.Thread(target=self._serve, name=f"{name} worker", daemon=True).start()

    def close(self) -> None:
        self._closed = True
        self.jobs.put(None)
        if child := self._child:
            child.kill()

    def _serve(self) -> None:
        for prepare, future in iter(self.jobs.get, None):
            try:
                work = None if self._closed else prepare()
                future.set_result(self._ask(work) if work else None)
            except Exception as error:  # noqa: BLE001 - raised again wherever the result is read
                future.set_exception(error)
        self._end_child()

    def _ask(self, work: Callable[[], Any]) -> Any:
        try:
            child = self._child = self._child or WorkerProcess(NICENESS)
            return child.call(work, LONGEST_JOB_S)
        except ChildProcessError:
            self._end_child()
            raise VisionUnavailable(f"The process of the {self._name} crashed or hung. Try again.") from None

    def _end_child(self) -> None:
        child, self._child = self._child, None
        if child:
            child.close()
