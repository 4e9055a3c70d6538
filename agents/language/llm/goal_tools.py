"""The tools with which a model splits a goal into tasks or starts a job, and the goal that a call means."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from agents.dispatch.goal_drafting import shareable
from agents.jobs import JobStep
from agents.language.meaning import Unsupported
from agents.llm.outputs import Schema
from agents.llm.prompting import clipped
from agents.safety.envelope import MAX_TASKS, Goal
from backends.chat.protocol import Tool
from robots.core.message import Message, msg
from robots.site.model import Site
from robots.site.robot import Robot, Skill

SHARE, START = "share_out_goal", "start_job"
_NAMED = {"type": "array", "items": {"type": "string"}, "description": "only if some were named"}


def shared_skills(robots: Iterable[Robot]) -> dict[str, tuple[Skill, Robot]]:
    """Return the skills that can be a goal's task: no mission from a file, and none that only goes somewhere."""
    return {
        skill.name: (skill, robot)
        for robot in robots
        for skill in robot.skills.values()
        if shareable(skill) and not (skill.edition or robot.zone.layout) and skill.arguments and not skill.one_of
    }


def goal_tool(robots: Iterable[Robot]) -> tuple[Tool, ...]:
    """Return the tool that splits a goal into tasks, if these robots have a skill for one."""
    skills = shared_skills(robots)
    arguments = {
        name: {"type": schema.get("type", "string")}
        for skill, robot in skills.values()
        for name, schema in skill.schema(robot)["properties"].items()
    }
    fields = {"skill": {"type": "string", "description": " | ".join(skills)}, **arguments, "times": {"type": "integer"}}
    task = {"type": "object", "properties": fields, "required": ["skill"]}
    properties = {
        "zone": {"type": "string"},
        "tasks": {"type": "array", "items": task},
        "robots": _NAMED,
    }
    schema = {"type": "object", "properties": properties, "required": ["zone", "tasks"], "additionalProperties": False}
    return (Tool(SHARE, "For several tasks that name no one robot. Call it once, in place of skills", schema),) * bool(
        skills
    )


def job_tool(robots: Iterable[Robot]) -> tuple[Tool, ...]:
    """Return the tool that starts a work cell's job, if these robots have one."""
    layouts = {robot.zone.name: robot.zone.layout for robot in robots if robot.zone.layout}
    jobs = [f"{job.name} (in {zone}: {job.title})" for zone, layout in layouts.items() for job in layout.jobs]
    properties = {
        "zone": {"type": "string"},
        "job": {"type": "string", "description": " | ".join(jobs)},
        "robots": _NAMED,
    }
    schema = {"type": "object", "properties": properties, "required": ["zone", "job"], "additionalProperties": False}
    return (Tool(START, "For a whole job, exactly as it is listed. Call it once, in place of skills", schema),) * bool(
        jobs
    )


def job_of(call: Mapping[str, Any], site: Site) -> Goal:
    """Return the goal for a call of the job tool. Raises `ValueError` for what the model may repair."""
    zone, robots = _zone_and_robots(call, site)
    for job in layout.jobs if (layout := site.zones[zone].layout) else ():
        if job.name == call.get("job"):
            return Goal(job.title, zone, (), robots, job.name)
    raise ValueError(f"there is no job `{clipped(call.get('job'), 40)}` in {zone}")


def _zone_and_robots(call: Mapping[str, Any], site: Site) -> tuple[str, tuple[str, ...]]:
    zone, robots = call.get("zone"), call.get("robots") or []
    if not isinstance(zone, str) or zone not in site.zones:
        raise ValueError(f"there is no zone `{clipped(zone, 40)}`")
    if not isinstance(robots, list) or not all(robot in site.robots_in(zone) for robot in robots):
        raise ValueError(f"`robots` must be ids of robots in {zone}")
    return zone, tuple(robots)


def goal_of(
    call: Mapping[str, Any], site: Site, given: Callable[[Mapping[str, Any], Schema], dict[str, Any]]
) -> Goal | Unsupported:
    """Return the goal for a call of the goal tool. Raises `ValueError` for what the model may repair.

    `given` checks arguments against their schema. The goal's own check does the rest.
    """
    (zone, robots), entries = _zone_and_robots(call, site), call.get("tasks")
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise ValueError("`tasks` must be a list of objects")
    times = [1 if entry.get("times") is None else entry["times"] for entry in entries]
    if not all(type(count) is int and count > 0 for count in times):
        raise ValueError("`times` must be a whole number from 1")
    if not 0 < sum(times) <= MAX_TASKS:
        return Unsupported((msg("A goal has 1 to {most} tasks.", most=MAX_TASKS),))
    skills, tasks = shared_skills(site.robots[robot] for robot in site.robots_in(zone)), []
    for entry, count in zip(entries, times, strict=True):
        if not isinstance(name := entry.get("skill"), str) or name not in skills:
            wanted = Message(clipped(name, 40).replace("_", " "))
            return Unsupported((msg("No robot in {zone} can do “{skill}” now.", zone=zone, skill=wanted),))
        skill, robot = skills[name]
        args = {key: value for key, value in entry.items() if key not in ("skill", "times")}
        tasks += [JobStep(name, given(args, skill.schema(robot)["properties"]))] * count
    return Goal(msg("{count} tasks, as the model split them", count=len(tasks)), zone, tuple(tasks), robots)
