"""ROS messages for the bags that tests and benchmarks write."""

from typing import Any

import numpy as np
from rosbags.typesys.store import Typestore


def ros_message(store: Typestore, name: str, /, **given: object) -> Any:
    """Make a message whose other fields are zero or empty."""
    for field, (node, detail) in store.fielddefs[name][1]:
        inner: Any = detail
        if field in given:
            continue
        if node.name == "NAME":
            given[field] = ros_message(store, inner)
        elif node.name == "BASE":
            given[field] = "" if inner[0] == "string" else 0
        else:
            kind = inner[0][1][0] if inner[0][0].name == "BASE" else "string"
            given[field] = [] if kind == "string" else np.zeros(inner[1], kind)
    return store.types[name](**given)  # type: ignore[arg-type]
