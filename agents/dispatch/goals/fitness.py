"""Whether a robot can take part in a goal, and whether it can take on work."""

from dataclasses import replace

from agents.safety.envelope import GoalTask
from robots.core.message import Message, msg
from robots.site.robot import Scene, Step
from robots.skills.check import check_action, check_skill, unmet_needs


def cannot_move(scene: Scene) -> Message | None:
    robot, state = scene.robot, scene.state
    if "goto" not in robot.skills:
        return msg("{robot} does not drive routes.", robot=robot.id)
    if robot.turns_wide:
        return msg("{robot} cannot turn within a cell, so it cannot drive in traffic.", robot=robot.id)
    if scene.out_of_service:
        return scene.out_of_service
    guards = (need.lacking(scene, {}) for need in robot.skills["goto"].needs if need.guard)
    if reason := next(filter(None, guards), None):
        return reason
    if state.trouble:
        return msg("{robot} is calling for help: {text}.", robot=robot.id, text=state.trouble)
    if state.cell is None:
        return msg("{robot} does not know where it is, so no route can be planned.", robot=robot.id)
    return None


def cannot_work(scene: Scene, skill: str) -> Message | None:
    """A robot that can move and cannot work still makes way."""
    robot = scene.robot
    if skill not in robot.skills:
        return msg("{robot} lacks the skill “{skill}”.", robot=robot.id, skill=Message(skill.replace("_", " ")))
    if scene.state.carrying:
        return msg("{robot} still carries an earlier load.", robot=robot.id)
    return next(iter(unmet_needs(robot.skills[skill], scene, {})), None)


def unladen(scene: Scene) -> Scene:
    return replace(scene, state=scene.changed(carrying=0))


def cannot_take_up(scene: Scene, task: GoalTask) -> Message | None:
    """Of a task that was begun. The robot's own recovery may have finished it since."""
    if task.begun_by != scene.robot.id or scene.unfinished != task.by(scene.robot.id):
        return msg("{robot} does not have that task in hand.", robot=scene.robot.id)
    return cannot_work(unladen(scene), task.skill)


def check_task(task: GoalTask, scene: Scene) -> Step | Message:
    """Raises `Unfit`. One that was begun starts from the load that is aboard, so it does not warn of that load."""
    action = task.by(scene.robot.id)
    if not (task.begun_by and scene.state.carrying):
        return check_action(action, scene)
    skill = scene.robot.skills[task.skill]
    step = check_skill(replace(skill, forecast=skill.take_up or skill.forecast), action, scene)
    return replace(step, forecast=replace(step.forecast, warnings=())) if isinstance(step, Step) else step
