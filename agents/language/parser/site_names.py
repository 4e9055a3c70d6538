"""Collects all that a site has a name for, as plain values. Training makes up sites in the same form."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from agents.language.parser.language import Language, entries
from agents.language.parser.storage import storage_in
from robots.site.model import Site
from robots.site.robot import Robot, Skill
from robots.skills.arguments import Index, PlaceName, Quantity

BODIES = {"takeoff": "flies", "stand": "walks", "load": "lifts"}
"""The skills that tell the tagger what "get it up" or "load it" can mean for a robot."""


@dataclass(frozen=True)
class RobotName:
    id: str
    aliases: tuple[str, ...] = ()
    nouns: tuple[str, ...] = ()
    body: str = ""


@dataclass(frozen=True)
class SiteNames:
    robots: tuple[RobotName, ...]
    places: Mapping[str, tuple[str, ...]]
    """With their aliases. The things in a workspace are among them."""
    zones: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    labels: tuple[str, ...] = ()
    """What the skills count, such as aisles."""
    units: tuple[str, ...] = ()


def skills_of(site: Site) -> list[Skill]:
    """List one of each declaration, with those that the site has switched off, so that they can be refused by name."""
    skills = (s for robot in site.robots.values() for s in (*robot.skills.values(), *robot.kind.skills))
    return list({id(skill): skill for skill in skills if not skill.by_person}.values())


def names_of(site: Site, languages: Iterable[Language]) -> SiteNames:
    languages = list(languages)
    places: dict[str, tuple[str, ...]] = defaultdict(tuple)
    for name, aliases in _places(site, languages):
        places[name] = tuple(dict.fromkeys((*places[name], *aliases)))
    arguments = [argument for skill in skills_of(site) for argument in skill.arguments]
    return SiteNames(
        tuple(_robot_name(robot, languages) for robot in site.robots.values()),
        places,
        {zone.name: zone.aliases for zone in site.zones.values()},
        tuple({argument.name for argument in arguments if isinstance(argument, Index)}),
        tuple({argument.unit for argument in arguments if isinstance(argument, Quantity)}),
    )


def _robot_name(robot: Robot, languages: list[Language]) -> RobotName:
    nouns = (noun for language in languages for noun in entries(language.nouns.get(robot.kind.name, "")))
    body = next((body for skill, body in BODIES.items() if skill in robot.skills), "")
    return RobotName(robot.id, robot.aliases, (*robot.kind.nouns, *nouns), body)


def _places(site: Site, languages: list[Language]) -> Iterator[tuple[str, tuple[str, ...]]]:
    for zone in site.zones.values():
        yield from ((place.name, place.aliases) for place in zone.places.values())
        if storage := storage_in(zone):
            for name, use in ((storage.truck.name, "truck"), *[(storage.rest or "", "rest")] * bool(storage.rest)):
                yield name, (use, *(said for language in languages for said in entries(language.synonyms.get(use, ""))))
    for robot in (robot for robot in site.robots.values() if robot.zone.layout):
        for argument in (argument for skill in robot.skills.values() for argument in skill.arguments):
            yield from argument.names(robot).items() if isinstance(argument, PlaceName) else ()
