"""Gives each place its part in the order: where from, where to, by way of, or to be kept clear of."""

from collections.abc import Sequence
from dataclasses import replace

from agents.language.parser.tokens import LOCATED, Role, Token, any_has, at, joined, of_kind, skipping

_ROLES: tuple[tuple[str, Role], ...] = (
    ("except", "except"),
    ("avoid", "avoid"),
    ("via", "via"),
    ("from", "from"),
    ("to", "to"),
    ("for", "to"),
    ("at", "at"),
    ("of", "at"),
)
_BEFORE_A_NAME = ("determiner", "place_word", "adjective")


def with_strangers(tokens: Sequence[Token]) -> list[Token]:
    """Words that stand where a place would, and name none that the site has, become one token."""
    done: list[Token] = []
    index = 0
    while index < len(tokens):
        end = index
        while at(tokens, end).plain or (end > index and _is_noun(at(tokens, end))):
            end += 1
        run, lead = tokens[index:end], skipping(tokens, index - 1, -1, *_BEFORE_A_NAME)
        described = lead < index - 1
        introduced = at(tokens, lead).has("to", "from", "at", "via", "avoid", "except") or (
            described and not any_has(tokens[:index], "skill") and bool(run) and lead < 0 and end == len(tokens)
        )
        names_it = at(tokens, end).kind not in ("place", "index", "robot") and not any_has(run, "person", "cargo")
        # A word with no class is the name of an argument, as in "at speed 0.3" and "at a speed of 0.3".
        amount = at(tokens, skipping(tokens, end, 1, "of", "from", "filler"))
        names_it &= not (amount.kind in ("number", "quantity") and not at(tokens, end - 1).tags)
        if run and introduced and names_it and (described or not at(tokens, end).has("determiner", "it")):
            done.append(joined(run, "stranger", None).tagged(*["bare"] * (not described)))
        else:
            done += run or [tokens[index]]
        index = max(end, index + 1)
    return done


def _is_noun(token: Token) -> bool:
    return token.kind == "word" and token.tags <= {"skill", "verb", "deed", "common", "noun", "inflected", "place_word"}


def with_roles(tokens: Sequence[Token]) -> list[Token]:
    """For one clause."""
    tokens = list(tokens)
    for index, token in enumerate(tokens):
        if token.kind in (*LOCATED, "zone"):
            tokens[index] = replace(token, role=_role(tokens, index))
        elif token.kind == "quantity" and at(tokens, index - 1).has("to"):
            tokens[index] = replace(token, role="to")
    return tokens


def _role(tokens: Sequence[Token], index: int) -> Role:
    lead = skipping(tokens, index - 1, -1, *_BEFORE_A_NAME)
    roles = [role for tag, role in _ROLES if at(tokens, lead).has(tag)]
    role: Role = roles[0] if roles else ""
    earlier = at(tokens, skipping(tokens, lead, -1, "at", "of", "from", "comma", "determiner", "possessive"))
    if tokens[index].kind == earlier.kind == "index" and tokens[index].label != earlier.label:
        return ""
    if role in ("from", "except") or (tokens[index].has("slot") and role == "avoid"):
        return "avoid" if any_has(tokens[:lead], "avoid") and tokens[index].kind != "index" else role
    since = max((i for i in range(index) if tokens[i].kind in LOCATED), default=-1)
    if any_has(tokens[since + 1 : index], "avoid"):
        return "avoid"
    if role == "to":
        return "goal" if _only_goes(tokens) and not at(tokens, lead).has("yes") else "to"
    if role == "" and since >= 0 and lead == since and tokens[since].role in ("avoid", "via", "except"):
        return tokens[since].role
    if role == "via" or (role == "at" and _describes_cargo(tokens, lead)):
        return role
    return _role_by_verb(tokens, index) or role


def _only_goes(tokens: Sequence[Token]) -> bool:
    goes = any("go" in token.senses and not token.senses & {"take", "put"} for token in tokens)
    return goes and len(of_kind(tokens, *LOCATED)) == 1 and not any_has(tokens, "cargo", "with")


def _describes_cargo(tokens: Sequence[Token], lead: int) -> bool:
    """ "Put the bale in aisle 2 on the truck" says where the bale is, if another place follows."""
    cargo = at(tokens, skipping(tokens, lead - 1, -1, "relative", "copula", "filler"))
    kinds = {token.kind for token in of_kind(tokens[lead:], *LOCATED)}
    return (cargo.has("cargo") or "whole" in cargo.senses) and (len(kinds) > 1 or tokens[lead].has("of"))


def _role_by_verb(tokens: Sequence[Token], index: int) -> Role:
    if at(tokens, skipping(tokens, index + 1, 1, "copula")).has("wants") and not at(tokens, index + 2).has("to"):
        return "to"
    others = [
        token
        for token in of_kind(tokens, *LOCATED)
        if token.kind != tokens[index].kind or (token.kind == "place" and token is not tokens[index])
    ]
    for token in (*reversed(tokens[:index]), at(tokens, index + 1)):
        if token.kind in LOCATED and token.role in ("from", "to"):
            on = at(tokens, skipping(tokens, index - 1, -1, *_BEFORE_A_NAME)).has("at")
            return "to" if on and token.role == "from" and token.kind != tokens[index].kind else ""
        if "put" in token.senses and ("go" not in token.senses or any_has(tokens, "cargo", "it")):
            direct = not at(tokens, skipping(tokens, index - 1, -1, *_BEFORE_A_NAME)).has("at")
            return "" if direct and others else "to"
        if "collect" in token.senses and "go" not in token.senses:
            return "from"
    return ""
