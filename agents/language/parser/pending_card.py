"""Decides whether the pending proposal stays open after the operator's reply. In doubt it does not."""

from collections.abc import Sequence

from agents.language.meaning import Answer, Meaning, Order
from agents.language.parser.clauses import Clause
from agents.language.parser.questions import topics_of
from agents.language.parser.tokens import Token, any_has, of_kind
from robots.core.action import Action
from robots.site.model import Site

_AGAINST = ("no", "not", "correction", "instead", "contrast", "opposite", "reports")
_BESIDE_A_DETAIL = ("yes", "please", "thanks", "determiner", "to", "from", "option", "correction", "copula")
_OF_STATE = ("battery", "status", "position", "link", "skills", "shift")


def overlooks(meaning: Meaning, clauses: Sequence[Clause], card: Sequence[Action], site: Site) -> bool:
    """The meaning would keep the card, or show it again, after words that may have been a correction."""
    if isinstance(meaning, Order):
        return meaning.actions == tuple(card) and not _only_repeats(clauses, card)
    return isinstance(meaning, Answer) and not _only_asks_or_chats(clauses, card, site)


def _only_repeats(clauses: Sequence[Clause], card: Sequence[Action]) -> bool:
    """The order once more, or some of its details, and nothing that sets it against anything."""
    tokens = [token for clause in clauses for token in clause.tokens]
    remarks = [token for clause in clauses if clause.mood != "order" for token in clause.tokens]
    if any_has(remarks, "not", "state", "blocked", "odd") or _beyond(remarks, card) or _others(remarks, card):
        return False
    whole = any(token.is_verb for token in tokens)
    details = all(token.kind not in ("word", "number") or token.has(*_BESIDE_A_DETAIL) for token in tokens)
    return not any_has(tokens, "more", "odd", "instead_of", "contrast") and (whole or details)


def _only_asks_or_chats(clauses: Sequence[Clause], card: Sequence[Action], site: Site) -> bool:
    tokens = [token for clause in clauses for token in clause.tokens]
    asked = [clause for clause in clauses if clause.mood == "question"]
    if any_has(tokens, *_AGAINST) or any(_suggests(clause, card, site) for clause in asked):
        return False
    asks = bool(asked) or any(clause.asks for clause in clauses)
    if not asked and any_has(tokens, "yes", "if", "hedge"):
        return False
    if not (asks or any_has(tokens, "thanks", "greeting") or topics_of(tokens)):
        return False
    return all(_tells_nothing(clause, asks=asks) for clause in clauses if clause not in asked)


def _suggests(question: Clause, card: Sequence[Action], site: Site) -> bool:
    """ "Is it pile 4?" and "can courier 2 do it?" are corrections that were put politely."""
    tokens = question.tokens
    kinds = {site.robots[action.robot].kind.name for action in card if action.robot in site.robots}
    named = [robot for token in question.robots for robot in token.value]
    if named and all(site.robots[robot].kind.name not in kinds for robot in named):
        return False
    if question.has("why"):
        return bool(question.values) or question.has("option")
    if question.has("wh") and not question.has("wish", "able", "can"):
        return False
    if question.has(*_OF_STATE):
        return False
    skills = {action.skill for action in card} | {"go"}
    acts = question.has("it") and any(t.is_verb and not t.has("light") and t.senses.isdisjoint(skills) for t in tokens)
    offers = question.has("can", "able") and (acts or _others(tokens, card))
    return offers or _beyond(tokens, card) or question.has("odd")


def _tells_nothing(clause: Clause, *, asks: bool) -> bool:
    """ "Thanks", "forklift battery", or the name in "and courier 2?"."""
    if clause.mood in ("statement", "negated") or clause.values or clause.has("option", "unseen", "odd"):
        return False
    if not clause.asks and clause.has("state", "low", "blocked"):
        return False
    if topics_of(clause.tokens):
        return True
    return (asks or not clause.robots) and not any(token.plain or token.is_verb for token in clause.tokens)


def _beyond(tokens: Sequence[Token], card: Sequence[Action]) -> bool:
    """A number, a place or a choice that the card does not have."""
    args = [(name, value) for action in card for name, value in action.args.items()]
    held = [item for _, value in args for item in (value, *(value if isinstance(value, list) else ()))]
    for token in tokens:
        if token.kind == "index":
            if (token.label, token.value) not in args:
                return True
        elif token.is_value:
            if (list(token.value) if token.kind == "cell" else token.value) not in held:
                return True
        elif token.has("option") and not token.has("filler") and not any(sense in held for sense in token.senses):
            return True
    return False


def _others(tokens: Sequence[Token], card: Sequence[Action]) -> bool:
    own = {action.robot for action in card}
    return any(own.isdisjoint(token.value) for token in of_kind(tokens, "robot"))
