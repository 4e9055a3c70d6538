"""The site file's `[vision]` table, and a robot's `camera`."""

import math
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, StringConstraints, ValidationInfo

from backends.vision.models import DEFAULT_DETECTOR
from robots.core.driver import Lens
from robots.site.bales import BaleSettings
from robots.site.gestures import GestureSettings
from robots.site.model_name import ModelName, beside_the_site
from robots.site.table import Table


def _footage(name: str, info: ValidationInfo) -> str:
    return name and str(beside_the_site(name, info))


Offset = Annotated[float, Field(ge=-10, le=10)]


class CameraSettings(Table):
    """The camera that a robot's behaviours look through, and where it sits."""

    name: str = "front"
    fov_deg: Annotated[float, Field(ge=20, le=150)] = 70.0
    """From left to right. It is used if the driver gives no intrinsics."""
    height_m: Offset | None = None
    """Above the floor, or above the height that a drone reports."""
    forward_m: Offset = 0.0
    left_m: Offset = 0.0
    yaw_deg: Annotated[float, Field(ge=-180, le=180)] = 0.0
    """To the left of straight ahead."""
    pitch_deg: Annotated[float, Field(ge=-60, le=60)] = 0.0
    """Below the horizon."""
    source: Annotated[
        str, StringConstraints(strip_whitespace=True, pattern=r"^[^\x00]*$"), AfterValidator(_footage)
    ] = ""
    """A video or a bag that a twin shows in place of its own view."""
    evidence: Literal["incidents", "always", "never"] = "incidents"
    """When its cameras are filmed for the Analyst: from an error or an alert on, all the time, or not at all."""

    def lens(self, size: tuple[int, int]) -> Lens:
        focal = size[0] / 2 / math.tan(math.radians(self.fov_deg) / 2)
        return Lens(focal, focal, size[0] / 2, size[1] / 2)

    def above_floor_m(self, robot_height_m: float) -> float:
        usual_m = 0.0 if robot_height_m else 0.6
        return robot_height_m + (usual_m if self.height_m is None else self.height_m)


class VisionSettings(Table):
    detector: ModelName = DEFAULT_DETECTOR
    min_score: Annotated[float, Field(ge=0.05, le=0.99)] = 0.5
    follow_m: Annotated[float, Field(ge=1.5, le=10)] = 2.5
    """How far a robot keeps from the person that it follows, and from anyone else in its way."""
    frames_to_model: bool = False
    """Whether pictures may be sent to the language model."""
    gestures: GestureSettings = Field(default_factory=GestureSettings)
    bales: BaleSettings | None = None
