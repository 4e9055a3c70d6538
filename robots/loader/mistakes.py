"""Collects the mistakes of a site file, so that one run finds them all."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from backends.errors import InputError
from robots.core.text import nearest_name
from robots.site.robot import Robot
from robots.site.tomlfile import known_name


class SiteMistakes(InputError):
    """Every mistake of a site file. Its text is the first, and says how many follow."""

    def __init__(self, every: Sequence[InputError], sound_robots: Sequence[Robot] = ()) -> None:
        super().__init__(every[0].file, every[0].place, every[0].cause, every[0].remedy)
        self.all = tuple(every)
        self.sound_robots = tuple(sound_robots)
        """The robots whose start and floor have no mistake. Their zones have only the places that have none."""

    def __reduce__(self) -> tuple[type["SiteMistakes"], tuple[object, ...]]:
        return SiteMistakes, (self.all,)

    def __str__(self) -> str:
        if (more := len(self.all) - 1) == 0:
            return super().__str__()
        others = "is 1 more mistake" if more == 1 else f"are {more} more mistakes"
        return f"{super().__str__()} There {others}; `watchfloor doctor` lists them all."


class Mistakes:
    """The mistakes found so far. The loader carries on past each with a stand-in, and raises them all at its end."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.unread: set[str] = set()
        """The keys whose values were left out, since they do not fit the file's shape."""
        self._found: dict[str, InputError] = {}

    def add(self, key: str, cause: str, remedy: str = "") -> None:
        self.keep(InputError(self.path, key, cause, remedy))

    def keep(self, error: InputError) -> None:
        """Note a mistake, unless it is known, or only follows from a value that was left out."""
        for one in error.all if isinstance(error, SiteMistakes) else (error,):
            if one.file != str(self.path) or not self.is_unread(one.place):
                self._found.setdefault(str(one), one)

    @contextmanager
    def noted(self) -> Iterator[None]:
        """Note an `InputError` of the block, and go on after it."""
        try:
            yield
        except InputError as error:
            self.keep(error)

    def is_unread(self, key: str) -> bool:
        """Tell whether the key, or a table that holds it, was left out."""
        return any(key == unread or key.startswith((f"{unread}.", f"{unread}[")) for unread in self.unread)

    def has_unread(self, key: str) -> bool:
        """Tell whether anything of the table at this key was left out."""
        return self.is_unread(key) or any(unread.startswith((f"{key}.", f"{key}[")) for unread in self.unread)

    def is_stand_in(self, key: str) -> bool:
        """Tell whether what the key stands for has a mistake, so that its value is only a stand-in."""
        places = (*self.unread, *(error.place for error in self._found.values()))
        return any(f"{place}.".casefold().startswith((f"{key}.".casefold(), f"{key}[".casefold())) for place in places)

    def concern(self, file: Path) -> bool:
        """Tell whether a mistake was found in a file that the site file names."""
        return any(error.file == str(file) for error in self._found.values())

    def unread_in(self, key: str, kept: Iterable[str]) -> list[str]:
        """List the entries that were left out of a table of names, given those that were kept."""
        within = sorted(unread.removeprefix(f"{key}.") for unread in self.unread if unread.startswith(f"{key}."))
        parts = tuple(f"{name}{mark}" for name in (*kept, *within) for mark in ".[") if within else ()
        return [name for name in within if not name.startswith(parts)]

    def name(self, key: str, name: str, what: str, known: Iterable[str]) -> str | None:
        """Return the known name that `name` spells. Else note the mistake, and return the one that was surely meant."""
        known = list(known)
        with self.noted():
            return known_name(self.path, key, name, what, known)
        return nearest_name(name, known)

    def check_distinct(self, named: Iterable[tuple[str, tuple[str, ...]]]) -> None:
        """Note each name that two keys share. A key comes with its name and its aliases."""
        owners: dict[str, str] = {}
        for key, names in named:
            for name in names:
                if (owner := owners.setdefault(name.casefold(), key)) != key:
                    self.add(key, f"`{name}` already names {owner}", "Choose another name.")

    @property
    def found(self) -> list[InputError]:
        return list(self._found.values())
