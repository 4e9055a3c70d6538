"""Decides which robot a step is for: named, selected, spoken of, the only one able, or whichever is free."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from agents.language.meaning import DialogueContext
from agents.language.parser.dialogue_state import spoken_of
from agents.language.parser.tokens import Token, any_has, of_kind
from agents.safety.proposal import Workload
from robots.core.action import Action
from robots.site.model import Site
from robots.site.robot import Robot
from robots.skills.arguments import Index, PlaceName, Stops
from robots.skills.check import Checked, Lacking, check_actions, total_duration_s


@dataclass(frozen=True)
class Chosen:
    robots: tuple[str, ...] = ()
    candidates: tuple[str, ...] = ()
    """Those to ask about, where none could be chosen."""


def choose(
    actions: Sequence[Action], named: Sequence[Token], words: Sequence[Token], site: Site, situation: DialogueContext
) -> Chosen:
    """`actions` are all that this robot is to do, with no robot yet."""
    specific = [token for token in named if not token.has("robot")]
    if specific and all(len(token.value) == 1 for token in specific):
        return Chosen(tuple(dict.fromkeys(token.value[0] for token in specific)))
    if exact := [token.value[0] for token in specific if len(token.value) == 1]:
        return Chosen(tuple(dict.fromkeys(exact)))
    pool = list(dict.fromkeys(robot for token in specific for robot in token.value)) or list(site.robots)
    zones = {token.value for token in of_kind(words, "zone")}
    pool = [robot for robot in pool if site.robots[robot].zone.name in zones] or pool
    able = [robot for robot in pool if all(_suits(site.robots[robot], action) for action in actions)]
    skilled = able or [robot for robot in pool if all(action.skill in site.robots[robot].skills for action in actions)]
    plural = any_has(words, "everyone") or (any_has(words, "all") and any_has(named, "inflected", "quantified"))
    if plural or (any_has(specific, "inflected") and not any_has(words, "any")):
        takers = [robot for robot in skilled if _in_service_for(actions, robot, situation)]
        return Chosen(tuple(takers or skilled or pool))
    if any_has(words, "any", "free"):
        return Chosen((fittest(actions, skilled or pool, situation),))
    at_hand = _at_hand(actions, words, pool, able, site, situation) if not any_has(named, "some") else []
    if len(at_hand) == 1 or (at_hand and any_has(words, "them")):
        return Chosen(tuple(at_hand))
    if len(able) == 1 or not able:
        return Chosen(((able or skilled or pool)[0],))
    return Chosen(candidates=tuple(at_hand or able))


def _in_service_for(actions: Sequence[Action], robot: str, situation: DialogueContext) -> bool:
    scene = situation.scenes.get(robot)
    return scene is None or all(scene.is_in_service_for(scene.robot.skills[action.skill]) for action in actions)


def _at_hand(
    actions: Sequence[Action],
    words: Sequence[Token],
    pool: Sequence[str],
    able: Sequence[str],
    site: Site,
    situation: DialogueContext,
) -> list[str]:
    selected = [robot for robot in pool if robot == situation.selected]
    recent = [robot for robot in spoken_of(situation) if robot in pool]
    if selected and any_has(words, "this"):
        return selected
    carried = any(isinstance(a, PlaceName | Index | Stops) for a in _arguments(actions, site))
    if recent and any_has(words, "it") and (not carried or set(recent) & set(able)):
        return recent
    fit = [robot for robot in dict.fromkeys((*recent, *selected)) if robot in able]
    # An order that the selected robot cannot take is refused, unless its places show that it was for another.
    return fit or (selected if not (carried and able) else [])


def _arguments(actions: Sequence[Action], site: Site) -> list[object]:
    skills = (robot.skills[a.skill] for a in actions for robot in site.robots.values() if a.skill in robot.skills)
    return [
        argument for skill in skills for argument in skill.arguments if any(argument.name in a.args for a in actions)
    ]


def _suits(robot: Robot, action: Action) -> bool:
    """It has the skill, and the places are in its zone."""
    if (skill := robot.skills.get(action.skill)) is None:
        return False
    values = [action.args.get(a.name) for a in skill.arguments if isinstance(a, PlaceName | Stops)]
    names = [
        name for value in values for name in (value if isinstance(value, list) else [value]) if isinstance(name, str)
    ]
    own = {name for a in skill.arguments if isinstance(a, PlaceName) for name in a.names(robot)}
    return all(name in robot.zone.places or name in own for name in names)


def fittest(actions: Sequence[Action], robots: Sequence[str], situation: DialogueContext) -> str:
    """One that passes the checks, is idle, and would be done soonest."""

    def drawbacks(robot: str) -> tuple[int, bool, float]:
        checked = check_actions([replace(action, robot=robot) for action in actions], situation.scenes)
        workload, scene = situation.workloads.get(robot, Workload()), situation.scenes.get(robot)
        busy = bool(workload.task or workload.held or (scene and (scene.state.busy or scene.state.trouble)))
        if isinstance(checked, Checked):
            return int(not checked.steps), busy, total_duration_s(checked.steps) or 0.0
        return 0 if isinstance(checked, Lacking) else 2, busy, 0.0

    return min(robots, key=drawbacks)
