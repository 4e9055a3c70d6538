"""The simulated delivery robot."""

from robots.plugin import Level, Twin, Work

HANDLING_S = 2.0


class DeliveryTwin(Twin):
    def do_collect(self) -> Work:
        yield from self._task("delivery_manager", "Parcel loaded, lid locked", carrying=1)

    def do_hand_over(self) -> Work:
        yield from self._task("delivery_manager", "Parcel handed over", carrying=0)

    def do_play_audio(self, text: str) -> Work:
        yield from self._task("sound_play", f"Said: {text}")

    def do_relocalize(self) -> Work:
        yield from self._task("amcl", "Initializing with uniform distribution")

    def do_clear_costmap(self) -> Work:
        yield from self._task("local_costmap", "Received request to clear entirely the local_costmap")

    def do_reset_controllers(self) -> Work:
        yield from self._task("controller_manager", "Reloaded the drive hardware on request")

    def do_reset_sensors(self) -> Work:
        yield from self._task("lifecycle_manager", "Restarted the sensor drivers on request")

    def do_rearm(self) -> Work:
        yield from self.able_for()

    def _task(self, source: str, message: str, **state: object) -> Work:
        yield from self.pause(HANDLING_S)
        self.log(Level.INFO, source, message)
        self.set(**state)
