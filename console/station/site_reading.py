"""Reads or edits the site file off the station's loop, and works out what a running station can take up, and when."""

import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from agents.language.meaning import Interpreter
from backends.errors import InputError
from console.station.zone_views import zone_view
from robots.loader.site import load_site
from robots.site.changes import Change, changes, is_redrawn
from robots.site.merging import stricter, with_zones, without_restart
from robots.site.model import Site
from robots.site.zone import Zone

if TYPE_CHECKING:
    from robots.loader.editing import ZoneEditor


class Stamp(NamedTuple):
    """Tells one version of a file from the next."""

    changed_ns: int
    size: int
    inode: int


Stamps = Mapping[Path, Stamp | None]


@dataclass(frozen=True)
class SiteVersion:
    """A site that the station can take up, with its interpreter and with how it differs from the one before."""

    site: Site
    understanding: Interpreter
    changes: tuple[Change, ...]


@dataclass(frozen=True)
class Reading:
    """A site file that loads, set against the running site."""

    stamps: Stamps
    in_file: Site
    at_once: SiteVersion | None
    after_a_yes: SiteVersion | None
    after_restart: tuple[str, ...]


@dataclass(frozen=True)
class FileEdit:
    """An operator's edit of one zone."""

    zone: str
    title: str
    write: Callable[["ZoneEditor"], None]
    own: Callable[[Zone, Zone], Zone] = lambda running, edited: running
    """Gives the running zone that part of the edit which needs no second yes, since it moves nothing."""
    confirmed: tuple[Change, ...] = ()
    """What its card showed, once that has had a yes."""


@dataclass(frozen=True)
class SiteReader:
    """Any thread may use it, and all its work blocks."""

    adjust: Callable[[Site], Site]
    """Does to a site what was done to the first before it ran, such as to give it the model of a flag."""
    understand: Callable[[Site], Interpreter]

    def read(self, running: Site, stamps: Stamps) -> Reading | None:
        """Return None if a file changed while it was read. Raises `InputError`."""
        in_file = self.adjust(load_site(running.path))
        if any(_stamp(path) != stamp for path, stamp in stamps.items()):
            return None
        return self._reading(running, in_file, {**stamps_of(running, in_file), **stamps}, lambda site, wanted: site)

    def edit(
        self, running: Site, in_file: Site, stamps: Stamps, edit: FileEdit, waiting: Collection[str]
    ) -> Reading | SiteVersion:
        """Write an edit, or else return the site that it would make, if that has yet to get a yes.

        `waiting` has the file's own changes that wait for one. Raises `InputError` if the result would not load, or if
        the files are no longer as read.
        """
        from robots.loader.editing import ZoneEditor

        def with_own(site: Site, wanted: Site) -> Site:
            return with_zones(site, {**site.zones, edit.zone: edit.own(site.zones[edit.zone], wanted.zones[edit.zone])})

        zone = in_file.zones.get(edit.zone)
        if zone is None or edit.zone not in running.zones or is_redrawn(running.zones[edit.zone], zone):
            cause = f"the site file no longer has the map of {edit.zone} that you see"
            raise InputError(running.path, "", cause, "Take up its changes first.")
        edit.write(editor := ZoneEditor(running.path, zone))
        reading = self._reading(running, self.adjust(editor.edited_site()), stamps, with_own)
        if (rest := reading.after_a_yes) and any(change.text not in waiting for change in rest.changes):
            if waiting:
                remedy = "Confirm those (“review the site file”), or take them out of the file."
                raise InputError(running.path, "", "it needs a yes, and other changes wait for theirs", remedy)
            if (whole := replace(rest, changes=changes(running, rest.site))).changes != edit.confirmed:
                return whole
            reading = replace(reading, at_once=None, after_a_yes=whole)
        written = _stamp_of(editor.save(lambda: stamps == stamps_of(running, in_file)))
        return replace(reading, stamps={**stamps, running.path: written})

    def _reading(self, running: Site, in_file: Site, stamps: Stamps, own: Callable[[Site, Site], Site]) -> Reading:
        wanted, after_restart = without_restart(running, in_file)
        allowed = own(stricter(running, wanted), wanted)
        later = changes(allowed, wanted)
        first = changes(running, allowed := allowed if later else wanted)
        at_once = self._version(allowed, first) if first else None
        after_a_yes = self._version(wanted, later) if later else None
        return Reading(stamps, in_file, at_once, after_a_yes, after_restart)

    def _version(self, site: Site, differences: tuple[Change, ...]) -> SiteVersion:
        for zone in site.zones.values():
            _ = zone.ways, zone_view(zone)  # Both are slow to make, and the loop would make them at their first use.
        return SiteVersion(site, self.understand(site), differences)


def stamps_of(*sites: Site) -> Stamps:
    paths = [path for site in sites for path in (site.path, *site.files)]
    # A folder that also holds the site file changes with every edit.
    return {path: _stamp(path) for path in paths if path != sites[0].path.parent}


def _stamp(path: Path) -> Stamp | None:
    try:
        return _stamp_of(path.stat())
    except OSError:
        return None


def _stamp_of(status: os.stat_result) -> Stamp:
    return Stamp(status.st_ctime_ns, status.st_size, status.st_ino)
