"""The last stage for an order: it gives each step its robot, or asks the operator for what is missing."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from agents.language.meaning import DialogueContext, Meaning, Order, ParseResult, Unclear, Unsupported
from agents.language.parser.addressees import choose
from agents.language.parser.clauses import Clause
from agents.language.parser.dialogue_state import NOBODY, Unassigned, Undecided, spoken_of
from agents.language.parser.grouping import Group, grouped
from agents.language.parser.ignorable_words import blocks, is_object, only_tells
from agents.language.parser.reading import ClauseReader, ClauseReading
from agents.language.parser.step_order import in_sequence
from agents.language.parser.tokens import Token, any_has, as_written, at, of_kind, skipping
from robots.core.action import Action
from robots.core.message import Message, msg
from robots.skills.arguments import Choice

_HARMLESS_CONDITION = (
    *("filler", "please", "it", "you", "we", "there", "copula", "can", "reassure", "free", "battery", "determiner"),
    *("possessive", "have", "does", "light", "yes", "agreeing", "at", "to", "arrives", "wish"),
)


def read_order(clauses: Sequence[Clause], reader: ClauseReader, situation: DialogueContext) -> ParseResult:
    """Where the whole is in doubt, it is read once more without the clauses that only tell of something."""
    understood = _read(clauses, reader, situation)
    remarks = [clause for index, clause in enumerate(clauses) if only_tells(clauses, index)]
    if not remarks or (isinstance(understood.meaning, Order) and all(a.args for a in understood.meaning.actions)):
        return understood
    rest = [replace(clause, mood="statement") if clause in remarks else clause for clause in clauses]
    if not any(_is_step(clause, rest) and not clause.bare for clause in rest):
        return understood
    again = _read(rest, reader, situation)
    if not isinstance(again.meaning, Order) or again.meaning == understood.meaning:
        return understood
    notice = msg("I left out “{words}”.", words=[as_written(clause.tokens, reader.text) for clause in remarks])
    return replace(again, sure=False, notices=(notice, *again.notices))


def _read(clauses: Sequence[Clause], reader: ClauseReader, situation: DialogueContext) -> ParseResult:
    orders = [clause for clause in clauses if _is_step(clause, clauses)]
    told = [c for c in clauses if c.mood in ("statement", "question") and c not in orders]
    mentioned = [t for c in told for t in c.tokens if t.kind == "robot" or not c.has("not", "blocked")]
    groups = grouped(in_sequence(orders), mentioned, list(reader.site.robots), reader)
    at_hand = [*spoken_of(situation), *filter(None, [situation.selected])]
    if at_hand and not any(group.named for group in groups):
        nearer = grouped(in_sequence(orders), mentioned, at_hand, reader)
        groups = min(
            nearer,
            groups,
            key=lambda option: round(sum(group.reading.cost for group in option) - (option is nearer), 3),
        )
    words = [token for clause in orders for token in clause.tokens]
    if doubt := _doubt(groups, clauses, orders, reader, situation):
        return ParseResult(doubt, sure=isinstance(doubt, Order))
    if all(map(_only_hints, groups)):
        return ParseResult(_lost(), sure=False)
    meaning = _assigned(
        groups, [t for c in clauses for t in c.tokens if t.has("any") and " " in t.text], reader, situation
    )
    if isinstance(meaning, Order):
        meaning = replace(
            meaning,
            queue=any(c.has("queue") for c in clauses),
            together=meaning.together or any(c.linked("meanwhile") for c in clauses),
        )
    strays = [token for group in groups for token in group.reading.strays]
    notices = [msg("I left out “{words}”.", words=[as_written([token], reader.text) for token in strays])] * bool(
        strays
    )
    if any_has(words, "pace"):
        notices.append(msg("The speed is as shown. To change it, give one, such as 0.3 m/s."))
    return ParseResult(meaning, sure=not strays, notices=tuple(notices))


def _only_hints(group: Group) -> bool:
    """No robot, no argument, and a verb that was guessed or has an unknown object: "give it a breather"."""
    reading = group.reading
    if group.named or reading.args or reading.complete or any_has(reading.tokens, "cargo"):
        return False
    skill = reading.skill and reading.skill.name
    guessed = all(token.has("inflected", "guessed") and token.text != skill for token in reading.matched)
    return guessed or any(token.plain for token in reading.tokens)


def _is_step(clause: Clause, clauses: Sequence[Clause]) -> bool:
    if clause.linked("when", "if") and _is_condition(clause):
        return False
    if clause.mood == "aside" and of_kind(clause.tokens, "stranger"):
        later = clauses[clauses.index(clause) + 1 :][:1]
        return clause.linked("and", "then") or (
            clause is not clauses[0] and any(c.linked("and", "then") for c in later)
        )
    if clause.mood == "aside":
        first = at(clause.tokens, skipping(clause.tokens, 0, 1, "filler", "please", "have"))
        return (
            first.plain and not first.has("person", "state", "reassure", "inflected") and clause.linked("and", "then")
        )
    return clause.mood == "order"


def _is_condition(clause: Clause) -> bool:
    """All of it, and not "when you get a chance take off", where the order follows with no comma."""
    if (
        of_kind(clause.tokens, "place", "cell")
        and (clause.robots or clause.has("it", "you"))
        and clause.mood == "order"
    ):
        return clause.linked("if")
    return not any(token.is_verb and not token.has("inflected", "arrives", "option") for token in clause.tokens[2:])


def _doubt(
    groups: Sequence[Group],
    clauses: Sequence[Clause],
    orders: Sequence[Clause],
    reader: ClauseReader,
    situation: DialogueContext,
) -> Meaning | None:
    """Why this cannot go to the check as it stands."""
    for token in (token for group in groups for token in group.named if not token.value):
        return unknown_robot(as_written([token], reader.text), reader)
    for group in groups:
        if doubt := _doubt_about(group, reader, situation):
            return doubt
    for index, clause in enumerate(clauses):
        if _is_unmet_condition(clause, orders, follows=any(c in orders and not c.bare for c in clauses[:index])):
            return Unclear(
                msg("I cannot wait for that. Give a start such as “at 14:00”, or the order when it is time.")
            )
        only_locates = clause.robots and not clause.has("not", "blocked")
        if clause.mood == "statement" and not only_locates and not clause.linked("when", "after"):
            cells = [
                t
                for t in of_kind(clause.tokens, "cell")
                if not any(_accounts_for(group.reading, t) for group in groups)
            ]
            if cells:
                return _unexplained(cells, reader)
        unnamed = not any(group.named for group in groups)
        if unnamed and clause.mood == "aside" and clause.has("unseen") and len(clause.tokens) <= 3:
            return Unclear(msg("Who or what is “{words}”?", words=as_written(clause.tokens, reader.text)))
    return None


def _accounts_for(reading: ClauseReading, cell: Token) -> bool:
    """A cell that was told of is where the order leads, or one that it keeps clear of."""
    avoided = any(token.value == cell.value and token.role == "avoid" for token in reading.tokens)
    return avoided or list(cell.value) in reading.args.values()


def _is_unmet_condition(clause: Clause, orders: Sequence[Clause], *, follows: bool) -> bool:
    if not clause.linked("if", "when", "after"):
        return False
    if clause in orders and not clause.linked("if"):
        return _waits_for_another(clause)
    about_the_step = (
        follows
        and not clause.linked("if")
        and not clause.has("we", "someone", "person")
        and (clause.has("it", "you", "arrives", "skill") or bool(clause.robots))
    )
    harmless = all(token.kind == "robot" or token.has(*_HARMLESS_CONDITION) for token in clause.tokens)
    return not (about_the_step or (harmless and not clause.linked("unless")))


def _waits_for_another(clause: Clause) -> bool:
    """ "When the truck gets here load pile 1" lacks its comma. "After B" and "when you can" wait for nobody else."""
    start = skipping(clause.tokens, 0, 1, "determiner")
    subject, verb = at(clause.tokens, start), at(clause.tokens, start + 1)
    if subject.kind == "robot" or subject.has("it", "you") or subject.is_verb:
        return False
    return clause.linked("when") or subject.has("we", "someone", "person") or verb.has("inflected", "copula")


def _doubt_about(group: Group, reader: ClauseReader, situation: DialogueContext) -> Meaning | None:
    reading = group.reading
    robots = [robot for token in group.named for robot in token.value] or list(filter(None, [situation.selected]))
    odd = (*reading.unexplained, *reading.strays)
    if reading.skill and group.named and _is_beyond(reading, robots, reader):
        return Order((Action(robots[0], reading.skill.name),))
    if reading.skill and group.named and odd and _lacks_option(reading, robots, reader):
        return Order((Action(robots[0], reading.skill.name, reading.args),))
    unknown = [token for token in odd if token.plain or token.has("deed") or token.kind == "stranger"]
    if group.named and _needs_another_robot(reading, robots, reader):
        return unsupported(reading.tokens, robots, reader)
    vague = reading.skill is None or not reading.args
    vague |= not reading.complete and any(is_object(reading.tokens, token) for token in unknown)
    if any_has(odd, "deed") or (unknown and vague and blocks(group, unknown)):
        asked = robots or reading.skill or any_has(odd, "deed") or any_has(reading.tokens, "light", "please")
        return unsupported(reading.tokens, robots, reader) if asked else _lost()
    if reading.skill is None:
        if reading.unexplained:
            return Unclear(
                msg("What should be done with “{words}”?", words=as_written(reading.unexplained, reader.text))
            )
        return Unclear(msg("What should {robot} do?", robot=robots)) if group.named else _lost()
    if reading.unexplained or blocks(group, reading.strays):
        return _unexplained(reading.unexplained or reading.strays, reader)
    if reading.rival:
        question = msg(
            "Which do you mean: “{one}” or “{other}”?",
            one=Message(reading.skill.summary),
            other=Message(reading.rival.summary),
        )
        return Unclear(question, Undecided(reader.text))
    return None


def _is_beyond(reading: ClauseReading, robots: Sequence[str], reader: ClauseReader) -> bool:
    """The robot lacks the skill, so the check refuses whatever the rest may mean."""
    clear = any(not token.has("filler") for token in reading.matched) and not any_has(reading.unexplained, "deed")
    return clear and not any(
        reading.skill and reading.skill.name in reader.site.robots[robot].skills for robot in robots
    )


def _lacks_option(reading: ClauseReading, robots: Sequence[str], reader: ClauseReader) -> bool:
    """As sure to be refused: "up", for a robot that walks."""
    skill = reading.skill and reader.site.robots[robots[0]].skills.get(reading.skill.name)
    choices = [argument for argument in skill.arguments if isinstance(argument, Choice)] if skill else []
    return any(choice.name in reading.args and reading.args[choice.name] not in choice.options for choice in choices)


def _needs_another_robot(reading: ClauseReading, robots: Sequence[str], reader: ClauseReader) -> bool:
    """ "Fly" can stand for "go", but only for a robot that can take off."""
    needed = {sense for t in reading.tokens if t.has("literal") for sense in t.senses if sense in reader.book.skills}
    return not any(needed <= reader.site.robots[robot].skills.keys() for robot in robots)


def _unexplained(tokens: Sequence[Token], reader: ClauseReader) -> Unclear:
    words = [as_written([token], reader.text) for token in tokens]
    return Unclear(msg("I cannot tell what “{words}” means in this order. Please say it another way.", words=words))


def _lost() -> Unclear:
    return Unclear(msg("I did not understand that. Ask “what can you do?” for the orders that I know."))


def unknown_robot(name: str, reader: ClauseReader) -> Unsupported:
    known = list(reader.site.robots)[:20]
    return Unsupported((msg("There is no robot “{name}”.", name=name), msg("The robots are: {robots}.", robots=known)))


def unsupported(tokens: Sequence[Token], robots: Sequence[str], reader: ClauseReader) -> Unsupported:
    start = next((i for i, token in enumerate(tokens) if token.plain or token.has("deed") or token.is_verb), 0)
    words = as_written(tokens[start:], reader.text)
    if len(robots) != 1:
        return Unsupported((msg("No robot here can do “{words}”.", words=words),))
    own = [Message(s.name.replace("_", " ")) for s in reader.site.robots[robots[0]].skills.values() if not s.by_person]
    return Unsupported((msg("{robot} has no skill “{skill}”. It has: {own}.", robot=robots[0], skill=words, own=own),))


def _assigned(
    groups: Sequence[Group], leave: Sequence[Token], reader: ClauseReader, situation: DialogueContext
) -> Meaning:
    """`leave` are words, anywhere in the sentence, that leave the choice of robot open."""
    actions: list[Action] = []
    candidates: tuple[str, ...] = ()
    together = False
    for named, run in groupby(groups, key=lambda group: group.named):
        steps = list(run)
        todo = [
            Action(NOBODY, g.reading.skill.name, g.reading.args)
            for g in steps
            if g.reading.skill
            for _ in range(g.reading.times)
        ]
        words = [token for group in steps for token in group.reading.tokens]
        chosen = choose(todo, _described(named, words), [*words, *leave], reader.site, situation)
        candidates = candidates or chosen.candidates
        together |= len(chosen.robots) > 1
        actions += [replace(action, robot=robot) for robot in chosen.robots or [NOBODY] for action in todo]
    if candidates:
        return which_robot(tuple(actions), candidates)
    return Order(tuple(actions), together and not any(c.linked("then") for group in groups for c in group.clauses))


def which_robot(actions: tuple[Action, ...], candidates: tuple[str, ...]) -> Unclear:
    return Unclear(msg("Which robot: {robots}?", robots=list(candidates)), Unassigned(actions, candidates))


def _described(named: Sequence[Token], words: Sequence[Token]) -> list[Token]:
    """ "Every courier" is all of them, and "a courier" is not the one that happens to be selected."""
    described = []
    for token in named:
        index = words.index(token) if token in words else 0
        lead = at(words, skipping(words, index - 1, -1, "of", "determiner"))
        tags = ["quantified"] * lead.has("all") + ["some"] * (
            at(words, index - 1).has("indefinite", "more") or lead.kind == "number"
        )
        described.append(token.untagged("inflected").tagged(*tags) if "some" in tags else token.tagged(*tags))
    return described
