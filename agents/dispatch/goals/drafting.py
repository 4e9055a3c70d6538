"""From a goal to what its card shows: who does what, by which routes, in what time. Pure."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

from agents.dispatch.goals.assignment import assign
from agents.dispatch.goals.estimates import Distances, Outlook
from agents.dispatch.goals.fitness import cannot_move, cannot_take_up, cannot_work, check_task, unladen
from agents.safety.envelope import MAX_TASKS, CheckedTask, Envelope, Goal, GoalTask
from agents.safety.proposal import Workload
from agents.traffic.path_reservation import footprint
from robots.core.action import Unfit
from robots.core.message import Message, msg
from robots.site.robot import Scene, Scenes, Skill, Step
from robots.skills.check import Refusal

SLACK_FACTOR, SLACK_S = 3.0, 120.0
"""Room for waiting in traffic, and for a robot's work to fall to the others."""
CROWDED_SHARE = 0.11
"""With robots on this share of the free cells, traffic about doubles the time. Fitted on the simulator."""


@dataclass(frozen=True)
class Shared:
    envelope: Envelope
    steps: tuple[Step, ...]
    """Robot by robot."""
    remarks: tuple[Message, ...]


def share(goal: Goal, scenes: Scenes, workloads: Mapping[str, Workload]) -> Shared | Refusal:
    if not 0 < len(goal.tasks) <= MAX_TASKS:
        return Refusal((msg("A goal has 1 to {most} tasks.", most=MAX_TASKS),))
    try:
        goal, begun = _with_what_can_be_taken_up(goal, scenes, workloads)
        crew, absent = _crew(goal, scenes, workloads)
        chores, remarks = _chores(goal, crew, absent)
        _check_the_way(chores, crew, scenes, workloads)
        return _assigned(goal, crew, workloads, chores, [*begun, *remarks, *absent])
    except Unfit as unfit:
        return Refusal(tuple(reason for n, reason in enumerate(unfit.reasons) if reason not in unfit.reasons[:n]))


def _with_what_can_be_taken_up(
    goal: Goal, scenes: Scenes, workloads: Mapping[str, Workload]
) -> tuple[Goal, list[Message]]:
    tasks: list[GoalTask] = []
    remarks: list[Message] = []
    for task in goal.tasks:
        if name := task.begun_by:
            scene, workload = scenes[name], workloads[name]
            title = scene.robot.skills[task.skill].describe(task.args)
            why = msg("{robot} is busy: {task}.", robot=name, task=workload.task) if workload.task else None
            if name not in (goal.robots or scenes):
                why = msg("Out of the goal: {robots}.", robots=[name])
            if why := why or cannot_move(scene) or cannot_take_up(scene, task) or _refusal(task, scene):
                remarks.append(msg("Left out, and still with {robot}: {task}. {why}", robot=name, task=title, why=why))
                continue
            if scene.state.carrying:
                remarks.append(msg("{robot} begins with the load that it has: {task}.", robot=name, task=title))
        tasks.append(task)
    if not tasks:
        raise Unfit(*remarks)
    return replace(goal, tasks=tuple(tasks)), remarks


def _refusal(task: GoalTask, scene: Scene) -> Message | None:
    try:
        step = check_task(task, scene)
    except Unfit as unfit:
        return unfit.reasons[0]
    return step if isinstance(step, Message) else None


def _free(goal: Goal, scene: Scene) -> Scene:
    """As it will be once it has finished a task that it has begun."""
    return unladen(scene) if any(task.begun_by == scene.robot.id for task in goal.tasks) else scene


def _crew(goal: Goal, scenes: Scenes, workloads: Mapping[str, Workload]) -> tuple[dict[str, Scene], list[Message]]:
    """Each robot as its present work will leave it, and why others that have the skills cannot help."""
    skills = {task.skill for task in goal.tasks}
    crew: dict[str, Scene] = {}
    absent: dict[str, Message | None] = {}
    for name, now in scenes.items():
        if now.robot.zone.name != goal.zone or name not in (goal.robots or scenes):
            continue
        workload = workloads[name]
        scene = (
            replace(now, state=now.changed(position=workload.after.position, carrying=workload.after.carrying))
            if workload.after
            else now
        )
        endless = msg("{robot} is busy: {task}.", robot=name, task=workload.task) if workload.left_s is None else None
        if not (reason := cannot_move(now) or endless):
            crew[name] = scene
        if own := sorted(skills & scene.robot.skills.keys()):
            absent[name] = reason or cannot_work(_free(goal, scene), own[0])
    able = [name for name, reason in absent.items() if reason is None]
    # A hold is lifted only where the goal cannot be done without, or the order names the robot.
    if not goal.robots and any(not workloads[name].held for name in able):
        held = {name for name in crew if workloads[name].held} - {task.begun_by for task in goal.tasks}
        absent |= {name: msg("{robot} is on hold.", robot=name) for name in able if name in held}
        crew = {name: scene for name, scene in crew.items() if name not in held}
    return crew, list(filter(None, absent.values()))


def _chores(goal: Goal, crew: Scenes, absent: list[Message]) -> tuple[list[CheckedTask], list[Message]]:
    """A task that could not be done even alone refuses the goal. One that the stock no longer allows is left out."""
    stock = dict(next(iter(crew.values())).stock) if crew else {}
    chores: list[CheckedTask] = []
    left_out: list[tuple[Message, ...]] = []
    free = {name: _free(goal, scene) for name, scene in crew.items()}
    for task in goal.tasks:
        scenes = crew if task.begun_by else free
        able = [crew[task.begun_by]] if task.begun_by else [s for s in free.values() if not cannot_work(s, task.skill)]
        if not able:
            nobody = msg(
                "No robot in {zone} can do “{skill}” now.", zone=goal.zone, skill=Message(task.skill.replace("_", " "))
            )
            raise Unfit(nobody, *absent)
        step = _checked(task, able)
        changes = [command.stock_change for command in step.forecast.commands if command.stock_change]
        try:
            if changes:
                check_task(task, replace(scenes[step.action.robot], stock=stock))
        except Unfit as unfit:
            left_out.append(unfit.reasons)
            continue
        for stack, change in changes:
            stock[stack] += change
        chores.append(_chore(task, step, crew[step.action.robot]))
    counts = Counter(str(reasons[0]) for reasons in left_out)
    firsts = {str(reasons[0]): reasons[0] for reasons in left_out}
    return chores, [
        msg(
            "{count} of {all} tasks are left out. After the others: {why}",
            count=n,
            all=len(goal.tasks),
            why=firsts[text],
        )
        for text, n in counts.items()
    ]


def shareable(skill: Skill) -> bool:
    return skill.mission and not (skill.tree or skill.by_person or skill.resumes or skill.name == "route")


def _checked(task: GoalTask, able: list[Scene]) -> Step:
    """By the first robot that could do it, since another may only be walled in."""
    skill = able[0].robot.skills[task.skill]
    if not shareable(skill):
        raise Unfit(msg("“{skill}” cannot be shared out among robots.", skill=Message(skill.name.replace("_", " "))))
    reasons: tuple[Message, ...] = ()
    for scene in able:
        try:
            step = check_task(task, scene)
        except Unfit as unfit:
            reasons = reasons or unfit.reasons
            continue
        if isinstance(step, Step):
            return step
        reasons = reasons or (step,)
    raise Unfit(*reasons)


def _chore(task: GoalTask, step: Step, scene: Scene) -> CheckedTask:
    drives = [command.args for command in step.forecast.commands if command.name == "follow"]
    driving_s = sum((len(drive["path"]) - 1) * scene.robot.zone.cell_m / drive["speed"] for drive in drives)
    handling_s = max(0.0, (step.forecast.duration_s or 0.0) - driving_s)
    return CheckedTask(
        replace(task, args=step.action.args), step.title, tuple(d["path"][-1] for d in drives), handling_s
    )


def _check_the_way(chores: list[CheckedTask], crew: Scenes, scenes: Scenes, workloads: Mapping[str, Workload]) -> None:
    """A robot that stands still and takes no part is an obstacle."""
    first = next(iter(crew.values()))
    standing = {
        name: footprint(scene.state.position)
        for name, scene in scenes.items()
        if scene.robot.zone is first.robot.zone
        and name not in crew
        and scene.state.position
        and not workloads[name].task
    }
    distances = Distances(first.robot.zone.grid.with_obstacles(first.keep_out.union(*standing.values())))
    starts = [scene.state.cell for scene in crew.values() if scene.state.cell]
    for stop in dict.fromkeys(stop for chore in chores for stop in chore.stops) if standing else ():
        if all(distances.steps(start, stop) == math.inf for start in starts):
            nearest = min(standing, key=lambda name: math.dist(standing[name][-1], stop))
            raise Unfit(
                msg("{robot} stands in the way to {cell}, and takes no part. Move it first.", robot=nearest, cell=stop)
            )


def _given(
    goal: Goal, crew: Scenes, chores: list[CheckedTask], outlooks: Mapping[str, Outlook], distances: Distances
) -> dict[str, list[int]]:
    """What a robot has begun comes first."""
    begun = {name: [n for n, chore in enumerate(chores) if chore.task.begun_by == name] for name in crew}
    others = {n: chore for n, chore in enumerate(chores) if not chore.task.begun_by}
    free = {name: _free(goal, scene) if begun[name] else scene for name, scene in crew.items()}
    barred = {(name, n) for name in crew for n, chore in others.items() if cannot_work(free[name], chore.task.skill)}
    then = [outlook.after((chores[n] for n in begun[name]), distances) for name, outlook in outlooks.items()]
    return {name: begun[name] + numbers for name, numbers in assign(then, others, distances, barred).items()}


def _assigned(
    goal: Goal, crew: Scenes, workloads: Mapping[str, Workload], chores: list[CheckedTask], remarks: list[Message]
) -> Shared:
    first = next(iter(crew.values()))
    distances = Distances(first.robot.zone.grid.with_obstacles(first.keep_out))
    outlooks = {
        name: Outlook.of(
            scene.robot, scene.state.cell or scene.robot.start, scene.state.battery, workloads[name].left_s or 0.0
        )
        for name, scene in crew.items()
    }
    given = _given(goal, crew, chores, outlooks, distances)
    if unassigned := set(range(len(chores))).difference(*given.values()):
        raise Unfit(msg("No robot has the battery for: {task}.", task=chores[min(unassigned)].title))
    steps: list[Step] = []
    for name, numbers in given.items():
        scene = crew[name]
        for number in numbers:
            if isinstance(step := check_task(chores[number].task, scene), Step):
                steps.append(step)
                scene = replace(scene, state=step.forecast.after)
        if numbers and (task := workloads[name].task):
            remarks.append(msg("{robot} joins once it has finished: {task}.", robot=name, task=task))
    ends = (outlooks[name].after((chores[n] for n in numbers), distances) for name, numbers in given.items() if numbers)
    crowding = (len(crew) - 1) / distances.grid.blocked.count(0) / CROWDED_SHARE
    expected_s = max(end.busy_s for end in ends) * (1 + min(crowding, 2.0) ** 2)
    assignment = {name: tuple(numbers) for name, numbers in given.items() if numbers}
    envelope = Envelope(
        goal.zone, tuple(crew), tuple(chores), assignment, expected_s, SLACK_FACTOR * expected_s + SLACK_S
    )
    return Shared(envelope, tuple(steps), tuple(remarks))
