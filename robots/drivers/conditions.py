"""What a robot's state says is wrong with it, and the log records that tell how that changes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from robots.core.recording import Level

REPEAT_S = 30.0
"""An alert captures the last minute of logs, so a lasting condition is written again."""
Logger = Callable[[Level, str, str, tuple[tuple[str, str], ...]], None]


@dataclass(frozen=True)
class Condition:
    level: Level
    source: str
    text: str
    over: str
    values: tuple[tuple[str, str], ...] = ()
    needs_help: bool = False
    """It does not pass by itself."""
    bars_orders: bool = False


def trouble(conditions: Sequence[Condition]) -> str:
    return "; ".join(condition.text for condition in conditions if condition.needs_help)


class Chronicle:
    def __init__(self, log: Logger) -> None:
        self._log = log
        self._told_s: dict[Condition, float] = {}

    def tell(self, conditions: Sequence[Condition], now_s: float) -> None:
        for ended in [each for each in self._told_s if each not in conditions]:
            del self._told_s[ended]
            if all(ended.over != each.over for each in conditions):
                self._log(Level.INFO, ended.source, ended.over, ())
        for condition in conditions:
            if now_s - self._told_s.get(condition, -math.inf) >= REPEAT_S:
                self._told_s[condition] = now_s
                self._log(condition.level, condition.source, condition.text, condition.values)
