"""Reads orders to pause, resume or cancel a mission. A pause is a stop, and nothing here delays it."""

from collections.abc import Sequence

from agents.language.meaning import Answer, DialogueContext, Meaning, Order, StopOrder, Unclear
from agents.language.parser.language import entries
from agents.language.parser.lexicon import Lexicon
from agents.language.parser.normalise import spelled
from agents.language.parser.tokens import Token, any_has, of_kind
from robots.core.message import msg
from robots.site.robot import Scene


def is_about_a_mission(verb: str, text: str, tokens: Sequence[Token], lexicon: Lexicon) -> bool:
    """Whether the words are this verb, the word for a mission, and at most whose it is."""
    if not any_has(tokens, "work"):
        return False
    classes = word_classes(text, of_kind(tokens, "robot", "zone"), lexicon, lexicon.language.missions)
    return {verb, "mission"} <= set(classes) <= {verb, "mission", "around", "polite"}


def word_classes(text: str, names: Sequence[Token], lexicon: Lexicon, table: dict[str, str]) -> list[str]:
    """Of each word outside the names, the longest entry first; "" for one that the table does not have."""
    for name in names:
        text = text[: name.start] + " " * (name.end - name.start) + text[name.end :]
    words = [word for word in spelled(text, lexicon.language.rewrites) if word not in (",", ".", "!", ":")]
    known = {lexicon.key(entry): name for name, listed in table.items() for entry in entries(listed)}
    classes = []
    while words:
        length = next((n for n in range(min(4, len(words)), 0, -1) if tuple(words[:n]) in known), 1)
        classes.append(known.get(tuple(words[:length]), ""))
        del words[:length]
    return classes


def cancelling(tokens: Sequence[Token], situation: DialogueContext) -> StopOrder | None:
    """For words that were no stop by themselves. Beside another order's card they may mean that, and only pause."""
    scenes, workloads = whose(tokens, situation), situation.workloads
    robots = [
        s.robot.id for s in scenes if (workload := workloads.get(s.robot.id)) and (workload.on_mission or s.paused)
    ]
    own_card = situation.card and situation.history and situation.history[-1].kind == "proposal"
    if own_card and all(situation.card != (scene.paused,) for scene in scenes):
        running = tuple(robot for robot in robots if workloads[robot].on_mission)
        return StopOrder(running) if running else None
    if not robots and not situation.card:
        robots = [scene.robot.id for scene in scenes if scene.robot.id in workloads and workloads[scene.robot.id].task]
    return StopOrder(tuple(robots), cancel=True) if robots else None


def resuming(tokens: Sequence[Token], situation: DialogueContext) -> Meaning | None:
    """None leaves the words to the robots that have a skill for this, and to a goal."""
    scenes = whose(tokens, situation)
    if paused := [scene for scene in scenes if scene.paused]:
        return taken_up([s for s in paused if s.robot.id == situation.selected] or paused)
    idle = [s for s in scenes if not ((workload := situation.workloads.get(s.robot.id)) and workload.task)]
    if running := [s.robot.id for s in scenes if (d := situation.workloads.get(s.robot.id)) and d.on_mission]:
        return Answer((msg("The mission of {robots} is under way.", robots=running),))
    has_goal = any(goal.suspended for goal in situation.goals)
    plain = [scene for scene in scenes if not any(skill.resumes for skill in scene.robot.skills.values())]
    if stopped := [s for s in plain if s.unfinished and s in idle and not has_goal]:
        return taken_up(stopped)
    return taken_up([]) if len(plain) == len(scenes) and not has_goal else None


def taken_up(scenes: Sequence[Scene]) -> Meaning:
    actions = [action for scene in scenes if (action := scene.paused or scene.unfinished)]
    if len(actions) > 1:
        robots = [action.robot for action in actions]
        return Unclear(msg("Whose: {robots}? Say “resume the mission of {robot}”.", robots=robots, robot=robots[0]))
    return Order(tuple(actions)) if actions else Answer((msg("No mission is paused."),))


def whose(tokens: Sequence[Token], situation: DialogueContext) -> list[Scene]:
    robots, zones = of_kind(tokens, "robot"), {token.value for token in of_kind(tokens, "zone")}
    return [
        scene
        for name, scene in situation.scenes.items()
        if (not robots or any(name in token.value for token in robots))
        and (not zones or scene.robot.zone.name in zones)
    ]
