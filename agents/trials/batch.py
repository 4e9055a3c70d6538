"""Runs many trials at once, and hands each result and each question to the one thread that follows the batch."""

import threading
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from queue import SimpleQueue

from agents.trials.course import Course, Prompt
from agents.trials.options import Options
from agents.trials.results import Trial
from agents.trials.trial import Attendance, Planner
from agents.trials.views import Question
from agents.worker import run_to_future
from backends.errors import InputError

MAX_TRIALS = 20_000


@dataclass(frozen=True)
class Asking:
    """A trial waits until this is answered, while the others go on."""

    question: Question
    _answers: SimpleQueue[str] = field(default_factory=SimpleQueue)

    def answer(self, guidance: str) -> None:
        """Empty to skip. Only the first answer counts."""
        self._answers.put(guidance)

    def wait(self) -> str:
        return self._answers.get()


class Batch:
    def __init__(
        self, course: Course, planners: Sequence[Planner], prompts: Sequence[Prompt], options: Options
    ) -> None:
        self.course, self.total = course, len(planners) * len(prompts) * options.repeats
        if self.total > MAX_TRIALS:
            raise InputError("the batch", "", f"{self.total:,} trials are too many", f"The limit is {MAX_TRIALS:,}.")
        # The planners take turns, so that a batch that is cancelled has still compared them fairly.
        turns = [(each, prompt, n + 1) for n in range(options.repeats) for prompt in prompts for each in planners]
        self._waiting = deque(enumerate(turns))
        self._parallel = min(options.parallel, self.total)
        self._done: dict[int, Trial] = {}
        self._news: SimpleQueue[tuple[int, Future[Trial]] | Asking | None] = SimpleQueue()
        self._askings: list[Asking] = []
        self._cancelled = threading.Event()

    @property
    def trials(self) -> list[Trial]:
        """Those that have ended, in the order in which they were set."""
        return [trial for _, trial in sorted(self._done.items())]

    def run(self, *, attended: bool = False) -> Iterator[Trial | Asking]:
        attendance = Attendance(self._ask if attended else None, self._cancelled.is_set)
        # No pool: its threads would keep the process alive for as long as a model hangs.
        for _ in range(self._parallel):
            threading.Thread(target=self._work, args=(attendance,), name="trial", daemon=True).start()
        try:
            while len(self._done) < self.total and (news := self._news.get()):
                if isinstance(news, Asking):
                    yield news
                else:
                    self._done[news[0]] = trial = news[1].result()
                    yield trial
        finally:
            self.cancel()

    def cancel(self) -> None:
        """From any thread. `run` ends at once, and the trials that are under way are dropped."""
        self._news.put(None)
        self._cancelled.set()
        for asking in self._askings:
            asking.answer("")

    def _work(self, attendance: Attendance) -> None:
        while not self._cancelled.is_set():
            try:
                number, (planner, prompt, repeat) = self._waiting.popleft()
            except IndexError:
                return
            self._news.put((number, run_to_future(partial(planner.trial, prompt, repeat, attendance))))

    def _ask(self, question: Question) -> str:
        self._askings.append(asking := Asking(question))
        self._news.put(asking)
        return "" if self._cancelled.is_set() else asking.wait()
