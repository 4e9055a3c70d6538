"""Draws the simulated floor from a camera's place: walls, floor tiles, and people as upright cut-outs."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from grids.frame import ahead
from grids.grid import Grid
from robots.core.driver import Lens
from robots.core.state import RobotState
from robots.sim.figures import figure
from robots.sim.people import Person, Point
from robots.site.robot import Robot
from robots.site.zone import Zone

WALL_M = 2.6
FARTHEST_M, STEP_M = 25.0, 0.05
NEAREST_M = 0.2
_CEILING, _WALL, _FLOOR = (214, 216, 220), (196, 190, 178), (128, 126, 122)


@dataclass(frozen=True)
class Viewpoint:
    position: Point
    heading_deg: float
    height_m: float
    pitch_deg: float = 0.0

    @classmethod
    def of(cls, robot: Robot, body: RobotState) -> Self:
        camera, cell_m = robot.camera, robot.zone.cell_m
        position = ahead(body.position or robot.start, body.heading_deg, camera.forward_m / cell_m)
        position = ahead(position, body.heading_deg + 90, camera.left_m / cell_m)
        return cls(position, body.heading_deg + camera.yaw_deg, camera.above_floor_m(body.height_m), camera.pitch_deg)


def draw(zone: Zone, people: Iterable[Person], view: Viewpoint, lens: Lens, size: tuple[int, int]) -> Image.Image:
    """Pitch only moves the horizon, which is close enough for small angles."""
    heading = math.radians(view.heading_deg)
    forward = np.array([-math.sin(heading), math.cos(heading)], np.float32)
    right = np.array([forward[1], -forward[0]])
    horizon = lens.cy - lens.fy * math.tan(math.radians(view.pitch_deg))
    rays = (forward + np.outer((np.arange(size[0]) + 0.5 - lens.cx) / lens.fx, right)) / zone.cell_m
    wall_m, wall_shade = _walls(zone.grid, view.position, rays.astype(np.float32))
    slopes = ((np.arange(size[1]) + 0.5 - horizon) / lens.fy)[:, None]
    heights_m = view.height_m - slopes * wall_m
    floor_m = view.height_m / np.maximum(slopes, 1e-3)
    tiles = sum(np.floor(view.position[axis] + floor_m * rays[:, axis] + 0.5) for axis in (0, 1)) % 2
    surface = (heights_m <= WALL_M).astype(np.intp) + (heights_m < 0)
    shade = np.where(surface == 2, 0.9 + 0.2 * tiles, np.where(surface == 1, wall_shade, 1.0))
    image = Image.fromarray((np.array([_CEILING, _WALL, _FLOOR])[surface] * shade[..., None]).astype(np.uint8))
    offsets = [((np.array(person.position) - view.position) * zone.cell_m, person) for person in people]
    for offset, person in sorted(offsets, key=lambda pair: -float(pair[0] @ forward)):
        if NEAREST_M < (depth_m := float(offset @ forward)) < FARTHEST_M:
            feet = lens.cx + lens.fx * float(offset @ right) / depth_m, horizon + lens.fy * view.height_m / depth_m
            tall = lens.fy * person.looks.height_m / depth_m
            _stand(image, person.looks.photo or figure(), feet, tall, wall_m > depth_m)
    return image


@lru_cache(maxsize=8)
def _solid(grid: Grid) -> NDArray[np.bool_]:
    """With a wall around it."""
    return np.pad(np.frombuffer(grid.blocked, np.bool_).reshape(grid.rows, grid.cols), 1, constant_values=True)


def _walls(grid: Grid, position: Point, rays: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
    """The depth of the wall in each column of the picture, and how bright it is."""
    solid, depths_m = _solid(grid), np.arange(NEAREST_M, FARTHEST_M, STEP_M, dtype=np.float32)
    rows, cols = (
        (position[axis] + 1.5 + np.outer(rays[:, axis], depths_m)).clip(0, solid.shape[axis] - 1).astype(np.intp)
        for axis in (0, 1)
    )
    hits = solid[rows, cols]
    hits[:, -1] = True
    first, each = hits.argmax(axis=1), np.arange(len(rays))
    panels = (rows[each, first] + cols[each, first]) % 2
    return depths_m[first], (0.9 + 0.08 * panels) * (1 - depths_m[first] / (2.5 * FARTHEST_M))


def _stand(image: Image.Image, photo: Image.Image, feet: Point, tall: float, open_columns: NDArray[np.bool_]) -> None:
    scale = tall / photo.height
    left, top = feet[0] - photo.width * scale / 2, feet[1] - tall
    shown = max(0, math.ceil(left)), max(0, math.ceil(top))
    size = min(image.width, int(2 * feet[0] - left)) - shown[0], min(image.height, int(feet[1])) - shown[1]
    if min(size) < 1:
        return
    part = [(shown[0] - left) / scale, (shown[1] - top) / scale]
    part += [min(photo.width, part[0] + size[0] / scale), min(photo.height, part[1] + size[1] / scale)]
    cut_out = photo.resize(size, Image.Resampling.BILINEAR, (part[0], part[1], part[2], part[3])).convert("RGBA")
    mask = np.asarray(cut_out.getchannel("A")) * open_columns[shown[0] : shown[0] + size[0]]
    image.paste(cut_out, shown, Image.fromarray(mask))
