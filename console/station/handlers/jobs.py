"""A client's requests for jobs: a script's additions and commands, lists, and the updates of a console's pane."""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Protocol

from agents.dispatch.commands import COMMANDS, JobCommand
from agents.dispatch.control import CommandResult
from agents.dispatch.requests import BadJobRequest, JobRequest
from agents.execution.job_board import job_from
from agents.jobs import Job, Source
from agents.journal_writer import UNWRITABLE
from agents.safety.proposal import Intent, Proposal
from console.protocol import jobs
from console.protocol.events import EventListener
from console.station.job_views import job_view, jobs_update
from memory.store import StoreError

if TYPE_CHECKING:
    from console.station.station import Station

PAGE_JOBS = 2000
UPDATE_S = 1.0
MOST_READING = 4
MOST_FILTER_CHARACTERS = 200


class JobClient(Protocol):
    """The console, script or API caller whose requests these are."""

    operator: str
    readonly: bool
    emit: EventListener


class JobRequests:
    """Answers one client. Only the station's loop calls it."""

    def __init__(self, station: Station, session: JobClient, source: Source = "script") -> None:
        self._station, self._session, self._board = station, session, station.fleet.board
        self._source, self._reading = source, 0
        self._watched: str | None = None
        self._update: jobs.JobsUpdate | None = None
        self._updated_s, self._is_updating = -math.inf, False

    def handle(self, request: jobs.JobsCall) -> None:
        match request:
            case jobs.WatchJobs(words):
                self._watched, self._updated_s, self._update = words[:MOST_FILTER_CHARACTERS], -math.inf, None
                self.publish()
            case _ if self._reading >= MOST_READING:
                self._refuse("Too many requests are waiting.")
            case jobs.ListJobs(after, with_ended, most):
                self._list(min(max(after, 0), 2**62), min(max(most or PAGE_JOBS, 1), PAGE_JOBS), with_ended=with_ended)
            case jobs.CommandJob(_, command) if COMMANDS[command.name].only_reads:
                self._command(request)
            case _ if self._session.readonly:
                self._refuse("This console is read-only.")
            case _ if self._station.shutting_down:
                self._refuse("The station is shutting down.")
            case jobs.CheckJobs():
                self._answer_with(partial(self._check, request))
            case jobs.AddJobs(new) if len(new) > jobs.MOST_ADDED:
                self._refuse(f"One request adds at most {jobs.MOST_ADDED} jobs.")
            case jobs.AddJobs():
                self._add(request)
            case jobs.CommandJob(_, command) if COMMANDS[command.name].needs_person:
                self._refuse("Only a person at a console can have a suspended job go on.")
            case jobs.CommandJob():
                self._command(request)

    def publish(self) -> None:
        """Have the worker list the jobs for a console that watches them, if it is time."""
        station = self._station
        if self._watched is None or self._is_updating or station.clock.now() < self._updated_s + UPDATE_S - 1e-4:
            return
        self._is_updating, self._updated_s = True, station.clock.now()
        listing = (list(self._board.open.values()), dict(station.ended_jobs), self._watched, station.calendar.now())
        station.outlook.refresh()
        station.worker.run(partial(jobs_update, *listing, station.outlook.ends_s, station.site.timezone), self._updated)

    def hurry(self) -> None:
        """Update the console at the next chance, since its operator has just done something."""
        self._updated_s = -math.inf

    def _updated(self, result: Future[jobs.JobsUpdate]) -> None:
        self._is_updating = False
        if (update := result.result()) != self._update:
            self._update = update
            self._session.emit(update)

    def _drafts(self, wanted: Sequence[jobs.NewJob]) -> list[Job]:
        requests = [JobRequest(**vars(job)) for job in wanted]
        return self._station.dispatcher.checked(requests, self._source, self._session.operator, strict=True)

    def _check(self, request: jobs.CheckJobs) -> list[Job]:
        self._drafts(request.jobs)
        return []

    def _add(self, request: jobs.AddJobs) -> None:
        station = self._station
        if not station.journal_writer.commit():
            self._refuse(str(UNWRITABLE))
            return
        try:
            drafts = self._drafts(request.jobs)
            made = station.dispatcher.admit(drafts, self._source, self._session.operator) if drafts else []
        except BadJobRequest as bad:
            self._session.emit(jobs.JobsRefused(bad.cause, index=bad.index))
            return
        if station.journal_writer.fault:
            self._refuse(f"{UNWRITABLE} The jobs are on the board, but a restart would lose them.")
        else:
            self._answer_with(lambda: made)

    def _list(self, after: int, most: int, *, with_ended: bool) -> None:
        records, site, open_jobs = self._board.records, self._station.site, self._board.open.copy()

        def page() -> list[Job]:
            if with_ended:
                return [open_jobs.get(record["id"]) or job_from(record, site) for record in records.page(after, most)]
            return [open_jobs[number] for number in heapq.nsmallest(most, (n for n in open_jobs if n > after))]

        self._answer_with(page)

    def _answer_with(self, find: Callable[[], list[Job]]) -> None:
        def answered(result: Future[jobs.JobList]) -> None:
            self._reading -= 1
            try:
                self._session.emit(result.result())
            except BadJobRequest as bad:
                self._session.emit(jobs.JobsRefused(bad.cause, index=bad.index))
            except StoreError as error:
                self._refuse(f"The store cannot be read ({error}).")

        now_s, self._reading = self._station.calendar.now(), self._reading + 1
        self._station.worker.run(lambda: jobs.JobList(tuple(job_view(job, now_s) for job in find())), answered)

    def _command(self, request: jobs.CommandJob) -> None:
        found = self._named(request.job.strip())
        if len(found) != 1:
            name = request.job[:60]
            two = f"That is the number of one job and the `ref` of another. Give id:{name} or ref:{name}."
            self._session.emit(jobs.JobsRefused(two if found else "No job has that number or `ref`."))
            return
        self.give(found[0], request.command)

    def give(self, job: Job, command: JobCommand) -> None:
        """Carry out a command that this client may give."""
        command, who = replace(command, job=job.id), self._session.operator
        why = f"{who} asks: {COMMANDS[command.name].sentence(command)}. No standing approval covers that."
        self._reading += 1
        asked = Intent(self._source, who, why, finding="a job for another robot")
        self._station.services.job_control.carry_out(command, asked, partial(self._commanded, job))

    def _named(self, name: str) -> list[Job]:
        kind, _, rest = name.partition(":")
        digits = rest if kind == "id" else name.removeprefix("#")
        numbers = {self._board.refs.get(name), self._board.refs.get(rest) if kind == "ref" else None}
        numbers.add(int(digits) if digits.isascii() and digits.isdecimal() and len(digits) < 19 else None)
        return list(filter(None, map(self._station.services.job_control.find, filter(None, numbers))))

    def _commanded(self, job: Job, result: CommandResult) -> None:
        self._reading -= 1
        station, text = self._station, "\n".join(str(line).strip() for line in result.lines)
        answer = jobs.JobAnswer(job_view(job, 0.0), result.kind, text, result.done_in_s)
        if intent := result.needs_yes:
            answer = self._widened(answer, intent)
        if answer.outcome == "changed":
            sender = "a script of " * (self._source == "script") + self._session.operator
            station.broadcast.say("notice", f"From {sender}: {answer.text}")
        now = station.services.job_control.find(job.id) or job
        self._session.emit(replace(answer, job=job_view(now, station.calendar.now())))

    def _widened(self, answer: jobs.JobAnswer, intent: Intent) -> jobs.JobAnswer:
        """Make a change that no yes covers under a standing approval, or else put it on a card."""
        proposals, (number,), robot = self._station.proposals, intent.jobs, intent.give_to
        for card in [
            card for card in proposals.open.values() if card.intent.give_to and card.intent.jobs == intent.jobs
        ]:
            proposals.withdraw(card.id, "the job was asked for again")
        if work := proposals.unattended(replace(intent, why=f"job {number} for {robot}")):
            text = f"Job {number} goes to {robot}, under the {work.authorisation.by}."
            return replace(answer, outcome="changed", text=text)
        if isinstance(drafted := proposals.ask(intent), Proposal):
            text = f"Job {number} goes to {robot} after a yes to proposal {drafted.id}, at a console."
            return replace(answer, outcome="proposed", text=text)
        return replace(answer, outcome="refusal", text=" ".join(map(str, getattr(drafted, "reasons", ()))))

    def _refuse(self, cause: str) -> None:
        self._session.emit(jobs.JobsRefused(cause, bad_input=False))
