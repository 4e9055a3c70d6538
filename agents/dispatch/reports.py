"""Keeps the message pool in step with the robots' reports, the goals' tasks and the floor that is closed."""

from collections import defaultdict
from collections.abc import Collection

from agents.dispatch.batteries import Batteries
from agents.dispatch.goals import GoalProgress
from agents.dispatch.message_log import DISPATCHER
from agents.dispatch.pool import Pool, ReasonRequired
from agents.dispatch.pool_entries import GoalFact, ObstacleFact, RobotFact, TaskFact, TaskStatus
from agents.execution.fleet import Fleet
from agents.execution.robot_agent import RobotAgent
from agents.jobs import Job, JobState
from grids.grid import Cell

EVERY_S = 2.0
_STATUS: dict[JobState, TaskStatus] = {
    JobState.WAITING: "waiting",
    JobState.RUNNING: "running",
    JobState.SUSPENDED: "stranded",
    JobState.DONE: "done",
}


class Reports:
    """A robot reports when its job or its status has changed. Only the station's loop calls it."""

    def __init__(self, fleet: Fleet, pool: Pool, batteries: Batteries) -> None:
        self._fleet, self._pool, self._batteries = fleet, pool, batteries
        self.follow_fleet()
        self._reported: dict[str, tuple[str, int | None]] = {}
        self._closed: dict[str, frozenset[Cell]] = defaultdict(frozenset)
        self._due_s = fleet.running_s + EVERY_S
        self._numbers: dict[int, int] = {}
        """By goal, its number in the pool."""

    def follow_fleet(self) -> None:
        self._agents = [agent for agent in self._fleet.agents.values() if not agent.robot.zone.layout]

    def goal_changed(self, goal: GoalProgress, jobs: Collection[Job]) -> None:
        if goal.number not in self._numbers:
            self._numbers[goal.number] = self._pool.next_goal(goal.number)
        number, tasks = self._numbers[goal.number], tuple(range(1, len(jobs) + 1))
        status = "running" if goal.is_under_way else "succeeded" if goal.done == goal.total else "unfinished"
        self._pool.put(GoalFact(number, str(goal.title), goal.zone, tasks, status), DISPATCHER)
        for place, job in enumerate(jobs):
            task = TaskFact(number, place, str(job.title), _STATUS.get(job.state, "dropped"), job.robot)
            try:
                self._pool.put(task, job.robot or DISPATCHER, str(job.reason or ""))
            except ReasonRequired:  # Nothing else changes a job's title.
                self._pool.put(task, DISPATCHER, "a place was renamed")
        if not (goal.is_under_way or goal.suspended):
            self._pool.close_goal(self._numbers.pop(goal.number))

    def tick(self) -> None:
        if self._fleet.running_s < self._due_s:
            return
        self._due_s = self._fleet.running_s + EVERY_S
        for agent in self._agents:
            if (news := (_status(agent), agent.run.job if agent.run else None)) != self._reported.get(agent.robot.id):
                self._reported[agent.robot.id] = news
                self._pool.put(self._fact(agent, *news), agent.robot.id)
        for zone, cells in self._fleet.keep_outs.cells.items():
            before, self._closed[zone] = self._closed[zone], cells
            for cell in sorted(cells - before) if cells is not before else ():
                self._pool.put(ObstacleFact(zone, cell), DISPATCHER, "a keep-out")
            for cell in sorted(before - cells) if cells is not before else ():
                self._pool.retract(ObstacleFact(zone, cell), DISPATCHER, "it was lifted")
        self._pool.flush()

    def _fact(self, agent: RobotAgent, status: str, job: int | None) -> RobotFact:
        robot, state = agent.robot, agent.link.state()
        lasts_s = max(0.0, self._batteries.reserve(robot, state.battery).lasts_s)
        skills, battery = (
            tuple(s.name for s in robot.skills.values() if s.mission),
            state.battery and round(state.battery),
        )
        return RobotFact(robot.id, robot.zone.name, skills, state.cell, battery, round(lasts_s / 60), status, job)


def _status(agent: RobotAgent) -> str:
    if agent.run:
        return "working"
    if reason := agent.why_unavailable():
        return str(reason)
    return "charging" if agent.link.state().charging else "idle"
