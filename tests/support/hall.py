"""An empty hall with a drone and a legged robot, and photographs of people to walk through it."""

from pathlib import Path

from PIL import Image

from robots.loader.site import load_site
from robots.sim.people import Sprite
from robots.site.model import Site

SIDE = 41
MIDDLE = SIDE // 2
_SITE = """version = 1
name = "hall"
[vision]
detector = '{detector}'
[zones.hall]
map = "hall.txt"
cell_m = 1.0
[robots.dog]
kind = "legged"
driver = "sim"
zone = "hall"
start = [{middle}, 5]
limits = {{ speed_m_s = 1.0 }}
[robots.tello]
kind = "drone"
driver = "sim"
zone = "hall"
start = [{middle}, 5]
limits = {{ speed_m_s = 1.0 }}
"""


def hall(folder: Path, detector: Path, more: str = "") -> Site:
    """Write and load the hall. Both robots start in the middle row, and face along it."""
    (folder / "hall.txt").write_text(("." * SIDE + "\n") * SIDE)
    (path := folder / "site.toml").write_text(_SITE.format(detector=detector, middle=MIDDLE) + more)
    return load_site(path)


def astronaut(photos: Path) -> Sprite:
    """Cut a person out of scikit-image's astronaut, at about life size."""
    return Sprite(Image.open(photos / "astronaut.png").crop((20, 0, 370, 512)), 0.95)


def photographer(photos: Path) -> Sprite:
    """Cut a person out of scikit-image's cameraman, at about life size."""
    return Sprite(Image.open(photos / "camera.png").convert("RGB").crop((0, 55, 300, 512)), 1.3)
