"""Finds the topic of a question about the present, and the robots that it is about."""

from collections.abc import Sequence
from dataclasses import replace

from agents.language.answers.replies import lines_for
from agents.language.answers.state import StateQuestion, feasibility
from agents.language.meaning import Answer, DialogueContext, Order, ParseResult, Unclear
from agents.language.parser.clauses import Clause
from agents.language.parser.dialogue_state import Asked, Unassigned, last_note, spoken_of
from agents.language.parser.grouping import grouped
from agents.language.parser.orders import read_order, unknown_robot
from agents.language.parser.reading import ClauseReader
from agents.language.parser.stock_answers import extent, stock
from agents.language.parser.tokens import Token, any_has, as_written, of_kind
from agents.language.question import Question, Subject
from robots.core.action import Action
from robots.core.message import Message, msg
from robots.site.model import Site

_ASKING = ("wh", "can", "copula", "does", "able", "tell_me", "battery", "low", "skills", "hedge", "status", "shift")
_OF_THE_FLEET = ("all", "everyone", "any", "someone", "fleet")
_AROUND_A_NAME = (
    *("wh", "copula", "does", "it", "this", "determiner", "filler", "please", "now", "and", "with", "possessive"),
    *("comma", "period", "asking", "tell_me", "at"),
)
_SUBJECTS: dict[str, Subject] = {
    subject: subject
    for subject in ("link", "why_stopped", "low", "battery", "stock", "places", "skills", "free", "position", "status")
}
"""By the class of words that raises each. The first that a question raises is the one that is answered."""
CANNOT_ANSWER = msg("I cannot answer that. Ask about the robots, their jobs, failures and waits, or what happened.")


def topics_of(tokens: Sequence[Token]) -> list[str]:
    raised = [topic for topic in (*_SUBJECTS, "shift") if any_has(tokens, topic)]
    if (
        not raised
        and any_has(tokens, "possessive", "wh")
        and not any_has(tokens, "can")
        and any("dock" in token.senses for token in tokens)
    ):
        return ["battery"]
    if "low" in raised and not any_has(tokens, "battery", "wh", *_OF_THE_FLEET):
        raised.remove("low")
    if any_has(tokens, "why") and "link" not in raised:
        return ["why_stopped"]
    counts = any_has(tokens, "cargo") or of_kind(tokens, "index") or any("truck" in token.senses for token in tokens)
    if counts and not of_kind(tokens, "robot") and "shift" not in raised:
        return ["stock"]
    if "position" in raised and (any_has(tokens, "can") or (of_kind(tokens, "place") and not of_kind(tokens, "robot"))):
        return ["places"]
    raised = [topic for topic in raised if topic != "stock"]
    several = {"battery", "position", "status", "link"}
    return ["status"] if len(several & set(raised)) > 1 and any_has(tokens, "and") else raised[:1]


def answered(
    tokens: Sequence[Token], clauses: Sequence[Clause], reader: ClauseReader, situation: DialogueContext
) -> ParseResult:
    for token in of_kind(tokens, "robot"):
        if not token.value:
            return ParseResult(Answer(unknown_robot(as_written([token], reader.text), reader).reasons))
    earlier = last_note(situation)
    asked = [token for clause in clauses if clause.mood == "question" for token in clause.tokens]
    topics, robots = topics_of(asked) or topics_of(tokens), _asked_of(tokens, reader.site, situation)
    hypothetical = any_has(tokens, "can", "able") and not any_has(tokens, "why", "position", "places")
    hypothetical &= not any(token.has("wh") and token.has("skills") and not token.has("can") for token in tokens)
    if hypothetical and (whether := _whether(clauses, reader, situation)):
        return ParseResult(whether)
    if hypothetical and not topics and situation.card and any_has(tokens, "it", "this", "relative"):
        return ParseResult(Answer(tuple(feasibility(situation.card, situation))))
    if hypothetical and not topics:
        topics = ["skills"]
    if (
        not topics
        and isinstance(earlier, Asked)
        and of_kind(tokens, "robot", "zone", "number")
        and not any_has(tokens, "copula")
    ):
        if earlier.actions and len(robots) == 1:
            actions = tuple(replace(action, robot=robots[0]) for action in earlier.actions)
            return ParseResult(Answer(tuple(feasibility(actions, situation)), Asked((), robots, actions)))
        numbers = of_kind(tokens, "number")
        robots = (reader.book.lexicon.siblings(earlier.robots, numbers[0].value) if numbers else ()) or robots
        topics = list(earlier.topics)
    about_robots = of_kind(tokens, "robot", "zone", "place") or any_has(tokens, "skill", "it", *_OF_THE_FLEET)
    foreign = any(token.plain and not token.has("state", "reassure", "blocked") for token in tokens)
    if topics == ["shift"] or not (topics or (about_robots and not _asks_for_something_else(asked))):
        return small_talk(tokens) or ParseResult(Answer((CANNOT_ANSWER,)), sure=False)
    places = [token.value for token in of_kind(tokens, "place")]
    indices = {token.label: token.value for token in of_kind(tokens, "index")}
    subject, place = _SUBJECTS[next(iter(topics), "status")], places[0] if len(places) == 1 else None
    question = Question(subject, robots, place if subject in ("places", "stock") else None, numbers=indices)
    inquiry = StateQuestion(reader.site, situation, question)
    lines = tuple(stock(inquiry)) if subject == "stock" else lines_for(question, reader.site, situation)
    if subject == "places" and not place:
        lines += tuple(extent(inquiry))
    if not lines:
        return ParseResult(Answer((CANNOT_ANSWER,)), sure=False)
    narrowed = tuple(robot for robot in robots if any(robot == line.values.get("robot") for line in lines)) or robots
    at_home = of_kind(tokens, "robot", "zone", "index", "place") or any_has(tokens, "battery", "shift")
    off_topic = foreign and not at_home
    sure = bool(topics) and not any_has(tokens, "unseen") and not off_topic
    return ParseResult(Answer(lines, Asked((subject,), narrowed), question), sure=sure)


def _asks_for_something_else(asked: Sequence[Token]) -> bool:
    """Decide whether a question with no topic wants more than "how is it?" does."""
    words = (token for token in asked if token.kind == "word" and not token.has(*_AROUND_A_NAME, *_OF_THE_FLEET))
    return any_has(asked, "wh") and any(not token.has("state", "reassure", "blocked", "skill") for token in words)


def small_talk(tokens: Sequence[Token]) -> ParseResult | None:
    if any_has(tokens, "thanks"):
        return ParseResult(Answer((msg("You are welcome."),)))
    if any_has(tokens, "greeting"):
        return ParseResult(Answer((msg("Hello. Give an order, or ask about the robots."),)))
    return None


def _asked_of(tokens: Sequence[Token], site: Site, situation: DialogueContext) -> tuple[str, ...]:
    named = [robot for token in of_kind(tokens, "robot") if not token.has("robot") for robot in token.value]
    zoned = [robot for token in of_kind(tokens, "zone") for robot in site.robots_in(token.value)]
    if named or zoned:
        return tuple(dict.fromkeys(named or zoned))
    recent, selected = spoken_of(situation), tuple(filter(None, [situation.selected]))
    which = any(token.has("robot") and (token.has("inflected") or any_has(tokens, "wh")) for token in tokens)
    if (
        any_has(tokens, *_OF_THE_FLEET)
        or (which and not any_has(tokens, "this"))
        or (any_has(tokens, "shift") and not any_has(tokens, "it"))
    ):
        return tuple(site.robots)
    return (
        (recent if any_has(tokens, "it") and not any_has(tokens, "this") else ())
        or selected
        or recent
        or tuple(site.robots)
    )


def _whether(clauses: Sequence[Clause], reader: ClauseReader, situation: DialogueContext) -> Answer | None:
    """Whether a robot could do something now: the question is read as the order, and checked."""
    steps = [
        replace(c, mood="order", link=c.link - {"if"}, tokens=tuple(map(_quieted, c.tokens)))
        for c in clauses
        if c.mood == "question"
    ]
    if not any(
        (token.is_verb and not token.has("light")) or token.has("deed") or token.is_value
        for clause in steps
        for token in clause.tokens
    ):
        return None
    meaning = read_order(steps, reader, situation).meaning
    if isinstance(meaning, Order):
        robots = tuple(dict.fromkeys(action.robot for action in meaning.actions))
        return Answer(tuple(feasibility(meaning.actions, situation)), Asked((), robots, meaning.actions))
    if isinstance(meaning, Unclear) and isinstance(meaning.note, Unassigned):
        return Answer(tuple(_for_each(meaning.note, situation)))
    if isinstance(meaning, Unclear):
        skills = [group.reading.skill for group in grouped(steps, (), list(reader.site.robots), reader)]
        summaries = tuple(msg("{summary}.", summary=Message(skill.summary)) for skill in skills if skill)
        return Answer((*summaries, meaning.question))
    return Answer((msg("No."), *getattr(meaning, "reasons", ())))


def _for_each(order: Unassigned, situation: DialogueContext) -> list[Message]:
    each = ([Action(robot, action.skill, action.args) for action in order.actions] for robot in order.candidates)
    return [line for actions in each for line in feasibility(actions, situation)]


def _quieted(token: Token) -> Token:
    """The words that make it a question are no part of the order."""
    if token.kind == "word" and (token.has(*_ASKING) or (token.plain and not token.has("unseen"))):
        return replace(token, senses=frozenset(), tags=frozenset({"filler"}) | token.tags & {"it"})
    return token
