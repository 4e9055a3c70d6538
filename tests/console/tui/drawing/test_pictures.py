from base64 import b64encode

import pytest
from PIL import Image
from rich.style import Style

from console.protocol.events import Pictured, Thumbnail
from console.protocol.requests import InjectFault
from console.tui.drawing.pictures import picture_lines
from robots.perception.stills import jpeg_of

SKY, FLOOR = (95, 135, 215), (128, 128, 128)


def pictured(*cameras, jpeg=None):
    image = Image.new("RGB", (160, 120), SKY)
    image.paste(FLOOR, (0, 60, 160, 120))
    jpeg = jpeg or b64encode(jpeg_of(image)).decode()
    return Pictured(0.0, "spot-1", False, tuple(Thumbnail(camera, 0.2, jpeg) for camera in cameras))


def texts(lines):
    return ["".join(text for text, _ in line.body) for line in lines]


@pytest.mark.parametrize(("palette", "kind"), [("truecolor", "TRUECOLOR"), ("256", "EIGHT_BIT")])
def test_a_character_holds_two_square_pixels_in_the_colours_that_the_terminal_has(palette, kind):
    caption, *rows = picture_lines(pictured("front"), 76, 15, palette)
    assert texts([caption])[0].strip() == "spot-1 front, 0.2 s old" and texts(rows) == ["▀" * 40] * 15
    middle = Style.parse(rows[7].body[20][1])
    assert middle.color.type.name == kind and middle.color.get_truecolor().blue > middle.bgcolor.get_truecolor().blue
    assert Style.parse(rows[0].body[0][1]).color.get_truecolor() == pytest.approx(SKY, abs=4)
    assert Style.parse(rows[-1].body[0][1]).bgcolor.get_truecolor() == pytest.approx(FLOOR, abs=4)


def test_without_colours_it_is_drawn_in_shades():
    _, *rows = picture_lines(pictured("front"), 76, 15, "shades")
    assert {style for row in rows for _, style in row.body} == {""} and set(texts(rows)[0]) <= set(" ░▒▓█")


def test_cameras_stand_side_by_side_as_far_as_they_fit():
    lines = texts(picture_lines(pictured("left", "right", "back"), 60, 8, "256"))
    assert "left" in lines[0] and "right" in lines[0] and "back" in lines[9] and max(map(len, lines)) <= 60


def test_a_damaged_picture_is_said_to_be():
    assert "damaged picture" in texts(picture_lines(pictured("front", jpeg="AAAA"), 76, 15, "256"))[1]


@pytest.mark.full
@pytest.mark.parametrize("size", [(80, 24), (160, 48)])
async def test_the_picture_and_its_description_are_in_view_together(open_console, size):
    async with open_console(size) as console:
        console.app.console._color_system = Style.parse("#102030").color.system
        await console.type("what does courier-2 see?")
        console.sees("courier-2 front, 0.0 s old, SIMULATED", "▀" * 20, "neither dark nor covered", "fetch-model")


@pytest.mark.full
async def test_disagreement_is_told_unasked_and_kept_with_the_incident(open_console):
    async with open_console() as console:
        console.shift.send(InjectFault("courier-2", "covered"))
        await console.run(8)
        console.sees("Incident 1, courier-2, cameras: Disagrees with the logs")
        await console.press("f8")
        console.sees("Cameras    Disagrees with the logs")
