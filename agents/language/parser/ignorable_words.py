"""Decides which words and clauses beside an order can be ignored, and which might change it."""

from collections.abc import Sequence

from agents.language.parser.clauses import Clause
from agents.language.parser.grouping import Group
from agents.language.parser.reading import ClauseReading, is_chatter
from agents.language.parser.tokens import Token, at, skipping

_MOST_STRAYS = 2


def only_tells(clauses: Sequence[Clause], index: int) -> bool:
    """It has a subject of its own, and no number, place, direction or wish: "it sees ghosts", "the boss will come"."""
    clause = clauses[index]
    if clause.mood != "order" or clause.values or clause.has("wish", "delay", "odd", "not", "all"):
        return False
    if any(c.linked("and", "then", "if", "when", "before", "after") for c in clauses[index : index + 2]):
        return False
    start = skipping(clause.tokens, 0, 1, "filler", "determiner")
    subject, following = at(clause.tokens, start), at(clause.tokens, start + 1)
    if subject.has("person", "someone") and following.has("inflected") and not clause.robots:
        return True
    if clause.has("option", "any"):
        return False
    if _is_a_heading(clauses, index):
        return True
    if subject.kind == "robot" or subject.has("it"):
        return following.has("inflected") and any(token.plain for token in clause.tokens)
    described = at(clause.tokens, start - 1).has("determiner") and subject.plain
    return (
        not clause.robots and len(clause.tokens) > start + 1 and (described or subject.has("person", "we", "someone"))
    )


def _is_a_heading(clauses: Sequence[Clause], index: int) -> bool:
    """A first sentence of a few known words and no verb: "Lunch time. Park the forklift"."""
    clause = clauses[index]
    alone = index == 0 and len(clauses) > 1 and clauses[1].linked("period")
    return alone and not (clause.robots or clause.has("verb", "deed", "unseen", "noun"))


def blocks(group: Group, strays: Sequence[Token]) -> bool:
    """A word with no use may be passed over only beside a whole order, and where it can be no verb, object or name."""
    reading = group.reading
    if not strays:
        return False
    verbs = [token for token in reading.matched if not token.has("filler")]
    if len(strays) > _MOST_STRAYS + (len(reading.args) > 1) or not reading.complete or not all(map(is_chatter, strays)):
        return True
    if not verbs and not (len(strays) == 1 and _speaks_for_itself(reading)):
        return True
    return any(_stands_out(reading, token, named=bool(group.named)) for token in strays)


def _speaks_for_itself(reading: ClauseReading) -> bool:
    """Whatever the verb, "… to the pharmacy" and "… right 40 cm" can be only one move."""
    values = [token for token in reading.tokens if token.is_value]
    return bool(values) and all(t.kind == "quantity" or t.role in ("to", "goal", "from") for t in values)


def is_object(tokens: Sequence[Token], token: Token) -> bool:
    index = tokens.index(token)
    lead = at(tokens, skipping(tokens, index - 1, -1, "determiner"))
    return at(tokens, index - 1).has("determiner") and lead.has("verb")


def _stands_out(reading: ClauseReading, token: Token, *, named: bool) -> bool:
    tokens = reading.tokens
    index = tokens.index(token)
    lead = at(tokens, skipping(tokens, index - 1, -1, "determiner"))
    after = at(tokens, index + 1)
    described = at(tokens, index - 1).has("determiner") and after.kind != "robot" and not after.has("skill")
    governs = after.has("to") and at(tokens, index + 2).has("verb")
    qualifies = after.kind in ("place", "index") or (lead.kind in ("number", "place") and token.has("unseen"))
    # With no robot named it may be one's name, unless it stands in the middle of a detailed order.
    inside = len(reading.args) > 1 and 0 < index < len(tokens) - 1 and not lead.has("have", "greeting")
    return (
        (token.has("unseen") and not named and not (inside and after.has("it", "skill", "determiner")))
        or (described and lead.has("verb", "with", "particle"))
        or governs
        or qualifies
    )
