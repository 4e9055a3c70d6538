"""Says why a job is not done yet."""

from agents.dispatch.bidding import Bidding
from agents.dispatch.starter import JobStarter
from agents.execution.fleet import Fleet
from agents.execution.robot_agent import RobotAgent
from agents.jobs import PRIORITIES, Job, JobState
from robots.core.message import Message, msg
from robots.skills.check import unmet_needs

MOST_OBJECTIONS = 3


def why_open(job: Job, fleet: Fleet, starter: JobStarter, bidding: Bidding | None) -> Message | None:
    """Say what holds a job up, or return None if it runs unhindered or has ended."""
    agent = fleet.agents.get(job.owner or "")
    match job.state:
        case JobState.PROPOSED:
            return msg("It waits for a yes.")
        case JobState.SUSPENDED if job.cause == "link" and agent and not agent.scene().fresh:
            return msg("It waits until {robot} is heard again.", robot=job.owner)
        case JobState.SUSPENDED:
            return msg("{why} {what}", why=job.reason, what=msg("Say “resume {robot}”.", robot=job.owner or job.zone))
        case JobState.RUNNING:
            return _in_traffic(agent) if agent else None
        case JobState.WAITING:
            if reason := starter.why_not_due(job):
                return reason
            return _for_its_robot(job, agent, starter) if agent else _for_any_robot(job, fleet, starter, bidding)
    return None


def _in_traffic(agent: RobotAgent) -> Message | None:
    if (traffic := agent.traffic) is None or not traffic.is_waiting:
        return None
    waits = msg("{robot} waits for {other}.", robot=agent.robot.id, other=traffic.waits_for)
    return traffic.no_way or (waits if traffic.waits_for else None)


def _for_its_robot(job: Job, agent: RobotAgent, starter: JobStarter) -> Message | None:
    robot = agent.robot.id
    if step := agent.next_step:
        return msg("{robot} is busy: {task}.", robot=robot, task=step.title)
    if reason := starter.why_not_working(agent, job):
        return reason
    if (first := starter.next_own(robot)) and first.id != job.id:
        return msg("It follows job {number}.", number=first.id)
    return starter.objections.get(robot)


def _for_any_robot(job: Job, fleet: Fleet, starter: JobStarter, bidding: Bidding | None) -> Message:
    agents = [fleet.agents[robot] for robot in job.robots if robot in fleet.agents]
    busy, lines = [agent for agent in agents if agent.run], list[Message]()
    if busy:
        rank = PRIORITIES.index(job.priority)
        rivals = sum(PRIORITIES.index(other.priority) >= rank for other in fleet.board.pooled[job.zone].values()) - 1
        counts = {"busy": len(busy), "all": len(agents), "count": rivals}
        lines.append(msg("{busy} of {all} robots are busy, and {count} other jobs as urgent wait.", **counts))
    for agent in (agent for agent in agents if not agent.run):
        if len(lines) <= MOST_OBJECTIONS and (objection := _objection(job, agent, starter, bidding)):
            lines.append(objection)
    line = lines[0] if lines else msg("It is about to be given out.")
    for more in lines[1:]:
        line = msg("{why} {what}", why=line, what=more)
    return line


def _objection(job: Job, agent: RobotAgent, starter: JobStarter, bidding: Bidding | None) -> Message | None:
    scene, skill = agent.scene(), agent.robot.skills.get(job.steps[job.steps_done].skill)
    if reason := starter.why_not_working(agent) or next(iter(unmet_needs(skill, scene, {}) if skill else ()), None):
        return reason
    if scene.state.carrying:
        return msg("{robot} still carries an earlier load.", robot=agent.robot.id)
    return bidding.objections.get(agent.robot.id) if bidding else None
