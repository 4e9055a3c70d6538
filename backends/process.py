"""Child processes, for work that holds the GIL, may crash or hang, or prints to the terminal from native code.

`multiprocessing` is not used, since it cannot start a process once Textual has replaced `sys.stderr`.
"""

import os
import pickle
import select
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Literal, TypeVar

from backends.errors import WatchfloorError

T = TypeVar("T")
_Message = tuple[Literal["item", "error", "end"], Any]
"""What a worker sends for one call: any number of items, and then an error or the end."""


class ChildProcess(subprocess.Popen[bytes]):
    """A program with pipes for its input and output, kept away from the terminal and its signals."""

    def __init__(self, command: Sequence[str]) -> None:
        super().__init__(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            env=os.environ | {"ORT_DISABLE_TELEMETRY": "1"},
        )

    def close_input(self) -> None:
        assert self.stdin
        with suppress(OSError):
            self.stdin.close()

    def close(self) -> None:
        """Kill the process if it still runs, and release its pipes."""
        assert self.stdout
        self.kill()
        self.wait()
        self.close_input()
        self.stdout.close()


class WorkerProcess(ChildProcess):
    """A Python process that runs picklable callables, one at a time, and keeps what they load between calls.

    A `WatchfloorError` from a callable is raised again in the caller, and any other error as a `RuntimeError`. If the
    process dies, the call raises `ChildProcessError`. The process ends when its input closes, so also with its parent.
    """

    def __init__(self, niceness: int = 0) -> None:
        super().__init__([sys.executable, "-P", "-m", __name__, str(niceness)])

    def call(self, work: Callable[[], T], timeout_s: float | None = None) -> T:
        """Run `work` in the process and return its result. The process is killed if that takes over `timeout_s`."""
        watchdog = threading.Timer(timeout_s, self.kill) if timeout_s else None
        if watchdog:
            watchdog.daemon = True
            watchdog.start()
        try:
            (result,) = self.stream(partial(_as_one_item, work))
        finally:
            if watchdog:
                watchdog.cancel()
        return result

    def stream(self, work: Callable[[], Iterable[T]]) -> Iterator[T]:
        """Start `work` in the process at once, and return an iterator over the items that it yields."""
        assert self.stdin
        request = pickle.dumps(work, pickle.HIGHEST_PROTOCOL)
        # A process that has died is reported when its answer is read.
        with suppress(OSError, ValueError):
            self.stdin.write(request)
            self.stdin.flush()
        return self._receive()

    def _receive(self) -> Iterator[Any]:
        assert self.stdout
        while True:
            try:
                kind, value = pickle.load(self.stdout)
            except (OSError, EOFError, ValueError, pickle.UnpicklingError):
                self.close()
                raise ChildProcessError(f"a worker process ended with status {self.returncode}") from None
            if kind == "error":
                raise value
            if kind == "end":
                return
            yield value


def input_closed() -> bool:
    """In a worker process, tell whether the parent has called `close_input` or has died, so that long work can end."""
    return bool(select.select([sys.stdin], [], [], 0)[0])


def _as_one_item(work: Callable[[], T]) -> list[T]:
    return [work()]


def _messages(work: Callable[[], Iterable[object]]) -> Iterator[bytes]:
    try:
        for item in work():
            yield _packed(("item", item))
        yield _packed(("end", None))
    except Exception as error:  # noqa: BLE001 - raised again in the parent
        # A library's own errors may not survive pickling, or would make the parent import that library.
        yield _packed(("error", error if isinstance(error, WatchfloorError) else RuntimeError(repr(error))))


def _packed(message: _Message) -> bytes:
    return pickle.dumps(message, pickle.HIGHEST_PROTOCOL)


def _serve(niceness: int) -> None:
    os.nice(niceness)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not land among the answers.
    with answers, suppress(EOFError):
        while True:
            for message in _messages(pickle.load(sys.stdin.buffer)):
                answers.write(message)
                answers.flush()


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
