"""State folders whose site file is gone, as after a rename. They may hold outages, holds and keep-outs."""

import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from shlex import quote

from backends.errors import InputError
from console.protocol.home import STATE_SUFFIX, Home, moved_folder_of, moved_sites_folder


def find_leftovers(home: Home) -> list[Home]:
    """List those that could be this site's: beside its file, or anywhere in WATCHFLOOR_HOME."""
    if home.is_demo or home.is_rehearsal:
        return []
    beside = [
        Home(folder.with_name(folder.name.removesuffix(STATE_SUFFIX)), folder)
        for folder in sorted(home.site.parent.glob(f"?*{STATE_SUFFIX}"))
    ]
    return [other for other in (*beside, *_moved_homes(home)) if _is_gone(other.site) and _has_store(other)]


def refuse_beside_leftovers(home: Home) -> None:
    """Raise `InputError` if the site would start with no records while its own may lie under another name."""
    if not _has_store(home) and (leftovers := find_leftovers(home)):
        old = max(leftovers, key=lambda other: other.folder.stat().st_mtime)
        command = f"watchfloor state --site {quote(str(home.site))} --adopt {quote(str(old.folder))}"
        cause = f"it has no records yet, and those of {old.site}, which is gone, may have holds, outages and keep-outs"
        remedy = f"If this is the same site, run `{command}`. If it is not, write --set-aside in place of --adopt."
        raise InputError(home.site, "", cause, remedy)


def adopt(home: Home, leftover: Home) -> None:
    """Make the leftover this site's state folder. The caller holds the leftover's lock."""
    if _has_store(home):
        remedy = f"To give those up, move {home.folder} away first."
        raise InputError(home.site, "", "it has records of its own, and nothing was changed", remedy)
    if os.path.lexists(home.folder):
        set_aside(home)
    _move(leftover, home.folder)
    home.create()


def set_aside(home: Home) -> Path:
    """Rename a state folder so that no site finds it, and return its new path. Nothing is deleted."""
    folder = home.folder.with_name(f"{home.folder.name}.aside-{time.strftime('%Y%m%d-%H%M%S')}")
    _move(home, folder)
    return folder


def _move(home: Home, folder: Path) -> None:
    try:
        home.socket.unlink(missing_ok=True)  # A killed station leaves it, and it cannot be copied to another disk.
        folder.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(home.folder, folder)
    except OSError as error:
        remedy = "Use the account that owns this site."
        raise InputError(home.folder, "", f"cannot be moved ({error.strerror or error})", remedy) from None


def _moved_homes(home: Home) -> Iterator[Home]:
    sites = moved_sites_folder()
    for folder in sorted(sites.glob("*-" + "[0-9a-f]" * 10)) if sites else ():
        try:
            yield Home(Path(os.fsdecode(Home(home.site, folder).site_record.read_bytes())), folder)
        except OSError:
            # An older release did not record the site's path, but the folder's name confirms a guess at it.
            stem = folder.name.rpartition("-")[0]
            if moved_folder_of(site := home.site.with_name(stem + home.site.suffix)) == folder:
                yield Home(site, folder)


def _is_gone(site: Path) -> bool:
    """A link that was left under the old name leads to another state folder, so it does not count."""
    try:
        return not site.is_file() or site.resolve() != site
    except PermissionError:
        return False


def _has_store(home: Home) -> bool:
    """A folder that this account may not enter could have one."""
    try:
        home.store.stat()
    except OSError as error:
        return isinstance(error, PermissionError)
    return True
