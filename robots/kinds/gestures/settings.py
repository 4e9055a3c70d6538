"""The site file's `[vision.gestures]` table."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from robots.plugin import SET_MODE, Robot, SiteSection, Table
from robots.plugin.vision import HandModel, ModelName, VisionModel, fetch_hands, load_hands, time_a_picture

STOP = "stop"
MOVES = ("forward", "backward", "left", "right", "up", "down")
TURNS = ("turn_left", "turn_right")
RESTS = ("land", "sit")
ORDERS = (*MOVES, *TURNS, *RESTS, STOP)
ALWAYS_STOP = ("open_palm", "fist")
"""The gestures that always mean stop.

People hold up the one to ward a robot off, and make the other to carry things.
"""
DEFAULT_TABLE: dict[str, tuple[str, ...]] = {
    "victory": ("forward",),
    "point_up": ("backward",),
    "point_left": ("left",),
    "point_right": ("right",),
    "thumb_up": ("up",),
    "thumb_down": ("down",),
    "thumb_left": ("turn_left",),
    "thumb_right": ("turn_right",),
    "three": RESTS,
}
GESTURES = (*DEFAULT_TABLE, "point_down", "horns", *ALWAYS_STOP)


def _word(text: object, known: tuple[str, ...], what: str) -> str:
    if (word := re.sub(r"[\s-]+", "_", str(text).strip().lower())) not in known:
        raise ValueError(f"it has “{word[:40]}”, which is no {what}. Use one of: {', '.join(known)}")
    return word


def _checked(table: Any) -> Any:
    if not isinstance(table, dict):
        return table
    checked: dict[str, tuple[str, ...]] = {}
    for key, value in table.items():
        if (gesture := _word(key, GESTURES, "gesture")) in checked:
            raise ValueError(f"it has {gesture} twice, in different spellings")
        orders = value if isinstance(value, list | tuple) else [value]
        checked[gesture] = tuple(_word(order, ORDERS, f"order for {gesture}") for order in orders)
        if gesture in ALWAYS_STOP and set(checked[gesture]) - {STOP}:
            raise ValueError(f"it gives {gesture} an order, and that gesture always means stop")
    return checked


class GestureSettings(Table):
    """The hand model, the pace, and the order that each gesture gives."""

    palms: ModelName = HandModel().palms
    landmarks: ModelName = HandModel().landmarks
    hold_frames: Annotated[int, Field(ge=2, le=30)] = 3
    rest_hold_s: Annotated[float, Field(ge=0.5, le=10)] = 1.0
    """How long the gesture for a landing or a sit is held. Lowering the hand cannot take those back."""
    pace: Annotated[float, Field(ge=0.1, le=1)] = 0.5
    """The share of the robot's `speed_m_s` and `turn_deg_s`."""
    nearest_m: Annotated[float, Field(ge=0.5, le=5)] = 1.0
    """The robot comes no closer than this to the hand."""
    table: Annotated[dict[str, tuple[str, ...]], BeforeValidator(_checked)] = DEFAULT_TABLE
    """The orders of each gesture. Of several, a robot takes the first that it can carry out."""

    @property
    def model(self) -> HandModel:
        return HandModel(self.palms, self.landmarks)


def settings_of(robot: Robot) -> GestureSettings:
    return robot.section(GestureSettings) or GestureSettings()


def _vision_models(robot: Robot) -> Iterator[VisionModel]:
    if SET_MODE.name in robot.skills:
        model = settings_of(robot).model
        yield VisionModel("hands", partial(fetch_hands, model), partial(_try_out, model), model != HandModel())


def _try_out(model: HandModel) -> str:
    return f"{model.landmarks}: {time_a_picture(load_hands(model).find)}"


SECTION = SiteSection("vision.gestures", GestureSettings, vision_models=_vision_models)
