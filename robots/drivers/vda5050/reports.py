"""What a vehicle says. Unknown keys and words pass, since vehicles and the published schemas disagree on them."""

import math
from typing import Annotated, Any, TypeVar

import jiter
from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidatorFunctionWrapHandler, WrapValidator
from pydantic.alias_generators import to_camel

from grids.frame import Pose

ENDED = ("FINISHED", "FAILED")
CREEP = 0.02
"""In m/s and in rad/s. A slower velocity is a sensor's noise."""


class Unreadable(Exception):
    pass


def _or_none(value: Any, check: ValidatorFunctionWrapHandler) -> Any:
    try:
        return check(value)
    except ValidationError:
        return None


_OR_NONE = WrapValidator(_or_none)
"""A bad battery or position is unknown, and the rest of the state still shows whether the vehicle has stopped."""
_Number = Annotated[float, Field(gt=-1e8, lt=1e8)]


class Part(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, frozen=True, strict=True, allow_inf_nan=False)


class Position(Part):
    x: _Number
    y: _Number
    theta: _Number
    map_id: str
    position_initialized: bool = True

    @property
    def pose(self) -> Pose:
        return Pose(self.x, self.y, math.degrees(self.theta))


class Speed(Part):
    vx: _Number = 0.0
    vy: _Number = 0.0
    omega: _Number = 0.0

    @property
    def moving(self) -> bool:
        return max(math.hypot(self.vx, self.vy), abs(self.omega)) > CREEP


class Battery(Part):
    battery_charge: float = Field(ge=0, le=100)
    charging: bool = False


class Safety(Part):
    e_stop: str
    field_violation: bool = False


class ActionState(Part):
    action_id: str
    action_status: str
    result_description: str | None = None


class Reference(Part):
    reference_key: str
    reference_value: str | int | float | None = None


class Fault(Part):
    error_type: str
    error_level: str
    error_description: str | None = None
    error_references: tuple[Reference, ...] | None = None

    @property
    def text(self) -> str:
        return f"{self.error_type}: {self.error_description}" if self.error_description else self.error_type

    @property
    def references(self) -> tuple[tuple[str, str], ...]:
        return tuple((each.reference_key, str(each.reference_value)) for each in self.error_references or ())

    @property
    def fatal(self) -> bool:
        return self.error_level != "WARNING"


class Header(Part):
    version: Annotated[str | None, _OR_NONE] = None


class Connection(Part):
    connection_state: str


class Visualization(Part):
    agv_position: Annotated[Position | None, _OR_NONE] = None
    velocity: Annotated[Speed | None, _OR_NONE] = None


class State(Visualization):
    serial_number: str
    order_id: str
    order_update_id: int
    last_node_id: str
    last_node_sequence_id: int
    node_states: tuple[dict[str, Any], ...]
    action_states: tuple[ActionState, ...]
    driving: bool
    paused: bool | None = None
    operating_mode: str
    errors: tuple[Fault, ...]
    safety_state: Safety
    battery_state: Annotated[Battery | None, _OR_NONE] = None
    loads: tuple[dict[str, Any], ...] | None = None
    """None if the vehicle cannot tell."""

    @property
    def moving(self) -> bool:
        return self.driving or bool(self.velocity and self.velocity.moving)

    def action(self, action_id: str) -> ActionState | None:
        return next((action for action in reversed(self.action_states) if action.action_id == action_id), None)

    def pose_on(self, map_id: str) -> Pose | None:
        position = self.agv_position
        return position.pose if position and position.position_initialized and position.map_id == map_id else None


P = TypeVar("P", bound=Part)


def read(shape: type[P], payload: bytes) -> P:
    try:
        part = shape.model_validate_json(payload)
        jiter.from_json(payload, catch_duplicate_keys=True)
        return part
    except ValidationError as failure:
        error = failure.errors(include_input=False)[0]
        place = ".".join(map(str, error["loc"]))
        raise Unreadable(f"{place}: {error['msg']}" if place else "it is not a JSON object") from None
    except ValueError as error:
        raise Unreadable(str(error)[:200]) from None
