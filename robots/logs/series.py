"""Collects the numbers in a bag or in echoed messages into time series."""

import math
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from robots.core.recording import Quantity, Series

_NUMBER = re.compile(r"\s*([-+]?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)\s*(?:%|°? ?C|V)?\s*")
_SETTING = re.compile(r"limit|thresh|warn|crit|\bmax|\bmin|nominal|design|target|cell|fahrenheit|\(f\)|\(m[vc]\)")
_KEYS: tuple[tuple[re.Pattern[str], Quantity], ...] = (
    (re.compile(r"(?<![a-z])temp(?:erature)?(?![a-z])|\((?:°|deg ?)?c\)"), "temperature_c"),
    (re.compile(r"(?:batt|charge).*(?:%|percent)|state of charge"), "battery_percent"),
    (re.compile(r"(?:batt|bus).*volt"), "battery_volts"),
)


class SeriesBuilder:
    """Collects samples by topic and quantity."""

    def __init__(self) -> None:
        self._samples: defaultdict[tuple[str, Quantity], array[float]] = defaultdict(lambda: array("d"))

    def add(self, topic: str, quantity: Quantity, at_s: float, value: float) -> None:
        if math.isfinite(value):
            self._samples[topic, quantity].extend((at_s, value))

    def add_status(self, name: str, at_s: float, values: Iterable[tuple[str, str]]) -> None:
        """Add the temperatures and battery readings among a diagnostic status's values."""
        for key, value in values:
            if (quantity := _quantity_of(key)) and (number := _NUMBER.fullmatch(value)):
                self.add(f"{name}: {key}", quantity, at_s, float(number[1]))

    def build(self) -> list[Series]:
        """Return the series, each in order of time, with battery charge in percent."""
        found = []
        for (topic, quantity), samples in self._samples.items():
            times_s, values = zip(*sorted(zip(samples[::2], samples[1::2], strict=True)), strict=True)
            # ROS asks for a share of one, and many drivers send percent: only the whole series tells which.
            if quantity == "battery_percent":
                scale = 100 if max(values) <= 1.05 else 1
                values = tuple(min(round(value * scale, 4), 100.0) for value in values)
            found.append(Series(topic, quantity, times_s, values))
        return found


@lru_cache(maxsize=4096)
def _quantity_of(key: str) -> Quantity | None:
    key = key.lower()[:200].replace("_", " ")
    if _SETTING.search(key):
        return None
    return next((quantity for pattern, quantity in _KEYS if pattern.search(key)), None)
