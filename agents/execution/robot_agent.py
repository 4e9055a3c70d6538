"""One robot's agent: its queue of jobs, and the tree that runs the first of them."""

from collections import deque
from concurrent.futures import Future
from functools import partial

from py_trees.behaviour import Behaviour
from py_trees.common import Status
from py_trees.composites import Sequence

from agents.execution.keep_outs import KeepOuts
from agents.execution.mission_progress import MissionProgress
from agents.execution.modes import ControlMode
from agents.execution.observer import FleetObserver
from agents.execution.stock import StockBook
from agents.execution.vigilance import Vigilance
from agents.execution.work import Job, Progress
from agents.journal_writer import STATION, UNWRITABLE, JournalWriter
from agents.safety.proposal import Workload
from grids.grid import Cell
from robots.core.action import Action, Command, Result, Unfit
from robots.core.clock import LoopClock
from robots.core.inference_workers import InferenceWorkers, InlineInference
from robots.core.link import Link
from robots.core.message import Message, msg
from robots.core.state import KEYBOARD
from robots.site.robot import Robot, Scene, Step
from robots.skills.camera_feed import CameraFeed
from robots.skills.check import check_action, total_duration_s
from robots.skills.steering import Stick
from robots.skills.trees import StepBranch, guarded, passed, refused, why_failed

SETTLE_S = 10.0
"""How long a job waits for the robot to come to rest after the one before was halted."""
STOPPED = msg("It was stopped.")


def hazard_refusal(robot: str, report: str) -> Message:
    return msg(
        "{robot} is held for a hazard: “{report}”. Once it is safe, release it: F2, then r on its alert.",
        robot=robot,
        report=report,
    )


class RobotAgent:
    """It is the `Rig` of its own trees. Only the station's loop calls it."""

    def __init__(
        self,
        robot: Robot,
        link: Link,
        stock: StockBook,
        keep_outs: KeepOuts,
        journal_writer: JournalWriter,
        clock: LoopClock,
        observer: FleetObserver,
        inference_workers: InferenceWorkers | None = None,
    ) -> None:
        self.camera_feed = CameraFeed(robot, link, inference_workers or InlineInference(clock), clock)
        self.robot, self.link, self._keep_outs = robot, link, keep_outs
        self._stock, self._journal_writer, self._clock, self._observer = stock, journal_writer, clock, observer
        self.ledger = MissionProgress(robot, journal_writer, self._inner_step, self._tell)
        self.jobs: deque[Job] = deque()
        self.tree: Behaviour | None = None
        """The running job's tree, or a manual mode's, or else the last one that ran."""
        self.step: Step | None = None
        """The step that has been dispatched and has no result yet."""
        self.out_of_service: Message | None = None
        self.hold_reason = ""
        """Why it is on hold, if the station put it there and not a person."""
        self.hazard = ""
        """The report of the hazard that holds it. It takes no orders until a person releases it."""
        self.jam = ""
        """Why it had to give up in a goal's traffic, until it next gets anywhere."""
        self._ref = ""
        self._started: Job | None = None
        self._settling_s: float | None = None
        self._unfinished: Action | None = None
        self._why_stopped: Message | None = None
        self._verdict: bool | None = None
        self.control = ControlMode(self, journal_writer, observer)
        self._leaving = False
        self.monitor = robot.kind.monitor(robot) if robot.kind.monitor else None
        self._excused_until_s = 0.0

    @property
    def excused(self) -> bool:
        """Its state is old only because the station stalled, so nothing is to be judged by it for now."""
        return self._clock.now() < self._excused_until_s and not self.scene().fresh

    @property
    def stalled_s(self) -> float:
        return self._clock.stalled_s

    @property
    def mode(self) -> str:
        return self.control.name

    @property
    def doing(self) -> Step | None:
        """The dispatched step, or the one that it has come to within a mission."""
        return self.ledger.step or self.step

    @property
    def coming_to_rest(self) -> bool:
        """It is landing or sitting, or is about to."""
        step = self._next_step()
        return step is not None and step.skill.protective

    @property
    def route(self) -> tuple[Cell, ...]:
        if self.jobs and self.jobs[0].guide:
            return self.jobs[0].guide.route
        return self.doing.forecast.path if self.doing else ()

    @property
    def keep_out(self) -> frozenset[Cell]:
        return self._keep_outs.cells[self.robot.zone.name]

    def scene(self) -> Scene:
        state, mode, keep_out = self.link.state(), self.mode, self.keep_out
        if state.mode != mode:
            state = state.changed(mode=mode)
        stock, paused, unfinished = self._stock.counts[self.robot.zone.name], self.ledger.paused, self._unfinished
        if unfinished and paused and paused.skill == unfinished.skill:
            unfinished = paused
        now_s, stalled_s = self._clock.now(), self._clock.stalled_s
        barred = hazard_refusal(self.robot.id, self.hazard) if self.hazard else self.out_of_service
        return Scene(self.robot, state, now_s, stock, unfinished, keep_out, barred, paused, self.hazard, stalled_s)

    def excuse(self, stall_s: float) -> None:
        """The station has just stalled for so long. A robot that was being heard gets time to be heard again."""
        now_s, stale_s = self._clock.now(), self.robot.limits.stale_s
        if self.link.state().age_s(now_s - stall_s) <= stale_s:
            self._excused_until_s = now_s + stale_s

    def workload(self) -> Workload:
        step = self._next_step()
        if step is None:
            return Workload(None, 0, self.link.held, self._why_stopped, hold_reason=self.hold_reason)
        left = [step for job in self.jobs for step in job.left or job.steps]
        queued, after = len(self.jobs) - 1, left[-1].forecast.after
        left_s = None if any(step.skill.by_person for step in left) else total_duration_s(left)
        return Workload(
            step.title,
            queued,
            self.link.held,
            self._why_stopped,
            after,
            left_s,
            self.ledger.running,
            step.skill.protective,
            self.hold_reason,
        )

    def send(self, command: Command) -> Future[Result]:
        if command.stock_change and bool(self.link.state().carrying) == (command.stock_change[1] > 0):
            self._stock.awaited[self.robot.id] = command.stock_change
        return self._send(command, self.jobs[0].permit)

    def drive(self, command: Command) -> None:
        """Under the yes to its manual mode."""
        self._send(command, self.control.permit)

    def halt(self) -> None:
        if not (self._leaving and self.coming_to_rest):
            self.link.halt()

    def leave(self, reason: Message) -> None:
        """The station is ending: its jobs end, but a landing or a sit that has gone out is not halted."""
        self._leaving = True
        self.control.end()
        self.drop_jobs("cancelled", reason)

    def succeeded(self, command: Command) -> None:
        if command.stock_change:
            self._stock.handled(self.robot, *command.stock_change)
        if command.name == "set_mode":
            self.control.enter(command.args["mode"], self.jobs[0].work.authorisation)

    def blocked(self, cell: Cell) -> None:
        self.jobs[0].blocked = True
        if cell not in self.scene().keep_out:
            self._keep_outs.add(self.robot.zone.name, [cell], self.robot.id)

    def suggest(self, order: Action) -> None:
        self.jobs[0].suggestion = order

    def verdict(self) -> bool | None:
        return self._verdict

    def mark(self, *, done: bool) -> None:
        self._verdict = done
        if done and self.doing:
            self._observer.person_step_done(self.robot.id, self.doing.skill.name)

    def steer(self, stick: Stick, operator: str) -> Message | None:
        """Why not, if the velocity did not go out."""
        if barred := self.scene().out_of_service:
            return barred
        if self.mode != KEYBOARD or self.jobs:
            return msg("{robot} is not in keyboard mode. Ask for that mode first.", robot=self.robot.id)
        return self.control.steer(stick, operator)

    def take_out(self, refusal: Message) -> None:
        """Out of service: its work and any manual mode end, but a landing or a sit runs on."""
        self.out_of_service = refusal
        self.control.end()
        if not self.coming_to_rest:
            self.drop_jobs("cancelled", msg("It was taken out of service."))
            self.link.halt()

    def drop_jobs(self, progress: Progress, reason: Message) -> None:
        """End the running job, which halts the robot, and cancel those queued behind it."""
        while self.jobs:
            self._end(progress, reason)
            progress = "cancelled"

    def end_job(self, job: Job, progress: Progress, reason: Message) -> None:
        if self.jobs and self.jobs[0] is job:
            self._end(progress, reason)

    def forget_unfinished(self) -> None:
        """Another robot has its task now, so a retry would do it twice."""
        self._unfinished = None

    def tick(self) -> None:
        if self.jam and self.link.state().moving:
            self.jam = ""
        while self.jobs and self.jobs[0].permit != self.link.stops:
            self._end("cancelled", STOPPED)
        if self.robot.id in self._stock.awaited and not (self._started or self.link.halting) and self.scene().fresh:
            self._stock.settle(self.robot, self.link.state().carrying)
        if not self.jobs:
            self.control.tick()
            self.tree = self.control.tree or self.tree
            return
        self.control.pause()
        if self._started is not self.jobs[0] and not self._start(self.jobs[0]):
            return
        assert self.tree is not None
        self.tree.tick_once()
        if self.tree.status == Status.SUCCESS:
            self._end("succeeded", None)
        elif self.tree.status == Status.FAILURE:
            self.drop_jobs("failed", why_failed(self.tree))

    def _send(self, command: Command, permit: int) -> Future[Result]:
        if self.monitor is None:
            return self.link.send(command, permit)
        state = self.link.state()
        self.monitor.sent(command, result := self.link.send(command, permit), state)
        return result

    def _next_step(self) -> Step | None:
        return self.step or (self.jobs[0].steps[0] if self.jobs else None)

    def _start(self, job: Job) -> bool:
        if job.after and job.after.progress != "succeeded":
            if job.after.progress != "running":
                self._end("cancelled", msg("The step before it, on {robot}, did not finish.", robot=job.after.robot))
            return False
        if self.link.halting and self.scene().fresh and not job.steps[0].skill.protective:
            self._settling_s = self._settling_s or self._clock.now()
            if self._clock.now() - self._settling_s > SETTLE_S:
                self.drop_jobs("failed", msg("It did not come to rest after its last job."))
            return False
        branches: list[Behaviour] = [StepBranch(str(step.title), partial(self._grow, job, step)) for step in job.steps]
        self.tree, self._started = Sequence(self.robot.id, memory=True, children=branches), job
        self._why_stopped = None
        return True

    def _grow(self, job: Job, shown: Step) -> list[Behaviour]:
        """A step's turn has come: check it again, write its dispatch, and only then give it a body."""
        self._close_step("succeeded", None)
        job.left = job.left[1:] or job.steps
        work, proposal = job.work, job.work.authorisation.proposal
        try:
            step = (job.guide.check if job.guide else check_action)(shown.action, self.scene())
        except Unfit as unfit:
            return refused(msg("{reasons}", reasons=list(unfit.reasons)))
        if isinstance(step, Message):
            return passed(step)
        if not proposal.admits(shown, step):
            job.blocked = not self.scene().keep_out.isdisjoint(shown.forecast.path)
            return refused(
                msg("Things have changed since the yes, and this is no longer what was confirmed. Ask again.")
            )
        ref = f"{proposal.id}.{work.attempt + 1}.{len(work.dispatched) + 1}"
        action, by = step.action, work.authorisation.by
        written = self._journal_writer.write(
            "dispatched", by, step.title, action.robot, ref, skill=action.skill, args=action.args
        )
        if not written and not step.skill.protective:
            return refused(UNWRITABLE)
        self.step, self._ref, self._verdict = step, ref, None
        if step.forecast.tree:
            self.ledger.open(ref, by)
        self._unfinished = action if step.skill.mission else self._unfinished
        work.dispatched.append(action)
        work.dispatched_s = self._clock.now()
        self._observer.step_dispatched(step, in_mission=False)
        if job.guide:  # its steps may state no duration, but the goal's envelope bounds them
            return job.guide.body(step)
        body = guarded(step, self, proposal.allowance_s(shown))
        return [Vigilance(work.authorisation.presence, self), *body] if step.open_ended else body

    def _inner_step(self, step: Step) -> None:
        self._verdict, self.jobs[0].blocked = None, False
        self._observer.step_dispatched(step, in_mission=True)

    def _tell(self, kind: str, line: Message) -> None:
        self._observer.tell(kind, line, self.jobs[0].work.authorisation.proposal.intent.language)

    def _close_step(self, progress: Progress, reason: Message | None) -> None:
        if self.step is None:
            return
        if progress == "succeeded" and (self.step.skill.mission or self.step.skill.resumes):
            self._unfinished = None
        self.ledger.close(progress, reason)
        text = f"{self.step.title}: {progress}. {reason or ''}".strip()
        self._journal_writer.write_soon("result", STATION, text, self.robot.id, self._ref, outcome=progress)
        self.step = None

    def _end(self, progress: Progress, reason: Message | None) -> None:
        job = self.jobs[0]
        if job.permit != self.link.stops and progress == "failed":
            progress, reason = "cancelled", STOPPED
        if self._started is job and self.tree is not None:
            if self.tree.status == Status.RUNNING:
                self.tree.stop(Status.INVALID)
            self._why_stopped = reason
        self._close_step(progress, reason)
        job.progress, job.reason = progress, reason
        self.jobs.popleft()
        self._started = self._settling_s = None
