"""Holds a goal as far as it has been said, and makes its tasks once all of it is known."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, repeat

from agents.jobs import JobStep
from agents.language.meaning import DialogueContext, Unclear, Unsupported
from agents.language.parser.storage import storage_in
from agents.safety.envelope import MAX_TASKS, Goal
from robots.core.message import Message, msg
from robots.site.model import Site
from robots.site.zone import Zone

Side = tuple[tuple[str, int | None], ...]
"""Places, each with the number that was said for it."""
Settled = Goal | Unclear | Unsupported
_MOST_IN_A_TITLE = 3


@dataclass(frozen=True)
class DeliveryLeg:
    total: int | None = None
    sources: Side = ()
    targets: Side = ()


@dataclass(frozen=True)
class Deliveries:
    legs: tuple[DeliveryLeg, ...]
    robots: tuple[str, ...] = ()
    zone: str | None = None


@dataclass(frozen=True)
class Bales:
    skill: str
    aisles: tuple[int, ...]
    count: int | None = None
    """None for all that there are."""
    robots: tuple[str, ...] = ()
    zone: str | None = None


Wish = Deliveries | Bales


class _Open(Exception):
    def __init__(self, meaning: Unclear | Unsupported) -> None:
        self.meaning = meaning


def zones_with(skill: str, site: Site) -> list[Zone]:
    return list({r.zone.name: r.zone for r in site.robots.values() if skill in r.skills}.values())


def settle(wish: Wish, site: Site, situation: DialogueContext) -> Settled:
    try:
        zone = _zone(wish, site, situation)
        title, tasks = _deliveries(wish) if isinstance(wish, Deliveries) else _bales(wish, zone, situation)
    except _Open as still:
        return still.meaning
    return Goal(title, zone.name, tuple(tasks), tuple(r for r in wish.robots if r in site.robots_in(zone.name)))


def _ask(question: Message) -> _Open:
    return _Open(Unclear(question))


def _refuse(reason: Message) -> _Open:
    return _Open(Unsupported((reason,)))


def _zone(wish: Wish, site: Site, situation: DialogueContext) -> Zone:
    legs = wish.legs if isinstance(wish, Deliveries) else ()
    places = list(dict.fromkeys(place for leg in legs for place, _ in (*leg.sources, *leg.targets)))
    able = zones_with(wish.skill if isinstance(wish, Bales) else "deliver", site)
    zones = [
        z
        for z in able
        if wish.zone in (None, z.name) and all(p in z.places for p in places) and (legs or storage_in(z))
    ]
    if not zones:
        raise _refuse(msg("A goal stays in one zone whose robots can do it: {zones}.", zones=[z.name for z in able]))
    if wish.robots and not (zones := [z for z in zones if set(wish.robots) & set(site.robots_in(z.name))]):
        raise _refuse(msg("That work is not in the zone of {robots}.", robots=list(wish.robots)))
    zones = [zone for zone in zones if situation.selected in site.robots_in(zone.name)] or zones
    if len(zones) > 1 and all(leg.sources and leg.targets for leg in legs):
        raise _ask(msg("In which zone: {zones}?", zones=[zone.name for zone in zones]))
    return zones[0]


def _within_limit(count: int) -> None:
    if not 0 < count <= MAX_TASKS:
        raise _refuse(msg("A goal has 1 to {most} tasks.", most=MAX_TASKS))


def _deliveries(wish: Deliveries) -> tuple[Message, list[JobStep]]:
    pairs = [pair for leg in wish.legs for pair in _pairs(leg)]
    sources, targets = (list(dict.fromkeys(places)) for places in zip(*pairs, strict=True))
    if len(wish.legs) > 1 or max(len(sources), len(targets)) > _MOST_IN_A_TITLE:
        title = msg("{count} deliveries", count=len(pairs))
    else:
        title = msg("deliver {count} from {sources} to {targets}", count=len(pairs), sources=sources, targets=targets)
    return title, [JobStep("deliver", {"pickup": pickup, "dropoff": dropoff}) for pickup, dropoff in pairs]


def _pairs(leg: DeliveryLeg) -> list[tuple[str, str]]:
    for count in (leg.total, *(count for _, count in (*leg.sources, *leg.targets))):
        _within_limit(1 if count is None else count)
    if not leg.sources:
        raise _ask(msg("Where are they picked up? Name each place, or one for all."))
    if not leg.targets:
        raise _ask(msg("Where do they go? Name each place, or one for all."))
    if len(leg.sources) > 1 < len(leg.targets):
        raise _ask(msg("Which goes where? Give the order again, with a “from” and a “to” for each."))
    many = max(leg.sources, leg.targets, key=len)
    if len(many) == 1:
        if leg.total is None:
            raise _ask(msg("How many are there?"))
        return [(leg.sources[0][0], leg.targets[0][0])] * leg.total
    places = [place for place, count in many for _ in range(count or 1)]
    if leg.total not in (None, len(places)):
        raise _ask(
            msg(
                "You said {total}, but those places make {count}. How many for each: {places}?",
                total=leg.total,
                count=len(places),
                places=[place for place, _ in many],
            )
        )
    return [(place, leg.targets[0][0]) if many is leg.sources else (leg.sources[0][0], place) for place in places]


def _bales(wish: Bales, zone: Zone, situation: DialogueContext) -> tuple[Message, list[JobStep]]:
    storage, loading = storage_in(zone), wish.skill == "load"
    assert storage is not None
    if not wish.aisles:
        raise _ask(msg("In which aisle?"))
    if any(not 1 <= aisle <= storage.aisles for aisle in wish.aisles):
        raise _refuse(msg("The aisles are 1 to {most}.", most=storage.aisles))
    stock = next(scene.stock for scene in situation.scenes.values() if scene.robot.zone.name == zone.name)
    numbers = [str(aisle) for aisle in wish.aisles]
    where = msg("aisles {list}", list=numbers) if numbers[1:] else msg("aisle {n}", n=numbers[0])
    piles = [
        (aisle, pile, stock[stack.name] if loading else stack.capacity - stock[stack.name])
        for aisle, pile in _piles(storage.piles, wish.aisles)
        for stack in [storage.pile(aisle, pile)]
    ]
    there = sum(bales for _, _, bales in piles)
    count = wish.count if wish.count is not None else there if loading else stock[storage.truck.name]
    if not count and wish.count is None:
        raise _refuse(msg("There is no bale left on {stack}.", stack=where if loading else msg("the truck")))
    _within_limit(count)
    if count > there and loading:
        raise _refuse(msg("There are only {count} bales in {where}.", count=there, where=where))
    if count > there:
        raise _refuse(msg("There is room for only {count} bales in {where}.", count=there, where=where))
    tasks = (t for a, p, bales in piles for t in repeat(JobStep(wish.skill, {"aisle": a, "pile": p}), bales))
    if not loading:
        title = msg("unload {count} from the truck onto {where}", count=count, where=where)
    elif wish.count is None:
        title = msg("clear {where} onto the truck", where=where)
    else:
        title = msg("load {count} from {where} onto the truck", count=count, where=where)
    return title, list(islice(tasks, count))


def _piles(piles: int, aisles: Sequence[int]) -> Iterator[tuple[int, int]]:
    return ((aisle, pile) for aisle in aisles for pile in range(1, piles + 1))
