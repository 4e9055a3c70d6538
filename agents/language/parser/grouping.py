"""Groups clauses into the steps of an order, by the split whose readings cost least in total."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from agents.language.parser.clauses import Clause
from agents.language.parser.reading import ClauseReader, ClauseReading
from agents.language.parser.tokens import Token, any_has, of_kind

_LONGEST_RUN = 8


@dataclass(frozen=True)
class Group:
    clauses: tuple[Clause, ...]
    reading: ClauseReading
    named: tuple[Token, ...]
    """The robots that it names, or that the step before it did."""


def grouped(
    clauses: Sequence[Clause], mentioned: Sequence[Token], likely: Sequence[str], reader: ClauseReader
) -> list[Group]:
    """`mentioned` are the tokens of the statements around the order, and `likely` the robots meant if none is named."""
    best: list[tuple[float, list[Group]]] = [(0.0, [])]
    for end in range(1, len(clauses) + 1):
        options = []
        for start in range(end):
            run = tuple(clauses[start:end])
            too_long = end - start > _LONGEST_RUN and not (start == 0 and end == len(clauses))
            if too_long or (len(run) > 1 and not _one_subject(run)):
                continue
            cost, groups = best[start]
            group = _group(run, groups[-1] if groups else None, clauses, mentioned, likely, reader)
            options.append((cost + group.reading.cost + _strain(run, groups), [*groups, group]))
        best.append(min(options, key=lambda option: option[0]))
    return best[-1][1]


def _one_subject(run: Sequence[Clause]) -> bool:
    """Different robots share a step only where they are listed together."""
    naming = [index for index, clause in enumerate(run) if clause.robots]
    if len({token.value for index in naming for token in run[index].robots}) < 2:
        return True
    ordering = [index for index in naming if not run[index].bare]
    listed = all(
        not any(token.has("verb", "wish") or token.plain for token in run[i].tokens)
        for i in naming[1:]
        if i not in ordering
    )
    if not listed or (ordering and ordering[0] > naming[0] and run[ordering[0]].tokens[0].kind != "robot"):
        return False
    between = range(naming[0], naming[-1] + 1)
    return (
        len(ordering) <= 1
        and all(index in naming for index in between)
        and not any(run[i].linked("then", "period") for i in between[1:])
    )


def _strain(run: Sequence[Clause], earlier: Sequence[Group]) -> float:
    """A name belongs to what follows it, and "put it on the truck" to the step that picked it up."""
    strain = 0.1 * (len(run) > 1 and run[-1].bare) + 0.05 * sum(clause.linked("period") for clause in run[1:])
    hands_on = run[0].has("it") and any(token.senses & {"put", "take"} for token in run[0].tokens)
    if earlier and hands_on and any(t.senses & {"collect", "take"} and t.is_verb for t in earlier[-1].reading.tokens):
        strain += 50
    # "A bale from aisle 3, needs to go on the truck" has its subject in the clause before.
    headless = run[0].linked("comma") and not run[0].robots and run[0].tokens[0].has("inflected")
    return strain + 5 * bool(
        earlier and headless and run[0].tokens[0].has("wish", "verb") and not run[0].linked("then")
    )


def _group(
    run: tuple[Clause, ...],
    previous: Group | None,
    clauses: Sequence[Clause],
    mentioned: Sequence[Token],
    likely: Sequence[str],
    reader: ClauseReader,
) -> Group:
    named = _subjects(run, previous, clauses, mentioned)
    robots = [robot for token in named for robot in token.value] or likely
    readings = [reader.read(run, robots)]
    tokens = [token for clause in run for token in clause.tokens]
    if (previous and previous.reading.skill and not readings[0].complete) or readings[0].unexplained:
        readings += [reader.read(run, robots, lent) for lent in _lent(tokens, previous)]
    refers = any_has(tokens, "it", "there", "refers", "cargo") or any_has(mentioned, "cargo", "wants")
    refers |= bool(of_kind(mentioned, "text"))
    usable = [
        token
        for token in mentioned
        if token.kind in ("place", "stranger", "index", "cell", "text") or token.has("cargo", "noun")
    ]
    if usable and refers and not readings[0].complete:
        readings.append(_with_mentions(reader.read(run, robots, usable), usable))
    best = min(readings, key=lambda reading: reading.cost)
    able = best.skill is None or any(best.skill.name in reader.site.robots[robot].skills for robot in robots)
    if not able and named and set(named) <= set(mentioned) and best.args and not any_has(tokens, "it", "you"):
        return _group(run, None, clauses, [t for t in mentioned if t not in named], likely, reader)
    return Group(run, best, named)


def _lent(tokens: Sequence[Token], previous: Group | None) -> list[list[Token]]:
    """ "Load aisle 1 pile 2, then pile 3" borrows the verb and the aisle from the step before."""
    if previous is None or previous.reading.skill is None:
        return []
    indexes = of_kind(previous.reading.tokens, "index") if of_kind(tokens, "index") else []
    if any(token.is_verb and not token.has("option") for token in tokens):
        return [indexes] if indexes else []
    options = [token for token in previous.reading.tokens if token.has("option") and of_kind(tokens, "quantity")]
    return [[*previous.reading.matched, *indexes, *options]]


def _with_mentions(reading: ClauseReading, usable: Sequence[Token]) -> ClauseReading:
    """Of several places that were only mentioned, none is picked at a guess."""
    given = [str(value) for value in reading.args.values()]
    spare = [token for token in of_kind(usable, "place") if token.value not in given]
    return replace(reading, cost=reading.cost + 100) if spare else reading


def _subjects(
    run: Sequence[Clause], previous: Group | None, clauses: Sequence[Clause], mentioned: Sequence[Token]
) -> tuple[Token, ...]:
    if own := [token for clause in run for token in clause.robots]:
        return tuple(own)
    if previous and previous.named:
        return previous.named
    later = [clause.robots for clause in clauses if clause.robots and clause.sentence == run[0].sentence]
    told = of_kind(mentioned, "robot")
    return tuple(later[0] if later else told if len({token.value for token in told}) == 1 else ())
