"""How the fleet's goals stand, for the dialogue and for the consoles."""

from agents.dispatch.manager import Manager
from agents.dispatch.progress import GoalProgress
from agents.dispatch.workcells.drafting import newest_survey
from agents.execution.fleet import Fleet
from console.protocol.events import GoalView
from robots.core.clock import Clock
from robots.core.message import Message
from robots.core.state import RobotState
from robots.core.workspace import TopView


def goal_progress(manager: Manager, clock: Clock) -> tuple[GoalProgress, ...]:
    """Those under way, and the last of each other zone. From any thread, since a stop asks: it reads only copies."""
    return tuple(run.progress(clock.now()) for run in (*manager.runs, *manager.ended.copy().values()))


def goal_views(manager: Manager, clock: Clock) -> tuple[GoalView, ...]:
    goals = (run.progress(clock.now()) for run in manager.runs)
    return tuple(GoalView(g.zone, str(g.title), g.done, g.total, tuple(g.crew), dict(g.waiting)) for g in goals)


def unfinished_goals(manager: Manager, fleet: Fleet, clock: Clock) -> dict[str, tuple[Message, int]]:
    """By zone: the goal, and how many of its tasks "finish the goal" can take up."""
    left = {zone: (goal.title, len(goal.tasks)) for zone, goal in fleet.unfinished_goals.items()}
    for run in manager.ended.values():
        last = run.progress(clock.now())
        if aboard := last.aboard({action.robot: fleet.agents[action.robot].scene() for action in last.stranded}):
            left[last.zone] = last.title, len(aboard) + left.get(last.zone, (None, 0))[1]
    return left


def top_views(fleet: Fleet) -> dict[str, TopView]:
    """By zone, as its robots last sent it."""
    sharing: dict[str, list[RobotState]] = {}
    for agent in fleet.agents.values():
        if agent.robot.zone.layout:
            sharing.setdefault(agent.robot.zone.name, []).append(agent.link.state())
    return {zone: survey.view() for zone, states in sharing.items() if (survey := newest_survey(states))}
