"""A console's requests to run batches of model trials. They get no fleet and no gate, so none reaches a robot."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from agents.llm.models import Models
from agents.trials.batch import Batch, GuidanceRequest
from agents.trials.batch_setup import batch_of, choose_models, prompts_for, zone_map
from agents.trials.course import Course
from agents.trials.export import save_trials
from agents.trials.standings import standings_of
from backends.errors import InputError
from console.protocol.home import DEMO_SITE
from console.protocol.trials import (
    BatchNotice,
    BatchProgress,
    BatchResults,
    CancelBatch,
    GuidanceWanted,
    GuideTrial,
    SaveBatch,
    StartBatch,
    TrialEvent,
    TrialRequest,
)
from grids.formats.load import load_map
from robots.core.text import redact
from robots.loader.site import load_site

if TYPE_CHECKING:
    from agents.worker import Worker
    from robots.site.model import Site

MAX_GUIDANCE = 2000
PROGRESS_STEPS, RESULT_STEPS = 100, 10
"""How often in a batch each is sent."""


class TrialRequests:
    """Runs one console's batches, one at a time. Only the station's loop calls it."""

    def __init__(
        self,
        site: Site,
        models: Models,
        worker: Worker,
        post: Callable[[Callable[[], None]], None],
        emit: Callable[[TrialEvent], None],
    ) -> None:
        self.site, self._models, self._worker, self._post, self._emit = site, models, worker, post, emit
        self._batch: Batch | None = None
        self._running = self._cancelled = False
        self._questions: dict[int, GuidanceRequest] = {}
        self._numbers = count(1)

    def handle(self, request: TrialRequest) -> None:
        match request:
            case CancelBatch():
                self.cancel()
            case GuideTrial(number, text):
                if asking := self._questions.pop(number, None):
                    asking.answer(text[:MAX_GUIDANCE])
                self._publish_question()
            case _ if self._running:
                self._emit(BatchNotice("A batch is running. Let it end, or cancel it.", failed=True))
            case StartBatch():
                self._running, self._cancelled = True, False
                self._emit(BatchProgress(running=True))
                self._worker.run(partial(self._build_batch, request), partial(self._begin, request.attended))
            case SaveBatch(path) if self._batch and self._batch.trials:
                self._worker.run(partial(save_trials, self._batch.trials, Path(path)), partial(self._saved, path))
            case SaveBatch():
                self._emit(BatchNotice("There are no results to save yet.", failed=True))

    def cancel(self) -> None:
        self._cancelled = True
        if self._batch:
            self._batch.cancel()

    def _build_batch(self, request: StartBatch) -> Batch:
        site = self.site
        if request.map:
            name, floor = Path(request.map).name, load_map(Path(request.map))
        else:
            name, floor = zone_map(site, request.zone) if request.zone else zone_map(load_site(DEMO_SITE))
        if floor.start is None or not floor.grid.is_free(floor.start):
            raise InputError(name, "start", "the map has no free one", "Use `watchfloor batch` with --start.")
        course = Course(name, floor.grid, floor.start, floor.checkpoints)
        prompts = prompts_for(course, Path(request.file) if request.file else None, strict=request.strict)
        return batch_of(site, course, prompts, choose_models(site, self._models, request.models), request.options)

    def _begin(self, attended: bool, made: Future[Batch]) -> None:
        if self._cancelled or made.exception():
            self._end(BatchProgress(running=False), made.exception())
            return
        self._batch = batch = made.result()
        self._emit(BatchResults(standings_of((), batch.course, batch.total)))
        self._emit(BatchProgress(True, 0, batch.total))

        def ended(followed: Future[None]) -> None:
            self._end(BatchProgress(False, len(batch.trials), batch.total), followed.exception())

        self._worker.run(partial(self._run_batch, batch, attended), ended)

    def _run_batch(self, batch: Batch, attended: bool) -> None:
        """Run the batch off the loop, and post its progress, questions and results to the loop."""

        def send_results() -> None:
            self._post(partial(self._emit, BatchResults(standings_of(batch.trials, batch.course, batch.total))))

        done = 0
        for news in batch.run(attended=attended):
            if isinstance(news, GuidanceRequest):
                self._post(partial(self._asked, news))
                continue
            done += 1
            if done % max(1, batch.total // PROGRESS_STEPS) == 0:
                self._post(partial(self._emit, BatchProgress(True, done, batch.total)))
            if done % max(1, batch.total // RESULT_STEPS) == 0 and done < batch.total:
                send_results()
        send_results()

    def _asked(self, asking: GuidanceRequest) -> None:
        self._questions[next(self._numbers)] = asking
        self._publish_question()

    def _publish_question(self) -> None:
        number = min(self._questions, default=0)
        self._emit(GuidanceWanted(number, self._questions[number].question if number else None, len(self._questions)))

    def _end(self, progress: BatchProgress, error: BaseException | None) -> None:
        self._running = False
        self._questions.clear()
        self._publish_question()
        self._emit(progress)
        self._report_error(error)

    def _saved(self, path: str, saved: Future[None]) -> None:
        if not saved.exception():
            self._emit(BatchNotice(f"Saved {path}"))
        self._report_error(saved.exception())

    def _report_error(self, error: BaseException | None) -> None:
        if error:
            self._emit(BatchNotice(redact(str(error) if isinstance(error, InputError) else repr(error)), failed=True))
            if not isinstance(error, InputError):
                raise error
