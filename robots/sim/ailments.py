"""The faults that one twin has now: how far each has come on, and what it has still to write."""

from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass
from random import Random

from robots.sim.faults import Fault, Script

ONSET_LINE_S = 0.4
REPEAT_LINE_S = 2.0


@dataclass
class _Ailment:
    fault: Fault
    script: Script
    remedies: frozenset[str]
    unwritten: deque[str]
    next_line_s: float = 0.0

    @property
    def halts(self) -> bool:
        return not (self.fault.silences or self.fault.drives_on)


class Ailments:
    def __init__(self, skills: Collection[str], write: Callable[[str], None], random: Random) -> None:
        self._skills, self._write, self._random = skills, write, random
        self._active: dict[str, _Ailment] = {}

    def __bool__(self) -> bool:
        return bool(self._active)

    def __contains__(self, name: str) -> bool:
        return name in self._active

    @property
    def immobilised(self) -> bool:
        return any(ailment.halts for ailment in self._active.values())

    @property
    def calling(self) -> bool:
        """The robot has given up, and calls for help."""
        return any(not ailment.unwritten and ailment.halts for ailment in self._active.values())

    @property
    def silenced(self) -> bool:
        return bool(self._active) and any(not a.unwritten and a.fault.silences for a in self._active.values())

    @property
    def lens(self) -> set[str]:
        """From any thread."""
        return {ailment.fault.lens for ailment in list(self._active.values())} - {""}

    def add(self, fault: Fault) -> None:
        script = self._random.choice(fault.scripts)
        remedies = frozenset(name for name in fault.remedies if name in self._skills) or frozenset({fault.by_hand})
        self._active.setdefault(fault.name, _Ailment(fault, script, remedies, deque(script.onset)))

    def treat(self, remedy: str) -> None:
        for name, ailment in list(self._active.items()):
            if remedy in ailment.remedies:
                del self._active[name]
                for line in ailment.script.cleared:
                    self._write(line)

    def advance(self, now_s: float) -> None:
        for ailment in self._active.values():
            if now_s < ailment.next_line_s:
                continue
            if ailment.unwritten:
                self._write(ailment.unwritten[0])
                ailment.unwritten.popleft()
            elif ailment.script.repeat:
                self._write(self._random.choice(ailment.script.repeat))
            ailment.next_line_s = now_s + (ONSET_LINE_S if ailment.unwritten else REPEAT_LINE_S)
