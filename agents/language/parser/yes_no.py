"""Recognises a yes or a no. Only what is plainly a yes counts as one; a no is read generously."""

from collections.abc import Sequence
from itertools import takewhile

from agents.language.parser.clauses import Clause, matters
from agents.language.parser.relative_corrections import OPPOSITES, RESHAPING
from agents.language.parser.tokens import Token, any_has
from robots.core.action import Action

_BESIDE_A_YES = (
    "yes",
    "queue",
    "agreeing",
    "please",
    "thanks",
    "now",
    "comma",
    "period",
    "and",
    "then",
    "so",
    "it",
    "this",
    "determiner",
)
_DOUBTS = ("no", "not", "cancel", "wait", "but", "if", "or", "delay", "hedge", "halt", "when", "before", "after")


def is_yes(tokens: Sequence[Token], clauses: Sequence[Clause]) -> bool:
    if _is_alone(tokens, "goes"):
        return True
    if not says_yes(tokens):
        return False
    if all(token.has(*_BESIDE_A_YES) for token in tokens):
        return True
    plain = [clause for clause in clauses if all(token.has(*_BESIDE_A_YES) for token in clause.tokens)]
    committed = any(clause.has("commits") for clause in plain)
    return any(clause.has("yes") for clause in plain) and all(
        _reassures(clause) or (committed and _is_a_remark(clause)) for clause in clauses if clause not in plain
    )


def _is_alone(tokens: Sequence[Token], tag: str) -> bool:
    """ "Start" and "skip" answer a card only as the whole of a sentence."""
    words = [token for token in tokens if not token.has("period", "comma") or token.has("asking")]
    return len(words) == 1 and words[0].has(tag) and not words[0].has("inflected", "guessed")


def says_yes(tokens: Sequence[Token]) -> bool:
    """There is a yes among the words, and nothing that puts it in doubt."""
    others = [token for token in tokens if not token.has("yes", "queue", "agreeing")]
    asks = any_has(tokens, "asking") and not any_has(tokens, "rhetorical")
    if _only_intends(tokens):
        return False
    return any_has(tokens, "yes", "queue") and not asks and not any_has(others, *_DOUBTS)


def _only_intends(tokens: Sequence[Token]) -> bool:
    """ "I will confirm" and "I need to go" tell what the speaker is going to do."""
    first = next((index for index, token in enumerate(tokens) if token.has("yes")), 0)
    lead = list(takewhile(lambda token: not token.has("comma", "period"), reversed(tokens[:first])))
    return any_has(lead, "we") and any_has(lead, "wish", "can", "does") and not any_has(lead, "you", "it")


def changes_a_choice(tokens: Sequence[Token], card: Sequence[Action]) -> bool:
    """ "Go right" is no yes to a card that says left."""
    chosen = {value for action in card for value in action.args.values() if isinstance(value, str)}
    return any(OPPOSITES.get(token.text) in chosen for token in tokens)


def _reassures(clause: Clause) -> bool:
    """ "The aisle is clear"."""
    told = clause.mood in ("statement", "aside") and clause.has("reassure")
    return told and not clause.values and not clause.has("unseen", "blocked", "someone", "wish")


def _is_a_remark(clause: Clause) -> bool:
    """ "Go ahead, the driver is in a rush". After a mere "ok" such words may be a reason not to."""
    warns = clause.has(
        "blocked", "state", "someone", "wish", "unseen", "first", "earlier", "last", "correction", "pace"
    )
    asks = any(token.is_value or token.is_verb or token.has("option", "deed", "odd") for token in clause.tokens)
    return clause.mood in ("statement", "aside") and not (warns or asks or clause.robots)


def is_no(clauses: Sequence[Clause]) -> bool:
    """A no that puts nothing in the place of what it declines."""
    if clauses and _is_alone(clauses[0].tokens, "drops") and not clauses[0].asks:
        return not any(_offers_something(clause) or clause.has("yes") for clause in clauses[1:])
    return declines(clauses) and not any(_offers_something(clause) for clause in clauses)


def declines(clauses: Sequence[Clause]) -> bool:
    return any(
        clause.mood != "question"
        and (clause.has("no", "cancel", "wait") or (clause.has("not") and not clause.robots and clause.bare))
        for clause in clauses
    )


def _offers_something(clause: Clause) -> bool:
    if clause.mood == "question" or clause.values or clause.robots or clause.has("any", *RESHAPING):
        return True
    if clause.tokens[0].has("leave_be") and not clause.has("option"):
        return False
    if clause.mood == "statement" and clause.has("person"):
        return False
    if clause.mood == "negated":
        return any(token.is_verb for token in clause.tokens)
    unknown = clause.has("unseen") and clause.mood != "statement"
    return unknown or any(matters(token) and not token.has("delay") for token in clause.tokens) or clause.has("option")
