"""A ROS robot's `options` in the site file: its navigation stack, and the name of everything else."""

import re
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, model_validator

from robots.core.state import RobotState
from robots.site.table import AnyCase, SiteFilePath, Table

TEXT, SPEED = "{text}", "{speed}"
_ONE_CALL_SKILLS = ("relocalize", "clear_costmap", "reset_controllers", "reset_sensors", "play_audio", "dock")
_HANDLING = ("collect", "hand_over")
_JOBS = (*_ONE_CALL_SKILLS, *_HANDLING, "rearm", "speed_limit", "stop")


def _name(name: str) -> str:
    if not re.fullmatch(r"/?\w+(/\w+)*", name := name.strip(), re.ASCII):
        raise ValueError("it must be a ROS name, such as /base/cmd_vel")
    return "/" + name.removeprefix("/")


def _type(name: str) -> str:
    if not (parts := re.fullmatch(r"(\w+)/(?:msg/|action/)?(\w+)", name.strip(), re.ASCII)):
        raise ValueError("it must be a ROS type, such as std_msgs/String")
    return f"{parts[1]}/{parts[2]}"


def _as_list(calls: Any) -> Any:
    listed = calls if isinstance(calls, list | tuple) else [calls]
    return [{"service": call} if isinstance(call, str) else call for call in listed]


Name = Annotated[str, AfterValidator(_name)]


class Call(Table):
    service: Name | None = None
    topic: Name | None = None
    action: Name | None = None
    initial_pose: Name | None = None
    """A topic that is sent the last pose of which the robot was sure."""
    type: Annotated[str, AfterValidator(_type)] | None = None
    args: dict[str, JsonValue] = Field(default_factory=dict)
    seconds: float = Field(10.0, gt=0, le=600)

    @property
    def name(self) -> str:
        return self.service or self.topic or self.action or self.initial_pose or ""

    @property
    def is_timed(self) -> bool:
        return "seconds" in self.model_fields_set

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if sum(map(bool, (self.service, self.topic, self.action, self.initial_pose))) != 1:
            raise ValueError("it must have one of `service`, `topic`, `action` and `initial_pose`")
        if (self.topic or self.action) and not self.type:
            raise ValueError("it must have a `type`, such as std_msgs/String")
        return self


Calls = Annotated[tuple[Call, ...], BeforeValidator(_as_list)]


class RosOptions(Table):
    navigation: Annotated[Literal["move_base", "move_base_flex", "nav2"], AnyCase]
    action: Name | None = None
    map_frame: str = "map"
    base_frame: str = "base_link"
    logs: Name = "/rosout"
    diagnostics: Name = "/diagnostics"
    ignore_diagnostics: tuple[str, ...] = ()
    odometry: Name = "/odom"
    pose: Name = "/amcl_pose"
    pose_type: Literal["PoseWithCovarianceStamped", "PoseStamped", "Odometry"] = "PoseWithCovarianceStamped"
    battery: Name = "/battery_state"
    parcel: Name | None = None
    cameras: dict[str, Name] = Field(default_factory=dict, max_length=8)
    velocity: Name | None = None
    velocity_type: Literal["Twist", "TwistStamped"] | None = None
    stray_m: float = Field(0.3, gt=0)
    arrive_m: float = Field(0.35, gt=0)
    patience_s: float = Field(30.0, gt=0)
    handling_s: float = Field(30.0, gt=0, le=3600)
    """How long a `collect` or a `hand_over` usually takes."""
    ca_file: SiteFilePath | None = None
    relocalize: Calls = ()
    clear_costmap: Calls = ()
    reset_controllers: Calls = ()
    reset_sensors: Calls = ()
    play_audio: Calls = ()
    collect: Calls = ()
    hand_over: Calls = ()
    dock: Calls = ()
    rearm: Calls = ()
    speed_limit: Calls = ()
    stop: Calls = ()

    def calls(self) -> Iterator[tuple[str, Call]]:
        """Each with the key that it stands under."""
        return ((job, call) for job in _JOBS for call in getattr(self, job))

    def handling(self, calls: Sequence[Call]) -> list[Call]:
        """The calls of `collect` or `hand_over`, which have until well past `handling_s` unless they say otherwise."""
        longer = {"seconds": self.handling_s + self.patience_s}
        return [call if call.is_timed else call.model_copy(update=longer) for call in calls]

    def takes_s(self, command: str, state: RobotState) -> float | None:
        calls: Sequence[Call] = getattr(self, command) if command in _JOBS else ()
        timed_s = sum(call.seconds for call in calls if call.is_timed)
        return max(timed_s, self.handling_s) if command in _HANDLING else timed_s or None

    def skills(self) -> frozenset[str]:
        mapped = {skill for skill in _ONE_CALL_SKILLS if getattr(self, skill)}
        driven = {"move", "turn", "set_mode"} if self.velocity else set()
        return frozenset({"goto", "route", "retry_mission", *mapped, *driven, *["deliver"] * bool(self.collect)})

    @model_validator(mode="after")
    def _can_be_carried_out(self) -> Self:
        for job, call in self.calls():
            if call.action and (self.navigation != "nav2" or job == "stop"):
                raise ValueError(f"in `{job}`, use a service or a topic; `action` is for the skills of a ROS 2 robot")
            if call.initial_pose and job != "relocalize":
                raise ValueError(f"in `{job}`, leave out `initial_pose`, which is for `relocalize`")
        for job, mark in (("play_audio", TEXT), ("speed_limit", SPEED)):
            if getattr(self, job) and not any(mark in str(call.args) for call in getattr(self, job)):
                raise ValueError(f'in the `args` of `{job}`, write "{mark}" where that value goes')
        if bool(self.collect) != bool(self.hand_over):
            raise ValueError("it must have both `collect` and `hand_over`, or neither")
        if self.collect and not self.parcel and (self.collect[-1].topic or self.hand_over[-1].topic):
            raise ValueError("it must name a `parcel` topic, since nothing answers a `collect` or `hand_over` topic")
        return self


def filled(args: JsonValue, mark: str, value: str | float) -> JsonValue:
    """A string that is only the mark becomes the value itself, so a number stays a number."""
    if isinstance(args, dict):
        return {key: filled(inner, mark, value) for key, inner in args.items()}
    if isinstance(args, list):
        return [filled(inner, mark, value) for inner in args]
    if isinstance(args, str):
        return value if args == mark else args.replace(mark, str(value))
    return args
