"""A site's folder of missions, checked against its robots. Each becomes a skill of those that can do all its steps."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from backends.errors import InputError
from backends.files import read_text
from robots.core.action import Unfit
from robots.core.state import RobotState
from robots.core.text import did_you_mean
from robots.loader.mistakes import Mistakes
from robots.loader.plugins import installed_kinds, read_with_kinds
from robots.missions.model import SLOT, Mission, SkillCall
from robots.missions.reader import read_mission
from robots.missions.skill import as_skill
from robots.site.model import MissionFile
from robots.site.robot import Argument, Kind, Robot, Scene, Skill
from robots.site.tomlfile import MAX_TOML_BYTES
from robots.skills.arguments import MapCell, PlaceName, Words
from robots.skills.check import missing_detail
from robots.skills.person_steps import PERSON_STEPS

MAX_MISSIONS = 100
_ENDINGS = (".yaml", ".yml")
_NAME = re.compile(r"^name *: *[\"']?(\w+)", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class _Mistake:
    line: int
    cause: str
    remedy: str = ""


def read_missions(
    mistakes: Mistakes, name: str, robots: Mapping[str, Robot]
) -> tuple[tuple[Mission, ...], frozenset[str]]:
    """Read every mission in a folder. Return them, and the likely names of those that have a mistake."""
    folder, paths = mistakes.path.parent / name.replace("\\", "/"), []
    try:
        paths = sorted(p for p in folder.iterdir() if p.suffix.lower() in _ENDINGS and not p.name.startswith("."))
    except OSError as error:
        remedy = "Give the folder's path, relative to the site file."
        mistakes.add("missions", f"{folder} cannot be read ({error.strerror})", remedy)
    if len(paths) > MAX_MISSIONS:
        mistakes.add("missions", f"{folder} holds more than the limit of {MAX_MISSIONS} missions", "Remove some.")
        paths = []
    kinds, missions = _kinds_of(robots), []
    for path in paths:
        with mistakes.noted():
            missions.append(read_with_kinds(partial(_read, path), kinds))
    return tuple(missions), frozenset(name for path in paths if mistakes.concern(path) for name in _likely_names(path))


def with_missions(
    mistakes: Mistakes, robots: Mapping[str, Robot], missions: Sequence[Mission], *, is_whole_fleet: bool
) -> dict[str, Robot]:
    """Give each robot the missions that it can do, as skills, and note the mistakes of the missions.

    A mission that fits none of the robots is a mistake only if these are all of the site's.
    """
    robots = dict(robots)
    kinds = _kinds_of(robots)
    owners = {skill.name: "a skill" for kind in kinds for skill in _every_step(kind)}
    phrases = {phrase.casefold(): s.name for kind in kinds for s in kind.skills for phrase in s.phrases}
    for mission in missions:
        found = list(_unknown_steps(mission, kinds))
        skilled = [r for r in robots.values() if not found and all(t.skill in _steps_of(r) for t in mission.calls)]
        if (owner := owners.setdefault(mission.name, mission.path.name)) != mission.path.name:
            found.append(_Mistake(mission.lines["name"], f"`{mission.name}` already names {owner}", "Rename it."))
        for phrase in mission.phrases:
            if (owner := phrases.setdefault(phrase.casefold(), mission.name)) != mission.name:
                cause = f"“{phrase}” already asks for `{owner}`"
                found.append(_Mistake(mission.lines["phrases"], cause, "Choose other words."))
        unfit = {robot.id: list(_mistakes(mission, robot)) for robot in skilled}
        if is_whole_fleet and skilled and all(unfit.values()):
            found += max(unfit.values(), key=lambda own: own[0].line)
        for mistake in found:
            mistakes.keep(InputError(mission.path, f"line {mistake.line}", mistake.cause, mistake.remedy))
        shared: dict[str, Skill] = {}
        for robot in (robot for robot in skilled if not (found or unfit[robot.id])):
            skill = shared.setdefault(robot.kind.name, _compiled(mission, robot))
            robots[robot.id] = replace(robot, skills={**robot.skills, mission.name: skill})
    return robots


def why_infeasible(mission: MissionFile, robot: Robot) -> str | None:
    """Say why the robot could not do the mission from its start, with the initial stock and example arguments."""
    args = {parameter.name: _example(parameter, robot) for parameter in mission.parameters}
    start = robot.zone.position_of(robot.start)
    state = RobotState(0.0, True, 100.0, next(iter(robot.kind.postures), None), start, robot.heading_deg)
    try:
        robot.skills[mission.name].forecast(Scene(robot, state, 0.0, robot.zone.initial_stock()), args)
    except Unfit as unfit:
        return " ".join(map(str, unfit.reasons))
    return None


def _kinds_of(robots: Mapping[str, Robot]) -> list[Kind]:
    return list({robot.kind.name: robot.kind for robot in robots.values()}.values())


def _read(path: Path, kinds: Sequence[Kind]) -> Mission:
    types = [parameter for kind in kinds for parameter in kind.mission_parameters]
    return read_mission(path, types, [predicate for kind in kinds for predicate in kind.predicates])


def _compiled(mission: Mission, robot: Robot) -> Skill:
    parts = {part.name: part for parts in robot.kind.parts.values() for part in parts}
    moves = any(_steps_of(robot)[task.skill].moves for task in mission.calls)
    skill = as_skill(mission, parts, moves=moves)
    return replace(skill, needs=skill.needs + robot.kind.guards) if moves else skill


def _every_step(kind: Kind) -> list[Skill]:
    return [*kind.skills, *PERSON_STEPS, *(part for parts in kind.parts.values() for part in parts)]


def _steps_of(robot: Robot) -> dict[str, Skill]:
    parts = (part for whole, parts in robot.kind.parts.items() if whole in robot.skills for part in parts)
    return {**{part.name: part for part in parts}, **robot.skills}


def _likely_names(path: Path) -> list[str]:
    """Guess the name of a mission that cannot be read, so that an approval of it is no second mistake."""
    with suppress(InputError):
        return [path.stem, *_NAME.findall(read_text(path, MAX_TOML_BYTES))]
    return [path.stem]


def _unknown_steps(mission: Mission, kinds: Sequence[Kind]) -> Iterator[_Mistake]:
    known = {skill.name: skill for kind in kinds for skill in _every_step(kind)}
    if any(task.skill not in known for task in mission.calls):
        known |= {skill.name: skill for kind in installed_kinds() for skill in _every_step(kind)}
    for task in mission.calls:
        if (skill := known.get(task.skill)) is None:
            yield _Mistake(task.line, f"there is no skill `{task.skill}`", did_you_mean(task.skill, known))
        elif skill.name in ("stop", "set_mode", "track_person") or skill.resumes or skill.edition:
            yield _Mistake(task.line, f"`{skill.name}` cannot be a step of a mission", "Remove it.")


def _mistakes(mission: Mission, robot: Robot) -> Iterator[_Mistake]:
    parameters = {parameter.name: parameter for parameter in mission.parameters}
    for task in mission.calls:
        yield from _unfit_arguments(task, _steps_of(robot)[task.skill], parameters, robot)
    examples = {name: _example(parameter, robot) for name, parameter in parameters.items()}
    for condition in mission.conditions:
        try:
            condition.lacking(Scene(robot, RobotState(), 0.0, robot.zone.initial_stock()), examples)
        except Unfit as unfit:
            yield _Mistake(condition.line, str(unfit.reasons[0]))


def _unfit_arguments(
    task: SkillCall, skill: Skill, parameters: Mapping[str, Argument], robot: Robot
) -> Iterator[_Mistake]:
    declared = {argument.name: argument for argument in skill.arguments}
    examples = task.arguments({name: _example(parameter, robot) for name, parameter in parameters.items()})
    for name, value in examples.items():
        if name not in declared:
            yield _Mistake(task.lines[name], f"`{skill.name}` takes no `{name}`", did_you_mean(name, declared))
            continue
        slot = SLOT.fullmatch(str(task.args[name]))
        if slot and type(parameters[slot[1]]) is not type(declared[name]):
            yield _Mistake(
                task.lines[name], f"`{slot[1]}` cannot stand for `{name}`", "Check its type under `parameters`."
            )
        try:
            declared[name].checked(value, robot)
        except Unfit as unfit:
            yield _Mistake(task.lines[name], str(unfit.reasons[0]))
    if detail := missing_detail(skill, examples):
        yield _Mistake(task.line, f"`{skill.name}` needs `{detail.argument}`", "Give it under `with`.")
    if sum(name in examples for name in skill.one_of) > 1:
        yield _Mistake(task.line, f"`{skill.name}` takes only one of: {', '.join(skill.one_of)}")


def _example(parameter: Argument, robot: Robot) -> object:
    examples = {PlaceName: next(iter(robot.zone.places), ""), MapCell: list(robot.start), Words: "text"}
    return next((example for kind, example in examples.items() if isinstance(parameter, kind)), 1)
