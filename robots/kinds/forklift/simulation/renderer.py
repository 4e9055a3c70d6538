"""Draws flat panels as a pinhole camera sees them, in colour and in depth."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robots.plugin import Lens

Array = NDArray[Any]
Vector = tuple[float, float, float]
NEAREST_M = 0.05
_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


@dataclass(frozen=True)
class Panel:
    """A textured rectangle, in metres. It shows only from the side on which its texture is not mirrored."""

    corner: Vector
    """The panel's top left corner."""
    across: Vector
    down: Vector
    skin: Array
    """The texture, in RGB, or RGBA for a cut-out."""
    light: float = 1.0


def render(
    panels: Iterable[Panel], eye: Vector, axes: Array, lens: Lens, size: tuple[int, int], sky: Vector
) -> tuple[Array, Array]:
    """Return the colour and the depth that a camera sees.

    The rows of `axes` are the picture's right, its down and the optical axis. The sky's depth is infinite.
    """
    colour, depth_m = np.empty((size[1], size[0], 3), np.uint8), np.full(size[::-1], np.inf, np.float32)
    colour[:] = sky
    rights = ((np.arange(size[0]) - lens.cx) / lens.fx).astype(np.float32)[None, :]
    downs = ((np.arange(size[1]) - lens.cy) / lens.fy).astype(np.float32)[:, None]
    for panel, outline, maps in _facing(list(panels), eye, axes):
        if (window := _window(outline, lens, size)) is None:
            continue
        across, down, nearness = (m[0] * rights[:, window[1]] + (m[1] * downs[window[0]] + m[2]) for m in maps)
        hit = (across >= 0) & (across < nearness) & (down >= 0) & (down < nearness)
        hit &= np.maximum(nearness, 1e-6) * depth_m[window] > 1
        far_m, (rows, cols, channels) = 1 / nearness[hit], panel.skin.shape
        row, col = ((part[hit] * far_m * (n - 1e-3)).astype(np.intp) for part, n in ((down, rows), (across, cols)))
        texels = panel.skin.reshape(-1, channels).take(row * cols + col, axis=0, mode="clip")
        if channels == 4:
            hit[hit] = solid = texels[:, 3] > 127
            texels, far_m = texels[solid, :3], far_m[solid]
        depth_m[window][hit] = far_m
        colour[window][hit] = texels if panel.light == 1 else texels * np.float32(panel.light)
    return colour, depth_m


def _facing(panels: list[Panel], eye: Vector, axes: Array) -> list[tuple[Panel, Array, Array]]:
    """List the visible panels, nearest first, with their corners and a ray's map to (across, down, 1) / depth."""
    frames = np.array([(panel.across, panel.down, np.subtract(panel.corner, eye)) for panel in panels]) @ axes.T
    outlines = frames[:, 2:] + _CORNERS @ frames[:, :2]
    shown = np.flatnonzero((np.linalg.det(frames) > 1e-9) & (outlines[..., 2].max(axis=1) > NEAREST_M))
    shown = shown[np.argsort(np.linalg.norm(outlines[shown], axis=2).max(axis=1))]
    maps = np.linalg.inv(frames[shown].transpose(0, 2, 1)).astype(np.float32)
    return [(panels[number], outlines[number], own) for number, own in zip(shown, maps, strict=True)]


def _window(outline: Array, lens: Lens, size: tuple[int, int]) -> tuple[slice, slice] | None:
    corners, ahead = outline.tolist(), []
    for here, there in zip(corners, corners[1:] + corners[:1], strict=True):
        if here[2] >= NEAREST_M:
            ahead.append(here)
        if (here[2] < NEAREST_M) != (there[2] < NEAREST_M):
            share = (NEAREST_M - here[2]) / (there[2] - here[2])
            ahead.append([a + share * (b - a) for a, b in zip(here, there, strict=True)])
    cols, rows = [lens.cx + lens.fx * x / z for x, _, z in ahead], [lens.cy + lens.fy * y / z for _, y, z in ahead]
    top, bottom = max(0, int(min(rows))), min(size[1], int(max(rows)) + 1)
    left, right = max(0, int(min(cols))), min(size[0], int(max(cols)) + 1)
    return (slice(top, bottom), slice(left, right)) if top < bottom and left < right else None
