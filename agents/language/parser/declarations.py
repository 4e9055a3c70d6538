"""Collects a site's declared phrases, and refuses one that a stop would always take."""

from collections.abc import Callable, Iterator, Mapping

from agents.language.parser import tagger
from agents.language.parser.declared import SLOT, Declaration
from agents.language.parser.labels import LEARNED_SKILLS
from agents.language.parser.language import STOP_REMEDY, Language, entries
from agents.language.parser.site_names import skills_of
from backends.errors import InputError
from robots.site.model import Site
from robots.site.robot import Argument, Skill
from robots.skills.arguments import Index, MapCell, PlaceName, Quantity, Words

_FILLED_BY: dict[type[Argument], str] = {
    PlaceName: "place",
    Index: "index",
    MapCell: "cell",
    Quantity: "number",
    Words: "text",
}


def declarations_of(site: Site, languages: Mapping[str, Language]) -> list[Declaration]:
    return list(dict.fromkeys((*_of_skills(site, languages), *_of_work_cells(site))))


def _of_skills(site: Site, languages: Mapping[str, Language]) -> Iterator[Declaration]:
    missions = {mission.name for mission in site.missions}
    for skill in skills_of(site):
        is_learned = skill.name not in missions and skill.name in LEARNED_SKILLS
        added = (phrase for language in languages.values() for phrase in entries(language.phrases.get(skill.name, "")))
        for phrase in (*(p for p in skill.phrases if not (is_learned and p in tagger.known_phrases())), *added):
            yield Declaration(skill.name, phrase, tuple((name, _filler(skill, name)) for name in SLOT.findall(phrase)))


def _filler(skill: Skill, name: str) -> str:
    argument = next((argument for argument in skill.arguments if argument.name == name), None)
    return next((fills for kind, fills in _FILLED_BY.items() if isinstance(argument, kind)), "word")


def _of_work_cells(site: Site) -> Iterator[Declaration]:
    for zone in site.zones.values():
        for job in zone.layout.jobs if zone.layout else ():
            yield from (Declaration(job.name, phrase, zone=zone.name) for own in job.phrases.values() for phrase in own)


def refuse_stops(site: Site, declarations: list[Declaration], is_a_stop: Callable[[str], bool]) -> None:
    """Raise `InputError` for a phrase that would stop the robots and never reach its skill."""
    for declaration in declarations:
        fillers = {name: "5 s" if fills == "number" else "something" for name, fills in declaration.slots}
        if not declaration.zone and is_a_stop(SLOT.sub(lambda slot, said=fillers: said[slot[1]], declaration.phrase)):  # type: ignore[misc]
            raise InputError(*_source(site, declaration), f"“{declaration.phrase}” is taken for a stop", STOP_REMEDY)


def _source(site: Site, declaration: Declaration) -> tuple[object, str]:
    """Find the file and the place where a phrase was declared."""
    name, phrase = declaration.name, declaration.phrase
    for mission in site.missions:
        if mission.name == name and phrase in mission.phrases:
            return mission.path, f"line {mission.lines['phrases']}"
    kinds = [r.kind for r in site.robots.values() if any(s.name == name and phrase in s.phrases for s in r.kind.skills)]
    if site.knowledge and not kinds:
        return site.knowledge / "languages", f"phrases.{name}"
    return site.path, f"the plugin for `{kinds[0].name if kinds else name}`, skill `{name}`"
