"""Drawn people and an umbrella, which a real detector takes for what they are."""

from functools import cache

from PIL import Image, ImageDraw, ImageOps

from robots.sim.people import Sprite
from robots.site.settings import PersonTable

Colour = tuple[int, int, int]
BLUE = 46, 94, 168
MOST_SIDE = 512
_UMBRELLA_M = 1.1, 0.4
"""Its width, and how far it rises above the head."""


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


def looks_of(person: PersonTable) -> Sprite:
    photo = None
    if person.photo:
        with Image.open(person.photo) as stored:
            photo = ImageOps.exif_transpose(stored).convert("RGBA")
        photo.thumbnail((MOST_SIDE, MOST_SIDE))
    looks = Sprite(photo, person.height_m)
    return under_umbrella(looks) if person.umbrella else looks


def under_umbrella(looks: Sprite) -> Sprite:
    person = looks.photo or figure()
    pixels_m = person.height / looks.height_m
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
    return Sprite(image, looks.height_m + _UMBRELLA_M[1])
