"""The faults that a twin can suffer, and the log lines that they cause."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from random import Random

from robots.core.recording import Level, LogRecord

_RANGE = re.compile(r"\{([\d.]+)\.\.([\d.]+)\}")


@dataclass(frozen=True)
class Script:
    onset: tuple[str, ...]
    repeat: tuple[str, ...]
    cleared: tuple[str, ...]


@dataclass(frozen=True)
class Fault:
    name: str
    title: str
    remedies: frozenset[str]
    by_hand: str
    scripts: tuple[Script, ...]
    silences: bool = False
    lens: str = ""
    """What it does to the camera's picture: `covered`, `dark` or `frozen`."""
    injected_only: bool = False
    drives_on: bool = False
    """The robot only logs it: it goes on with its work, and does not call for help."""


def known_faults() -> Mapping[str, Fault]:
    """Those that also come by themselves."""
    return {name: fault for name, fault in injectable_faults().items() if not fault.injected_only}


@cache
def injectable_faults() -> Mapping[str, Fault]:
    tables = tomllib.loads(files("robots.sim").joinpath("faults.toml").read_text("utf-8"))
    return {
        name: Fault(
            name,
            table["title"],
            frozenset(table["remedies"]),
            table["by_hand"],
            tuple(Script(**{part: tuple(lines) for part, lines in script.items()}) for script in table["script"]),
            table.get("silences", False),
            table.get("lens", ""),
            table.get("injected_only", False),
            table.get("drives_on", False),
        )
        for name, table in tables.items()
    }


def written(line: str, at_s: float, random: Random) -> LogRecord:
    """The record for a line of the form "LEVEL source message"."""

    def drawn(match: re.Match[str]) -> str:
        if "." in match[1]:
            return f"{random.uniform(float(match[1]), float(match[2])):.2f}"
        return str(random.randint(int(match[1]), int(match[2])))

    level, source, message = line.split(" ", 2)
    return LogRecord(at_s, Level[level], source, _RANGE.sub(drawn, message))
