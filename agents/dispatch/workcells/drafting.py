"""From a workspace's job to what its card shows: who does what, who hands what over, and in what time. Pure."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from statistics import fmean

from agents.dispatch.goals.drafting import SLACK_FACTOR, SLACK_S, Shared
from agents.dispatch.workcells.ways import Ways
from agents.safety.envelope import MAX_TASKS, CheckedTask, Goal, GoalTask, Way, WorkcellEnvelope
from agents.safety.proposal import Workload
from robots.core.message import Message, msg
from robots.core.state import RobotState
from robots.core.workspace import Move, Survey, WorkTask
from robots.site.model import Robot
from robots.skills.check import Refusal
from robots.skills.needs import MOTION
from robots.skills.skill import Forecast, Need, Scene, Scenes, Step

WAITING_FACTOR = 1.5
"""Robots wait for spots, and for each other's room."""
MOST_LEFT_OUT = 3


def guards_of(robot: Robot) -> tuple[Need, ...]:
    return (*MOTION, *robot.kind.guards)


def cannot_take_part(scene: Scene) -> Message | None:
    if reason := scene.out_of_service or next(
        filter(None, (g.lacking(scene, {}) for g in guards_of(scene.robot))), None
    ):
        return reason
    if scene.state.trouble:
        return msg("{robot} is calling for help: {text}.", robot=scene.robot.id, text=scene.state.trouble)
    return None


def newest_survey(states: Iterable[RobotState]) -> Survey | None:
    newest = max((state for state in states if state.survey), key=lambda state: state.at_s or 0.0, default=None)
    return newest.survey if newest else None


def share_job(goal: Goal, scenes: Scenes, workloads: Mapping[str, Workload]) -> Shared | Refusal | Message:
    """A message says why there is nothing to do."""
    here = {name: scene for name, scene in scenes.items() if scene.robot.zone.name == goal.zone}
    if busy := [
        msg("{robot} is busy: {task}.", robot=name, task=workloads[name].task) for name in here if workloads[name].task
    ]:
        return Refusal((*busy, msg("Let it finish, or stop it first.")))
    unfit = {name: cannot_take_part(scene) for name, scene in here.items() if name in (goal.robots or here)}
    crew, remarks = {n: here[n].robot for n, why in unfit.items() if not why}, list(filter(None, unfit.values()))
    if not crew or (survey := newest_survey(scene.state for scene in here.values())) is None:
        return Refusal((msg("No robot in {zone} can take part now.", zone=goal.zone), *remarks))
    if not (tasks := survey.tasks(goal.job)):
        unmet = survey.unmet(goal.job)
        return Refusal(unmet) if unmet else msg("That is done already: {goal}.", goal=goal.title)
    if len(tasks) > MAX_TASKS:
        return Refusal((msg("A goal has 1 to {most} tasks.", most=MAX_TASKS),))
    ways = Ways(survey, crew)
    # A hold is lifted only where the goal cannot be done without, or the order names the robot.
    free = {name: robot for name, robot in crew.items() if goal.robots or not workloads[name].held}
    if free != crew and all((without := Ways(survey, free)).of(task) or not ways.of(task) for task in tasks) and free:
        remarks += [msg("{robot} is on hold.", robot=name) for name in crew if name not in free]
        crew, ways = free, without
    beyond = ways.undoable(tasks)
    left_out = [msg("Left out: {task}. {why}", task=task.title, why=why) for task, why in beyond.values()]
    if len(left_out) > MOST_LEFT_OUT:
        left_out[MOST_LEFT_OUT - 1 :] = [msg("{count} more tasks are left out.", count=len(beyond) - MOST_LEFT_OUT + 1)]
    if not (given := _balanced([task for task in tasks if task.key not in beyond], ways, survey)):
        return Refusal((*left_out, *remarks))
    legs = sorted(
        ((robot, task, move) for task in tasks for robot, move in _legs(task, given.get(task.key, ()), ways)),
        key=lambda leg: list(crew).index(leg[0]),
    )
    steps = tuple(_shown(here[robot], move, survey) for robot, _, move in legs)
    return Shared(_envelope(goal, tuple(crew), tasks, given, survey), steps, (*left_out, *remarks))


def _moves_by_robot(task: WorkTask, way: Way) -> Counter[str]:
    """Each takes the item and puts it down again, but for the last."""
    moves = Counter(dict.fromkeys(way, 2))
    moves[way[-1]] += len(task.moves) - 1
    moves[way[0]] -= task.take is None
    return moves


def _balanced(tasks: Sequence[WorkTask], ways: Ways, survey: Survey) -> dict[str, Way]:
    """The tasks with the least choice first, each by the way whose busiest robot has the least to do."""
    load: Counter[str] = Counter()
    given: dict[str, Way] = {}

    def strain(task: WorkTask, way: Way) -> tuple[int, float]:
        busiest = max(load[robot] + moves for robot, moves in _moves_by_robot(task, way).items())
        return busiest, survey.cost_s(way[0], task.take or task.moves[0])

    for task in sorted(tasks, key=lambda task: len(ways.of(task))):
        given[task.key] = min(ways.of(task), key=lambda way: strain(task, way))
        load += _moves_by_robot(task, given[task.key])
    return given


def _legs(task: WorkTask, way: Way, ways: Ways) -> Iterator[tuple[str, Move]]:
    """Each robot's last move."""
    yield from ((giver, ways.handovers(task, giver, taker)[0].move) for giver, taker in pairwise(way))
    yield from ((robot, task.moves[-1]) for robot in way[-1:])


def _shown(scene: Scene, move: Move, survey: Survey) -> Step:
    """It cannot be checked yet, since it follows on other moves. It is when its round comes."""
    robot = scene.robot
    return Step(move.by(robot.id), robot.skills[move.skill], Forecast((), scene.state, survey.cost_s(robot.id, move)))


def _envelope(
    goal: Goal, crew: tuple[str, ...], tasks: Sequence[WorkTask], given: Mapping[str, Way], survey: Survey
) -> WorkcellEnvelope:
    doable = [task for task in tasks if task.key in given]
    moves = {task.key: _moves_by_robot(task, given[task.key]) for task in doable}
    ends: dict[str, int] = {}
    for _ in doable if any(task.after for task in doable) else doable[:1]:
        ends = {t.key: moves[t.key].total() + max((ends.get(key, 0) for key in t.after), default=0) for t in doable}
    rounds = max(*ends.values(), *sum(moves.values(), Counter[str]()).values())
    round_s = fmean(survey.cost_s(given[task.key][-1], move) for task in doable for move in task.moves)
    expected_s = rounds * round_s * WAITING_FACTOR
    chores = tuple(CheckedTask(GoalTask(goal.job, {"task": task.key}), task.title, (), 0.0) for task in doable)
    assignment = {robot: tuple(n for n, task in enumerate(doable) if robot in given[task.key]) for robot in crew}
    most_s = SLACK_FACTOR * expected_s + SLACK_S
    return WorkcellEnvelope(goal.zone, crew, chores, assignment, expected_s, most_s, goal.job, tuple(tasks), given)
