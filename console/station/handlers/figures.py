"""A console's requests for figures. They are answered off the loop, one at a time and in order."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

from agents.worker import Worker
from backends.errors import InputError
from console.protocol.figures import FigureEvent, FigureRead, FigureRefused, ReadFigure, Scope, Table
from memory.store import StoreError

MOST_WAITING = 64


class FigureRequests:
    """Queues one console's requests. Only the station's loop calls it."""

    def __init__(
        self, read: Callable[[str, Scope], Table], worker: Worker, emit: Callable[[FigureEvent], None]
    ) -> None:
        self._read, self._worker, self._emit = read, worker, emit
        self._waiting: deque[ReadFigure] = deque()

    def handle(self, request: ReadFigure) -> None:
        if len(self._waiting) >= MOST_WAITING:
            self._emit(FigureRefused(request.id, "too many requests are waiting", "Ask again.", bad_input=False))
            return
        self._waiting.append(request)
        if len(self._waiting) == 1:
            self._begin()

    def _begin(self) -> None:
        self._worker.run(partial(self._read, self._waiting[0].name, self._waiting[0].scope), self._answered)

    def _answered(self, result: Future[Table]) -> None:
        number = self._waiting.popleft().id
        has_next = bool(self._waiting)
        try:
            self._emit(FigureRead(number, result.result()))
        except InputError as error:
            self._emit(FigureRefused(number, error.cause, error.remedy))
        except StoreError as error:
            self._emit(FigureRefused(number, f"the store cannot be read ({error})", "Check the disk.", bad_input=False))
        except Exception:
            self._emit(FigureRefused(number, "internal error", "See the station's log.", bad_input=False))
            raise
        finally:
            if has_next:
                self._begin()
