"""Compressed images, which are subscribed to only while someone looks."""

import base64
from io import BytesIO

from PIL import Image

from robots.core.driver import Picture
from robots.drivers.remote import RemoteDriver
from robots.drivers.ros.bridge import Bridge
from robots.drivers.ros.messages import CompressedImage
from robots.drivers.ros.senses import Senses

EVERY_MS = 200
MAX_PIXELS = 4096 * 2160


def decoded(message: object) -> Image.Image:
    """Raises `ValueError` or `OSError`."""
    data = base64.b64decode(CompressedImage.model_validate(message).data)
    try:
        image = Image.open(BytesIO(data), formats=("JPEG", "PNG"))
        if image.width * image.height <= MAX_PIXELS:
            return image.convert("RGB")
    except (Image.DecompressionBombError, SyntaxError) as error:
        raise ValueError(error) from None
    raise ValueError("it has too many pixels")


class Cameras:
    """For one connection. Pictures are decoded in `tend`, so that they never hold up the odometry."""

    def __init__(self, driver: RemoteDriver, bridge: Bridge, senses: Senses) -> None:
        self._driver, self._bridge, self._senses = driver, bridge, senses
        self._names = {topic: name for name, topic in bridge.options.cameras.items()}
        self._newest: dict[str, tuple[float, object]] = {}
        self._subscribed = False

    def take(self, topic: str, message: object) -> None:
        if topic in self._names:
            self._newest[topic] = self._driver.clock.now(), message

    def tend(self) -> None:
        if self._subscribed != self._driver.watched:
            self._subscribed = not self._subscribed
            for topic in self._names:
                if self._subscribed:
                    self._bridge.subscribe(topic, "sensor_msgs/CompressedImage", EVERY_MS)
                else:
                    self._bridge.topics.send("unsubscribe", topic=topic)
        for topic in list(self._newest):
            at_s, message = self._newest.pop(topic)
            try:
                self._driver.show(Picture(self._names[topic], at_s, decoded(message)))
            except (ValueError, OSError):
                self._senses.grumble(topic, f"Ignored a picture on {topic}: it is not a JPEG or PNG of up to 4K")
