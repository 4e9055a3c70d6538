"""Decides which robots words name, and which robot a step is for: named, spoken of, selected, or whichever suits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from agents.language.meaning import DialogueContext
from agents.language.parser.clauses import Clause, Item
from agents.language.parser.context import ParseContext, refusing
from agents.language.parser.entities import EntityPass
from agents.language.parser.tokens import Token, at
from agents.safety.proposal import Workload
from robots.core.action import Action
from robots.core.message import msg
from robots.skills.check import Checked, Lacking, check_actions, total_duration_s


@dataclass(frozen=True)
class Named:
    """The robots that some words name."""

    each: tuple[str, ...] = ()
    """All of these."""
    one_of: tuple[str, ...] = ()
    """Those that a noun such as "the courier" may mean."""
    unknown: tuple[Token, ...] = ()

    @property
    def robots(self) -> tuple[str, ...]:
        return self.each or self.one_of


def robots_in(tokens: Sequence[Token], entities: EntityPass, likely: Sequence[str] = ()) -> Named:
    """Read names, nouns and numbers, as in "couriers 1 and 3". A number alone prefers the `likely` robots."""
    numbers = entities.names.numbers
    each, one_of, unknown, family = list[str](), list[str](), list[Token](), tuple[str, ...]()
    for index, token in enumerate(tokens):
        following = at(tokens, index + 1)
        if token.kind in ("number", "ordinal"):
            is_ranked = token.kind == "ordinal" and following.label == "noun"
            pool = following.value if is_ranked else family or tuple(numbers)
            found = [robot for robot in pool if numbers.get(robot) == token.value]
            found = [robot for robot in found if robot in likely] or found
            if not found and token.kind == "ordinal" and token.value in range(1, len(likely) + 1):
                found = [likely[token.value - 1]]
            (one_of if found[1:] else each).extend(found)
            unknown += [] if found else [token]
        elif token.kind not in ("robot", "robots"):
            unknown += [token] * (not entities.lexicon.is_a("whom", token) and token.kind != "zone")
        elif token.label and (following.kind == "number" or at(tokens, index - 1).kind == "ordinal"):
            family = token.value
        elif token.kind == "robot" or token.label == "plural":
            each += token.value
            stem = token.value[0].rstrip("0123456789")
            family = tuple(robot for robot in numbers if robot.rstrip("0123456789") == stem)
        else:
            one_of += token.value
    # In "the drone, tello-1" the noun only describes.
    return Named(tuple(dict.fromkeys(each)), tuple(dict.fromkeys(one_of)), tuple(unknown))


def named_by(items: Sequence[Item], context: ParseContext, likely: Sequence[str] = ()) -> Named:
    """Read the items' robots. Raises `Unsettled` for a name that no robot has."""
    named = robots_in([token for item in items for token in item.tokens], context.entities, likely or context.recent)
    if like := context.entities.names.robots_like(named.unknown):
        return Named((*named.each, *like * (not like[1:])), (*named.one_of, *like * bool(like[1:])))
    if named.unknown:
        said = " ".join(item.said for item in items if item.kind != "robot" or item.label)
        near = context.entities.names.near(said, context.site.robots)
        raise refusing(msg("There is no robot “{name}”.", name=said), msg("Did you mean: {names}?", names=near))
    return named


def asked_of(clause: Clause, context: ParseContext) -> tuple[str, ...]:
    """Return the robots that a question or a command is about, or none for all. Only "it" means an earlier one."""
    named, in_mind = named_by(clause.of("robot", "subject"), context), _in_mind(clause, context)
    if named.one_of and not named.each and not clause.of("every", "any", "by_robot"):
        return tuple([robot for robot in in_mind if robot in named.one_of][:1]) or named.one_of
    return named.robots or (in_mind if clause.of("it") else ())


def _in_mind(clause: Clause, context: ParseContext) -> tuple[str, ...]:
    selected = tuple(filter(None, [context.situation.selected]))
    points = any(context.lexicon.is_a("determiner", item.tokens[0]) and item.said != "her" for item in clause.of("it"))
    return (selected or context.recent) if points else (context.recent or selected)


@dataclass(frozen=True)
class Choice:
    """Who is to do some steps."""

    robots: tuple[str, ...] = ()
    candidates: tuple[str, ...] = ()
    """With no `robots`: those between which nothing decides."""
    is_open: bool = False
    """The words leave it to the dispatcher."""


def choose(clause: Clause, able: Sequence[str], context: ParseContext, *, has_places: bool) -> Choice:
    """`able` are the robots that have the skills, in a zone that has the places."""
    site, named = context.site, named_by(clause.of("robot") or clause.of("subject"), context)
    spared = named_by(clause.of("without"), context).robots
    zone = context.zone_named(clause)
    pool = [robot for robot in named.robots or site.robots if robot not in spared]
    if not pool:
        raise refusing(msg("That leaves no robot to do it."))
    pool = [robot for robot in pool if site.robots[robot].zone.name == zone] or pool
    fit = [robot for robot in pool if robot in able]
    is_plural = any(item.label == "plural" for item in clause.of("robot")) and len(clause.of("robot")) == 1
    if clause.of("any") and (by_battery := _by_battery(clause, fit, context)):
        return Choice((by_battery,))
    if clause.of("any") and (is_plural or not named.each):
        return Choice((), tuple(fit), is_open=True) if fit else Choice(tuple(pool[:1]))
    if clause.of("every") or is_plural:
        scenes = context.situation.scenes
        in_service = [robot for robot in fit if robot not in scenes or not scenes[robot].out_of_service]
        return Choice(tuple(in_service or fit or pool))
    if named.each:
        return Choice(tuple(pool))
    in_mind = [robot for robot in _in_mind(clause, context) if robot in pool]
    if clause.of("it") and in_mind and (not has_places or set(in_mind) & set(fit)):
        return Choice(tuple(in_mind))
    selected = [robot for robot in pool if robot == context.situation.selected]
    recent = [] if clause.intent == "deliver" and not clause.of("also") else in_mind
    if at_hand := [robot for robot in (*recent[:1] * (not recent[1:]), *selected) if robot in fit]:
        return Choice(tuple(at_hand[:1]))
    # An order that the selected robot cannot take is refused, unless its places show that it was for another.
    if selected and not (has_places and fit):
        return Choice(tuple(selected))
    if len(fit) <= 1:
        return Choice(tuple(fit or pool[:1]))
    is_a_job = clause.intent == "deliver" or (clause.intent == "go" and not named.one_of)
    return Choice((), tuple(fit), is_open=is_a_job)


def _by_battery(clause: Clause, robots: Sequence[str], context: ParseContext) -> str | None:
    """Read "whichever has the lowest battery"."""
    scenes, lexicon = context.situation.scenes, context.lexicon
    levels = {
        robot: level for robot in robots if robot in scenes and (level := scenes[robot].state.battery) is not None
    }
    said = {name for name in ("battery", "lowest", "highest") for token in clause.tokens if lexicon.is_a(name, token)}
    if not levels or "battery" not in said or len(said) != 2:
        return None
    return (min if "lowest" in said else max)(levels, key=levels.__getitem__)


def fittest(actions: Sequence[Action], robots: Sequence[str], situation: DialogueContext) -> str:
    """Choose a robot that passes the checks, is idle, and would be done soonest."""

    def drawbacks(robot: str) -> tuple[int, bool, float]:
        checked = check_actions([replace(action, robot=robot) for action in actions], situation.scenes)
        if isinstance(checked, Checked):
            return int(not checked.steps), is_busy(robot, situation), total_duration_s(checked.steps) or 0.0
        return 0 if isinstance(checked, Lacking) else 2, is_busy(robot, situation), 0.0

    return min(robots, key=drawbacks)


def is_busy(robot: str, situation: DialogueContext) -> bool:
    workload, scene = situation.workloads.get(robot, Workload()), situation.scenes.get(robot)
    return bool(workload.task or workload.held or (scene and (scene.state.busy or scene.state.trouble)))
