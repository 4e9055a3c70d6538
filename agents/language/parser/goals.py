"""Reads orders for the whole fleet, corrections to them, and questions about the running goal."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from agents.dispatch.goals import GoalProgress
from agents.language.meaning import (
    Answer,
    DialogueContext,
    Exchange,
    No,
    Order,
    ParseResult,
    ResumeOrder,
    Unclear,
    Unsupported,
)
from agents.language.parser.goal_phrases import amended_bales, amended_deliveries, bales_of, legs_of
from agents.language.parser.goal_words import spell
from agents.language.parser.lexicon import Lexicon
from agents.language.parser.orders import unknown_robot
from agents.language.parser.partial_goals import Bales, Deliveries, Wish, settle, zones_with
from agents.language.parser.reading import ClauseReader
from agents.language.parser.route_words import OTHER, Spelling
from agents.language.parser.storage import storage_in
from agents.language.parser.tokens import Token, as_written, of_kind
from agents.safety.card_text import span
from agents.safety.envelope import Goal
from robots.core.message import Message, msg
from robots.site.model import Site

MOST_LISTED = 6
# The letters are those of `goal_words`.
_CREW = re.compile(r"&?(?:[!+]&?)*[wmn]?\*?R\+?&?")
_ZONE = re.compile("[@f]?Z")
_PLAINLY_A_GOAL = re.compile(r"[!&]*(?:[KDMC]\*?N_?X|E\*?a|[LU]N_?b[f@t]a)[^p?n]*")
_WITHDRAWN = msg("The goal that was waiting is withdrawn. Please give it again, in full.")
_AN_ORDER_OF_ITS_OWN = msg(
    "A delivery takes one parcel. Ask for several in a sentence of their own, with no other step."
)


def with_goals(
    reader: ClauseReader, situation: DialogueContext, otherwise: Callable[[DialogueContext], ParseResult]
) -> ParseResult:
    """`otherwise` reads every sentence that is not about a goal."""
    said = spell(reader.text, reader.book.lexicon)
    if understood := _about_the_goal(said, situation) or _ordered(said, reader, situation):
        return understood
    understood = otherwise(situation)
    if _loses_a_count(said, understood):
        return ParseResult(Unclear(_AN_ORDER_OF_ITS_OWN), sure=False)
    if situation.goal is None or isinstance(understood.meaning, Answer | No):
        return understood
    # A goal's card lists a first assignment, which must never be amended into an order for those robots.
    alone = otherwise(replace(situation, card=None, goal=None, history=()))
    unnamed = isinstance(alone.meaning, Order) and not of_kind(said.tokens, "robot") and "!" in said.letters
    lost = isinstance(alone.meaning, Answer) or (isinstance(alone.meaning, Unclear) and alone.meaning.note is None)
    return ParseResult(Unclear(_WITHDRAWN), sure=alone.sure) if lost or unnamed else alone


def _loses_a_count(said: Spelling, understood: ParseResult) -> bool:
    if not isinstance(understood.meaning, Order):
        return False
    parcels = sum(said.tokens[match.start()].value for match in re.finditer("N_?X", said.letters))
    return 0 < sum(action.skill == "deliver" for action in understood.meaning.actions) < parcels


def crew_to_stop(text: str, lexicon: Lexicon, situation: DialogueContext, *, stopping: bool) -> tuple[str, ...]:
    """`stopping`: the words are a stop anyway, which is narrowed to the crew only if they say nothing else."""
    running = [goal for goal in situation.goals if goal.is_under_way]
    said = spell(text, lexicon) if running else Spelling(())
    # Portuguese "para" is both "to" and "stop".
    if not re.fullmatch(
        r"[!&]*[St]\*?G(?:[@f]?Z)?" if stopping or said.letters == "tG" else r"(?:[^n?]*&|!*)S\*?G.*", said.letters
    ):
        return ()
    zones = {token.value for token in of_kind(said.tokens, "zone")}
    return tuple(robot for goal in running if not zones or goal.zone in zones for robot in goal.crew)


def examples(site: Site) -> list[Message]:
    """With the site's own names."""
    found: list[Message] = []
    for zone in zones_with("deliver", site)[:1]:
        if len(places := [place for place in zone.places if place not in zone.chargers]) > 1:
            found.append(msg("take three parcels from {source} to {target}", source=places[0], target=places[-1]))
    if any(storage_in(zone) for zone in zones_with("load", site)):
        found.append(msg("clear aisle 1 onto the truck"))
    found += [job.title for zone in site.zones.values() if zone.layout for job in zone.layout.jobs]
    return found and [*found, msg("how is the goal going?"), msg("stop the goal"), msg("finish the goal")]


def _about_the_goal(said: Spelling, situation: DialogueContext) -> ParseResult | None:
    letters = _ZONE.sub("", said.letters)
    zones = {token.value for token in of_kind(said.tokens, "zone")}
    goals = [goal for goal in situation.goals if not zones or goal.zone in zones]
    running = [goal for goal in goals if goal.is_under_way]
    left = {
        goal.zone: [job for other in goals if other.zone == goal.zone for job in other.suspended]
        for goal in goals
        if goal.suspended
    }
    asks_zone = bool(situation.history) and situation.history[-1].understood.note == "finish"
    if re.fullmatch(r"[!&]*F[f*]*G", letters) or (asks_zone and zones and not letters):
        if len(left) > 1:
            return ParseResult(Unclear(msg("In which zone: {zones}?", zones=list(left))), note="finish")
        if left:
            (jobs,) = left.values()
            robots = dict.fromkeys(robot for own in {job.robots for job in jobs} for robot in own)
            return ParseResult(ResumeOrder(tuple(sorted(robots)), tuple(job.id for job in jobs)))
        lines = (msg("No goal has been left unfinished."), *(line for goal in running for line in progress_lines(goal)))
        return ParseResult(Unsupported(lines) if situation.card else Answer(lines))
    if re.fullmatch("[_!&]*n[SF]G", letters) and not situation.card:
        return ParseResult(Answer((msg("All right. Nothing will be done."),)))
    if re.fullmatch(r"[!&]*S\*?G", letters):
        return ParseResult(No() if situation.card else Answer((msg("No goal is under way."),)))
    if re.fullmatch(r"[Hf@*]*G[HF?]*", letters) and re.search("[H?]", letters):
        told = [line for goal in running or goals for line in progress_lines(goal)]
        laden = [job.robot for jobs in left.values() for job in jobs if job.has_load]
        told += [msg("{robot} still has its load: say “finish the goal”.", robot=robot) for robot in laden]
        told += [
            msg("{count} left in {zone}: say “finish the goal”.", count=len(jobs), zone=zone)
            for zone, jobs in left.items()
        ]
        return ParseResult(Answer((*[msg("No goal is under way.")] * (not running), *told)))
    return None


def progress_lines(goal: GoalProgress) -> Iterator[Message]:
    counts = {"goal": goal.title, "done": goal.done, "total": goal.total}
    if not goal.is_under_way:
        yield msg("The last one ended with {done} of {total} tasks done: {goal}.", **counts)
        return
    yield msg("{done} of {total} tasks are done after {time}: {goal}.", **counts, time=span(goal.elapsed_s))
    busy = [
        msg("{robot} waits for {other}.", robot=robot, other=goal.waiting[robot])
        if robot in goal.waiting
        else msg("{robot}: {title}", robot=robot, title=task)
        for robot, task in sorted(goal.crew.items(), key=lambda item: item[0] not in goal.waiting)
        if task or robot in goal.waiting
    ]
    yield from busy[:MOST_LISTED]
    if busy[MOST_LISTED:]:
        yield msg("and {count} more", count=len(busy) - MOST_LISTED)


def _ordered(said: Spelling, reader: ClauseReader, situation: DialogueContext) -> ParseResult | None:
    crews, zones = list(_CREW.finditer(said.letters)), {token.value for token in of_kind(said.tokens, "zone")}
    if len(crews) > 1 or len(zones) > 1 or any(type(n.value) is not int for n in of_kind(said.tokens, "number")):
        return None
    rest = _without(_without(said, _CREW), _ZONE)
    named, how = next(iter(of_kind(said.tokens, "robot")), None), crews[0][0] if crews else ""
    one_robot = named is not None and len(named.value) == 1 and not re.search("[mn]", how)
    wish: Wish | Goal | None = _fresh(rest, reader.site, crewed=bool(how) and "w" not in how)
    if one_robot and isinstance(wish, Deliveries) and not re.search("X|Nx", rest.letters):
        wish = None
    if wish is None and not (named and not re.search("[wmn!+]", how) and re.search("[PaN]", rest.letters)):
        wish = _corrected(rest, situation, changes=bool(named or zones))
    if wish is None:
        if one_robot or (named and not named.value):
            return None
        if situation.goal and re.fullmatch("[!&]*P(?:&P)*", said.letters) and (last := _open_turn(situation)):
            question = msg("Are they picked up there, or do they go there? Say it with “from” or “to”.")
            return ParseResult(Unclear(question), note=last.understood.note)
        return _strange_words(rest, reader)
    if named and not named.value:
        return ParseResult(unknown_robot(as_written([named], reader.text), reader))
    crew = _crew(wish.robots, named, how, reader.site) if named else wish.robots
    if named and not crew and not named.has("robot"):
        return ParseResult(Unclear(_WITHDRAWN))
    if isinstance(wish, Goal):
        return ParseResult(replace(wish, robots=crew))
    wish = replace(wish, robots=crew, zone=next(iter(zones), wish.zone))
    return ParseResult(settle(wish, reader.site, situation), note=wish)


def crew_named(said: Spelling, reader: ClauseReader) -> tuple[str, ...] | Unclear | Unsupported:
    """Empty for any robot."""
    crew: tuple[str, ...] = ()
    for match in _CREW.finditer(said.letters):
        named = said.within(match, "R")[0]
        if not named.value:
            return unknown_robot(as_written([named], reader.text), reader)
        how = match[0] + "m" * said.letters.endswith(("m", "n"), 0, match.start())
        crew = _crew(crew, named, how + "+" * bool(crew and "w" not in how), reader.site)
        if not crew and not named.has("robot"):
            return Unclear(msg("That leaves no robot to do it."))
    return crew


def _without(said: Spelling, part: re.Pattern[str]) -> Spelling:
    tokens = list(said.tokens)
    for match in reversed(list(part.finditer(said.letters))):
        del tokens[match.start() : match.end()]
    return Spelling(tuple(tokens))


def _fresh(said: Spelling, site: Site, *, crewed: bool) -> Wish | None:
    """Only what asks for more than one task. `crewed`: robots are named, and may be what is to be moved."""
    letters = said.letters
    if "a" in letters or ("T" in letters and "P" not in letters):
        bales = bales_of(said)
        return bales if bales and zones_with(bales.skill, site) else None
    shaped = re.fullmatch("[!&]*(?:[KDMCV]|N?[xX])[KDMCVNPTxXft@*e&]*", letters) and zones_with("deliver", site)
    if not shaped or not (legs := legs_of(said)):
        return None
    first, goods = legs[0], bool(re.search("[xXD]", letters))
    whole = all(leg.sources and leg.targets for leg in legs)
    if not goods and (crewed or not whole or not re.search("[KC]", letters)):
        return None
    several = len(legs) > 1 or len(first.sources) > 1 or len(first.targets) > 1
    counted = first.total not in (None, 1) or ("X" in letters and first.total is None and (not whole or "*" in letters))
    return Deliveries(legs) if (several or counted) and (whole or len(legs) == 1) else None


def _open_turn(situation: DialogueContext) -> Exchange | None:
    last = next((turn for turn in reversed(situation.history) if turn.kind != "answer"), None)
    if last is None or not isinstance(last.understood.note, Deliveries | Bales):
        return None
    is_open = last.understood.meaning == situation.goal or last.kind in ("clarify", "refusal")
    return last if is_open else None


def _corrected(said: Spelling, situation: DialogueContext, *, changes: bool) -> Wish | Goal | None:
    """The waiting goal, or the one that was just asked about or refused, with what these words change."""
    last, card = _open_turn(situation), situation.goal
    wish = last.understood.note if last else None
    if not (changes or re.search("[NPa*e]", said.letters)):
        return None
    if not (last and isinstance(wish, Deliveries | Bales)):
        return card if not said.letters.strip("!&") else None
    if isinstance(wish, Bales):
        return amended_bales(wish, said)
    if not card and last.kind == "refusal" and re.search("[KDM]", said.letters):
        return None
    return amended_deliveries(wish, said, answering=last.kind == "clarify")


def _crew(before: tuple[str, ...], named: Token, how: str, site: Site) -> tuple[str, ...]:
    """Empty for any robot, and also where none is left."""
    if re.search("[mn]", how):
        mates = site.robots_in(site.robots[named.value[0]].zone.name)
        return tuple(robot for robot in before or mates if robot not in named.value)
    if named.has("robot"):
        return ()
    if "+" in how:
        return tuple(dict.fromkeys((*(before or site.robots_in(site.robots[named.value[0]].zone.name)), *named.value)))
    return tuple(named.value)


def _strange_words(said: Spelling, reader: ClauseReader) -> ParseResult | None:
    """Read as one robot's order, such a sentence would lose its count."""
    one = any(token.value == 1 for token in of_kind(said.tokens[:3], "number"))
    if one or not _PLAINLY_A_GOAL.fullmatch(said.letters):
        return None
    strange = [reader.text[token.start : token.end] for token in said.tokens if token.label == OTHER]
    example = examples(reader.site)[:2]
    if not example:
        return None
    if strange:
        question = msg("That sounds like a goal, but I have no use for “{words}”.", words=" ".join(strange))
    else:
        question = msg("That sounds like a goal, but I could not follow it.")
    return ParseResult(Unclear(msg("{why} Say, for example: {example}.", why=question, example=example[0])), sure=False)
