"""The simulated four-legged robot."""

from collections.abc import Sequence
from typing import Any

from grids.frame import Position
from robots.kinds.legged.docking import DOCKED
from robots.plugin import Level, Twin, Work


class LeggedTwin(Twin):
    """A twin that stands, sits and docks, and sits down by itself when its link is lost."""

    idle_percent_s = 0.002

    def place(self, **state: Any) -> None:
        super().place(**({"charging": True} if state.get("posture") == DOCKED else {}) | state)

    def do_stand(self) -> Work:
        yield from self.able_for()
        yield from self._take("standing")
        self.set(charging=False)

    def do_sit(self) -> Work:
        if self.body.posture != DOCKED:
            yield from self._take("sitting")

    def do_dock(self) -> Work:
        yield from super().do_dock()
        self.set(posture=DOCKED)

    def do_follow(self, path: Sequence[Position], speed: float, heading_deg: float | None = None) -> Work:
        if self.body.posture == DOCKED:  # Traffic is moving it aside.
            yield from self.do_stand()
        yield from super().do_follow(path, speed, heading_deg)

    def on_link_lost(self, for_s: float) -> None:
        super().on_link_lost(for_s)
        if self.body.posture != DOCKED:
            self.set(posture="sitting")

    def _take(self, posture: str) -> Work:
        yield from self.pause(1.5)
        self.set(posture=posture)
        self.log(Level.INFO, "body_controller", f"Robot is {posture}")
