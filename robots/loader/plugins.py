"""The entry points through which robot kinds and their extensions arrive."""

import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import TypeVar

from backends.errors import InputError
from robots.sim.twin import TwinCommand
from robots.site.robot import DriverType, Kind, ManualMode, Need, SiteSection, Skill
from robots.site.zone import ZoneSection
from robots.skills.modes import offering

KINDS_GROUP = "watchfloor.kinds"
EXTENSIONS_GROUP = "watchfloor.extensions"
EVERY_KIND = "*"
T = TypeVar("T")


@dataclass(frozen=True)
class Extension:
    """What a plugin adds to the kind that its entry point is named after, or to every kind if that name is `*`."""

    skills: tuple[Skill, ...] = ()
    """Each replaces the kind's skill of the same name, if it has one."""
    guards: tuple[Need, ...] = ()
    drivers: Mapping[str, DriverType] = field(default_factory=dict)
    twin_commands: Mapping[str, TwinCommand] = field(default_factory=dict)
    _: KW_ONLY
    sections: tuple[SiteSection | ZoneSection, ...] = ()
    modes: tuple[ManualMode, ...] = ()
    languages: tuple[Path, ...] = ()


def kind_names() -> list[str]:
    return sorted(_kinds_on(tuple(sys.path)))


@cache
def _kinds_on(_path: tuple[str, ...]) -> set[str]:
    """Look once, since that opens a file of every installed package, and each robot of a site asks."""
    return entry_points(group=KINDS_GROUP).names


@cache
def load_kind(name: str) -> Kind:
    """Import a kind, and apply its extensions. Raises `InputError`."""
    kind, extensions = _loaded(entry_points(group=KINDS_GROUP)[name], Kind), entry_points(group=EXTENSIONS_GROUP)
    for point in (*extensions.select(name=EVERY_KIND), *extensions.select(name=name)):
        extension = _loaded(point, Extension)
        skills = {skill.name: skill for skill in (*kind.skills, *extension.skills)}
        kind = replace(
            kind,
            skills=tuple(skills.values()),
            guards=kind.guards + extension.guards,
            drivers={**kind.drivers, **extension.drivers},
            twin_commands={**kind.twin_commands, **extension.twin_commands},
            sections=kind.sections + extension.sections,
            modes=kind.modes + extension.modes,
            languages=kind.languages + extension.languages,
        )
    return replace(kind, skills=tuple(offering(skill, kind.modes) for skill in kind.skills))


def installed_kinds() -> list[Kind]:
    """Import every kind that can be imported. A broken one matters only to a site that uses it."""
    kinds = []
    for name in kind_names():
        with suppress(InputError):
            kinds.append(load_kind(name))
    return kinds


def read_with_kinds(read: Callable[[Sequence[Kind]], T], used: Sequence[Kind]) -> T:
    """Read a file in the terms of the kinds that the site uses, and failing that in those of all kinds.

    A site may keep the tables and missions of a kind that it has no robot of. Only then is that kind imported.
    """
    try:
        return read(used)
    except InputError:
        return read(installed_kinds())


def _loaded(point: EntryPoint, expected: type[T]) -> T:
    remedy = "Reinstall or remove the package that brings it."
    try:
        value = point.load()
    except (ImportError, AttributeError, SyntaxError) as error:
        raise InputError(point.value, point.group, f"the plugin cannot be loaded ({error})", remedy) from None
    if not isinstance(value, expected):
        raise InputError(point.value, point.group, f"the plugin is not a `{expected.__name__}`", remedy)
    return value
