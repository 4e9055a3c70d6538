"""Runs many trials at once, and hands each result and each question to the one thread that follows the batch."""

import threading
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from queue import SimpleQueue

from agents.trials.course import Course, TrialPrompt
from agents.trials.options import TrialOptions
from agents.trials.results import Trial
from agents.trials.trial import TrialControl, TrialPlanner
from agents.trials.views import GuidanceQuestion
from agents.worker import run_to_future
from backends.errors import InputError

MAX_TRIALS = 20_000


@dataclass(frozen=True)
class GuidanceRequest:
    """A trial's request for guidance. That trial waits for the answer, while the others go on."""

    question: GuidanceQuestion
    _answers: SimpleQueue[str] = field(default_factory=SimpleQueue)

    def answer(self, guidance: str) -> None:
        """Give the guidance, or "" to skip. Only the first answer counts."""
        self._answers.put(guidance)

    def wait(self) -> str:
        return self._answers.get()


class Batch:
    """Every planner's trials on every prompt, run on several threads."""

    def __init__(
        self, course: Course, planners: Sequence[TrialPlanner], prompts: Sequence[TrialPrompt], options: TrialOptions
    ) -> None:
        self.course, self.total = course, len(planners) * len(prompts) * options.repeats
        if self.total > MAX_TRIALS:
            raise InputError("the batch", "", f"{self.total:,} trials are too many", f"The limit is {MAX_TRIALS:,}.")
        # The planners take turns, so that a batch that is cancelled has still compared them fairly.
        turns = [(each, prompt, n + 1) for n in range(options.repeats) for prompt in prompts for each in planners]
        self._waiting = deque(enumerate(turns))
        self._parallel = min(options.parallel, self.total)
        self._done: dict[int, Trial] = {}
        self._news: SimpleQueue[tuple[int, Future[Trial]] | GuidanceRequest | None] = SimpleQueue()
        self._requests: list[GuidanceRequest] = []
        self._cancelled = threading.Event()

    @property
    def trials(self) -> list[Trial]:
        """The trials that have ended, in the order in which they were set."""
        return [trial for _, trial in sorted(self._done.items())]

    def run(self, *, attended: bool = False) -> Iterator[Trial | GuidanceRequest]:
        """Yield each trial as it ends and, if `attended`, each request for guidance."""
        control = TrialControl(self._ask if attended else None, self._cancelled.is_set)
        # No pool: its threads would keep the process alive for as long as a model hangs.
        for _ in range(self._parallel):
            threading.Thread(target=self._work, args=(control,), name="trial", daemon=True).start()
        try:
            while len(self._done) < self.total and (news := self._news.get()):
                if isinstance(news, GuidanceRequest):
                    yield news
                else:
                    self._done[news[0]] = trial = news[1].result()
                    yield trial
        finally:
            self.cancel()

    def cancel(self) -> None:
        """End `run` at once, and drop the trials that are under way. Any thread may call it."""
        self._news.put(None)
        self._cancelled.set()
        for request in self._requests:
            request.answer("")

    def _work(self, control: TrialControl) -> None:
        while not self._cancelled.is_set():
            try:
                number, (planner, prompt, repeat) = self._waiting.popleft()
            except IndexError:
                return
            self._news.put((number, run_to_future(partial(planner.trial, prompt, repeat, control))))

    def _ask(self, question: GuidanceQuestion) -> str:
        self._requests.append(request := GuidanceRequest(question))
        self._news.put(request)
        return "" if self._cancelled.is_set() else request.wait()
