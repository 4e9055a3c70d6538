"""Reads follow-ups to an order: a missing detail, a correction, an addition, or the same for another robot."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from agents.language.meaning import DialogueContext, Meaning, Order, Unclear
from agents.language.parser.addressees import fittest
from agents.language.parser.clauses import Clause
from agents.language.parser.dialogue_state import NOBODY, PendingOrder
from agents.language.parser.filling import Filling, fill
from agents.language.parser.freetext import free_text
from agents.language.parser.orders import unknown_robot, which_robot
from agents.language.parser.reading import ClauseReader, leftovers
from agents.language.parser.route_phrases import ORDERED
from agents.language.parser.routes import RouteTalk, fill_route
from agents.language.parser.tokens import Role, Token, any_has, as_written, at, of_kind, skipping
from robots.core.action import Action, Args
from robots.core.message import msg
from robots.site.robot import Skill
from robots.skills.arguments import Cells, Index, PlaceName, Quantity, Stops, Words

_OPENING = ("no", "yes", "filler", "correction", "comma", "period", "but", "wait")


def amended(
    pending: PendingOrder, clauses: Sequence[Clause], reader: ClauseReader, situation: DialogueContext
) -> Meaning | None:
    """None if the words are no follow-up: each of them has to find its place in the pending order."""
    heard = [c for c in clauses if c.mood != "negated" and (c.mood != "statement" or _restates(c) or pending.lacking)]
    while pending.open and len(heard) > 1 and _only_comments(heard[0]) and any(c.values for c in heard[1:]):
        if any(t.senses & reader.book.lexicon.labels for t in heard[0].tokens) and of_kind(heard[-1].tokens, "number"):
            break  # "Wrong aisle, it is 3" needs its label.
        heard = heard[1:]
    tokens = [_whole_name(token, reader) for clause in heard for token in _heard(clause)]
    tokens = [
        token.tagged("filler") if token.has("wh", "not") and not token.has("skill") else token for token in tokens
    ]
    tokens = [token for index, token in enumerate(tokens) if not _stays_the_same(tokens, index, reader)]
    actions = list(pending.actions)
    robots = _robots(tokens, pending, reader, situation)
    for token in of_kind(tokens, "robot"):
        if not token.value:
            return unknown_robot(as_written([token], reader.text), reader)
    if robots:
        tokens = [token for token in tokens if not _numbers_a_robot(token, tokens, robots, reader)]
        if len({action.robot for action in actions} - {NOBODY}) > 1 and not pending.candidates:
            return None
        actions = [
            replace(a, robot=r) if a.robot == NOBODY or not pending.candidates else a for r in robots for a in actions
        ]
    sequenced = any(clause.linked("then") for clause in clauses)
    adds = (
        clauses[0].linked("and", "then")
        or any_has(tokens, "also")
        or any(c.linked("and", "then") and e.bare for e, c in pairwise(clauses))
    )
    order = [pending.lacking[0]] if pending.lacking else []
    options = {
        index: new
        for index in (*order, *range(len(actions)))
        if (new := _changed(actions[index], tokens, pending, reader, adds=adds, sequenced=sequenced))
    }
    changes = {index: new for index, new in options.items() if new != actions[index]}
    if not options or not (
        changes or robots or any(t.is_verb or t.is_value or t.has("same", "option") for t in tokens)
    ):
        return None
    if len({(actions[index].skill, str(actions[index].args)) for index in changes}) > 1 and not pending.lacking:
        return Unclear(msg("That fits more than one step. Please give the whole order again."))
    for index, new in changes.items():
        if not pending.lacking or (
            actions[index].args == pending.actions[pending.lacking[0]].args
            and new.skill == pending.actions[pending.lacking[0]].skill
        ):
            actions[index] = new
    if any(action.robot == NOBODY for action in actions):
        return which_robot(tuple(actions), pending.candidates)
    return Order(tuple(actions), together=len(robots) > 1)


def _stays_the_same(tokens: Sequence[Token], index: int, reader: ClauseReader) -> bool:
    """The "pile" of "aisle 5, same pile"."""
    return at(tokens, index - 1).has("same") and bool(tokens[index].senses & reader.book.lexicon.labels)


def _numbers_a_robot(token: Token, tokens: Sequence[Token], robots: Sequence[str], reader: ClauseReader) -> bool:
    """ "Number 2", and the "second" of "the second one, courier 2"."""
    if token.kind not in ("number", "ordinal") or token.has("filler"):
        return False
    own = [reader.book.lexicon.numbers.get(robot) for robot in robots]
    return not of_kind(tokens, "robot") or (token.kind == "ordinal" and token.value in own)


def _only_comments(clause: Clause) -> bool:
    """The "too far" of "too far, 1 m"."""
    acts = any(t.is_verb or (t.has("deed") and not t.has("state")) for t in clause.tokens)
    adds = clause.has("first", "last", "earlier", "also") and not clause.has("state")
    return not (acts or clause.values or clause.robots or adds or clause.has("delay", "option", "all", "any"))


def _restates(clause: Clause) -> bool:
    """ "It is pile 6", which Portuguese says with no subject."""
    first = at(clause.tokens, skipping(clause.tokens, 0, 1, *_OPENING))
    opens = clause.tokens[0].has("null_subject") or first.has("null_subject", "this")
    if clause.has("not", "blocked"):
        return False
    names = bool(clause.values or clause.robots or clause.has("option"))
    return clause.has("it", "we") or (opens and names) or _locates_the_goods(clause)


def _locates_the_goods(clause: Clause) -> bool:
    """ "The bale is in aisle 3"."""
    subject = at(clause.tokens, skipping(clause.tokens, 0, 1, *_OPENING, "determiner"))
    return subject.has("cargo") and bool(clause.values) and not clause.has("state")


def _heard(clause: Clause) -> list[Token]:
    """Where the goods are is where they come from."""
    if clause.mood != "statement" or not _locates_the_goods(clause):
        return list(clause.tokens)
    kept = (token for token in clause.tokens if not token.has("cargo"))
    return [replace(token, role="from") if token.kind == "place" and token.role == "at" else token for token in kept]


def dictated(pending: PendingOrder, tokens: Sequence[Token], reader: ClauseReader) -> Order | None:
    """The answer to a question for free text is that text."""
    if not pending.lacking or of_kind(tokens, "robot", "text") or any_has(tokens[:1], "wh", "no", "cancel"):
        return None
    index, name = pending.lacking
    action = pending.actions[index]
    skill = reader.book.skills[action.skill]
    if not any(isinstance(argument, Words) and argument.name == name for argument in skill.arguments):
        return None
    patterns = [pattern for pattern in reader.book.patterns if pattern.skill.name == skill.name and pattern.lead_in]
    short = any(pattern.short for pattern in patterns)
    lead_ins = [i + 1 for i, token in enumerate(tokens) if short and any(p.lead_in in token.senses for p in patterns)]
    if not (words := tokens[max(lead_ins, default=0) :]) or (short and any(token.is_verb for token in words[:1])):
        return None
    filled = replace(action, args={**action.args, name: free_text(words, reader.text, short=short).value})
    return Order((*pending.actions[:index], filled, *pending.actions[index + 1 :]))


def _whole_name(token: Token, reader: ClauseReader) -> Token:
    """In a follow-up, "the south one" is enough."""
    if not token.plain and token.kind != "stranger":
        return token
    lexicon = reader.book.lexicon
    places = {t.value for key, t in lexicon.known.items() if t.kind == "place" and len(key) > 1 and token.text in key}
    return replace(token, kind="place", value=places.pop(), tags=frozenset()) if len(places) == 1 else token


def _robots(
    tokens: Sequence[Token], pending: PendingOrder, reader: ClauseReader, situation: DialogueContext
) -> list[str]:
    named = [token for token in of_kind(tokens, "robot") if not token.has("robot")]
    if exact := [token.value[0] for token in named if len(token.value) == 1]:
        return list(dict.fromkeys(exact))
    pool = [robot for token in named for robot in token.value] or list(pending.candidates)
    if pool and any_has(tokens, "any", "free"):
        return [fittest(pending.actions, pool, situation)]
    if pool and any_has(tokens, "all", "everyone") and not of_kind(tokens, "number"):
        return pool
    numbers = of_kind(tokens, "ordinal") or of_kind(tokens, "number")
    lexicon = reader.book.lexicon
    if pending.candidates and any_has(tokens, "last"):
        return [pending.candidates[-1]]
    if pending.candidates:
        found = [
            robot for robot in pending.candidates if lexicon.numbers.get(robot) in [token.value for token in numbers]
        ]
        chosen = [situation.selected] if any_has(tokens, "this") and situation.selected else []
        return found if len(found) == len(numbers) > 0 else chosen
    other_numbers = any(isinstance(value, int | float) for action in pending.actions for value in action.args.values())
    if len(numbers) == 1 and not (
        other_numbers or pending.lacking or any(t.is_value for t in tokens if t not in numbers)
    ):
        renamed = numbers[0].text.isdecimal() or numbers[0].value != 1
        return list(lexicon.siblings([action.robot for action in pending.actions], numbers[0].value)) * renamed
    return []


def _changed(
    action: Action, tokens: Sequence[Token], pending: PendingOrder, reader: ClauseReader, *, adds: bool, sequenced: bool
) -> Action | None:
    robot = reader.site.robots.get(action.robot)
    skill = (robot.skills.get(action.skill) if robot else None) or reader.book.skills.get(action.skill)
    if skill is None:
        return None
    wanted = pending.lacking[1] if pending.lacking else None
    routes = [s for s in (robot.skills.values() if robot else ()) if any(isinstance(a, Stops) for a in s.arguments)]
    if not adds or skill in routes or not any(token.is_value or token.is_verb for token in tokens):
        args = _arguments(skill, action, tokens, wanted, reader, adds=adds, sequenced=sequenced)
        if args is not None:
            return replace(action, args=args)
    destination = [
        value for name, value in action.args.items() if name in skill.one_of and isinstance(value, str | list)
    ]
    if not routes or not destination or skill in routes:
        return None
    stops = next(a.name for a in routes[0].arguments if isinstance(a, Stops))
    route = Action(action.robot, routes[0].name, {stops: destination})
    args = _arguments(routes[0], route, tokens, None, reader, adds=adds, sequenced=sequenced)
    return None if args is None else replace(route, args=args)


def _arguments(
    skill: Skill,
    action: Action,
    tokens: Sequence[Token],
    wanted: str | None,
    reader: ClauseReader,
    *,
    adds: bool,
    sequenced: bool,
) -> Args | None:
    filling = Filling(tokens, reader.text)
    roles = _roles(skill, action, wanted, tokens, reader)
    if roles is None:
        return None
    fill(filling, skill, roles, reader.book)
    robot = reader.site.robots.get(action.robot)
    fill_route(RouteTalk(filling, skill, robot.zone if robot else None, sequenced, action.args, wanted))
    _bare_numbers(filling, skill, action, wanted)
    reader.take_related(filling, skill)
    if any(leftovers(tokens, filling.used)):
        return None
    replaces_one = filling.args.keys() & set(skill.one_of)
    args = {name: value for name, value in action.args.items() if not (replaces_one and name in skill.one_of)}
    for argument in skill.arguments:
        old, new = args.get(argument.name), filling.args.get(argument.name)
        if old and new and isinstance(argument, Cells):
            filling.args[argument.name] = [*old, *new]
        elif old and new and isinstance(argument, Stops):
            if any_has(tokens, "via", "first"):
                filling.args |= {argument.name: [*new, *(stop for stop in old if stop not in new)], ORDERED: True}
            elif adds or any_has(tokens, "last"):
                filling.args |= {
                    argument.name: [*(stop for stop in old if stop not in new or not any_has(tokens, "last")), *new],
                    **({ORDERED: True} if sequenced or any_has(tokens, "last") else {}),
                }
            elif len(new) == 1 < len(old):
                return None
    return args | filling.args


def _roles(
    skill: Skill, action: Action, wanted: str | None, tokens: Sequence[Token], reader: ClauseReader
) -> dict[str, Role] | None:
    """The roles that the skill's phrases give. A place with none is the one that was asked for, or that was wrong."""
    patterns = [pattern for pattern in reader.book.patterns if pattern.skill.name == skill.name]
    roles: dict[str, Role] = {}
    for pattern in patterns:
        roles |= {
            name: role for name, role in pattern.slots.items() if role in ("from", "to", "goal") and name not in roles
        }
    names = [argument.name for argument in skill.arguments if isinstance(argument, PlaceName)]
    places = of_kind(tokens, "place", "stranger")
    if len(names) > 1 and len(places) == 1 and places[0].role in ("", "at"):
        known = {name for zone in reader.site.zones.values() for name in zone.places}
        open_names = [wanted] if wanted in names else [name for name in names if action.args.get(name) not in known]
        if len(open_names) != 1:
            return None
        return {name: places[0].role if name == open_names[0] else "avoid" for name in names}
    return {name: "goal" if role == "to" and name in names else role for name, role in roles.items()} | {
        n: "from" for n in names if roles.get(n) == "from"
    }


def _bare_numbers(filling: Filling, skill: Skill, action: Action, wanted: str | None) -> None:
    """A number alone answers "Which pile?", or replaces the one number that the order had."""
    numbers = [token for token in filling.free("ordinal") or filling.free("number") if not token.has("filler")]
    numbers = [
        token
        for token in numbers
        if not (token.text.isalpha() and token.value == 1 and (filling.args or len(numbers) > 1))
    ]
    indexes = [a.name for a in skill.arguments if isinstance(a, Index) and a.name not in filling.args]
    given = [a.name for a in skill.arguments if isinstance(a, Quantity) and a.name in action.args and not a.default]
    names = [name for name in indexes if name not in action.args] if wanted else indexes + given
    labels = [token for token in filling.free("word") if token.senses & set(indexes)]
    if len(numbers) == len(labels) == 1:
        filling.take(min(labels[0].senses & set(indexes)), numbers[0].value, numbers[0], labels[0])
    elif len(numbers) == 1 and (wanted in names or len(names) == 1):
        filling.take(wanted if wanted in names and wanted else names[0], numbers[0].value, numbers[0])
    elif wanted and len(cells := filling.free("cell")) == 1 and len(names) == 2:
        for name, value in zip(names, cells[0].value, strict=True):
            filling.take(name, value, cells[0])


def corrects(tokens: Sequence[Token]) -> bool:
    opening = tokens[: skipping(tokens, 0, 1, *_OPENING) + 1]
    return any_has(opening, "no", "correction", "but", "wait") or any_has(tokens, "instead", "contrast")
