"""Which site file is meant, and where its store, lock and socket are."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from backends.errors import InputError

DEMO_SITE = Path(__file__).resolve().parents[1] / "demo" / "site.toml"
STATE_SUFFIX = ".state"
REHEARSAL_PREFIX = "watchfloor-rehearsal-"
"""The name of the temporary folder in which `watchfloor emulate` writes a site file begins with this."""


@dataclass(frozen=True)
class Home:
    """The paths of one site: its file, and the folder that holds its state."""

    site: Path
    folder: Path

    @property
    def is_demo(self) -> bool:
        return self.site == DEMO_SITE

    @property
    def is_rehearsal(self) -> bool:
        return self.site.parent.name.startswith(REHEARSAL_PREFIX)

    @property
    def site_key(self) -> str:
        return _key_of(self.site)

    @property
    def private(self) -> Path:
        """The folder for the station's account alone, even when a group may reach the socket."""
        return self.folder / "private"

    @property
    def store(self) -> Path:
        return self.private / "store.duckdb"

    @property
    def site_record(self) -> Path:
        """The file that holds the site file's path, which a folder in WATCHFLOOR_HOME does not show."""
        return self.folder / "site-path"

    @property
    def lock(self) -> Path:
        return self.folder / "station.lock"

    @property
    def socket(self) -> Path:
        return self.folder / "station.sock"

    @property
    def log(self) -> Path:
        return self.private / "station.log"

    def create(self) -> None:
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.private.mkdir(mode=0o700, exist_ok=True)
            with suppress(OSError):  # A full disk must not keep a station from starting.
                if not self.site_record.exists() or self.site_record.read_bytes() != os.fsencode(self.site):
                    self.site_record.write_bytes(os.fsencode(self.site))
        except OSError as error:
            remedy = "Use the account that owns this site, or set WATCHFLOOR_HOME to a folder that you can write."
            raise InputError(self.folder, "", f"the site's folder cannot be made ({error.strerror})", remedy) from None


def find_home(site: Path | None = None, *, demo: bool = False) -> Home:
    """Find the site: `--site`, else WATCHFLOOR_SITE, else the one that `init` set up, else the demo."""
    home = locate_home(site, demo=demo)
    if not home.site.is_file():
        remedy = "Write one with `watchfloor init`, or use `--demo`."
        raise InputError(home.site, "", "there is no such site file", remedy)
    return home


def locate_home(site: Path | None = None, *, demo: bool = False) -> Home:
    """Do as `find_home` does, but let the site file be missing: a running station no longer reads it."""
    named = DEMO_SITE if demo else site or os.environ.get("WATCHFLOOR_SITE") or _default_site() or DEMO_SITE
    path = Path(named).expanduser().resolve()
    if path.is_dir() or not (path.suffix or path.exists()):
        path /= "site.toml"
    if path == DEMO_SITE:
        return Home(path, (_moved_home() or _user_folder("state")) / "demo")
    # Beside the site file, every account that starts this site meets the same lock, and a rehearsal leaves nothing.
    beside = Home(path, path.with_name(path.name + STATE_SUFFIX))
    return beside if beside.is_rehearsal else Home(path, moved_folder_of(path) or beside.folder)


def moved_sites_folder() -> Path | None:
    """Return the folder in WATCHFLOOR_HOME that has each site's state folder, or None if that is not set."""
    return (moved := _moved_home()) and moved / "sites"


def moved_folder_of(site: Path) -> Path | None:
    return (sites := moved_sites_folder()) and sites / f"{site.stem}-{_key_of(site)[:10]}"


def config_folder() -> Path:
    return _moved_home() or _user_folder("config")


def set_default_site(path: Path) -> None:
    config_folder().mkdir(parents=True, exist_ok=True)
    (config_folder() / "default-site").write_text(f"{path.resolve()}\n", "utf-8")


def _key_of(site: Path) -> str:
    return hashlib.sha256(os.fsencode(site)).hexdigest()


def _default_site() -> str | None:
    pointer = config_folder() / "default-site"
    try:
        # `set_default_site` wrote it, so `watchfloor stop` need not wait for an encoding to be detected.
        return pointer.read_text("utf-8", errors="replace").strip() if pointer.exists() else None
    except OSError as error:
        raise InputError(pointer, "", f"cannot be read ({error.strerror})", "Check its permissions.") from None


def _moved_home() -> Path | None:
    home = os.environ.get("WATCHFLOOR_HOME")
    return Path(home).expanduser().resolve() if home else None


def _user_folder(purpose: str) -> Path:
    import platformdirs

    return (platformdirs.user_state_path if purpose == "state" else platformdirs.user_config_path)("watchfloor")
