"""Proposals: an intent, checked against one snapshot of the fleet, with all that a yes to it would mean."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from agents.jobs import Job, JobPriority, JobState, Source
from agents.safety.envelope import Envelope, Goal, Schedule
from robots.core.action import Action
from robots.core.message import Message
from robots.core.state import RobotState
from robots.site.robot import Scenes, Step
from robots.skills.check import Lacking, Refusal

HAZARD_URGENCY = 10


@dataclass(frozen=True)
class Workload:
    """What the station knows of a robot's work."""

    task: Message | None = None
    queued: int = 0
    held: bool = False
    why_stopped: Message | None = None
    """Why its last job ended early, if it did."""
    after: RobotState | None = None
    """The state in which the robot's present work should leave it."""
    left_s: float | None = 0.0
    """The longest that the present work should still take; None if nobody can say."""
    on_mission: bool = False
    """The present work is a mission from a file."""
    coming_to_rest: bool = False
    hold_reason: str = ""
    running: Job | None = None
    in_hand: Job | None = None
    """The job that it has begun and could take up again, whether that runs or not."""
    waits_for: str | None = None
    """The robot that it waits for in traffic."""


SLACK_FACTOR = 1.5
SLACK_S = 20.0


@dataclass(frozen=True)
class Snapshot:
    """The state and the work of the fleet's robots at one moment."""

    scenes: Scenes
    workloads: Mapping[str, Workload]
    permits: Mapping[str, int]
    jobs: Mapping[int, Job] = field(default_factory=dict)
    """The open jobs."""
    paused: frozenset[str] = frozenset()
    """The zones whose dispatcher is paused."""


@dataclass(frozen=True)
class Intent:
    """What someone wants done, and why, before it has been checked."""

    source: Source
    who: str
    why: str
    actions: tuple[Action, ...] = ()
    fallbacks: tuple[tuple[Action, ...], ...] = ()
    """Further attempts, each run only if the one before did not help."""
    resume: tuple[str, ...] = ()
    together: bool = False
    queue: bool = False
    incident: int | None = None
    finding: str = ""
    """For a card that nobody asked for: what it is about, in a few words."""
    urgency: int = 0
    """Of the cards that wait, the most urgent comes next."""
    language: str = "en"
    goal: Goal | None = None
    """A goal, which takes the place of `actions`."""
    jobs: tuple[int, ...] = ()
    """Jobs that are to begin or go on. With `resume`, only these do."""
    remarks: tuple[Message, ...] = ()
    """For the card: the operator's words that were left out, and how a condition came out."""
    give_to: str | None = None
    """The robot that is to have those jobs."""
    priority: JobPriority = "normal"
    schedule: Schedule | None = None
    """With one, the actions become jobs for later."""
    any_of: tuple[str, ...] = ()
    """With these, the one action becomes a job for whichever of them suits best."""
    site_changes: tuple[str, ...] = ()
    """What the station is to take up from the site file, in place of any work."""

    @property
    def is_for_the_board(self) -> bool:
        """Whether its actions wait on the board for their time or their robot, and are planned anew then."""
        return bool(self.schedule or self.any_of)


@dataclass(frozen=True)
class Interruption:
    """A robot's present work, which a proposal would cut short."""

    robot: str
    job: int
    task: Message


@dataclass(frozen=True)
class Proposal:
    """A checked intent, as an operator sees it on a card."""

    intent: Intent
    attempts: tuple[tuple[Step, ...], ...]
    permits: Mapping[str, int]
    """Each robot's count of stops at the check. A later stop voids the proposal."""
    lifts: tuple[str, ...]
    """The robots whose hold a person's yes lifts."""
    interrupts: tuple[Interruption, ...]
    rerouting_s: Mapping[str, float]
    """For robots that may be elsewhere by the time a step starts: the extra time that a new route may take."""
    remarks: tuple[Message, ...] = ()
    """Notes for the card, such as what needs no doing and which robots are calling for help."""
    id: int = 0
    expires_s: float = 0.0
    envelope: Envelope | None = None
    """A goal's envelope. The steps are then only the first assignment."""
    jobs: tuple[Job, ...] = ()
    """The jobs that a yes lets begin or go on, each within its own envelope."""
    unpauses: tuple[str, ...] = ()
    """The zones whose dispatcher a person's yes sets going again."""

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.attempts[0]

    @property
    def every_step(self) -> tuple[Step, ...]:
        return tuple(step for attempt in self.attempts for step in attempt)

    def allowance_s(self, step: Step) -> float | None:
        """Return the time after which the step is halted. A person's step and an open-ended one have none."""
        if step.forecast.duration_s is None or step.skill.by_person:
            return None
        rerouting_s = self.rerouting_s.get(step.action.robot, 0.0) if _planned(step) else 0.0
        return (step.forecast.duration_s + step.forecast.reserve_s + rerouting_s) * SLACK_FACTOR + SLACK_S

    def admits(self, shown: Step, now: Step) -> bool:
        """Decide whether a step, checked again, still is what was shown."""
        if self.envelope:
            return self.envelope.covers(now.action) and not now.forecast.warnings
        if now.action != shown.action or not _templates(now.forecast.warnings) <= _templates(shown.forecast.warnings):
            return False
        if any(provision not in shown.forecast.provisions for provision in now.forecast.provisions):
            return False
        if shown.forecast.allows_route_of(now.forecast):
            return True
        if shown.action.robot not in self.rerouting_s:
            return False
        if _planned(shown) and now.forecast.path[-1:] != shown.forecast.path[-1:] and not shown.skill.mission:
            return False
        return self._takes_about_as_long(shown, now)

    def still_stands(self, now: Proposal) -> bool:
        """Decide whether a yes to this proposal is a yes to `now`, the same intent checked again."""
        if self.envelope and now.envelope:
            return (now.permits, now.lifts) == (self.permits, self.lifts) and self.envelope.holds(now.envelope)
        interrupted = {(item.robot, item.job) for item in self.interrupts}
        listed = {(job.id, job.priority) for job in self.jobs}
        return (
            (now.permits, now.lifts, now.unpauses) == (self.permits, self.lifts, self.unpauses)
            and {(job.id, job.priority) for job in now.jobs if not _waits_under_its_own_yes(job)} <= listed
            and all((item.robot, item.job) in interrupted for item in now.interrupts)
            and list(map(len, now.attempts)) == list(map(len, self.attempts))
            and all(map(self.admits, self.every_step, now.every_step))
            and all(map(self._takes_about_as_long, self.every_step, now.every_step))
        )

    def _takes_about_as_long(self, shown: Step, now: Step) -> bool:
        allowance_s = self.allowance_s(shown)
        return allowance_s is None or (now.forecast.duration_s or 0.0) <= allowance_s - SLACK_S


@dataclass(frozen=True)
class NothingToDo:
    """The result of checking an intent that is already met."""

    reasons: tuple[Message, ...]


Draft = Proposal | Refusal | Lacking | NothingToDo


def as_shown(shown: Proposal, now: Proposal) -> Proposal:
    """Return what runs after a yes: what was shown, with the interruptions and the jobs that remain."""
    listed = {job.id for job in shown.jobs}
    return replace(shown, interrupts=now.interrupts, jobs=tuple(job for job in now.jobs if job.id in listed))


def _waits_under_its_own_yes(job: Job) -> bool:
    """A caller's job that came after a card was shown does not void it, or steady work would prevent every `resume`."""
    return job.source == "api" and job.state is JobState.WAITING


def _planned(step: Step) -> bool:
    return step.skill.mission or step.skill.resumes


def _templates(messages: Iterable[Message]) -> set[str]:
    return {message.template for message in messages}
