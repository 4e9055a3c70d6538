"""What a yes to a workspace's job allows."""

from collections.abc import Mapping
from dataclasses import dataclass

from agents.fleet.goals.goal import Envelope
from agents.fleet.jobs.ways import Way
from robots.action import Action
from robots.workspace import WorkTask


@dataclass(frozen=True)
class JobEnvelope(Envelope):
    """Its moves are not listed: they follow, round by round, from what the job still lacks."""

    job: str
    tasks: tuple[WorkTask, ...]
    ways: Mapping[str, Way]
    """By task, if nothing goes wrong. One that no robot can do has none."""

    @property
    def left_out(self) -> frozenset[str]:
        """The card said so, and the yes does not cover them."""
        return frozenset(task.key for task in self.tasks if task.key not in self.ways)

    def covers(self, action: Action) -> bool:
        return action.robot in self.robots

    def holds(self, now: Envelope) -> bool:
        same = isinstance(now, JobEnvelope) and (now.job, now.ways.keys()) == (self.job, self.ways.keys())
        return same and now.robots == self.robots and now.expected_s <= self.most_s
