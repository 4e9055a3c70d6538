"""Turns what the gate has authorised into jobs. Nothing else makes a job wait or run."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from agents import jobs
from agents.dispatch.orders import fate_of, is_resumable, takes_up
from agents.dispatch.starter import JobStarter
from agents.execution.fleet import Fleet
from agents.execution.job_runner import JobAuthorisation
from agents.execution.observer import FleetObserver
from agents.execution.run import Work
from agents.jobs import Job, JobState, JobStep
from agents.journal_writer import STATION, JournalWriter
from agents.safety.envelope import Envelope, Goal
from agents.safety.gate import Authorisation
from agents.safety.proposal import Intent, Snapshot
from robots.core.clock import Clock
from robots.core.message import Message, msg
from robots.site.robot import Step

NEW_ORDER = msg("A new order took its place.")


class JobIntake:
    """Turns a confirmed proposal into jobs, as the proposals' `Executor`. Only the station's loop calls it."""

    def __init__(
        self, fleet: Fleet, starter: JobStarter, journal_writer: JournalWriter, calendar: Clock, observer: FleetObserver
    ) -> None:
        self._fleet, self._runner, self._starter = fleet, fleet.runner, starter
        self._journal_writer, self._calendar, self._observer = journal_writer, calendar, observer
        self.running: list[Work] = []

    def snapshot(self, robots: Iterable[str] | None = None) -> Snapshot:
        return self._fleet.snapshot(robots)

    def run(self, authorisation: Authorisation) -> Work:
        """Lift what a person's yes lifts, and put the proposal's jobs on the board. They are on disk on return."""
        proposal, work = authorisation.proposal, Work(authorisation)
        with self._journal_writer.gathering():
            if authorisation.by_person:
                self._fleet.lift({robot: proposal.permits[robot] for robot in proposal.lifts}, authorisation.by)
                self._fleet.set_paused(proposal.unpauses, authorisation.by, paused=False)
            for listed in proposal.jobs:
                job = self._fleet.board.open.get(listed.id)
                if job and proposal.intent.give_to and job.state is JobState.RUNNING:
                    self._runner.put_off(job, msg("It goes to {robot}.", robot=proposal.intent.give_to))
                if (job := self._fleet.board.open.get(listed.id)) and job.state is not JobState.RUNNING:
                    job = jobs.given_to(job, listed.robots[0]) if proposal.intent.give_to else job
                    self._runner.confirm(
                        job if listed.robot else jobs.released(job), JobAuthorisation(authorisation, work)
                    )
            if proposal.envelope and proposal.intent.goal:
                self._add_goal(work, proposal.intent.goal, proposal.envelope)
            else:
                self._add_steps(work)
        return self._begun(work)

    def fall_back(self, work: Work) -> Work | None:
        """Begin the proposal's next attempt, under the same yes, unless other work has come to its robots since."""
        proposal = work.authorisation.proposal
        if work.attempt + 1 >= len(proposal.attempts) or any(self._fleet.agents[r].run for r in proposal.permits):
            return None
        with self._journal_writer.gathering():
            self._add_steps(following := Work(work.authorisation, work.attempt + 1))
        return self._begun(following)

    def sweep(self) -> None:
        """Journal the end of each proposal that has no job left waiting or running."""
        for work in [work for work in self.running if not work.unfinished]:
            self.running.remove(work)
            self._journal_writer.write_soon("ended", STATION, work.progress, ref=work.authorisation.proposal.id)

    def _begun(self, work: Work) -> Work:
        self.running.append(work)
        self._observer.work_started(work)
        return work

    def _add_goal(self, work: Work, goal: Goal, envelope: Envelope) -> None:
        proposal = work.authorisation.proposal
        if goal.job:
            for other in [job for job in self._fleet.board.open.values() if job.zone == goal.zone and job.cause]:
                self._runner.cancel(other, NEW_ORDER, work.authorisation.by)
            made = [self._new(proposal.intent, goal.title, [JobStep(goal.job)], envelope.robots)]
        else:
            made = [self._new(proposal.intent, c.title, [c.task], c.robots) for c in envelope.checked_tasks]
        for job in made:
            job = replace(job, goal=proposal.id, goal_title=goal.title, in_workcell=bool(goal.job))
            self._runner.confirm(job, JobAuthorisation(work.authorisation, work, at_once=job.in_workcell))

    def _add_steps(self, work: Work) -> None:
        """Make a job of the steps that each robot does in a row."""
        authorisation, intent = work.authorisation, work.authorisation.proposal.intent
        robots = list(dict.fromkeys(step.action.robot for step in work.steps))
        for robot in robots if not authorisation.queue else ():
            self._make_room(robot, [step for step in work.steps if step.action.robot == robot], authorisation)
        at_once = not authorisation.queue or intent.source == "diagnosis"
        steps = sorted(work.steps, key=lambda step: robots.index(step.action.robot)) if intent.together else work.steps
        last: Job | None = None
        for job, shown in self._jobs_of(steps, intent):
            follows = last is not None and (not intent.together or last.owner == job.owner)
            last = jobs.amended(job, after=last.id if last and follows else None)
            self._runner.confirm(
                last, JobAuthorisation(authorisation, work, () if intent.is_for_the_board else shown, at_once)
            )
        for robot in robots:
            self._starter.start_own(self._fleet.agents[robot])

    def _jobs_of(self, steps: Iterable[Step], intent: Intent) -> Iterator[tuple[Job, tuple[Step, ...]]]:
        """Yield each job with its steps. A step that takes a job up is that job, and no new one."""
        in_hand = {robot: self._fleet.agents[robot].in_hand for robot in {step.action.robot for step in steps}}

        def taken_up(step: Step) -> Job | None:
            job = in_hand[step.action.robot]
            if not (job and takes_up(step, job)) or job.state is JobState.RUNNING or intent.is_for_the_board:
                return None
            in_hand[step.action.robot] = None
            return job

        for (robot, job), own in groupby(steps, lambda step: (step.action.robot, taken_up(step))):
            shown = tuple(own)
            title = msg("{steps}", steps=[step.title for step in shown])
            new = job or replace(
                self._new(
                    intent, title, [JobStep(s.action.skill, s.action.args) for s in shown], intent.any_of or (robot,)
                ),
                resumable=intent.is_for_the_board or is_resumable(shown, intent.source),
                warnings=tuple(warning.template for step in shown for warning in step.forecast.warnings),
                edition=next((step.skill.edition for step in shown if step.skill.edition), ""),
            )
            yield (new if intent.priority == "normal" else jobs.amended(new, priority=intent.priority)), shown

    def _make_room(self, robot: str, steps: list[Step], authorisation: Authorisation) -> None:
        """Deal with the job that a robot runs or has in hand, for an order that does not wait."""
        agent, source, who = self._fleet.agents[robot], authorisation.proposal.intent.source, authorisation.by
        running = agent.run.job if agent.run and not agent.run.guide else None
        for number in dict.fromkeys(filter(None, (running, agent.in_hand.id if agent.in_hand else None))):
            if (job := self._fleet.board.open.get(number)) is None:
                continue
            fate, is_running = fate_of(job, steps, source), job.state is JobState.RUNNING
            if fate == "cancelled":
                self._runner.cancel(job, NEW_ORDER, who)
            elif fate == "put_off":
                self._runner.put_off(job, NEW_ORDER)
            elif is_running:
                self._runner.suspend(job, "order" if source == "prompt" else "fault", NEW_ORDER, who)
            elif job.cause == "link":  # After other work it must not go on unasked.
                self._runner.put(jobs.amended(job, cause="fault"))
        agent.end_run("cancelled", NEW_ORDER)

    def _new(self, intent: Intent, title: Message, steps: list[JobStep], robots: tuple[str, ...]) -> Job:
        number, zone = self._fleet.board.next_number(), self._fleet.agents[robots[0]].robot.zone.name
        now_s = self._calendar.now()
        job = Job(number, title, zone, tuple(steps), robots, intent.source, now_s, language=intent.language)
        return replace(job, priority=intent.priority, **vars(intent.schedule) if intent.schedule else {})
