"""A goal is several jobs with one card. This follows how far each has got, for whoever asks or shows it."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from agents.jobs import Job, JobState
from robots.core.message import Message, msg

if TYPE_CHECKING:
    from agents.execution.fleet import Fleet


@dataclass(frozen=True)
class GoalProgress:
    """How one goal stands."""

    number: int
    zone: str
    title: Message
    done: int
    total: int
    elapsed_s: float
    crew: Mapping[str, Message | None]
    """The robots that may take part and are not on hold, and what each has in hand."""
    waiting: Mapping[str, str]
    """Who waits for whom."""
    is_under_way: bool
    suspended: tuple[Job, ...] = ()
    """The jobs that "finish the goal" takes up."""


def progress_of(number: int, jobs: Collection[Job], fleet: Fleet, now_s: float) -> GoalProgress:
    first = next(iter(jobs))
    running = {job.robot: job.title for job in jobs if job.state is JobState.RUNNING}
    robots = dict.fromkeys(robot for own in {job.robots for job in jobs} for robot in own)
    agents = [agent for name, agent in fleet.agents.items() if name in robots and not agent.link.held]
    traffic = {agent.robot.id: agent.traffic for agent in agents if agent.robot.id in running}
    return GoalProgress(
        number=number,
        zone=first.zone,
        title=first.goal_title or first.title,
        done=sum(job.state is JobState.DONE for job in jobs),
        total=len(jobs),
        elapsed_s=now_s - first.due_s,
        crew={agent.robot.id: running.get(agent.robot.id) for agent in agents},
        waiting={name: own.waits_for for name, own in traffic.items() if own and own.is_waiting and own.waits_for},
        is_under_way=any(job.state in (JobState.WAITING, JobState.RUNNING) for job in jobs),
        suspended=tuple(job for job in jobs if job.state is JobState.SUSPENDED),
    )


def closing_line(goal: GoalProgress) -> tuple[str, Message]:
    """Word the end of a goal, and give the kind of that line."""
    counts = {"goal": goal.title, "done": goal.done, "total": goal.total}
    if goal.done == goal.total:
        return "success", msg("The fleet has finished: {goal}. All {total} tasks are done.", **counts)
    rest = msg("Say “finish the goal” to take it up again.") if goal.suspended else ""
    return "notice", msg(
        "The goal has ended with {done} of {total} tasks done: {goal}. {reason}", **counts, reason=rest
    )
