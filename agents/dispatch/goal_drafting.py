"""Drafts a goal for its card: who is expected to do what, by which routes and in what time."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

from agents.dispatch.batteries import Reserve
from agents.jobs import JobStep
from agents.safety.envelope import MAX_TASKS, CheckedTask, Envelope, Goal
from agents.safety.proposal import Workload
from robots.core.action import Unfit
from robots.core.message import Message, msg
from robots.site.robot import Scene, Scenes, Skill, Step
from robots.skills.check import Refusal, check_action, unmet_needs

SLACK_FACTOR, SLACK_S = 3.0, 120.0
"""Room for waiting, and for a robot's work to fall to the others."""
CROWDED_SHARE = 0.11
"""With robots on this share of the free cells, traffic about doubles the time. Fitted on the simulator."""


@dataclass(frozen=True)
class AllocationPreview:
    """A goal as its card shows it."""

    envelope: Envelope
    steps: tuple[Step, ...]
    """Robot by robot."""
    remarks: tuple[Message, ...]


def share(goal: Goal, scenes: Scenes, workloads: Mapping[str, Workload]) -> AllocationPreview | Refusal:
    """Check a goal's tasks, and foresee how the dispatcher would share them out."""
    if not 0 < len(goal.tasks) <= MAX_TASKS:
        return Refusal((msg("A goal has 1 to {most} tasks.", most=MAX_TASKS),))
    try:
        crew, absent = _crew(goal, scenes, workloads)
        steps, left_out = _checked_tasks(goal, crew, absent)
        return _foreseen(goal, crew, workloads, steps, [*left_out, *absent])
    except Unfit as unfit:
        return Refusal(tuple(reason for n, reason in enumerate(unfit.reasons) if reason not in unfit.reasons[:n]))


def shareable(skill: Skill) -> bool:
    """Decide whether a skill can be a goal's task."""
    return skill.mission and not (skill.tree or skill.by_person or skill.resumes or skill.name == "route")


def _crew(goal: Goal, scenes: Scenes, workloads: Mapping[str, Workload]) -> tuple[dict[str, Scene], list[Message]]:
    """Choose the robots, each as its present work will leave it, and say why others cannot help."""
    skills, crew, absent = {task.skill for task in goal.tasks}, {}, []
    for name, now in scenes.items():
        own = sorted(skills & now.robot.skills.keys())
        if now.robot.zone.name != goal.zone or name not in (goal.robots or scenes) or not own:
            continue
        scene = replace(now, unfinished=None)
        if after := workloads[name].after:
            scene = replace(scene, state=now.changed(position=after.position, carrying=after.carrying))
        if reason := _why_not(scene, workloads[name], own[0]):
            absent.append(reason)
        else:
            crew[name] = scene
    # A hold is lifted only where the goal cannot be done without, or the order names the robot.
    if not goal.robots and (free := {name: scene for name, scene in crew.items() if not workloads[name].held}):
        absent += [msg("{robot} is on hold.", robot=name) for name in crew if name not in free]
        crew = free
    return crew, absent


def _why_not(scene: Scene, workload: Workload, skill: str) -> Message | None:
    robot, state, job = scene.robot.id, scene.state, workload.in_hand
    if reason := scene.out_of_service or next(iter(unmet_needs(scene.robot.skills[skill], scene, {})), None):
        return reason
    if state.trouble:
        return msg("{robot} is calling for help: {text}.", robot=robot, text=state.trouble)
    if state.cell is None:
        return msg("{robot} does not know where it is, so no route can be planned.", robot=robot)
    if workload.left_s is None:
        return msg("{robot} is busy: {task}.", robot=robot, task=workload.task)
    if job and job.cause:
        return msg("{robot} has job {number} in hand, which is suspended.", robot=robot, number=job.id)
    return msg("{robot} still carries an earlier load.", robot=robot) if state.carrying else None


def _checked_tasks(goal: Goal, crew: Scenes, absent: list[Message]) -> tuple[list[Step], list[Message]]:
    """A task that could not be done even alone refuses the goal. One that the stock no longer allows is left out."""
    stock = dict(next(iter(crew.values())).stock) if crew else {}
    steps: list[Step] = []
    left_out: list[Message] = []
    for task in goal.tasks:
        if not (able := [scene for scene in crew.values() if task.skill in scene.robot.skills]):
            wanted = Message(task.skill.replace("_", " "))
            raise Unfit(msg("No robot in {zone} can do “{skill}” now.", zone=goal.zone, skill=wanted), *absent)
        step = _checked(task, able)
        changes = [command.stock_change for command in step.forecast.commands if command.stock_change]
        try:
            if changes:
                check_action(step.action, replace(crew[step.action.robot], stock=stock))
        except Unfit as unfit:
            left_out.append(unfit.reasons[0])
            continue
        for stack, change in changes:
            stock[stack] += change
        steps.append(step)
    reasons = {str(reason): reason for reason in left_out}
    return steps, [
        msg(
            "{count} of {all} tasks are left out. After the others: {why}",
            count=n,
            all=len(goal.tasks),
            why=reasons[text],
        )
        for text, n in Counter(map(str, left_out)).items()
    ]


def _checked(task: JobStep, able: list[Scene]) -> Step:
    """Check a task for the first robot that could do it, since another may only be walled in."""
    skill = able[0].robot.skills[task.skill]
    if not shareable(skill):
        raise Unfit(msg("“{skill}” cannot be shared out among robots.", skill=Message(skill.name.replace("_", " "))))
    reasons: tuple[Message, ...] = ()
    for scene in able:
        try:
            step = check_action(task.by(scene.robot.id), scene)
        except Unfit as unfit:
            reasons = reasons or unfit.reasons
            continue
        if isinstance(step, Step):
            return step
        reasons = reasons or (step,)
    raise Unfit(*reasons)


def _foreseen(
    goal: Goal, crew: Scenes, workloads: Mapping[str, Workload], steps: list[Step], remarks: list[Message]
) -> AllocationPreview:
    from agents.dispatch.assignment import Assignment, Bid, Demand, Itinerary
    from agents.dispatch.distances import distances_in

    first, robots = next(iter(crew.values())), tuple(crew)
    zone, bids = first.robot.zone, []
    for name, scene in crew.items():
        robot, reserve = scene.robot, Reserve.of(scene.robot, scene.state.battery)
        cell, left_s = scene.state.cell or robot.start, workloads[name].left_s or 0.0
        bids.append(Bid(name, cell, Bid.pace_of(robot), reserve, frozenset(robot.skills), free_in_s=left_s))
    demands = [Demand(n, step.action.skill, robots, Itinerary.of(step.forecast)) for n, step in enumerate(steps, 1)]
    chargers = [zone.places[name].cell for name in zone.chargers]
    distances = distances_in(zone, first.keep_out, first.robot.limits.speed_m_s)
    awards = list(Assignment(demands, distances, chargers).play_out(bids))
    if unassigned := set(range(1, len(steps) + 1)) - {award.job for award, _ in awards}:
        raise Unfit(msg("No robot has the battery for: {task}.", task=steps[min(unassigned) - 1].title))
    given = {name: tuple(award.job - 1 for award, _ in awards if award.robot == name) for name in crew}
    tasks = [JobStep(step.action.skill, step.action.args) for step in steps]
    shown: list[Step] = []
    for name, scene in crew.items():
        for number in given[name]:
            if isinstance(step := check_action(tasks[number].by(name), scene), Step):
                shown.append(step)
                scene = replace(scene, state=step.forecast.after)
        if given[name] and (task := workloads[name].task):
            remarks.append(msg("{robot} joins once it has finished: {task}.", robot=name, task=task))
    crowding = (len(crew) - 1) / zone.grid.blocked.count(0) / CROWDED_SHARE
    expected_s = max(end_s for _, end_s in awards) * (1 + min(crowding, 2.0) ** 2)
    able = {skill: tuple(n for n in crew if skill in crew[n].robot.skills) for skill in {task.skill for task in tasks}}
    checked = tuple(CheckedTask(task, step.title, able[task.skill]) for task, step in zip(tasks, steps, strict=True))
    assignment = {name: numbers for name, numbers in given.items() if numbers}
    envelope = Envelope(goal.zone, robots, checked, assignment, expected_s, SLACK_FACTOR * expected_s + SLACK_S)
    return AllocationPreview(envelope, tuple(shown), tuple(remarks))
