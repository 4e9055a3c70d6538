"""Carries out the commands for jobs, whether a person or a script gave them. It confirms nothing."""

import heapq
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Literal

from agents import jobs
from agents.dispatch.commands import JobCommand
from agents.dispatch.dispatcher import Dispatcher
from agents.dispatch.drafting import why_not_given
from agents.execution.fleet import Fleet
from agents.execution.job_runner import CANCELLED_BY
from agents.jobs import PRIORITIES, Job, JobState
from agents.journal_writer import UNWRITABLE, JournalWriter
from agents.safety.card_text import job_line, span
from agents.safety.proposal import Intent
from agents.worker import Worker
from robots.core.message import Message, msg
from robots.site.model import Site

MOST_LISTED = 8
STATE_WORDS = {
    JobState.SUSPENDED: msg("suspended"),
    JobState.PROPOSED: msg("proposed"),
    JobState.RUNNING: msg("running"),
    JobState.WAITING: msg("waiting"),
    JobState.DONE: msg("done"),
    JobState.FAILED: msg("failed"),
    JobState.CANCELLED: msg("cancelled"),
}
"""In the order in which jobs are listed."""
_STATE_RANKS = {state: rank for rank, state in enumerate(STATE_WORDS)}
_PRIORITY_RANKS = {priority: -rank for rank, priority in enumerate(PRIORITIES)}


@dataclass(frozen=True)
class CommandResult:
    """What came of a command."""

    kind: Literal["answer", "changed", "refusal"]
    lines: tuple[Message, ...] = ()
    needs_yes: Intent | None = None
    """A change that widens what was confirmed. It has not been made."""
    done_in_s: float | None = None


def foremost(listed: Collection[Job], most: int, now_s: float) -> list[Job]:
    """Pick the first jobs of a list: what needs a person, what runs, what is due, and then what is for later."""

    def place(job: Job) -> tuple[int, bool, float, int, int]:
        later_s = 0.0 if job.is_due(now_s) else job.due_s
        return _STATE_RANKS[job.state], not job.robot, later_s, _PRIORITY_RANKS[job.priority], job.id

    return heapq.nsmallest(most, listed, key=place)


class JobControl:
    """Only the station's loop calls it."""

    def __init__(
        self,
        site: Site,
        fleet: Fleet,
        dispatcher: Dispatcher,
        journal_writer: JournalWriter,
        worker: Worker,
        now: Callable[[], float],
    ) -> None:
        self.site, self._fleet, self._board, self._runner = site, fleet, fleet.board, fleet.runner
        self._dispatcher, self._journal_writer, self._worker, self._now = dispatcher, journal_writer, worker, now

    def carry_out(self, command: JobCommand, asked: Intent, then: Callable[[CommandResult], None]) -> None:
        """Call `then` with the result: at once, or after the worker has foreseen a job's end. `asked` says who asks."""
        job = self.find(command.job or 0)
        if command.name in ("jobs", "queue"):
            then(CommandResult("answer", self._listing(with_running=command.name == "jobs")))
        elif job is None:
            then(_refusal(msg("There is no job {number}. Say “jobs” for the list.", number=command.job)))
        elif not job.is_open:
            values = {"number": job.id, "title": job.title, "state": STATE_WORDS[job.state], "reason": job.reason or ""}
            then(CommandResult("answer", (msg("Job {number} has ended as {state}: {title}. {reason}", **values),)))
        elif command.name == "resume_job" and job.state in (JobState.SUSPENDED, JobState.PROPOSED):
            robots = (job.owner,) if job.owner else job.robots
            lifted = tuple(robot for robot in robots if robot in self._fleet.agents and job.state is JobState.SUSPENDED)
            then(CommandResult("answer", needs_yes=replace(asked, jobs=(job.id,), resume=lifted)))
        elif command.name in ("why", "eta", "resume_job"):
            self._explain(job, then)
        elif command.name == "cancel_job":
            then(self._cancel(job, asked.who))
        elif self._journal_writer.fault:
            then(_refusal(UNWRITABLE))
        elif command.name == "set_priority":
            then(self._set_priority(job, command.priority, asked.who))
        else:
            then(self._reassign(job, command.robot or "", asked))

    def find(self, number: int) -> Job | None:
        """Find a job, whether it is open or has ended."""
        if number in self._board.open or self._journal_writer.fault or not 0 < number < 2**63:
            return self._board.open.get(number)
        return self._board.find_all([number]).get(number)

    def _listing(self, *, with_running: bool) -> tuple[Message, ...]:
        listed = [job for job in self._board.open.values() if with_running or job.state is not JobState.RUNNING]
        counts = Counter(job.state for job in listed)
        totals = [
            msg("{state}: {count}", state=w, count=counts[state]) for state, w in STATE_WORDS.items() if counts[state]
        ]
        lines = [_with_state(job) for job in foremost(listed, MOST_LISTED, self._now())]
        if len(listed) > MOST_LISTED:
            lines.append(
                msg(
                    "These are the first of {count} ({totals}). The pane has more.",
                    count=len(listed),
                    totals=totals,
                )
            )
        lines = lines or [msg("No job is open.") if with_running else msg("No job waits.")]
        paused = sorted(self._fleet.paused)
        return *lines, *[msg("The dispatcher of {zone} is paused. Say “resume”.", zone=paused)] * bool(paused)

    def _explain(self, job: Job, then: Callable[[CommandResult], None]) -> None:
        lines = (_with_state(job), *filter(None, [self._dispatcher.why_open(job)]))

        def answer(done_in_s: float | None) -> None:
            unknown = msg("When it will be done cannot be foreseen now.")
            end = unknown if done_in_s is None else msg("It should be done in about {time}.", time=span(done_in_s))
            then(CommandResult("answer", (*lines, end), done_in_s=done_in_s))

        is_waiting, agent = job.state is JobState.WAITING, self._fleet.agents.get(job.robot or "")
        if not (is_waiting or job.state is JobState.RUNNING) or (is_waiting and job.zone in self._fleet.paused):
            then(CommandResult("answer", lines))
        elif agent and agent.traffic and agent.traffic.no_way:
            answer(None)
        else:
            foresee = self._dispatcher.foresight(with_waiting=is_waiting)
            self._worker.run(foresee, lambda ends: answer(ends.result().get(job.id)))

    def _cancel(self, job: Job, who: str) -> CommandResult:
        self._runner.cancel(job, Message(CANCELLED_BY.template, {"operator": who}), who)
        if (now := self.find(job.id)) and now.state is JobState.DONE:
            return CommandResult("answer", (_with_state(now),))
        lines = [msg("Job {number} is cancelled: {title}.", number=job.id, title=job.title)]
        lines += [msg("It repeats no more.")] * bool(job.every_s)
        laden = msg("{robot} may have its load aboard, and takes no other until it has put that down.", robot=job.robot)
        return CommandResult("changed", (*lines, *[laden] * job.has_load))

    def _set_priority(self, job: Job, priority: str | None, who: str) -> CommandResult:
        if priority not in PRIORITIES:
            return _refusal(msg("A priority is low, normal or high."))
        values = {"number": job.id, "title": job.title, "priority": Message(str(priority))}
        if priority == job.priority:
            return CommandResult("answer", (msg("Job {number} has {priority} priority already: {title}.", **values),))
        self._runner.put(jobs.amended(job, priority=priority), who)
        return CommandResult("changed", (msg("Job {number} now has {priority} priority: {title}.", **values),))

    def _reassign(self, job: Job, name: str, asked: Intent) -> CommandResult:
        robots = [r.id for r in self.site.robots.values() if name.casefold() in map(str.casefold, (r.id, *r.aliases))]
        if len(robots) != 1:
            return _refusal(msg("There is no robot “{name}”.", name=name[:40]))
        (robot,) = robots
        values = {"number": job.id, "title": job.title, "robot": robot}
        if job.owner == robot:
            return CommandResult("answer", (msg("{robot} has job {number} already: {title}.", **values),))
        if reason := why_not_given(job, self._fleet.agents[robot].scene()):
            return _refusal(reason)
        if robot not in job.robots or job.state is JobState.SUSPENDED:
            return CommandResult("answer", needs_yes=replace(asked, jobs=(job.id,), give_to=robot))
        with self._runner.gathering():
            if job.state is JobState.RUNNING:
                self._runner.put_off(job, msg("It goes to {robot}.", robot=robot))
            if now := self._board.open.get(job.id):
                self._runner.put(jobs.given_to(now, robot), asked.who)
        line = msg("Job {number} goes to {robot}: {title}.", **values)
        return CommandResult("changed", (line, *filter(None, [self._fleet.agents[robot].why_unavailable()])))


def _with_state(job: Job) -> Message:
    return msg("{state} · {line}", line=job_line(job, brief=True), state=STATE_WORDS[job.state])


def _refusal(reason: Message) -> CommandResult:
    return CommandResult("refusal", (reason,))
