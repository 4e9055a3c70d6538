"""How long each robot's battery will last, as its own past jobs have shown."""

import math
from collections import defaultdict, deque
from collections.abc import Iterable
from typing import NamedTuple, Self

from robots.core.state import RobotState
from robots.site.robot import Robot

REMEMBERED_JOBS = 20
SITE_FILE_WEIGHT = 2
"""The drain that follows from a robot's `range_m` counts as much as this many jobs."""
MARGIN = 1.3
"""A job is expected to need up to this much more of a battery than its robot's drain says."""
FULL_PERCENT = 95.0
ENOUGH_PERCENT = 40.0
"""A robot that has to charge gains so many points: above low, or above what it came with if that is more."""
RECHARGE_S = 600.0
"""How long a robot is taken to need a charger, with the way there, until some have been timed."""


class Reserve(NamedTuple):
    """What one robot has in its battery."""

    percent: float
    drain_percent_s: float
    low_percent: float
    critical_percent: float
    can_charge: bool

    @classmethod
    def of(cls, robot: Robot, percent: float | None, drains: Iterable[float] = ()) -> Self:
        limits, known = robot.limits, list(drains)
        stated = 100 * limits.speed_m_s / limits.range_m
        drain = (SITE_FILE_WEIGHT * stated + sum(known)) / (SITE_FILE_WEIGHT + len(known))
        can_charge = "dock" in robot.skills and bool(robot.zone.chargers)
        return cls(
            100.0 if percent is None else percent, drain, limits.low_battery, limits.critical_battery, can_charge
        )

    @property
    def is_full(self) -> bool:
        return self.percent >= FULL_PERCENT

    @property
    def lasts_s(self) -> float:
        """How long it can work. One that can still charge keeps its battery from getting low."""
        least = self.low_percent if self.can_charge and not self.is_full else self.critical_percent
        return (self.percent - least) / self.drain_percent_s if self.drain_percent_s else math.inf

    def after(self, seconds: float) -> Self:
        return self._replace(percent=self.percent - seconds * self.drain_percent_s)


class Batteries:
    """Learns each robot's drain."""

    def __init__(self, history: Iterable[tuple[str, float]]) -> None:
        self._drains: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=REMEMBERED_JOBS))
        self.short: set[str] = set()
        """The robots that have objected to a job because their battery would not last."""
        self.topping_up: set[str] = set()
        """The robots that were sent to charge only because they were idle."""
        self.came_with: dict[str, float] = {}
        """By robot, its battery when it was sent to charge early, so that there would be no queue later."""
        for robot, drain_percent_s in history:
            self.learn(robot, drain_percent_s)

    def learn(self, robot: str, drain_percent_s: float) -> None:
        self._drains[robot].append(drain_percent_s)

    def reserve(self, robot: Robot, percent: float | None) -> Reserve:
        drains: Iterable[float] = self._drains[robot.id]
        if (percent or 0.0) >= FULL_PERCENT:
            # A gauge that once jumped must not keep a robot from all work, in which alone it could learn better.
            drains = sorted(drains)[:-1]
        return Reserve.of(robot, percent, drains)

    def is_recharging(self, robot: Robot, state: RobotState) -> bool:
        """Decide whether a robot is to stay on its charger although work waits."""
        is_short = (state.battery or 0.0) < enough_percent(robot, self.came_with.get(robot.id, 0.0))
        return state.charging and robot.id not in self.topping_up and is_short


def enough_percent(robot: Robot, came_with: float = 0.0) -> float:
    """Return how far a robot that had to charge does so before it works again."""
    return min(FULL_PERCENT, max(robot.limits.low_battery, came_with) + ENOUGH_PERCENT)


def will_queue(lasts_s: Iterable[float], chargers: int, stay_s: float) -> bool:
    """Decide whether a robot would be low before its turn at a charger, even if the turns began now."""
    return any(own_s < turn // chargers * stay_s for turn, own_s in enumerate(sorted(lasts_s)) if turn >= chargers)
