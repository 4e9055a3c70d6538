from dataclasses import replace

import pytest
from PIL import Image, ImageFilter

from robots.core.driver import Picture
from robots.perception.picture_quality import flaw_among, flaw_of
from robots.perception.stills import ReportedPose, still_of
from tests.support.camera_data import covered_lens, view

SCENES = "astronaut.png brick.png camera.png chelsea.png clock_motion.png coffee.png gravel.png moon.png rocket.jpg"


def stills(*images, step_m=0.0):
    """One a second."""
    return [still_of(Picture("front", n, image), ReportedPose(n * step_m)) for n, image in enumerate(images)]


@pytest.mark.parametrize(
    ("film", "flaw"),
    [
        (stills(view(0), view(1), view(2)), None),
        (stills(view(0, gain=0.05), view(1), view(2)), None),
        (stills(view(0), view(1), view(2), view(3, gain=0.05), view(4, gain=0.05)), "dark"),
        (stills(covered_lens(), covered_lens(), covered_lens()), "covered"),
        ([replace(still, walled=True) for still in stills(covered_lens(0), covered_lens(1))], "walled"),
        (stills(view(0), view(0)), None),
        (stills(view(1), view(0), view(0), view(0)), "frozen"),
        (stills(view(0), view(1), view(0)), None),
        (stills(view(0), view(1), view(2), step_m=0.4), "unmoved"),
        (stills(view(0), view(1).rotate(3), view(2).rotate(6), step_m=0.4), None),
        ([], None),
    ],
)
def test_a_flaw_is_found_only_where_it_lasts(film, flaw):
    assert flaw_among(film) == flaw


@pytest.mark.parametrize("name", SCENES.split())
def test_a_real_photograph_is_sound_even_dim_or_soft_until_it_is_darkened_or_veiled(photos, name):
    photo = Image.open(photos / name).convert("RGB").resize((320, 240))
    dim, night = (photo.point(lambda level, gain=gain: round(level * gain)) for gain in (0.3, 0.04))
    soft, veiled = (photo.filter(ImageFilter.GaussianBlur(radius)) for radius in (3, 36))
    assert list(map(flaw_of, stills(photo, dim, soft, night, veiled))) == [None, None, None, "dark", "covered"]
