"""The parser's third stage: it splits tokens into clauses, and finds whether each orders, asks or tells."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from agents.language.parser.tokens import LOCATED, PREPOSITIONS, Token, any_has, at, of_kind, skipping

Mood = Literal["order", "negated", "question", "statement", "aside"]
_LINKS = ("period", "comma", "and", "or", "then", "but", "so", "because", "before", "after", "when", "if", "meanwhile")
_OPENERS = ("filler", "please", "yes", "no", "now", "greeting", "correction")
_MINUTE_S = 60
_SUBJECTS = ("it", "we", "there", "someone")


@dataclass(frozen=True)
class Clause:
    tokens: tuple[Token, ...]
    link: frozenset[str] = frozenset()
    """The classes of the words and marks that join it to the clause before."""
    sentence: int = 0
    mood: Mood = "order"
    asks: bool = False
    """Its sentence ends in a question mark."""

    def has(self, *tags: str) -> bool:
        return any_has(self.tokens, *tags)

    def linked(self, *tags: str) -> bool:
        return not self.link.isdisjoint(tags)

    @property
    def robots(self) -> list[Token]:
        return of_kind(self.tokens, "robot")

    @property
    def values(self) -> list[Token]:
        return [token for token in self.tokens if token.is_value]

    @property
    def bare(self) -> bool:
        """Nothing in it bears on what a robot should do, though it may name one."""
        return not any(matters(token) for token in self.tokens)


def matters(token: Token) -> bool:
    return token.is_value or (
        token.has("skill", "deed", "delay", "odd", "opposite") and not token.has("filler", *PREPOSITIONS)
    )


def split(tokens: Sequence[Token]) -> list[Clause]:
    clauses = [part for clause in _at_links(_without_opener(tokens)) for part in _parted(clause)]
    done: list[Clause] = []
    for clause in clauses:
        done.append(replace(clause, mood=_mood(clause, done[-1] if done else None)))
    return _lists_rejoined(done)


def _without_opener(tokens: Sequence[Token]) -> Sequence[Token]:
    """The "Right," that a sentence begins with is no direction."""
    following = at(tokens, skipping(tokens, 1, 1, "comma", "period", "now", "so", "then", "determiner"))
    opens = at(tokens, 0).has("opener") and (following.kind == "robot" or following.has("verb", "wish", "wh"))
    remark = following.has("but", "except", "correction", "we", "it", "can") or (
        following.has("please") and len(tokens) > 4
    )
    opens |= at(tokens, 0).has("opener") and (remark or following.kind in LOCATED)
    tells = at(tokens, 1).has("comma", "period") and any_has(tokens, "copula") and bool(of_kind(tokens, *LOCATED))
    opens |= at(tokens, 0).has("opener") and tells and not of_kind(tokens, "quantity")
    return tokens[1:] if opens else tokens


def _lists_rejoined(clauses: Sequence[Clause]) -> list[Clause]:
    """A list of places belongs whole to the statement that has one of them: "(6,2) and (6,3) are wet"."""
    done: list[Clause] = []
    for clause in clauses:
        last = done[-1] if done else Clause(())
        heads = (
            _is_item(last) and not last.linked("and", "then") and clause.linked("and") and clause.mood == "statement"
        )
        trails = last.mood == "statement" and _is_item(clause) and not clause.linked("period", "so", "but")
        if (heads and clause.tokens[0].kind in LOCATED) or (trails and last.tokens[-1].kind in LOCATED):
            done[-1] = replace(last, tokens=last.tokens + clause.tokens, mood="statement")
        else:
            done.append(clause)
    return done


def _is_item(clause: Clause) -> bool:
    return bool(clause.values) and all(t.kind in ("place", "cell") or t.has("determiner") for t in clause.tokens)


def _at_links(tokens: Sequence[Token]) -> Iterator[Clause]:
    words: list[Token] = []
    link: set[str] = set()
    sentence = 0
    for index, token in enumerate(tokens):
        if words and token.has("then") and at(tokens, index + 1).has("edge", "period") and link:
            link |= token.tags  # "…, the pharmacy after that"
        elif not token.has(*_LINKS) or token.kind != "word":
            words.append(token)
        elif not _within_a_name(tokens, index):
            if words:
                ending = next((later for later in tokens[index:] if later.has("period")), token)
                yield Clause(tuple(words), frozenset(link), sentence, asks=ending.has("asking"))
                words, link = [], set()
            link |= token.tags
            sentence += token.has("period")
    if words:
        yield Clause(tuple(words), frozenset(link), sentence)


def _within_a_name(tokens: Sequence[Token], index: int) -> bool:
    """The comma of "aisle 2, pile 7", and the "and" of "couriers 1 and 2"."""
    before, after = at(tokens, index - 1), at(tokens, skipping(tokens, index + 1, 1, "determiner"))
    if tokens[index].has("comma"):
        return before.kind == after.kind == "index" and before.label != after.label and not _paired(tokens, index - 1)
    return tokens[index].has("list") and tokens[index].has("and") and before.kind == "robot"


def _paired(tokens: Sequence[Token], index: int) -> bool:
    return at(tokens, skipping(tokens, index - 1, -1, "at", "of", "from", "determiner")).kind == "index"


def _parted(clause: Clause) -> list[Clause]:
    """Speech has no commas: "the drone is nearly flat land it" is a statement and an order."""
    tokens = clause.tokens
    if main := _main_clause(clause):
        return [replace(clause, tokens=tokens[:main]), replace(clause, tokens=tokens[main:], link=frozenset({"comma"}))]
    telling = _telling_verb(tokens)
    if telling is None or _is_question(clause) or (clause.linked("when", "before", "after", "if") and telling < 1):
        return [clause]
    cut = _subject(tokens, telling)
    if not any(_commands(tokens, index) for index in range(cut)):
        cut = next((index for index in range(telling + 1, len(tokens)) if _commands(tokens, index)), 0)
        cut -= at(tokens, cut - 1).has("not") or (at(tokens, cut - 1).kind == "robot" and cut > telling + 2)
    if cut <= 0:
        return [clause]
    return [
        replace(clause, tokens=tokens[:cut]),
        *_parted(replace(clause, tokens=tokens[cut:], link=frozenset({"comma"}))),
    ]


def _main_clause(clause: Clause) -> int:
    """Where "before it goes to B it has to visit C" lacks its comma; 0 if nowhere."""
    tokens = clause.tokens
    for index in range(1, len(tokens) if clause.linked("before", "after") else 0):
        verb = at(
            tokens, skipping(tokens, index + (tokens[index].kind == "robot"), 1, "it", "you", "wish", "have", "to")
        )
        begun = any(token.is_verb or token.kind == "place" for token in tokens[:index])
        ended = tokens[index - 1].is_value or (tokens[index - 1].is_verb and tokens[index - 1].has("inflected"))
        if (
            begun
            and ended
            and verb.is_verb
            and not verb.has("option")
            and (not verb.has("inflected") or tokens[index].kind == "robot")
        ):
            return index
    return 0


def _commands(tokens: Sequence[Token], index: int) -> bool:
    token, before = tokens[index], at(tokens, index - 1)
    verb = token.is_verb or token.has("stop", "have") or (token.has("verb") and at(tokens, index + 1).kind == "robot")
    described = before.has("determiner", "copula", "adjective", "we", "possessive", *PREPOSITIONS)
    described |= before.has("not") and at(tokens, index - 2).has("copula", "can")
    return verb and not token.has("inflected") and (before.has("reports") or not described)


def _subject(tokens: Sequence[Token], verb: int) -> int:
    if at(tokens, verb - 1).has(*_SUBJECTS):
        return verb - 1
    start = verb - 1
    while start > 0 and not tokens[start].has("determiner") and not tokens[start - 1].is_value and verb - start < 3:
        start -= 1
    return max(start, 0)


def _telling_verb(tokens: Sequence[Token]) -> int | None:
    """Where the clause says how things are. "The bale that is on top" only describes."""
    for index, token in enumerate(tokens):
        before, after = at(tokens, index - 1), at(tokens, index + 1)
        if token.has("wish"):
            return None
        relative = before.has("relative", "any") and index > 1 and not any_has(tokens[: index - 1], "yes", "no")
        if relative or at(tokens, index - 2).has("any") or before.has("any", "to"):
            continue
        subject = before.kind in ("robot", "place", "index") or before.has(*_SUBJECTS) or before.has("person")
        contracted = token.has("possessive") and not (
            after.plain or after.has("skill", "battery", "cargo", "status", "position", "last", "adjective")
        )
        contracted |= token.has("possessive") and after.has("inflected", "state") and not after.has("noun", "cargo")
        contracted &= after.kind != "index"
        contracted |= index > 0 and _left_behind(tokens, index)
        if token.has("copula") or contracted or (subject and _narrates(token, before)):
            return None if after.has("wish") else index
    return None


def _left_behind(tokens: Sequence[Token], index: int) -> bool:
    """The "left" of "table 4 left a book" is no direction."""
    thing = at(tokens, index + 1).has("determiner") and at(tokens, index + 2).has("cargo")
    return thing and tokens[index].has("option") and not any(token.is_verb for token in tokens[: index + 1])


def _narrates(verb: Token, subject: Token) -> bool:
    """ "The truck leaves at five", but not "the forklift goes to the truck"."""
    return (
        verb.has("inflected")
        and verb.kind == "word"
        and (verb.plain or (subject.kind == "place" and verb.is_verb and "go" not in verb.senses))
    )


def _mood(clause: Clause, previous: Clause | None) -> Mood:
    continues = previous is not None and previous.sentence == clause.sentence
    follows = previous.mood if previous and continues else None
    commands = any(_commands(clause.tokens, index) for index in range(len(clause.tokens)))
    if _is_question(clause):
        # "A parcel is waiting, can courier 2 collect it" asks for it to be done.
        needed = previous and previous.mood != "question" and previous.has("wants", "cargo")
        return (
            "order" if needed and clause.tokens[0].has("can") and at(clause.tokens, 1).kind == "robot" else "question"
        )
    if (
        follows == "question"
        and previous
        and (not previous.bare or clause.linked("if"))
        and (not commands or clause.linked("if", "or", "and"))
    ):
        return "question"
    if _is_statement(clause):
        return "statement"
    if _is_negated(clause) or (
        follows == "negated"
        and clause.link <= {"and", "or", "list"}
        and not clause.has("instead")
        and not (previous and previous.has("leave_be") and not previous.has("not"))
    ):
        return "negated"
    return "aside" if clause.bare and not clause.robots and not clause.has("any", "all", "it", "this") else "order"


def _is_question(clause: Clause) -> bool:
    tokens = clause.tokens
    start = skipping(tokens, 0, 1, *_OPENERS, "at", "to")
    start += at(tokens, start).kind == "robot" and at(tokens, start + 1).has("wh", "tell_me")
    first, second = at(tokens, start), at(tokens, start + 1)
    if first.has("tell_me") and not (first.is_verb and (clause.has("checkpoints") or clause.values)):
        verbs = [i for i in range(start + 1, len(tokens)) if tokens[i].is_verb and not tokens[i - 1].has("possessive")]
        return not (verbs or clause.has("option", "deed")) or any_has(tokens, "wh", "skills")
    if first.has("wh"):
        return not first.has("any") and not (first.has("relative") and clause.linked("comma") and not clause.asks)
    if clause.asks and not clause.has("please", "you") and _could(tokens):
        return True
    if first.has("can"):
        return not second.has("you") and not clause.has("please") and not second.has("wish", "not", "stop")
    subject = second.kind in ("robot", "place", "index") or second.has(*_SUBJECTS, "determiner", "you", "any", "all")
    if first.has("copula") and not first.has("inflected") and not clause.linked("when", "after", "before"):
        return (subject and not first.has("null_subject")) or clause.asks
    whom = skipping(tokens, start + 1, 1, "determiner")
    done = at(tokens, whom + 1).has("inflected", "copula") and (clause.asks or not first.has("wish"))
    if first.has("does") and (at(tokens, whom).kind == "robot" or at(tokens, whom).has("it")) and done:
        return True
    if first.has("does") and (first.has("it") or (second.has("it", "this") and clause.asks)):
        return True
    second = at(tokens, start + 2) if second.has("determiner") and not first.has("light", "wish") else second
    return (
        first.has("does") and (second.kind == "robot" or second.has("we", "you", "someone")) and not clause.has("not")
    )


def _could(tokens: Sequence[Token]) -> bool:
    """ "The drone can fly?", which is how Portuguese asks."""
    return any(token.kind == "robot" and at(tokens, index + 1).has("can") for index, token in enumerate(tokens))


def _is_statement(clause: Clause) -> bool:
    tokens = clause.tokens
    start = skipping(tokens, 0, 1, *_OPENERS)
    if clause.linked("before", "after") and any(token.has("verb") for token in tokens):
        return False
    if _names_the_next(clause):
        return False
    if _telling_verb(tokens) is not None or clause.linked("because") or _only_counts(clause):
        return True
    first = at(tokens, start)
    if first.has("done") and at(tokens, start + 1).has("inflected", "with", "noun", "skill"):
        return True
    if clause.asks and clause.has("person") and not clause.robots and "visit" in first.senses:
        return True
    if any(token.has("praise") and at(tokens, i + 1).has("skill") for i, token in enumerate(tokens[:2])):
        return True
    if first.has("we") and any_has(tokens[start + 1 : start + 3], "muses"):
        return True
    if clause.has("wish") or any(token.is_verb and not token.has("inflected") for token in tokens):
        return False
    tells = (
        first.has("person", "someone") and bool(of_kind(tokens, *LOCATED, "text")) and not clause.linked("and", "then")
    )
    subject = at(tokens, skipping(tokens, 0, 1, "determiner"))
    tells |= subject.has("person") and len(tokens) == 3 and tokens[0].has("determiner") and tokens[2].has("option")
    return first.has("we") or tells


def _names_the_next(clause: Clause) -> bool:
    """ "The next one for the truck is the top bale of …" asks for it."""
    tokens, verb = clause.tokens, _telling_verb(clause.tokens)
    if verb is None or not clause.linked("then") or clause.has("not", "blocked", "state"):
        return False
    bound = at(tokens, verb - 1).kind == "place" and any_has(tokens[:verb], "for", "to")
    thing = at(tokens, skipping(tokens, verb + 1, 1, "determiner", "adjective"))
    return bound and (thing.has("cargo") or thing.kind == "index") and bool(of_kind(tokens[verb:], "index"))


def _only_counts(clause: Clause) -> bool:
    """ "Only 5 minutes left" and "20 orders behind" count something that is no part of an order."""
    index = skipping(clause.tokens, 0, 1, *_OPENERS, "instead", "have", "remaining")
    count, rest = at(clause.tokens, index), clause.tokens[index + 1 :]
    if clause.link or clause.robots or any(token.is_value or token.has("times", "unit") for token in rest):
        return False
    if count.kind == "quantity":
        left = at(rest, 0).has("remaining") or any_has(clause.tokens[:index], "remaining")
        left |= at(rest, 0).has("to") and at(rest, skipping(rest, 1, 1, "determiner")).plain
        return count.label == "s" and count.value >= _MINUTE_S and left
    things = at(rest, skipping(rest, 0, 1, "more"))
    orders = any(t.has("to", "from", "please") or (t.is_verb and not t.has("inflected", "remaining")) for t in rest)
    return count.kind == "number" and (things.plain or things.has("work", "person")) and len(rest) > 1 and not orders


def _is_negated(clause: Clause) -> bool:
    """A "not" that comes before what the clause asks for. One that comes later is for the reading to explain."""
    if clause.has("leave_be") and clause.robots and not clause.values and not clause.has("option"):
        return sum(token.is_verb for token in clause.tokens) <= 1 and not any(
            t.is_verb and not t.has("leave_be") for t in clause.tokens
        )
    for index, token in enumerate(clause.tokens):
        following = at(clause.tokens, skipping(clause.tokens, index + 1, 1, "determiner"))
        nominal = following.is_verb and (following.has("inflected") or at(clause.tokens, index + 1).has("determiner"))
        if token.has("not") or (nominal and (token.has("cancel") or (token.has("avoid") and not clause.values))):
            return True
        if token.is_value or token.is_verb:
            return False
    return False
