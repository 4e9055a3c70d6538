"""How near the nearest thing is, and how much of a range sensor's view is a reading at all."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robots.core.recording import Quantity

Readings = Iterator[tuple[Quantity, float]]

_POINTS = 4096
_STRAY_SHARE = 0.01
_DEPTHS = {"16UC1": ("u2", 0.001), "mono16": ("u2", 0.001), "32FC1": ("f4", 1.0)}
_CLOUD_FLOATS = {7: "f4", 8: "f8"}
_FIXED_FRAMES = ("map", "odom", "world")


def laser_scan(scan: Any) -> Readings:
    ranges = np.asarray(scan.ranges, np.float32)
    valid = ranges[(ranges >= max(scan.range_min, 1e-6)) & (ranges <= scan.range_max)]
    yield "valid_range_share", len(valid) / len(ranges) if len(ranges) else 0.0
    if len(valid):
        yield "nearest_range_m", float(valid.min())


def single_range(sensor: Any) -> Readings:
    """Infinity is a good reading here: nothing in range, or, when negative, something too close to measure."""
    distance = sensor.range
    valid = math.isinf(distance) or (distance >= sensor.min_range and distance > 0)
    yield "valid_range_share", float(valid)
    if valid:
        yield "nearest_range_m", min(max(distance, sensor.min_range), sensor.max_range or math.inf)


def depth_image(image: Any) -> Readings:
    if image.encoding in _DEPTHS:
        kind, unit_m = _DEPTHS[image.encoding]
        pixels = np.frombuffer(image.data, (">" if image.is_bigendian else "<") + kind)
        yield from _of_distances(pixels[:: len(pixels) // _POINTS | 1] * unit_m)


def point_cloud(cloud: Any) -> Readings:
    # In a fixed frame, a point's distance from the origin says nothing of the robot.
    if cloud.header.frame_id.rpartition("/")[2].startswith(_FIXED_FRAMES):
        return
    axes = [field for field in cloud.fields if field.name in ("x", "y", "z") and field.datatype in _CLOUD_FLOATS]
    if len(axes) < 3 or not cloud.point_step:
        return
    count, order = len(cloud.data) // cloud.point_step, ">" if cloud.is_bigendian else "<"
    squares = np.zeros(len(range(0, count, count // _POINTS | 1)))
    for axis in axes if count else ():
        along = np.ndarray(count, order + _CLOUD_FLOATS[axis.datatype], cloud.data, axis.offset, (cloud.point_step,))
        squares += along[:: count // _POINTS | 1].astype(np.float64) ** 2
    yield from _of_distances(np.sqrt(squares))


def _of_distances(distances_m: NDArray[Any]) -> Readings:
    valid = distances_m[np.isfinite(distances_m) & (distances_m > 0)]
    yield "valid_range_share", len(valid) / len(distances_m) if len(distances_m) else 0.0
    if len(valid):
        # A depth sensor always has a few stray points.
        rank = int(len(valid) * _STRAY_SHARE)
        yield "nearest_range_m", float(np.partition(valid, rank)[rank])
