"""What the station samples all through a shift, so that a console which attaches late has it: batteries and output."""

from collections import defaultdict, deque
from collections.abc import Mapping

from agents.execution.robot_agent import RobotAgent
from console.protocol.robot_page import BatteryHistory

EVERY_S = 20.0
KEPT_S = 8 * 3600.0
HOUR_S = 3600.0
LEAST_RATE_S = 120.0
"""A rate is not given before the station has run for so long."""
_KEPT = round(KEPT_S / EVERY_S)


class Trends:
    """Samples at fixed times, and keeps the last eight hours. Only the station's loop calls it."""

    def __init__(self, now_s: float) -> None:
        self._sampled_s = now_s - EVERY_S
        self._batteries: dict[str, deque[int | None]] = defaultdict(lambda: deque(maxlen=_KEPT))
        self._done: deque[int] = deque(maxlen=round(HOUR_S / EVERY_S) + 1)

    def sample(self, now_s: float, agents: Mapping[str, RobotAgent], jobs_done: int) -> None:
        """Take a sample if it is time. A silent robot leaves a gap, and so does a stall of the station."""
        if (due := int((now_s - self._sampled_s) / EVERY_S)) < 1:
            return
        self._sampled_s += due * EVERY_S
        missed = min(due - 1, _KEPT)
        self._done += [*(self._done[-1] for _ in range(missed) if self._done), jobs_done]
        for name in self._batteries.keys() - agents.keys():
            del self._batteries[name]
        for name, agent in agents.items():
            state = agent.link.state()
            percent = state.battery if state.is_fresh(now_s, agent.robot.limits.stale_s) else None
            self._batteries[name] += [*[None] * missed, None if percent is None else round(percent)]

    @property
    def sampled_s(self) -> float:
        return self._sampled_s

    @property
    def jobs_an_hour(self) -> int | None:
        """How many jobs were done in the last hour, or at what rate since the start. None until there has been one."""
        span_s = (len(self._done) - 1) * EVERY_S
        if span_s < LEAST_RATE_S or not self._done[-1]:
            return None
        return round((self._done[-1] - self._done[0]) * HOUR_S / span_s)

    def battery(self, robot: str) -> BatteryHistory:
        return BatteryHistory(robot, EVERY_S, tuple(self._batteries.get(robot, ())))
