"""Goals, which are work that names no robot, and the envelopes that say what a yes to one allows."""

from collections.abc import Mapping
from dataclasses import dataclass

from agents.jobs import JobPriority, JobStep
from robots.core.action import Action
from robots.core.message import Message
from robots.core.workspace import WorkTask

HandoverChain = tuple[str, ...]
"""The robots that have a task in turn. Each hands its item over to the next, and the last one finishes it."""


MAX_TASKS = 500
MAKE_WAY = "make_way"


@dataclass(frozen=True)
class JobTerms:
    """How urgent an order is, when it starts, how often it repeats and who may do it, as the operator said it."""

    priority: JobPriority = "normal"
    in_s: float | None = None
    at: str | None = None
    every_s: float | None = None
    any_of: tuple[str, ...] = ()
    """Of an order that names no robot: those that may do it. The robot of its action is only the expected one."""

    @property
    def is_timed(self) -> bool:
        return (self.in_s, self.at, self.every_s) != (None, None, None)


@dataclass(frozen=True)
class Schedule:
    """When the jobs of an order are first due, by the calendar and in the site's words, and how often after that."""

    due_s: float
    due_text: str
    every_s: float | None
    first_due_s: float | None = None


@dataclass(frozen=True)
class Goal:
    """Several tasks in one zone, which are confirmed with one card."""

    title: Message
    zone: str
    tasks: tuple[JobStep, ...]
    robots: tuple[str, ...] = ()
    """Only these may take part; any of the zone's, if empty."""
    job: str = ""
    """The name of a job in the zone's work cell. The tasks are then whatever that job still lacks."""


@dataclass(frozen=True)
class CheckedTask:
    """A task that has passed its checks. After the yes it is a job."""

    task: JobStep
    title: Message
    robots: tuple[str, ...] = ()
    """Those of the envelope that have its skill."""


@dataclass(frozen=True)
class Envelope:
    """The limits of a confirmed goal. Inside them the dispatcher reroutes and reassigns with no new yes."""

    zone: str
    robots: tuple[str, ...]
    checked_tasks: tuple[CheckedTask, ...]
    assignment: Mapping[str, tuple[int, ...]]
    """By robot, the numbers of the tasks that it is to do, in order, if nothing goes wrong."""
    expected_s: float
    most_s: float
    """A goal that would by now take longer needs a new card."""

    def covers(self, action: Action) -> bool:
        """Decide whether the yes to the goal allows this action."""
        return action.robot in self.robots and any(c.task.by(action.robot) == action for c in self.checked_tasks)

    def holds(self, now: "Envelope") -> bool:
        """Decide whether a yes to this envelope is also a yes to `now`, the same goal planned again."""
        same = [checked.task for checked in now.checked_tasks] == [checked.task for checked in self.checked_tasks]
        return same and now.robots == self.robots and now.expected_s <= self.most_s


@dataclass(frozen=True)
class WorkcellEnvelope(Envelope):
    """The envelope of a work cell's goal. It lists no moves: each round's follow from what is still to do."""

    job: str
    tasks: tuple[WorkTask, ...]
    chains: Mapping[str, HandoverChain]
    """The chain of each task, by key, if nothing goes wrong. A task that no robot can do has none."""

    @property
    def left_out(self) -> frozenset[str]:
        """The keys of the tasks that the card left out, and that the yes therefore does not cover."""
        return frozenset(task.key for task in self.tasks if task.key not in self.chains)

    def covers(self, action: Action) -> bool:
        return action.robot in self.robots

    def holds(self, now: Envelope) -> bool:
        same = isinstance(now, WorkcellEnvelope) and (now.job, now.chains.keys()) == (self.job, self.chains.keys())
        return same and now.robots == self.robots and now.expected_s <= self.most_s
