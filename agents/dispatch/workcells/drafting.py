"""Drafts a work cell's goal for its card: who does which task, who hands what over, and how long it takes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from statistics import fmean

from agents.dispatch.goal_drafting import SLACK_FACTOR, SLACK_S, AllocationPreview
from agents.dispatch.workcells.handovers import ChainFinder
from agents.jobs import JobStep
from agents.safety.envelope import MAX_TASKS, CheckedTask, Goal, HandoverChain, WorkcellEnvelope
from agents.safety.proposal import Workload
from robots.core.message import Message, msg
from robots.core.state import RobotState
from robots.core.workspace import Move, Survey, WorkTask
from robots.site.robot import Forecast, Need, Robot, Scene, Scenes, Step
from robots.skills.check import Refusal
from robots.skills.needs import MOTION

WAITING_FACTOR = 1.5
"""The margin on the expected time for robots that wait for a spot or for each other."""
MOST_LEFT_OUT = 3


def guards_of(robot: Robot) -> tuple[Need, ...]:
    """Return the conditions that must hold for as long as the robot moves."""
    return (*MOTION, *robot.kind.guards)


def cannot_take_part(scene: Scene) -> Message | None:
    """Return the reason why the robot cannot work now, or None if it can."""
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


def share_workcell_tasks(
    goal: Goal, scenes: Scenes, workloads: Mapping[str, Workload]
) -> AllocationPreview | Refusal | Message:
    """Share the goal's tasks among the work cell's robots. Return a message if there is nothing to do."""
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
    chains = ChainFinder(survey, crew)
    # A hold is lifted only where the goal cannot be done without, or the order names the robot.
    free = {name: robot for name, robot in crew.items() if goal.robots or not workloads[name].held}
    if (
        free != crew
        and all((without := ChainFinder(survey, free)).of(task) or not chains.of(task) for task in tasks)
        and free
    ):
        remarks += [msg("{robot} is on hold.", robot=name) for name in crew if name not in free]
        crew, chains = free, without
    beyond = chains.undoable(tasks)
    left_out = [msg("Left out: {task}. {why}", task=task.title, why=why) for task, why in beyond.values()]
    if len(left_out) > MOST_LEFT_OUT:
        left_out[MOST_LEFT_OUT - 1 :] = [msg("{count} more tasks are left out.", count=len(beyond) - MOST_LEFT_OUT + 1)]
    if not (given := _balanced([task for task in tasks if task.key not in beyond], chains, survey)):
        return Refusal((*left_out, *remarks))
    last_moves = sorted(
        ((robot, task, move) for task in tasks for robot, move in _last_moves(task, given.get(task.key, ()), chains)),
        key=lambda item: list(crew).index(item[0]),
    )
    steps = tuple(_card_step(here[robot], move, survey) for robot, _, move in last_moves)
    return AllocationPreview(_envelope(goal, tuple(crew), tasks, given, survey), steps, (*left_out, *remarks))


def _moves_by_robot(task: WorkTask, chain: HandoverChain) -> Counter[str]:
    """Count each robot's moves: it takes the item and puts it down, and the last one finishes the task."""
    moves = Counter(dict.fromkeys(chain, 2))
    moves[chain[-1]] += len(task.moves) - 1
    moves[chain[0]] -= task.take is None
    return moves


def _balanced(tasks: Sequence[WorkTask], chains: ChainFinder, survey: Survey) -> dict[str, HandoverChain]:
    """Give each task the chain whose busiest robot has the least to do, tasks with the least choice first."""
    load: Counter[str] = Counter()
    given: dict[str, HandoverChain] = {}

    def strain(task: WorkTask, chain: HandoverChain) -> tuple[int, float]:
        busiest = max(load[robot] + moves for robot, moves in _moves_by_robot(task, chain).items())
        return busiest, survey.cost_s(chain[0], task.take or task.moves[0])

    for task in sorted(tasks, key=lambda task: len(chains.of(task))):
        given[task.key] = min(chains.of(task), key=lambda chain: strain(task, chain))
        load += _moves_by_robot(task, given[task.key])
    return given


def _last_moves(task: WorkTask, chain: HandoverChain, chains: ChainFinder) -> Iterator[tuple[str, Move]]:
    """Yield each robot of the chain with its last move."""
    yield from ((giver, chains.handovers(task, giver, taker)[0].move) for giver, taker in pairwise(chain))
    yield from ((robot, task.moves[-1]) for robot in chain[-1:])


def _card_step(scene: Scene, move: Move, survey: Survey) -> Step:
    """Make a step for the card. It follows on other moves, so it is checked only when its round comes."""
    robot = scene.robot
    return Step(move.by(robot.id), robot.skills[move.skill], Forecast((), scene.state, survey.cost_s(robot.id, move)))


def _envelope(
    goal: Goal, crew: tuple[str, ...], tasks: Sequence[WorkTask], given: Mapping[str, HandoverChain], survey: Survey
) -> WorkcellEnvelope:
    doable = [task for task in tasks if task.key in given]
    moves = {task.key: _moves_by_robot(task, given[task.key]) for task in doable}
    ends: dict[str, int] = {}
    for _ in doable if any(task.after for task in doable) else doable[:1]:
        ends = {t.key: moves[t.key].total() + max((ends.get(key, 0) for key in t.after), default=0) for t in doable}
    rounds = max(*ends.values(), *sum(moves.values(), Counter[str]()).values())
    round_s = fmean(survey.cost_s(given[task.key][-1], move) for task in doable for move in task.moves)
    expected_s = rounds * round_s * WAITING_FACTOR
    checked_tasks = tuple(CheckedTask(JobStep(goal.job, {"task": task.key}), task.title) for task in doable)
    assignment = {robot: tuple(n for n, task in enumerate(doable) if robot in given[task.key]) for robot in crew}
    most_s = SLACK_FACTOR * expected_s + SLACK_S
    return WorkcellEnvelope(
        goal.zone, crew, checked_tasks, assignment, expected_s, most_s, goal.job, tuple(tasks), given
    )
