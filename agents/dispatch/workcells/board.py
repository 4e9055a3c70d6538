"""The tasks of a work cell's goal, as the dispatcher keeps them in the pool."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from agents.dispatch.message_log import DISPATCHER
from agents.dispatch.pool import Pool
from agents.dispatch.pool_entries import GoalFact, WorkcellTaskFact
from robots.core.message import Message
from robots.core.workspace import WorkTask


class WorkcellBoard:
    """Tracks the status of each task. Only a survey of the work cell makes a task done."""

    def __init__(self, number: int, title: str, zone: str, pool: Pool) -> None:
        self._pool, self._goal = pool, GoalFact(number, title, zone, (), "running")
        self.facts: dict[str, WorkcellTaskFact] = {}
        self.open: tuple[WorkTask, ...] = ()
        """The tasks that the last survey showed as still to do."""

    @property
    def number(self) -> int:
        return self._goal.goal

    @property
    def done(self) -> int:
        return len(self.facts) - len(self.open)

    def name(self, task: WorkTask) -> str:
        """Return the task's name in messages, such as "task 3"."""
        return f"task {self.facts[task.key].number + 1}"

    def pooled(self) -> dict[str, WorkcellTaskFact]:
        """Return the tasks as a robot's agent reads them from the pool, by key."""
        return {f.key: f for f in self._pool.reader.tasks(self._goal.goal) if isinstance(f, WorkcellTaskFact)}

    def update(self, tasks: Sequence[WorkTask]) -> None:
        """Take in the tasks that a survey shows as still to do, and mark the others done."""
        known, left = len(self.facts), {task.key for task in tasks}
        for task in tasks:
            if task.key not in self.facts:
                number = len(self.facts)
                self.facts[task.key] = WorkcellTaskFact(
                    self._goal.goal, number, str(task.title), "waiting", None, task.key
                )
                self.set(task.key)
            elif self.facts[task.key].status == "done":
                self.set(task.key, "it has come undone", status="waiting", robot=None)
        for key, fact in self.facts.items():
            if key not in left and fact.status != "done":
                self.set(key, "seen to be done", status="done", way=(), spots=())
        self.open = tuple(tasks)
        if len(self.facts) > known:
            self._goal = replace(self._goal, tasks=tuple(range(1, len(self.facts) + 1)))
            self._pool.put(self._goal, DISPATCHER, "more was found to do" if known else "")

    def set(self, key: str, reason: Message | str = "", **changes: Any) -> None:
        """Change a task's entry, and write it to the pool."""
        fact = self.facts[key] = replace(self.facts[key], **changes)
        self._pool.put(fact, fact.robot or DISPATCHER, str(reason))

    def close(self, status: str, reason: Message) -> None:
        """Give up the open tasks, and write the goal's final status to the pool."""
        for task in self.open:
            self.set(task.key, reason, status="stranded" if task.holder else "dropped", robot=task.holder, spots=())
        done = tuple(fact.number + 1 for fact in self.facts.values() if fact.status == "done")
        changed = f"tasks were given up. {reason}" if self.open else ""
        self._pool.put(replace(self._goal, tasks=done, status=status), DISPATCHER, changed)
