"""The simulated four-legged robot."""

from robots.plugin import Level, Twin, Work


class LeggedTwin(Twin):
    """A twin that stands and sits, and sits down by itself when its link is lost."""

    idle_percent_s = 0.002

    def do_stand(self) -> Work:
        yield from self.able_for()
        yield from self._take("standing")

    def do_sit(self) -> Work:
        yield from self._take("sitting")

    def on_link_lost(self, for_s: float) -> None:
        super().on_link_lost(for_s)
        self.set(posture="sitting")

    def _take(self, posture: str) -> Work:
        yield from self.pause(1.5)
        self.set(posture=posture)
        self.log(Level.INFO, "body_controller", f"Robot is {posture}")
