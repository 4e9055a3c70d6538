"""Draws the simulated floor from a camera's place: walls, floor tiles, and people as upright cut-outs."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageOps

from grids.frame import ahead
from grids.grid import Grid
from robots.core.driver import Lens
from robots.core.state import RobotState
from robots.sim.people import Person, Point, Sprite
from robots.site.robot import Robot
from robots.site.settings import PersonTable
from robots.site.zone import Zone

WALL_M = 2.6
FARTHEST_M, STEP_M = 25.0, 0.05
NEAREST_M = 0.2
_CEILING, _WALL, _FLOOR = (214, 216, 220), (196, 190, 178), (128, 126, 122)


@dataclass(frozen=True)
class Viewpoint:
    """Where a camera is, and which way it looks."""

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
    """Draw what a camera sees. Pitch only moves the horizon, which is close enough for small angles."""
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
            tall = lens.fy * person.sprite.height_m / depth_m
            _stand(image, person.sprite.photo or figure(), feet, tall, wall_m > depth_m)
    return image


@lru_cache(maxsize=8)
def _solid(grid: Grid) -> NDArray[np.bool_]:
    """Return the grid's obstacles as an array, with a wall around it."""
    return np.pad(np.frombuffer(grid.blocked, np.bool_).reshape(grid.rows, grid.cols), 1, constant_values=True)


def _walls(grid: Grid, position: Point, rays: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
    """Return the depth of the wall in each column of the picture, and how bright it is."""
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


Colour = tuple[int, int, int]
BLUE = 46, 94, 168
MOST_SIDE = 512
_UMBRELLA_M = 1.1, 0.4
"""An umbrella's width, and how far it rises above the head."""


@cache
def figure(shirt: Colour = BLUE) -> Image.Image:
    image = Image.new("RGBA", (120, 400))
    pen, skin, trousers = ImageDraw.Draw(image), (214, 166, 134), (44, 46, 58)
    for side in (-1, 1):
        pen.line([(60 + side * 17, 205), (60 + side * 20, 300), (60 + side * 22, 388)], trousers, 31)
        pen.ellipse((60 + side * 25 - 18, 382, 60 + side * 25 + 18, 399), (20, 20, 20))
        pen.line([(60 + side * 36, 78), (60 + side * 48, 145), (60 + side * 49, 200)], shirt, 20)
        pen.ellipse((60 + side * 49 - 8, 198, 60 + side * 49 + 8, 224), skin)
    pen.rectangle((51, 45, 69, 70), skin)
    pen.rounded_rectangle((24, 64, 96, 208), 14, shirt)
    pen.ellipse((39, 0, 81, 44), (58, 40, 28))
    pen.ellipse((42, 11, 78, 56), skin)
    for side in (-1, 1):
        pen.ellipse((58 + side * 8, 27, 62 + side * 8, 31), (40, 30, 30))
    return image


def sprite_of(person: PersonTable) -> Sprite:
    photo = None
    if person.photo:
        with Image.open(person.photo) as stored:
            photo = ImageOps.exif_transpose(stored).convert("RGBA")
        photo.thumbnail((MOST_SIDE, MOST_SIDE))
    sprite = Sprite(photo, person.height_m)
    return under_umbrella(sprite) if person.umbrella else sprite


def under_umbrella(sprite: Sprite) -> Sprite:
    person = sprite.photo or figure()
    pixels_m = person.height / sprite.height_m
    span, rise = (round(meters * pixels_m) for meters in _UMBRELLA_M)
    image = Image.new("RGBA", (max(span, person.width), person.height + rise))
    image.paste(person.convert("RGBA"), ((image.width - person.width) // 2, rise))
    pen, middle, rim, panels = ImageDraw.Draw(image), image.width / 2, 0.9 * rise, 5
    pen.line([(middle, 0), (middle + 0.2 * pixels_m, rise + 0.7 * pixels_m)], (30, 30, 30), max(1, span // 45))
    for panel, shade in ((5, (190, 30, 40)), (3, (225, 60, 60)), (1, (190, 30, 40))):
        half = span / 2 * panel / panels
        pen.chord((middle - half, 0.1 * rise, middle + half, 2 * rim - 0.1 * rise), 180, 360, shade)
    for panel in range(panels):
        left = middle + span * (panel / panels - 0.5)
        pen.chord((left, rim - 0.12 * rise, left + span / panels, rim + 0.12 * rise), 180, 360, (0, 0, 0, 0))
    return Sprite(image, sprite.height_m + _UMBRELLA_M[1])
