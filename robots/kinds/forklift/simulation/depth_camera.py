"""The colour and depth camera on a simulated forklift's mast, with the noise of such a sensor."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property, lru_cache

import numpy as np
from PIL import Image, ImageFilter

from grids.frame import Pose
from grids.grid import Cell, Grid
from robots.kinds.forklift.markers import pattern
from robots.kinds.forklift.simulation.mast_twin import MastTwin
from robots.kinds.forklift.simulation.renderer import Array, Panel, Vector, render
from robots.kinds.forklift.simulation.yard import Bale
from robots.kinds.forklift.vision.point_cloud import camera_axes
from robots.plugin import Picture
from robots.plugin.rendering import WALL_M, TwinCamera, figure
from robots.plugin.vision import VisionUnavailable

SIZE = 640, 480
DRAWN_M = 8.0
"""Stacks that are farther off are left out."""
DEPTH_RANGE_M = 0.2, 6.0
COLOUR_NOISE = 4.0
DEPTH_NOISE_M, DEPTH_NOISE_PER_M2 = 0.002, 0.004
"""A standard deviation, which grows with the square of the depth, as a stereo camera's does."""
HOLES_SHARE = 0.03
MOUNT_DEG, DEPTH_SCALE = 0.15, 0.003
"""Standard deviations of a camera's own errors, which the site file knows nothing of."""
SKINS = 8
_CEILING = 214, 216, 220
_WALL, _FLOOR, _TRUCK = (np.array([[colour]], np.uint8) for colour in ((190, 186, 178), (128, 126, 122), (52, 84, 140)))


class SeeingTwin(MastTwin):
    """A `MastTwin` with its depth camera."""

    @cached_property
    def camera(self) -> DepthCamera:
        return DepthCamera(self)


class DepthCamera(TwinCamera):
    """Renders the bales, the truck, walls and people in colour and depth."""

    def __init__(self, twin: MastTwin) -> None:
        super().__init__(twin)
        self._forklift = twin
        self._yaw_deg, self._pitch_deg = map(float, self.random.normal(0, MOUNT_DEG, 2))
        self._scale = float(self.random.normal(1, DEPTH_SCALE))

    def take(self, name: str, at_s: float) -> Picture:
        twin, random = self._forklift, self.random
        camera, lens = twin.robot.camera, twin.robot.camera.lens(SIZE)
        pose = twin.pose.pose_from_own(Pose(camera.forward_m, camera.left_m + twin.side_m, camera.yaw_deg))
        axes = camera_axes(pose.heading_deg + self._yaw_deg, camera.pitch_deg + self._pitch_deg)
        colour, depth_m = render(self._panels(pose), (*pose.point, camera.above_floor_m(0)), axes, lens, SIZE, _CEILING)
        grain, ripple = random.standard_normal((2, *depth_m.shape), np.float32)
        known = (depth_m > DEPTH_RANGE_M[0]) & (depth_m < DEPTH_RANGE_M[1])
        depth_m[~known | (random.random(depth_m.shape, np.float32) < HOLES_SHARE)] = np.nan
        depth_m = depth_m * self._scale + ripple * (DEPTH_NOISE_M + DEPTH_NOISE_PER_M2 * depth_m**2)
        soft = np.asarray(Image.fromarray(colour).filter(ImageFilter.SMOOTH))
        noisy = (soft + (COLOUR_NOISE * grain).astype(np.int16)[..., None]).clip(0, 255)
        return Picture(name, at_s, Image.fromarray(noisy.astype(np.uint8)), lens, depth_m)

    def _panels(self, eye: Pose) -> Iterator[Panel]:
        twin, zone = self._forklift, self._forklift.robot.zone
        piles = frozenset(stack.cell for stack in zone.stacks.values())
        yield from _building(zone.grid, piles, zone.cell_m)
        for _, bale in twin.yard.near(eye, DRAWN_M):
            yield from self._bale(bale)
        if load := twin.load:
            yield from self._bale(load)
        if truck := twin.yard.truck:
            yield from self._truck(truck)
        for person in twin.world.people.within(zone.name):
            photo, high_m = person.sprite.photo or figure(), person.sprite.height_m
            feet = Pose(*twin.yard.frame.to_metres(person.position), eye.heading_deg)
            yield _upright(feet, high_m * photo.width / photo.height, high_m, high_m, np.asarray(photo.convert("RGBA")))

    def _bale(self, bale: Bale) -> Iterator[Panel]:
        size = self._forklift.settings
        skin = _straw(hash(bale.pose.point) % SKINS)
        return _block(bale.pose, (size.length_m, size.width_m, size.height_m), bale.up_m + size.height_m / 2, skin)

    def _truck(self, edge: Pose) -> Iterator[Panel]:
        truck, (length_m, width_m) = self._forklift.settings.truck, self._forklift.yard.bed_m
        yield from _block(edge.pose_from_own(Pose(length_m / 2)), (length_m, width_m, truck.bed_m), truck.bed_m, _TRUCK)
        with suppress(VisionUnavailable):  # without OpenCV nothing would look for it
            cells = pattern(truck.dictionary, truck.marker)
            side_m = truck.marker_m * (len(cells) + 2) / len(cells)
            skin = np.where(np.pad(cells, 1, constant_values=True)[..., None], 235, (25,) * 3).astype(np.uint8)
            top_m = truck.bed_m - truck.marker_below_m + side_m / 2
            yield _upright(edge.pose_from_own(Pose(-1e-4)), side_m, side_m, top_m, skin)


def _upright(middle: Pose, width_m: float, height_m: float, top_m: float, skin: Array, light: float = 1.0) -> Panel:
    """Make an upright panel, which is seen by whoever faces the way that `middle` does."""
    corner = (*middle.from_own((0, width_m / 2)), top_m)
    return Panel(corner, _along(middle.heading_deg - 90, width_m), (0, 0, -height_m), skin, light)


def _block(middle: Pose, size_m: Vector, top_m: float, skin: Array) -> Iterator[Panel]:
    length_m, width_m, height_m = size_m
    for turn_deg in (0, 90, 180, 270):
        deep_m, wide_m, light = (width_m, length_m, 0.85) if turn_deg % 180 else (length_m, width_m, 1.0)
        side = middle.pose_from_own(Pose(0, 0, turn_deg)).pose_from_own(Pose(-deep_m / 2))
        yield _upright(side, wide_m, height_m, top_m, skin, light)
    for way, up_m, light in ((1, top_m, 1.0), (-1, top_m - height_m, 0.5)):
        corner = (*middle.from_own((way * length_m / 2, width_m / 2)), up_m)
        across, down = _along(middle.heading_deg - 90, width_m), _along(middle.heading_deg, -way * length_m)
        yield Panel(corner, across, down, skin, light)


def _along(heading_deg: float, meters: float) -> Vector:
    return meters * math.cos(math.radians(heading_deg)), meters * math.sin(math.radians(heading_deg)), 0.0


@cache
def _straw(number: int) -> Array:
    """Make a texture of straw: streaked, and in shadow at its rounded edges."""
    random = np.random.default_rng(number)
    shade = random.uniform(0.9, 1.05) + np.repeat(random.uniform(-0.1, 0.1, (32, 8)), 5, axis=1)
    shade[[0, -1]] = shade[:, [0, -1]] = 0.3
    return (shade[..., None] * (210, 176, 84)).astype(np.uint8)


@lru_cache(maxsize=8)
def _building(grid: Grid, piles: frozenset[Cell], cell_m: float) -> tuple[Panel, ...]:
    """Make the floor, and one panel for each straight stretch of wall."""
    solid = np.frombuffer(grid.blocked, np.bool_).reshape(grid.rows, grid.cols).copy()
    for cell in piles:
        solid[cell] = False
    panels = [Panel((0, grid.rows * cell_m, 0), (grid.cols * cell_m, 0, 0), (0, -grid.rows * cell_m, 0), _FLOOR)]
    centre = Pose(grid.cols * cell_m / 2, grid.rows * cell_m / 2)
    for turns in range(4):
        # Turned so that these walls face the bottom of the array.
        turned, view = np.rot90(solid, -turns), centre.pose_from_own(Pose(0, 0, 90 + 90 * turns))
        ends = np.argwhere(np.diff(np.pad(turned[:-1] & ~turned[1:], ((0, 0), (1, 1))), axis=1)).tolist()
        for (row, first), (_, last) in zip(ends[::2], ends[1::2], strict=True):
            middle = Pose((len(turned) / 2 - row - 1) * cell_m, (turned.shape[1] - first - last) / 2 * cell_m)
            wide_m, light = (last - first) * cell_m, 1 - 0.1 * (turns % 2)
            panels.append(_upright(view.pose_from_own(middle), wide_m, WALL_M, WALL_M, _WALL, light))
    return tuple(panels)
