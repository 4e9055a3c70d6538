"""A mission as a skill, so that it is asked for, checked and confirmed like any other."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from robots.core.action import Action, Args, Unfit
from robots.core.message import msg
from robots.missions.model import Mission, worded
from robots.missions.plan import MissionPlan
from robots.missions.reader import read_mission
from robots.site.robot import FROM_STEP, Argument, Forecast, Predicate, Scene, Skill, Step
from robots.skills.arguments import Words
from robots.skills.needs import CONNECTED, MISSION

if TYPE_CHECKING:
    from py_trees.behaviour import Behaviour

    from robots.skills.rig import Rig


def mission_skill(
    path: Path, parts: Sequence[Skill] = (), parameters: Sequence[Argument] = (), predicates: Sequence[Predicate] = ()
) -> Skill:
    """Make a skill of a mission file that ships with a kind, which may use the kind's own steps and terms."""
    return as_skill(read_mission(path, parameters, predicates), {part.name: part for part in parts})


def as_skill(mission: Mission, parts: Mapping[str, Skill], *, moves: bool = True) -> Skill:
    """Make a skill of a mission. `parts` are the steps that it uses besides the robot's own skills."""

    def forecast(scene: Scene, args: Args) -> Forecast:
        given, start = {name: value for name, value in args.items() if name != FROM_STEP}, args.get(FROM_STEP)
        if start and Action(scene.robot.id, mission.name, args) != scene.paused:
            raise Unfit(msg("{robot} has no mission that is paused there.", robot=scene.robot.id))
        plan = MissionPlan(mission, parts, given, tuple(map(int, start.split("."))) if start else ())
        return replace(plan.forecast(scene), tree=lambda rig: _run(plan, rig))

    return Skill(
        name=mission.name,
        summary=mission.summary,
        phrases=mission.phrases,
        describe=lambda args: worded(mission.title, args),
        forecast=forecast,
        arguments=mission.parameters,
        own_arguments=(Words(FROM_STEP),),
        needs=MISSION if moves else (CONNECTED,),
        tree=_tree,
        moves=moves,
        mission=True,
        edition=mission.edition,
    )


def _tree(step: Step, rig: "Rig") -> "Behaviour":
    assert step.forecast.tree is not None
    return step.forecast.tree(rig)


def _run(plan: MissionPlan, rig: "Rig") -> "Behaviour":
    from robots.missions.tree import MissionRun

    return MissionRun(plan, rig).tree()
