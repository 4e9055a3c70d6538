"""Every robot's agent: shares authorised work out among them, and stops them."""

import logging
import threading
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import groupby

from agents.execution.carryover import roster_of, starting_holds, unanswered_damage
from agents.execution.keep_outs import KeepOuts
from agents.execution.observer import FleetObserver
from agents.execution.robot_agent import STOPPED, RobotAgent
from agents.execution.stock import StockBook
from agents.execution.work import Job, Work
from agents.journal_writer import STATION, JournalWriter
from agents.safety.envelope import Goal
from agents.safety.gate import Authorisation
from agents.safety.proposal import Snapshot
from robots.core.clock import Clock, LoopClock
from robots.core.driver import Driver
from robots.core.inference_workers import InferenceWorkers
from robots.core.link import Link
from robots.core.message import Message, msg
from robots.site.model import Site

log = logging.getLogger(__name__)


class Fleet:
    def __init__(
        self,
        site: Site,
        drivers: Mapping[str, Driver],
        journal_writer: JournalWriter,
        clock: Clock,
        loop_clock: LoopClock,
        observer: FleetObserver,
        inference_workers: InferenceWorkers | None = None,
    ) -> None:
        self._site, self._journal_writer, self._observer = site, journal_writer, observer
        self.stock_book = StockBook(site, journal_writer, observer)
        self.stock = self.stock_book.counts
        self.keep_outs = KeepOuts(site, journal_writer)
        self.agents = {
            name: RobotAgent(
                robot,
                Link(drivers[name], clock),
                self.stock_book,
                self.keep_outs,
                journal_writer,
                loop_clock,
                observer,
                inference_workers,
            )
            for name, robot in site.robots.items()
        }
        self.running: list[Work] = []
        self.unfinished_goals: dict[str, Goal] = {}
        """By zone: the tasks that its last goal left undone."""
        self.ready = True
        """False while the station loads what is slow. Only a landing or a sit begins meanwhile."""
        self._unheard = set(self.agents)

    def stop(self, robots: Iterable[str]) -> None:
        """From any thread. It touches the drivers and nothing else; `record_stop` follows on the station's loop."""
        links = [self.agents[robot].link for robot in robots]
        for link in links:
            link.hold()
        for link in links:
            link.halt()

    def repeat_halts(self) -> None:
        """From any thread."""
        for agent in self.agents.values():
            agent.link.repeat_halt()

    def record_stop(self, robots: Iterable[str], who: str) -> None:
        robots = list(robots)
        self._journal_writer.write_each("held", who, "stop", robots)
        with self._journal_writer.gathering():
            for robot in robots:
                self.agents[robot].drop_jobs("cancelled", STOPPED)

    def hold(self, robot: str, reason: str) -> None:
        """Stop a robot for a reason of the station's own. The card that would lift the hold shows it."""
        self.stop([robot])
        self.agents[robot].hold_reason = reason
        self._journal_writer.write_soon("held", STATION, reason, robot)
        self.agents[robot].drop_jobs("cancelled", STOPPED)

    def cancel_mission(self, robot: str, who: str) -> None:
        """Of a robot that has been stopped: what it left unfinished can no longer be taken up."""
        agent = self.agents[robot]
        agent.ledger.forget(who, f"cancelled: {agent.ledger.title}")
        agent.forget_unfinished()

    def recover(self) -> list[str]:
        """At the start: halt what is on hold, and halt and hold what a crash interrupted. Nothing is replayed."""
        journal = self._journal_writer.journal
        dispatches, proposals = journal.unfinished(), journal.unended()
        crashed = [robot for robot in self.agents if any(entry.robot == robot for entry in dispatches)]
        earlier = {robot: reason for robot, reason in journal.holds().items() if robot in self.agents}
        self.stop({*crashed, *earlier})
        for robot, reason in earlier.items():
            self.agents[robot].hold_reason = reason
        self.record_stop(crashed, STATION)
        self._hold_the_doubtful()
        for entry in dispatches:
            text = f"{entry.text}: interrupted by a crash"
            self._journal_writer.write("result", STATION, text, entry.robot, entry.ref, outcome="interrupted")
        for entry in proposals:
            self._journal_writer.write("ended", STATION, "interrupted", ref=entry.ref)
        for entry in journal.latest("mission"):
            if entry.robot in self.agents:
                self.agents[entry.robot].ledger.restore(entry.detail)
        listed = {entry.ref for entry in proposals}
        others = [entry for entry in dispatches if str(entry.ref).split(".")[0] not in listed]
        return [entry.text for entry in proposals] + [f"{entry.robot}: {entry.text}" for entry in others]

    def snapshot(self, robots: Iterable[str] | None = None) -> Snapshot:
        """Of these robots, or of all."""
        agents = self.agents if robots is None else {name: self.agents[name] for name in robots if name in self.agents}
        # The permits come first: a stop that lands while the rest is read then voids whatever is drafted from it.
        permits = {name: agent.link.stops for name, agent in agents.items()}
        stock = {zone: dict(counts) for zone, counts in self.stock.items()}
        return Snapshot(
            scenes={n: replace(agent.scene(), stock=stock[agent.robot.zone.name]) for n, agent in agents.items()},
            workloads={name: agent.workload() for name, agent in agents.items()},
            permits=permits,
            working_on={n: a.jobs[0].work.authorisation.proposal.id for n, a in agents.items() if a.jobs},
            goal_zones=frozenset(
                e.zone for w in self.running if (e := w.authorisation.proposal.envelope) and not w.outcome
            ),
        )

    def run(self, authorisation: Authorisation) -> Work:
        proposal = authorisation.proposal
        if authorisation.by_person:
            for robot in proposal.lifts:
                self.agents[robot].link.release(proposal.permits[robot])
                self.agents[robot].hold_reason = ""
            self._journal_writer.write_each("released", authorisation.by, "hold lifted", proposal.lifts)
        if not authorisation.queue:
            for item in proposal.interrupts:
                self.agents[item.robot].drop_jobs("cancelled", msg("A new order took its place."))
        return self._share_out(Work(authorisation))

    def fall_back(self, work: Work) -> Work | None:
        """The proposal's next attempt, under the same yes, unless other work has come to its robots since."""
        proposal = work.authorisation.proposal
        if work.attempt + 1 >= len(proposal.attempts) or any(self.agents[robot].jobs for robot in proposal.permits):
            return None
        return self._share_out(Work(work.authorisation, work.attempt + 1))

    def tick(self) -> None:
        self._cancel_stray_goals()
        with self._journal_writer.gathering():
            for agent in self.agents.values():
                if agent.excused or not (self.ready or agent.coming_to_rest):
                    continue
                try:
                    agent.tick()
                except Exception as error:  # a plugin's behaviour must not take the other robots' guards down with it
                    log.exception("the tree of %s failed", agent.robot.id)
                    agent.link.halt()
                    agent.drop_jobs("failed", msg("Its behaviour tree broke: {error}", error=repr(error)))
        self._sweep()

    def cancel_all(self, reason: Message) -> None:
        with self._journal_writer.gathering():
            for agent in self.agents.values():
                agent.leave(reason)
        self._sweep()

    def close(self) -> None:
        """Real drivers close side by side, since each may wait for its robot."""
        real = [
            threading.Thread(target=a.link.close, daemon=True) for a in self.agents.values() if not a.robot.simulated
        ]
        for thread in real:
            thread.start()
        for agent in self.agents.values():
            if agent.robot.simulated:
                agent.link.close()
        for thread in real:
            thread.join()

    def _hold_the_doubtful(self) -> None:
        """The holds are written before the new roster, so that a crash in between loses neither."""
        journal, roster = self._journal_writer.journal, roster_of(self._site)
        last, damaged = journal.last("roster"), unanswered_damage(journal)
        with self._journal_writer.gathering():
            for robot, reason in starting_holds(journal, self._site).items():
                self.hold(robot, reason)
        if damaged or last is None or last.detail["robots"] != roster:
            self._journal_writer.write("roster", STATION, f"the site has {len(roster)} robots", robots=roster)

    def _sweep(self) -> None:
        ended = [work for work in self.running if work.progress != "running"]
        with self._journal_writer.gathering():
            for work in ended:
                self._journal_writer.write_soon("ended", STATION, work.progress, ref=work.authorisation.proposal.id)
        for work in ended:
            self.running.remove(work)
            self._observer.work_finished(work)

    def _share_out(self, work: Work) -> Work:
        together = work.authorisation.proposal.intent.together
        steps = sorted(work.steps, key=lambda step: step.action.robot) if together else work.steps
        for robot, own in groupby(
            () if work.authorisation.proposal.envelope else steps, key=lambda step: step.action.robot
        ):
            job = Job(work, robot, tuple(own), after=work.jobs[-1] if work.jobs and not together else None)
            work.jobs.append(job)
            self.agents[robot].jobs.append(job)
        self.running.append(work)
        self._observer.work_started(work)
        return work

    def _cancel_stray_goals(self) -> None:
        """A goal that a robot already has when it is first heard is not one that this station gave it."""
        for robot in [robot for robot in self._unheard if self.agents[robot].scene().fresh]:
            self._unheard.remove(robot)
            if (agent := self.agents[robot]).link.state().busy and not agent.jobs:
                agent.link.halt()
                self._journal_writer.write("note", STATION, "cancelled a goal from before the start", robot)
