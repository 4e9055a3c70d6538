"""Checks a message against ROS's own definitions, as the bridge does. Types of other packages are let through."""

from functools import cache
from typing import Any

from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_typestore

Fields = dict[str, tuple[Nodetype, Any]]


def _of(**types: str) -> Fields:
    return {
        field: (Nodetype.NAME, name.replace("/", "/msg/")) if "/" in name else (Nodetype.BASE, (name, 0))
        for field, name in types.items()
    }


def _actionlib(package: str) -> dict[str, Fields]:
    return {
        f"{package}/msg/MoveBaseActionGoal": _of(
            header="std_msgs/Header", goal_id="actionlib_msgs/GoalID", goal=f"{package}/MoveBaseGoal"
        ),
        f"{package}/msg/MoveBaseGoal": _of(target_pose="geometry_msgs/PoseStamped"),
    }


@cache
def definitions(version: int) -> dict[str, Fields]:
    """Return the fields of every type that a ROS version knows."""
    store = get_typestore(Stores.ROS1_NOETIC if version == 1 else Stores.ROS2_JAZZY)
    known: dict[str, Fields] = {name: dict(fields) for name, (_, fields) in store.fielddefs.items()}
    if version == 1:
        known["builtin_interfaces/msg/Time"] = _of(secs="int32", nsecs="uint32")
        return known | _actionlib("move_base_msgs") | _actionlib("mbf_msgs")
    return known | {
        "nav2_msgs/action/NavigateToPose": _of(pose="geometry_msgs/PoseStamped", behavior_tree="string"),
        "nav2_msgs/msg/SpeedLimit": _of(header="std_msgs/Header", percentage="bool", speed_limit="float64"),
        "action_msgs/srv/CancelGoal": _of(goal_info="action_msgs/GoalInfo"),
    }


def full_name(version: int, written: object) -> str:
    """Expand a type's name to `package/msg/Type`. ROS 1 takes only the short form. Raises `ValueError`."""
    parts = written.split("/") if isinstance(written, str) else []
    if not 2 <= len(parts) <= version + 1:
        raise ValueError(f"{written} is not a valid type string")
    return "/".join(parts if len(parts) == 3 else (parts[0], "msg", parts[1]))


def check(version: int, name: str, message: object) -> None:
    """Raise `ValueError` if a message does not fit its type. A field that is left out takes its default."""
    if not isinstance(message, dict):
        raise ValueError(f"Expected a JSON object for type {name}")
    if (fields := definitions(version).get(name)) is None:
        return
    for field, value in message.items():
        if field not in fields:
            raise ValueError(f"Message type {name} does not have a field {field}")
        _check_value(version, f"{name} field {field}", *fields[field], value)


def _check_value(version: int, place: str, kind: Nodetype, detail: Any, value: object) -> None:
    if kind == Nodetype.NAME:
        check(version, detail, value)
    elif kind == Nodetype.BASE:
        base = detail[0]
        allowed = {"string": (str,), "bool": (bool,)}.get(base, (int, float) if "float" in base else (int,))
        if type(value) not in allowed:
            raise ValueError(f"{place} requires a {base}")
    elif isinstance(value, list) and (kind != Nodetype.ARRAY or len(value) == detail[1]):
        for item in value:
            _check_value(version, place, detail[0][0], detail[0][1], item)
    else:
        raise ValueError(f"{place} requires a list of the right length")
