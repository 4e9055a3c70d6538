"""Decides whether a sentence is a stop, and for which robots. In doubt it is one, and for every robot."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from agents.language.parser.clauses import Clause, matters
from agents.language.parser.tokens import Token, any_has, at, of_kind, skipping
from robots.site.model import Site

BESIDE_A_WEAK_WORD = (
    *("halt", "cancel", "wait", "filler", "please", "now", "determiner", "all", "it", "this", "you", "possessive"),
    *("at", "of", "from", "to", "have", "work", "person", "there", "can", "wish", "for"),
)
_OPENS = ("filler", "please", "now", "no", "wait", "greeting", "all", "you")
_ANOTHER_MEANING = ("deed", "noun", "cargo", "speech", "battery", "shift", "status", "skills", "with", "reassure")


def stopped(clauses: Sequence[Clause], site: Site) -> tuple[str, ...] | None:
    return _stopping(clauses, [index for index in range(len(clauses)) if _calls_a_stop(clauses, index)], site)


def stopped_in_doubt(clauses: Sequence[Clause], site: Site) -> tuple[str, ...] | None:
    """For a sentence that is no order: a weak word that heads a clause stops, whatever else was not understood."""
    return _stopping(clauses, [index for index, clause in enumerate(clauses) if _heads(clause) is not None], site)


def _stopping(clauses: Sequence[Clause], calls: Sequence[int], site: Site) -> tuple[str, ...] | None:
    if not calls:
        return None
    each = [_targets(clauses, index, site) for index in calls]
    # "Stop! Stop the forklift!" begins with a stop that names nobody, and that one is for every robot.
    if None in each:
        return tuple(site.robots)
    return tuple(robot for robot in site.robots if any(robot in targets for targets in each if targets))


def _calls_a_stop(clauses: Sequence[Clause], index: int) -> bool:
    clause = clauses[index]
    if clause.has("stopped") and clause.has("wish", "please") and clause.mood not in ("question", "negated"):
        return True
    heard = clause.tokens[0].has("stopped") and at(clause.tokens, 1).has("determiner") and not clause.asks
    if heard and at(clause.tokens, 2).kind == "robot":  # speech recognition writes "stopped the" for "stop the"
        return True
    if clause.has("stop"):
        return any(token.has("stop") and _is_a_call(clauses, index, i) for i, token in enumerate(clause.tokens))
    if _forbids_moving(clause) or (index == len(clauses) - 1 and _leads_nowhere(clause)):
        return True
    if clause.mood in ("question", "negated"):
        return False
    if _warns(clause) or _cries_wait(clauses, clause):
        return not any(_orders_something(other) for other in clauses if not other.has("peril", "halt", "wait"))
    if not clause.has("halt", "cancel", "wait"):
        return False
    alone = all(token.kind in ("robot", "zone") or token.has(*BESIDE_A_WEAK_WORD) for token in clause.tokens)
    if not (alone or _halts_a_robot(clause) or _has_no_other_use(clause)):
        return False
    others = [other for other in clauses if other is not clause]
    if any(other.has("stop") for other in others):
        return False
    named = bool(clause.robots) or clause.has("all") or any(o.robots and _only_names(o) for o in others)
    ordering = any(_orders_something(other) and not other.has("halt") for other in others)
    if clause.has("halt"):
        return bool(clause.robots) or clause.has("all") or not (ordering or any(o.has("no", "cancel") for o in others))
    declines = any(other.has("no", "not") for other in others)
    return named and not ordering and not declines


def calls_back(clauses: Sequence[Clause], tokens: Sequence[Token], *, just_sent: bool) -> bool:
    """With no card and no question to decline, "wait!" and "no no no" can only be meant for the robots."""
    if any(clause.mood == "question" or (_orders_something(clause) and not clause.has("wait")) for clause in clauses):
        return False
    if any(clause.values for clause in clauses if clause.mood == "order"):
        return False
    words = [token for clause in clauses for token in clause.tokens]
    exclaimed, noes = any(token.text == "!" for token in tokens), sum(token.has("no") for token in words)
    opening = words[: skipping(words, 0, 1, "filler", "please", "no", "correction") + 1]
    urgent = just_sent or exclaimed or any_has(words, "halt", "person", "someone", "blocked")
    cried = noes > 0 and noes + exclaimed + just_sent > 2 - just_sent
    return cried or (urgent and any_has(opening, "wait", "cancel", "halt") and not any_has(opening, "to"))


def _warns(clause: Clause) -> bool:
    """ "It is going to hit the rack" leaves no time for a second sentence."""
    return clause.has("peril") and not (clause.has("not") or clause.linked("if", "or", "so") or clause.asks)


def _cries_wait(clauses: Sequence[Clause], clause: Clause) -> bool:
    """ "Wait wait", with no correction after it."""
    words = [token for each in clauses for token in each.tokens]
    twice = any(one.has("wait") and one.text == other.text for one, other in pairwise(words))
    corrects = any(token.is_value or token.has("option", "correction", "opposite", "not", "no") for token in words)
    return twice and clause.has("wait") and not corrects


def _heads(clause: Clause) -> int | None:
    """Where a weak word opens the clause, unless the rest gives it another meaning: "hold the door"."""
    tokens = clause.tokens
    start = next((i for i, t in enumerate(tokens) if t.has("halt") or not (t.kind == "robot" or t.has(*_OPENS))), 0)
    word, rest = tokens[start], tokens[start + 1 :]
    if not word.has("halt") or word.has("to", "inflected") or clause.asks or clause.mood in ("question", "negated"):
        return None
    whom = at(rest, skipping(rest, 0, 1, "determiner"))
    thing = whom.plain and not whom.has("unseen") and whom is not at(rest, 0)
    return None if thing or any_has(rest, *_ANOTHER_MEANING) else start


def _has_no_other_use(clause: Clause) -> bool:
    start = _heads(clause)
    return start is not None and not _orders_something(replace(clause, tokens=clause.tokens[start + 1 :], mood="order"))


def _forbids_moving(clause: Clause) -> bool:
    """ "Don't let anything move", "nothing should be moving": no direction and no place, so any movement at all."""
    rest = [token for token in clause.tokens if not token.has("moving")]
    denied = any_has(rest, "not") or (at(rest, 0).has("no") and at(rest, 1).has("robot"))
    if clause.mood == "question" or not clause.has("moving") or not denied or any_has(rest, "fails"):
        return False
    things = any(token.plain and at(rest, i - 1).has("determiner", "to") for i, token in enumerate(rest))
    return not (things or any(map(matters, rest)) or (clause.mood == "statement" and any(t.plain for t in rest)))


def _leads_nowhere(clause: Clause) -> bool:
    """Portuguese "para" is also "to", but not at the very end, nor in "para essa coisa"."""
    words = [i for i, token in enumerate(clause.tokens) if token.has("halt") and token.has("to")]
    ends = any(at(clause.tokens, index + 1).has("edge", "this") for index in words)
    return ends and clause.mood in ("order", "aside") and not (clause.has("not", "verb") or clause.values)


def _halts_a_robot(clause: Clause) -> bool:
    """ "Hold the forklift" may go on with any words that order nothing else."""
    tokens = clause.tokens
    start = skipping(tokens, 0, 1, "filler", "please")
    whom = at(tokens, skipping(tokens, start + 1, 1, "determiner", "all"))
    end = next((i for i in range(start + 2, len(tokens)) if tokens[i].has("relative", "person")), None)
    rest = replace(clause, tokens=_unplaced(tokens[start + 1 : end]), mood="order")
    owns = any_has(rest.tokens, "possessive", "noun", "deed", "cargo")
    return at(tokens, start).has("halt") and whom.kind == "robot" and not (owns or _orders_something(rest))


def _unplaced(tokens: Sequence[Token]) -> tuple[Token, ...]:
    """Without the "in aisle 3" that only says where the robot is."""
    return tuple(
        token
        for index, token in enumerate(tokens)
        if not (token.is_value and at(tokens, skipping(tokens, index - 1, -1, "determiner")).has("at"))
    )


def _orders_something(clause: Clause) -> bool:
    asks = any(token.is_value or token.is_verb or token.has("option", "deed") for token in clause.tokens)
    asks &= not at(clause.tokens, skipping(clause.tokens, 0, 1, "determiner")).has("person", "someone")
    return clause.mood == "order" and not clause.bare and asks


def _interrupts_a_question(tokens: Sequence[Token], position: int) -> bool:
    """ "What are you doing stop" has a stop that the question has no use for. "Why did it stop" has not."""
    earlier, before = tokens[:position], at(tokens, position - 1)
    if tokens[position].has("inflected", "stopped"):
        return at(tokens, 0).has("wish")
    if before.has("determiner", "possessive", "copula", "adjective", "to", "wh", "last", "of") or not position:
        return False
    if any_has(earlier, "copula") and not any_has(earlier, "does", "can", "fails"):
        return not any_has(earlier, "able") or at(tokens, position + 1).has("all")
    return not any_has(earlier, "does", "can", "able", "fails", "it", "tell_me") and not of_kind(earlier, "robot")


def _is_a_call(clauses: Sequence[Clause], index: int, position: int) -> bool:
    clause = clauses[index]
    tokens = clause.tokens
    word, before = tokens[position], at(tokens, position - 1)
    after = at(tokens, skipping(tokens, position + 1, 1, "determiner"))
    if clause.mood == "question":
        urges = at(tokens, skipping(tokens, 0, 1, "filler")).has("can") and any_has(
            tokens[:position], "we", "someone", "all"
        )
        defies = any_has(tokens[:position], "why") and any_has(tokens[:position], "refuses")
        return urges or defies or before.has("stop") or _interrupts_a_question(tokens, position)
    if len(tokens) == len(clauses) == 1 and not word.has("stopped"):
        return True
    if not position and after.kind == "robot" and not (after.has("inflected") or clause.asks or word.has("halt")):
        return True
    if word.has("inflected") and (word.text != "stop" or not any_has(tokens, "wish", "have", "filler", "all")):
        return False
    if clause.mood == "statement" and word.has("inflected"):
        return False
    if _denied(tokens[:position]):
        # "It won't stop" is a cry for one; "don't stop" is not.
        return any_has(tokens[:position], "fails") or before.has("stop")
    if before.has("indefinite") and at(tokens, position + 1).has("common") and any_has(tokens[:position], "verb"):
        return False
    if before.has("indefinite", "adjective", "first", "last", "more") or before.kind in ("ordinal", "number"):
        elsewhere = any(of_kind(other.tokens, "place", "cell") for other in clauses)
        return not elsewhere
    if after.has("at", "via") and at(tokens, skipping(tokens, position + 2, 1, "determiner")).kind in ("place", "cell"):
        return bool(clause.has("all"))
    return not _ends_an_order(clauses, index)


def _denied(before: Sequence[Token]) -> bool:
    since = skipping(
        before, len(before) - 1, -1, "filler", "you", "wish", "to", "have", "it", "please", "we", "determiner"
    )
    since -= at(before, since).kind == "robot" and at(before, since - 1).has("have", "wish")
    word = at(before, skipping(before, since, -1, "have", "wish"))
    return word.has("not", "fails") or word.text == "without"


def _ends_an_order(clauses: Sequence[Clause], index: int) -> bool:
    """ "Go to B and stop there" tells the robot where to come to rest."""
    clause = clauses[index]
    if not clause.linked("and", "then") or clause.has("all", "now") or of_kind(clause.tokens, "robot", "zone"):
        return False
    rest = [token for token in clause.tokens if not token.has("stop")]
    quiet = all(token.has("filler", "there", "it", "have", "please", "determiner") for token in rest)
    stays = any(" " in token.text and not token.has("inflected") for token in clause.tokens if token.has("stop"))
    return quiet and any(c.values or stays for c in clauses[:index] if _orders_something(c))


def _only_names(clause: Clause) -> bool:
    quiet = ("filler", "please", "now", "determiner", "you", "greeting", "at", "from", "of", "all", "more", "halt")
    return all(
        token.kind in ("robot", "zone", "number") or token.has(*quiet, "unseen", "wait") for token in clause.tokens
    )


def _targets(clauses: Sequence[Clause], index: int, site: Site) -> set[str] | None:
    """None for every robot."""
    first = last = index
    while first > 0 and _only_names(clauses[first - 1]):
        first -= 1
    while last + 1 < len(clauses) and _continues_the_list(clauses, last + 1):
        last += 1
    tokens: list[Token] = []
    for clause in clauses[first : last + 1]:
        names = of_kind(clause.tokens, "robot", "zone")
        if clause is not clauses[index] and not names and clause.has("unseen", "all"):
            return None
        spares = clause.linked("but") and tokens and any_has(tokens, "all")
        tokens += [Token("", tags=frozenset({"except"}))] * bool(spares) + list(clause.tokens)
    cut = next((i for i, token in enumerate(tokens) if token.has("except")), len(tokens))
    wanted = _named(tokens[:cut], site)
    if wanted is None and clauses[index].has("it") and not any_has(tokens, "all"):
        wanted = _spoken_of(clauses[:index])
    if wanted:
        wanted |= _swept_along(clauses, first, last)
    if cut == len(tokens):
        return wanted
    spared = {robot for token in of_kind(tokens[cut:], "robot") if not token.has("robot") for robot in token.value}
    return ((wanted or set(site.robots)) - spared) or None


def _swept_along(clauses: Sequence[Clause], first: int, last: int) -> set[str]:
    """Robots that are named near a stop and given nothing else to do: "bring the forklift and the drone to a halt"."""
    swept: set[str] = set()
    for index, clause in enumerate(clauses):
        listed = index == first - 1 and clause.tokens[-1].kind == "robot" and not clause.values
        idle = not clause.values and not any(token.is_verb for token in clause.tokens)
        if not first <= index <= last and clause.mood == "order" and (listed or idle):
            swept.update(robot for token in clause.robots for robot in token.value)
    return swept


def _continues_the_list(clauses: Sequence[Clause], index: int) -> bool:
    clause = clauses[index]
    if clause.has("except") and not any(matters(token) for token in clause.tokens):
        return True
    following = clauses[index + 1] if index + 1 < len(clauses) else None
    addressed = following is not None and following.linked("comma") and following.mood == "order" and not following.bare
    return _only_names(clause) and not (addressed and clause.linked("period", "then"))


def _spoken_of(earlier: Sequence[Clause]) -> set[str] | None:
    named = [token for clause in earlier for token in clause.robots]
    return set(named[0].value) or None if len(named) == 1 else None


def _named(tokens: Sequence[Token], site: Site) -> set[str] | None:
    robots = [token for token in of_kind(tokens, "robot") if not token.has("robot")]
    zones = {robot for token in of_kind(tokens, "zone") for robot in site.robots_in(token.value)}
    if of_kind(tokens, "number") or not all(token.value for token in robots):
        return None
    for index, token in enumerate(tokens):
        following = at(tokens, skipping(tokens, index + 1, 1, "determiner", "of", "from", "number_word"))
        if token.has("all") and (following.kind != "robot" or following.has("robot")) and not zones:
            return None
    named = {robot for token in robots for robot in token.value}
    within = any(
        t.kind == "zone" and at(tokens, skipping(tokens, i - 1, -1, "determiner")).has("at", "from")
        for i, t in enumerate(tokens)
    )
    return (named & zones if within and named & zones else named | zones) or None
