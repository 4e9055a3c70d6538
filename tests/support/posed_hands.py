"""Made-up hands: their landmarks in any pose, and a painting of one. The real networks are sure only of its thumbs."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from backends.vision.detection import Hand
from robots.kinds.gestures.recognition import INDEX, LITTLE, MIDDLE, RING, THUMB

_KNUCKLES = ((0.28, 0.95), (0.05, 1.0), (-0.16, 0.95), (-0.35, 0.84))
"""In palms from the wrist: towards the thumb, and along the hand."""
_LENGTHS = (0.88, 0.97, 0.9, 0.72)
_BENDS_DEG = {"|": (0, 0, 0), ".": (70, 170, 215), "?": (10, 65, 95)}
_THUMB_OUT = ((0.2, 0.15, 0), (0.45, 0.36, 0), (0.74, 0.46, 0), (1.0, 0.5, 0))
_THUMB_IN = ((0.2, 0.15, 0), (0.34, 0.38, -0.15), (0.18, 0.58, -0.3), (-0.06, 0.68, -0.36))
BOARD = 196, 190, 178
POSES = {
    "open_palm": ("||||", True, 0),
    "fist": ("....", False, 0),
    "victory": ("||..", False, 0),
    "three": ("|||.", False, 0),
    "horns": ("|..|", False, 0),
    **{f"point_{way}": ("|...", False, deg) for way, deg in (("up", 0), ("left", 90), ("down", 180), ("right", 270))},
    **{f"thumb_{way}": ("....", True, deg) for way, deg in (("right", 0), ("up", 80), ("left", 0), ("down", -100))},
}
"""The fingers that are out, whether the thumb is, and the anticlockwise turn."""


def posed(fingers, thumb=False, turn_deg=0.0, *, mirrored=False, spread_deg=13.0, palm_px=15.0, wrist=(160, 120)):
    points = [(0, 0, 0), *(_THUMB_OUT if thumb else _THUMB_IN)]
    for state, knuckle, length, fan in zip(fingers, _KNUCKLES, _LENGTHS, (1.2, -0.4, -1.4, -2.4), strict=True):
        at, fan = np.array([*knuckle, 0.0]), math.radians(spread_deg * fan) * (state == "|")
        points.append(at)
        for share, bend in zip((0.46, 0.29, 0.25), _BENDS_DEG[state], strict=True):
            along, out = math.cos(math.radians(bend)), math.sin(math.radians(bend))
            at = at + share * length * np.array([math.sin(fan) * along, math.cos(fan) * along, -out])
            points.append(at)
    cos, sin = math.cos(math.radians(turn_deg)), math.sin(math.radians(turn_deg))
    turned = np.array(points) @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    placed = turned * (-1 if mirrored else 1, -1, 1) * palm_px + (*wrist, 0)
    return Hand(tuple(map(tuple, placed.tolist())))


def showing(gesture, tilt_deg=0.0, **options):
    fingers, thumb, turn_deg = POSES[gesture]
    return posed(fingers, thumb, turn_deg + tilt_deg, mirrored=gesture == "thumb_left", **options)


def painted(gesture, side=320):
    """Paint a hand on a plain board. Each bone is a rod that is lighter along its middle."""
    palm = side / 3.2
    hand = showing(gesture, palm_px=palm, wrist=(0, 0))
    points = np.array(hand.points)[:, :2]
    points += side / 2 - (points.min(axis=0) + points.max(axis=0)) / 2
    image = Image.new("RGB", (side, side), BOARD)
    pen = ImageDraw.Draw(image)

    def rods(bones, width):
        for share in np.linspace(1, 0.25, 8):
            colour, radius = tuple(int(n * (1.28 - 0.55 * share**2)) for n in (190, 142, 116)), width * share * palm
            for a, b in bones:
                pen.line([*a, *b], colour, round(2 * radius))
                pen.circle(tuple(a), radius, colour)
                pen.circle(tuple(b), radius, colour)

    arm = (points[0], points[0] + (points[0] - points[MIDDLE[0]]) * 0.9)
    rods([arm], 0.27)
    roots = [points[finger[0]] for finger in (INDEX, MIDDLE, RING, LITTLE)] + [points[THUMB[1]]]
    rods([(points[0] + (root - points[0]) * 0.15, points[0] + (root - points[0]) * 0.9) for root in roots], 0.2)
    for finger in (LITTLE, RING, MIDDLE, INDEX, THUMB):
        rods(list(pairwise(points[list(finger)])), 0.115)
    return image.filter(ImageFilter.GaussianBlur(1))


def holding_up(looks, gesture, share=0.35):
    """Paste an outsize painted hand over the bottom right corner of a person's photograph."""
    photo, side = looks.photo.copy(), round(share * looks.photo.height)
    photo.paste(painted(gesture).resize((side, side)), (photo.width - side, photo.height - side))
    return replace(looks, photo=photo)
