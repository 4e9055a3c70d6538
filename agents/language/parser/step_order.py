"""Prepares an order's clauses: the roles of its places, what it must avoid, and the order of its steps."""

from collections.abc import Sequence
from dataclasses import replace

from agents.language.parser.clauses import Clause
from agents.language.parser.roles import with_roles, with_strangers
from agents.language.parser.tokens import LOCATED, Token, any_has, at, joined, of_kind, skipping

_CARRIED_ON = ("avoid", "via", "except", "to", "goal")


def prepared(clauses: Sequence[Clause]) -> list[Clause]:
    done: list[Clause] = []
    for clause in clauses:
        clause = _constraint(_exception(_carried(clause, done), done), done)
        tokens = with_roles(with_strangers(_purposes(_objects(_without_origin(clause.tokens)))))
        clause = _continued(replace(clause, tokens=tuple(tokens)), done[-1] if done else None)
        if done and _collects_there(clause):
            done[-1] = _as_source(done[-1])
        done.append(clause)
    return done


def _carried(clause: Clause, earlier: Sequence[Clause]) -> Clause:
    """In "courier 1 can run it to the stand" the "it" is no robot, so it is carried."""
    told = [c for c in earlier if c.mood == "statement"]
    goods = any(c.has("cargo") for c in told) and not any(c.robots for c in told)
    tokens = list(clause.tokens)
    for index, token in enumerate(tokens):
        if (
            token.has("yes")
            and of_kind(tokens[index:], "place")
            and "it" in token.text.split()
            and at(tokens, index + 1).has("to", "refers")
        ):
            senses, tags = ({"take"}, {"skill", "verb"}) if goods else ({"take", "go"}, {"skill", "verb", "it"})
            tokens[index] = replace(token, senses=frozenset(senses), tags=frozenset(tags))
        moves_it = (
            "take" in token.senses
            and at(tokens, index + 1).has("it", "this")
            and not at(tokens, index + 1).has("you")
            and of_kind(tokens[index:], "place")
        )
        if moves_it and (goods or of_kind(tokens[:index], "robot")) and not any("charger" in t.senses for t in tokens):
            tokens[index] = replace(token, senses=token.senses - {"go"})
    return replace(clause, tokens=tuple(tokens))


def _exception(clause: Clause, earlier: Sequence[Clause]) -> Clause:
    """ "Every checkpoint but A"."""
    first = at(clause.tokens, skipping(clause.tokens, 0, 1, "determiner", "for"))
    if (
        clause.linked("but")
        and first.kind == "place"
        and earlier
        and earlier[-1].has("all")
        and not clause.has("first", "last")
    ):
        return replace(clause, tokens=(_avoid(first, "except"), *clause.tokens))
    return clause


def _without_origin(tokens: Sequence[Token]) -> Sequence[Token]:
    """ "Move courier 1 from the pharmacy to the bookshop" moves the robot and no goods, from wherever it is."""
    verbs = [index for index, token in enumerate(tokens) if token.is_verb]
    if len(verbs) != 1 or "go" not in tokens[verbs[0]].senses or any_has(tokens, "cargo", "with", "it", "avoid"):
        return tokens
    whom = skipping(tokens, verbs[0] + 1, 1, "determiner")
    origin = skipping(tokens, whom + 2, 1, "determiner", "place_word")
    moved = at(tokens, whom).kind == "robot" and at(tokens, whom + 1).has("from")
    if moved and at(tokens, origin).kind in ("place", "cell") and at(tokens, origin + 1).has("to"):
        return (*tokens[: whom + 1], *tokens[origin + 1 :])
    return tokens


def _objects(tokens: Sequence[Token]) -> list[Token]:
    """To take a robot somewhere is to send it; a noun after an article is no verb."""
    tokens = list(tokens)
    for index, token in enumerate(tokens):
        target = at(tokens, skipping(tokens, index + 1, 1, "determiner", "any", "all", "free"))
        if token.senses & {"take", "put"} and (
            target.kind == "robot"
            or target.has("you", "asked_about")
            or (target.has("this") and not of_kind(tokens[:index], "robot"))
        ):
            tokens[index] = replace(token, senses=token.senses - {"take", "collect", "put"} | {"go"}).tagged(
                *["filler"] * (" " not in token.text)
            )
        elif token.has("deed") and at(tokens, index - 1).has("determiner", "of") and any_has(tokens[:index], "verb"):
            tokens[index] = token.untagged("deed").tagged("common")
    return tokens


def _purposes(tokens: Sequence[Token]) -> list[Token]:
    """ "For the visitors" and "to help a customer" say why, and change nothing."""
    tokens = list(tokens)
    for index, token in enumerate(tokens):
        said = any(earlier.is_value or earlier.is_verb for earlier in tokens[:index])
        infinitive = token.has("to") and at(tokens, index + 1).plain and any(t.is_value for t in tokens[:index])
        infinitive &= not at(tokens, index + 2).has("edge") or at(tokens, index + 1).has("common")
        if not ((token.has("for") and said) or infinitive):
            continue
        for later in range(index + 1, len(tokens)):
            if tokens[later].kind != "word" or tokens[later].has("to", "from", "deed", "delay", "not"):
                break
            tokens[later] = tokens[later].tagged("filler")
    return tokens


def _constraint(clause: Clause, earlier: Sequence[Clause]) -> Clause:
    """A negation that shapes a route, and forbids no order: "never re-enter a cell", "don't cross (2,4)"."""
    tokens = list(clause.tokens)
    denial = next((i for i, token in enumerate(tokens) if token.has("not", "no", "avoid")), None)
    again = next((i for i, token in enumerate(tokens) if token.has("revisit", "once_only")), None)
    if again is not None and (tokens[again].has("once_only") or (denial is not None and denial < again)):
        start = denial if denial is not None and denial < again else again
        while (
            tokens[again].has("once_only")
            and start > 0
            and not tokens[start - 1].is_value
            and _of_cells(tokens[start - 1])
        ):
            start -= 1
        end = next(
            (i for i in range(start + 1, len(tokens)) if tokens[i].is_value or (i > again and tokens[i].has("avoid"))),
            len(tokens),
        )
        if end > again:
            flag = replace(joined(tokens[start:end], "word", None), senses=frozenset({"no_revisit"})).tagged("skill")
            return replace(clause, tokens=(*tokens[:start], flag, *tokens[end:]), mood="order")
    places = of_kind(tokens, "cell", "place")
    if places and clause.mood == "statement" and clause.has("blocked") and not clause.robots:
        if of_kind(tokens, "cell"):
            return replace(clause, tokens=(_avoid(places[0]), *places), mood="order")
        return clause
    if places and denial is not None and tokens[denial].has("not") and denial < tokens.index(places[0]):
        routed = any(other.mood == "order" and not other.bare for other in earlier) or clause.mood == "order"
        through = any_has(tokens[denial:], "via", "tread") or bool(of_kind(tokens, "cell"))
        everywhere = any(other.has("all") for other in earlier)
        if everywhere and not through:
            return replace(clause, tokens=(_avoid(places[0], "except"), *places), mood="order")
        if through and (routed or clause.has("via", "tread")):
            return replace(
                clause, tokens=(*tokens[:denial], _avoid(places[0]), *tokens[tokens.index(places[0]) :]), mood="order"
            )
    if denial is not None and tokens[denial].has("avoid") and places and denial < tokens.index(places[-1]):
        until = next(i for i in range(denial, len(tokens)) if tokens[i] in places)
        return replace(clause, tokens=(*tokens[: denial + 1], *tokens[until:]))
    return clause


def _of_cells(token: Token) -> bool:
    return token.has("place_word", "all", "tread", "determiner", "inflected", "filler") and not token.has("checkpoints")


def _avoid(place: Token, tag: str = "avoid") -> Token:
    return Token("", place.start, place.start, tags=frozenset({tag}))


def _continued(clause: Clause, previous: Clause | None) -> Clause:
    """The next item of a list has the role of the one before."""
    first = skipping(clause.tokens, 0, 1, "determiner", "filler")
    item = at(clause.tokens, first)
    if previous is None or item.kind not in LOCATED or item.role or clause.linked("period", "but"):
        return clause
    if any_has(clause.tokens[:first], "instead"):
        return clause
    last = at(of_kind(previous.tokens, *LOCATED)[::-1], 0)
    if (
        last.role not in _CARRIED_ON
        or item.kind == "index"
        or (clause.linked("then") and last.role not in ("to", "goal"))
    ):
        return clause
    listed = replace(item, role=last.role)
    # The "not" of "don't cross (6,1) or (6,2)" has become the role, and forbids nothing more.
    mood = previous.mood if clause.mood == "negated" and not clause.has("not") else clause.mood
    return replace(clause, tokens=(*clause.tokens[:first], listed, *clause.tokens[first + 1 :]), mood=mood)


def _collects_there(clause: Clause) -> bool:
    """ "Go to the pharmacy and pick up a parcel" makes the pharmacy the place that it comes from."""
    collects = any("collect" in token.senses and token.is_verb for token in clause.tokens)
    takes = any("take" in token.senses for token in clause.tokens) and clause.has("cargo")
    from_there = any(
        token.has("from") and at(clause.tokens, i + 1).has("there") for i, token in enumerate(clause.tokens)
    )
    sources = [token for token in of_kind(clause.tokens, *LOCATED) if token.role in ("from", "at")]
    sourced = len(sources) > 1 or any(token.kind != "index" for token in sources)
    return clause.mood == "order" and (collects or takes or from_there) and not sourced


def _as_source(clause: Clause) -> Clause:
    if clause.has("cargo") or not any("go" in token.senses for token in clause.tokens):
        return clause
    return replace(
        clause, tokens=tuple(replace(t, role="from") if t.role in ("goal", "to") else t for t in clause.tokens)
    )


def in_sequence(clauses: Sequence[Clause]) -> list[Clause]:
    """The clauses in the order of their doing, which "before", "after", "first" and "last" can turn round."""
    done: list[Clause] = []
    waiting: list[Clause] = []
    moved: int | None = None
    for clause in clauses:
        if done and done[-1].linked("after", "when"):
            clause = _then(clause)
        steps = [index for index, other in enumerate(done) if not other.bare and other.sentence == clause.sentence]
        if clause.bare:
            done.append(clause)
        elif clause.linked("before") and (not steps or clause.linked("then", "and", "but")):
            waiting.append(_then(clause))
        elif steps and (_comes_earlier(clause) or clause.has("earlier")):
            # In "B after C after A" each goes before the one that was named just before it.
            place = moved if moved is not None and clause.link == {"after"} else steps[-1]
            done[place:], moved = [_then(clause), *map(_then, done[place:])], place
        else:
            done += [_then(clause) if clause.linked("before", "after") or waiting else clause, *waiting]
            waiting, moved = [], None
    return _ranked(done + waiting)


def _comes_earlier(clause: Clause) -> bool:
    """ "… after B", "… once you have been to B"."""
    past = clause.linked("after") or (clause.linked("when") and bool(of_kind(clause.tokens, "place", "cell")))
    return past and not clause.linked("then", "and")


def _then(clause: Clause) -> Clause:
    return replace(clause, link=clause.link | {"then"})


def _ranked(clauses: list[Clause]) -> list[Clause]:
    lead = next((index for index, clause in enumerate(clauses) if not clause.bare), 0)
    ranks = [_rank(clause) for clause in clauses[lead:]]
    if not any(ranks):
        return clauses
    placed = [clause for clause, rank in zip(clauses[lead:], ranks, strict=True) if not rank]
    for rank, clause in sorted(
        ((r, c) for r, c in zip(ranks, clauses[lead:], strict=True) if r), key=lambda pair: pair[0]
    ):
        tokens = tuple(
            token.tagged("filler", "ranked") if token.kind == "ordinal" or token.has("first", "last") else token
            for token in clause.tokens
        )
        placed.insert(rank - 1, _then(replace(clause, tokens=tokens)))
    return clauses[:lead] + placed


def _rank(clause: Clause) -> int:
    if clause.bare or (clause.linked("then") and clause.has("first")):
        return 0
    if clause.has("last"):
        return 1000
    ordinals = of_kind(clause.tokens, "ordinal")
    return 1 if clause.has("first") else int(ordinals[0].value) if len(ordinals) == 1 and len(clause.values) > 1 else 0
