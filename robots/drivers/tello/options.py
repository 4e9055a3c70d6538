"""A Tello's `options` in the site file, and the limits of its SDK."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from robots.site.table import Table

CONTROL_PORT = 8889
SHORTEST_CM = 20
SLOWEST_CM_S, FASTEST_CM_S = 10, 100
FLIP_ABOVE_PERCENT = 50
Port = Annotated[int, Field(ge=1, le=65535)]


class TelloOptions(Table):
    """The `options` table of a Tello: the UDP ports that this computer listens on."""

    reply_port: Port = CONTROL_PORT
    state_port: Port = 8890
    video_port: Port = 11111

    @model_validator(mode="after")
    def _are_apart(self) -> Self:
        if len({self.reply_port, self.state_port, self.video_port}) < 3:
            raise ValueError("`reply_port`, `state_port` and `video_port` must be three different ports")
        return self
