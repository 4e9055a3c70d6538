"""Recognises a site's mission by the exact phrases of its file, which other stages might read differently."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from agents.language.meaning import DialogueContext, Order, ParseResult, Unclear
from agents.language.parser.addressees import choose
from agents.language.parser.dialogue_state import NOBODY, Unassigned
from agents.language.parser.language import entries
from agents.language.parser.lexicon import SLOT
from agents.language.parser.normalise import Word, normalise
from agents.language.parser.orders import which_robot
from agents.language.parser.reading import ClauseReader
from agents.language.parser.tagging import tag
from agents.language.parser.tokens import Token, of_kind
from robots.core.action import Action, Args
from robots.core.message import msg
from robots.site.robot import Argument
from robots.skills.arguments import Index, MapCell, PlaceName

_KINDS = {PlaceName: "place", MapCell: "cell", Index: "index"}


def with_missions(
    reader: ClauseReader, situation: DialogueContext, otherwise: Callable[[], ParseResult]
) -> ParseResult:
    """`otherwise` reads every other sentence. One that holds a phrase among other words must not lose its mission."""
    lexicon, amid = reader.book.lexicon, None
    words = normalise(reader.text, lexicon.language.rewrites) if reader.site.missions else []
    said, tokens = {word.text for word in words}, None
    for mission in reader.site.missions:
        for phrase in (*mission.phrases, *entries(lexicon.language.phrases.get(mission.name, ""))):
            parameters = {parameter.name: parameter for parameter in mission.parameters}
            parts = [
                part
                for index, piece in enumerate(SLOT.split(phrase))
                for part in ([parameters.get(piece, piece)] if index % 2 else lexicon.key(piece))
            ]
            literal = {part for part in parts if isinstance(part, str)}
            if not literal or not literal <= said:
                continue
            tokens = tokens or tag(reader.text, lexicon)
            robots = of_kind(tokens, "robot")
            spare = {",", ".", "!", ":", *entries(lexicon.language.missions.get("polite", ""))}
            own = [word for word in words if not any(r.start <= word.start < r.end for r in robots)]
            args = _filled(parts, own, {token.start: token for token in tokens}, spare)
            if args is None and _filled(parts, own, {token.start: token for token in tokens}, said) is not None:
                amid = mission
            if args is None or len(robots) > 1 or not all(robot.value for robot in robots):
                continue
            action = Action(NOBODY, mission.name, args)
            chosen = choose([action], robots, robots, reader.site, situation)
            if chosen.candidates:
                return ParseResult(which_robot((action,), chosen.candidates))
            return ParseResult(Order(tuple(replace(action, robot=r) for r in chosen.robots), len(chosen.robots) > 1))
    understood = otherwise()
    order = understood.meaning.note if isinstance(understood.meaning, Unclear) else understood.meaning
    actions = order.actions if isinstance(order, Order | Unassigned) else ()
    if amid and actions and all(action.skill != amid.name for action in actions):
        question = msg("Nothing was proposed. If you mean the mission “{name}”, ask for it alone.", name=amid.name)
        return ParseResult(Unclear(question), sure=False)
    return understood


def _filled(
    parts: Sequence[str | Argument], words: Sequence[Word], tokens: Mapping[int, Token], spare: set[str]
) -> Args | None:
    """Every word is the phrase's next, a parameter's value, or spare."""
    args, wanted, taken = {}, list(parts), 0
    for word in words:
        part, token = wanted[0] if wanted else None, tokens.get(word.start)
        if word.end <= taken:
            continue
        if part == word.text:
            del wanted[0]
        elif isinstance(part, Argument) and token and _stands_for(token, part):
            args[part.name], taken = list(token.value) if token.kind == "cell" else token.value, token.end
            del wanted[0]
        elif word.text not in spare:
            return None
    return None if wanted else args


def _stands_for(token: Token, parameter: Argument) -> bool:
    return token.kind == _KINDS.get(type(parameter)) and (token.kind != "index" or token.label == parameter.name)
