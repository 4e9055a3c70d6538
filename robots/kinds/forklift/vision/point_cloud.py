"""From pixels and their depth to the gripper's frame, and the upright faces that are found there.

That frame has its origin on the floor, below the middle of the drawn-in clamp: x ahead, y to the left, z up.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robots.kinds.forklift.markers import opencv
from robots.plugin import Lens
from robots.plugin.vision import Box, CameraSettings

Array = NDArray[Any]
LEAST_KNOWN_SHARE = 0.4
LEAST_FACE_SHARE = 0.25
"""The least share of a box that a face fills. The box may hold a bale's top and side too, and some background."""
LEAST_FILL_SHARE = 0.75
LEAST_PIXELS = 60
MOST_SKEW_DEG = 15.0
SLAB_M = 0.05
"""How far a face's points may lie from its usual distance, and at most from its plane."""
THINNEST_M = 0.015
MARGIN = 0.15
"""How far outside a box an edge is looked for, as a share of the box."""


class NoDepth(Exception):
    """Too little of a box has a depth."""


def camera_axes(yaw_deg: float, pitch_deg: float) -> Array:
    """Return the picture's right, its down and the optical axis as rows, in a frame with x ahead, y left and z up."""
    yaw, pitch = math.radians(yaw_deg), math.radians(pitch_deg)
    ahead = np.array([math.cos(yaw) * math.cos(pitch), math.sin(yaw) * math.cos(pitch), -math.sin(pitch)])
    right = np.array([math.sin(yaw), -math.cos(yaw), 0.0])
    return np.array([right, np.cross(ahead, right), ahead], np.float32)


@dataclass(frozen=True)
class Plane:
    """An upright plane: x = `ahead_m` + `slope` * y."""

    ahead_m: float
    slope: float
    thickness_m: float

    def holds(self, points: Array) -> Array:
        held: Array = abs(points[..., 0] - self.ahead_m - self.slope * points[..., 1]) < self.thickness_m
        return held

    def behind(self, left_m: float, back_m: float, aside_m: float = 0.0) -> tuple[float, float]:
        """Return the (x, y) that lies square behind the plane's point at `left_m`, and then to the left along it."""
        cos = 1 / math.hypot(1, self.slope)
        return (
            self.ahead_m + self.slope * left_m + cos * (back_m + self.slope * aside_m),
            left_m + cos * (aside_m - self.slope * back_m),
        )


@dataclass(frozen=True)
class Face:
    """An upright face that was found in the depth, such as a bale's."""

    plane: Plane
    left_m: float
    up_m: float
    """The height of the face's centre."""
    width_m: float
    height_m: float
    top_m: float | None
    """The height of its top edge; None if the face goes on upwards, as a bale's does under another."""


class PointCloud:
    """One depth picture as points in the gripper's frame."""

    def __init__(self, depth_m: Array, lens: Lens, camera: CameraSettings, clamp_m: float) -> None:
        self.lens, self.axes = lens, camera_axes(camera.yaw_deg, camera.pitch_deg)
        self.eye = np.array([camera.forward_m - clamp_m, camera.left_m, camera.above_floor_m(0.0)], np.float32)
        self._depth_m = np.where(np.isfinite(depth_m) & (depth_m > 0), depth_m, np.nan).astype(np.float32)
        rows, cols = (np.arange(count, dtype=np.float32) for count in depth_m.shape)
        self.points = self.point(cols[None, :], rows[:, None], self._depth_m)
        """The point of each pixel; NaN where the depth is unknown."""

    def point(self, col: Any, row: Any, depth_m: Any) -> Array:
        """Convert pixels at a depth to points. Pixels have their centres at whole numbers, as in ROS and OpenCV."""
        right, down = (col - self.lens.cx) / self.lens.fx, (row - self.lens.cy) / self.lens.fy
        axes = self.axes
        return np.stack(
            [self.eye[n] + depth_m * (right * axes[0, n] + down * axes[1, n] + axes[2, n]) for n in range(3)], axis=-1
        )

    def surface(self, box: Box) -> tuple[Plane, Array] | None:
        """Find the plane that faces the gripper and fills much of the box, and its pixels there. Raises `NoDepth`."""
        window = self.points[self._window(box)]
        if (known := np.isfinite(window[..., 0])).size < LEAST_PIXELS:
            return None
        if known.mean() < LEAST_KNOWN_SHARE:
            raise NoDepth
        ahead_m = np.sort(window[known, 0])
        first = int(np.argmax(np.searchsorted(ahead_m, ahead_m + 2 * SLAB_M) - np.arange(len(ahead_m))))
        plane = Plane(float(ahead_m[first]) + SLAB_M, 0.0, SLAB_M * 1.001)
        for _ in range(3):
            patch = _largest_patch(plane.holds(window))
            ahead_m, left_m, _ = window[patch].T.astype(float)
            if len(ahead_m) < LEAST_FACE_SHARE * known.sum() or left_m.std() < 1e-3:
                return None
            slope, ahead = np.polyfit(left_m, ahead_m, 1)
            spread_m = 1.5 * float(np.median(abs(ahead_m - ahead - slope * left_m)))
            plane = Plane(float(ahead), float(slope), min(SLAB_M, max(THINNEST_M, 3 * spread_m)))
        return (plane, patch) if abs(plane.slope) <= math.tan(math.radians(MOST_SKEW_DEG)) else None

    def face(self, box: Box) -> Face | None:
        """Measure the face within a detector's box.

        A box is loose, so edges that show in the depth correct its centre.
        """
        if (surface := self.surface(box)) is None:
            return None
        plane, patch = surface
        inner, outer = self._window(box), self._window(box, MARGIN)
        rows, cols = np.nonzero(patch)
        (top, bottom), (left, right) = (
            np.percentile(pixels, (2, 98)) + part.start for pixels, part in zip((rows, cols), inner, strict=True)
        )
        row, col = round((top + bottom) / 2), round((left + right) / 2)
        high, wide = max(1, round((bottom - top) / 4)), max(1, round((right - left) / 4))
        band, upright = slice(max(0, row - high), row + high + 1), slice(max(0, col - wide), col + wide + 1)
        middle = self._depth_m[band, upright][plane.holds(self.points[band, upright])]
        # A plane also holds the line where it cuts the floor, or a bale's side.
        if middle.size <= LEAST_FILL_SHARE * np.isfinite(self._depth_m[band, upright]).sum():
            return None
        centre = self.point(col, row, float(np.median(middle)))
        across = self.points[band, outer[1]].swapaxes(0, 1)
        sides = [_edge(across[col - outer[1].start :: way], plane, 1) for way in (-1, 1)]
        top_m = _edge(self.points[outer[0].start : row + 1, upright][::-1], plane, 2)
        _, width_m, height_m = np.ptp(np.percentile(self.points[inner][rows, cols], (1, 99), axis=0), axis=0).tolist()
        left_m = float(centre[1]) if sides[0] is None or sides[1] is None else (sides[0] + sides[1]) / 2
        return Face(plane, left_m, float(centre[2]), width_m, height_m, top_m)

    def share_within(self, low: tuple[float, float, float], high: tuple[float, float, float]) -> float:
        """Return the share of the picture's pixels that show something in this box of space."""
        inside = np.ones(self.points.shape[:2], bool)
        for axis in range(3):
            inside &= (self.points[..., axis] > low[axis]) & (self.points[..., axis] < high[axis])
        return float(inside.mean())

    def has_depth(self, top_left: tuple[float, float, float], bottom_right: tuple[float, float, float]) -> bool:
        """Say whether enough of the pixels between these two points have a depth."""
        right, down, ahead = self.axes @ (np.array([top_left, bottom_right]) - self.eye).T
        if ahead.min() <= 0:
            return False
        cols, rows = self.lens.cx + self.lens.fx * right / ahead, self.lens.cy + self.lens.fy * down / ahead
        known = np.isfinite(self._depth_m[self._window(Box(cols[0], rows[0], cols[1], rows[1]))])
        return bool(known.size >= LEAST_PIXELS and known.mean() >= LEAST_KNOWN_SHARE)

    def _window(self, box: Box, margin: float = 0.0) -> tuple[slice, slice]:
        high, wide = margin * box.height, margin * box.width
        return (
            slice(max(0, round(box.top - high)), max(0, round(box.bottom + high))),
            slice(max(0, round(box.left - wide)), max(0, round(box.right + wide))),
        )


def _largest_patch(held: Array) -> Array:
    """Keep the largest connected patch, since a box may also hold a piece of the next stack's face."""
    cv2 = opencv()
    solid = cv2.medianBlur(held.astype(np.uint8), 5)
    _, labels = cv2.connectedComponents(solid, connectivity=4)
    patch: Array = held & (labels == 1 + np.bincount(labels[held], minlength=2)[1:].argmax())
    return patch


def _edge(lines: Array, plane: Plane, axis: int) -> float | None:
    """Find where the plane ends, along lines of pixels that lead away from its middle. Return None if it does not."""
    held = plane.holds(lines)
    off = np.flatnonzero(2 * held.sum(axis=1) <= np.isfinite(lines[..., 0]).sum(axis=1))
    if not off.size or not off[0]:
        return None
    last = off[0] - 1
    return float(np.median(lines[last][held[last], axis]))
